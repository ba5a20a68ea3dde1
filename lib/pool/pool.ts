// One run of the pool: take the lease, read, choose, take each step, and record.

import { isAhead, longestStep, SECOND } from '../base/clock.js';
import { describeCaught } from '../base/errors.js';
import { sum } from '../base/lists.js';
import { CLUSTER, pausesIn } from '../settings/stored.js';
import {
  type ClusterState,
  failureSinceLastPass,
  loadClusterState,
} from '../store/cluster-state.js';
import { loadDraining } from '../store/drains.js';
import { storable } from '../store/item.js';
import {
  addPoolHours,
  keepPoolBaselines,
  openPool,
  type PoolNote,
  type PoolReport,
  type StoredPool,
  writePool,
} from '../store/pool.js';
import { Records } from '../store/records.js';
import { loadSettings } from '../store/settings.js';
import { StoreError } from '../store/store.js';
import { type Context, Table } from '../store/table.js';
import { type Choice, choose } from './choose.js';
import { loadOutlooks } from './expected.js';
import type { Groups } from './groups.js';
import { ownAgents } from './own-agent.js';
import { readPicture } from './picture.js';
import { newsOf, type PoolNotification } from './pool-news.js';
import { actionOf, type Run, takeStep } from './pool-steps.js';
import type { Situation } from './situation.js';

/** A short interval must not fail a run over calls to AWS that merely take their usual time. */
const LEAST_TIME = 20 * SECOND;
const TIME_TO_NOTE = 2 * SECOND;

export type PoolRun = {
  report: PoolReport;
  /** For the webhooks: what it did, and new trouble. */
  notifications: PoolNotification[];
  /** For a log: those, what it would newly do in shadow, and new reasons to do nothing. */
  lines: string[];
};

/** It throws only if it can't use the store. Any other fault is trouble in the report. */
export async function runPool(
  context: Context,
  groups: Groups,
  { dryRun = false } = {},
): Promise<PoolRun> {
  const { config, clock, store } = context;
  const at = clock.now();
  const time = Math.max(LEAST_TIME, config.interval);
  const table = new Table(store, clock, at + time);
  const [before, passes] = await Promise.all([openPool(table), loadClusterState(table)]);
  const isShadow = config.shadow || passes.deployedInShadow;
  const mode = isShadow ? 'shadow' : config.agentScaling;
  const report: PoolReport = { at, mode, groups: [], actions: [], reasons: [], troubles: [] };

  const leased = dryRun ? before : await takeLease(table, before, at, time);
  if (!leased) return { report: { ...report, skipped: true }, notifications: [], lines: [] };
  let state = leased;
  async function save(changes: Partial<StoredPool>): Promise<void> {
    const written = await writePool(table, { ...state, ...changes });
    if (!written) throw new StoreError("the pool's lease ran out, and another run took it");
    state = written;
  }

  const run: Run = {
    ...context,
    groups,
    table,
    deadline: at + (time * 5) / 6,
    remember: (change) => save({ memory: { ...state.memory, ...change(state.memory) } }),
  };
  try {
    const stopped = whyNotRun(passes, at);
    if (stopped) report.reasons.push(stopped);
    else {
      const choice = choose(await readSituation(run, passes, at), state.memory);
      const { steps, reasons, troubles, memory } = choice;
      Object.assign(report, { groups: choice.groups, reasons, troubles });
      state = { ...state, memory };
      if (!dryRun) await countHours(run, choice, before, report);
      for (const step of steps) {
        if (dryRun || mode === 'shadow') report.actions.push(actionOf(step, 'would'));
        else await takeStep(run, step, report);
      }
    }
  } catch (error) {
    report.troubles.push({ code: 'failed', text: `The run failed: ${describeCaught(error)}` });
  }

  for (const note of [...report.actions, ...report.reasons, ...report.troubles]) {
    note.text = storable(note.text);
  }
  const { notifications, lines, recent, told } = newsOf(report, before, config.notify);
  if (!dryRun) await save({ report, recent, told, interval: config.interval, lease: undefined });
  return { report, notifications, lines };
}

/** Has the next run tell of these troubles again. It never rejects, since only that try is at stake. */
export async function noteLostNews(
  { store, clock }: Pick<Context, 'store' | 'clock'>,
  lost: readonly PoolNotification[] = [],
): Promise<void> {
  const codes = lost.flatMap(({ trouble }) => trouble ?? []);
  if (codes.length === 0) return;
  const table = new Table(store, clock, clock.now() + TIME_TO_NOTE);
  const state = await openPool(table).catch(() => undefined);
  // A write would take the lease from a run that has begun since.
  if (!state || state.lease) return;
  const told = state.told.map((one) => (codes.includes(one.code) ? { ...one, isLost: true } : one));
  await writePool(table, { ...state, told }).catch(() => {});
}

/** A lease from the future was written under a wrong clock, and must not stop runs until then. */
async function takeLease(
  table: Table,
  state: StoredPool,
  now: number,
  time: number,
): Promise<StoredPool | undefined> {
  const { lease } = state;
  if (lease && now < lease.until && !isAhead(lease.from, now)) return undefined;
  return writePool(table, { ...state, lease: { from: now, until: now + time } });
}

/** Without the passes nobody would fill a new machine or empty an old one, and their records are stale. */
function whyNotRun(passes: ClusterState, now: number): PoolNote | undefined {
  const { wholeAt, interval = 0 } = passes.lastPass ?? {};
  const areRunning =
    wholeAt !== undefined &&
    Math.abs(now - wholeAt) <= Math.max(LEAST_TIME, longestStep(interval)) &&
    !failureSinceLastPass(passes);
  return areRunning
    ? undefined
    : { code: 'no-passes', text: 'The pool does nothing until the passes work.' };
}

async function readSituation(run: Run, passes: ClusterState, now: number): Promise<Situation> {
  const { config, table, groups, deadline } = run;
  const [stored, { drains, moves }, records] = await Promise.all([
    loadSettings(table),
    loadDraining(table),
    Records.load(table),
  ]);
  const current = records.all().filter(({ at }) => at >= (passes.lastPass?.wholeAt ?? 0));
  const [described, picture, outlooks] = await Promise.all([
    groups.describe(config.agentGroups, deadline),
    readPicture(run, stored, deadline),
    loadOutlooks(table, current),
  ]);
  return {
    now,
    interval: config.interval,
    mode: config.agentScaling,
    survive: config.survive,
    groups: described,
    picture,
    drains: drains.filter(({ goneSince }) => goneSince === undefined),
    surging: moves.filter(({ failedAt }) => failedAt === undefined).map(({ id }) => id),
    outlooks,
    ownAgents: ownAgents(picture, config.variables),
    pauses: pausesIn(stored.get(CLUSTER), now).map(({ direction }) => direction),
    isOutage: passes.outage !== undefined && now < passes.outage.until,
    collapsed: current
      .filter(({ report }) => report.reasons.some(({ code }) => code === 'collapsed'))
      .map(({ report }) => report.id),
  };
}

/** It comes before the steps, so that the baseline is the size before the first of them. */
async function countHours(
  { table, config }: Run,
  { groups, machines, surplus }: Choice,
  before: StoredPool,
  { at, mode }: PoolReport,
): Promise<void> {
  const baseline = sum(await keepPoolBaselines(table, groups, mode !== 'shadow'));
  // Nothing is known of the machines during a gap in the runs.
  const since = Math.max(before.memory.watch?.last ?? at, at - longestStep(config.interval));
  await addPoolHours(table, since, at, { agents: machines, baseline, needed: machines - surplus });
}
