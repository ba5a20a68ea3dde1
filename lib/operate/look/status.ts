import { longestStep } from '../../base/clock.js';
import { byText } from '../../base/lists.js';
import type { AppReport } from '../../decision/report.js';
import { TROUBLES, type Trouble, troublesOf } from '../../decision/trouble.js';
import { CLUSTER, pausesIn, type StoredPause } from '../../settings/stored.js';
import { failureSinceLastPass } from '../../store/cluster-state.js';
import { type Drain, isStalled, loadDraining } from '../../store/drains.js';
import { type AppRecord, Records } from '../../store/records.js';
import type { Context } from '../../store/table.js';
import { describePause } from '../edit/edits.js';
import type { OperatorSession, ScopeChange } from '../session.js';
import { isIdleDefaultStore, openSession } from '../session.js';
import { type PoolStatus, readPoolStatus } from './pool.js';

export type StoreStatus = {
  store: string;
  lastPassAt: string | null;
  overdue: boolean;
  /**
   * Set while the scheduled passes have PACER_SHADOW,
   * which then holds for every pass on this store.
   */
  shadow?: true;
};

export type Status = StoreStatus & {
  /** The latest pass, if it failed. */
  failure: { at: string; error: string } | null;
  outageUntil: string | null;
  pauses: {
    scope: string;
    direction: StoredPause['direction'];
    until: string | null;
    reason: string | null;
  }[];
  /** The apps that `pacer leave` named and that are still managed, with their last counts. */
  leaving: {
    id: string;
    instances: number;
    baseline: number | null;
    askedAt: string;
    reason: string | null;
  }[];
  /** The apps that have been handed back. */
  left: string[];
  /** The agents that are being emptied, are empty, or are on their way back. */
  drains: (Pick<Drain, 'id' | 'hostname' | 'by'> & {
    step: Drain['step'] | 'gone';
    askedAt: string;
    why: string | null;
    stalled: boolean;
  })[];
  /** Absent if no pool has run in the last day. */
  pool?: PoolStatus;
  /** As the last pass left them, trouble first. */
  apps: (AppReport & { troubles: Trouble[] })[];
};

export const isoOrNull = (at: number | undefined): string | null =>
  at === undefined ? null : new Date(at).toISOString();

export const storeStatus = ({
  store,
  now,
  state: { lastPass, deployedInShadow },
}: OperatorSession): StoreStatus => ({
  store: store.description,
  // We prefer the last pass over all apps, so that `run --app` can't make a dead Pacer look alive.
  lastPassAt: isoOrNull(lastPass?.wholeAt ?? lastPass?.at),
  overdue:
    lastPass !== undefined &&
    // A pass from the future says nothing about whether passes still run.
    Math.abs(now - (lastPass.wholeAt ?? lastPass.at)) > longestStep(lastPass.interval),
  ...(deployedInShadow && { shadow: true }),
});

/** Apps in trouble come first, the worst at the top. Those that were simply held come last. */
function rank({ troubles: [worst], outcome }: Status['apps'][number]): number {
  if (worst) return TROUBLES.indexOf(worst);
  return TROUBLES.length + (outcome === 'held' ? 1 : 0);
}

function leavingOf(
  { report, baseline }: AppRecord,
  { stored }: OperatorSession,
): Status['leaving'] {
  const { id, outcome, from, to } = report;
  const request = stored.leaveOf(id);
  if (!request || request.hasLeft) return [];
  return [
    {
      id,
      instances: outcome === 'scaled' ? to : from,
      baseline: baseline ?? null,
      askedAt: new Date(request.at).toISOString(),
      reason: request.reason ?? null,
    },
  ];
}

export async function readStatus(context: Context): Promise<Status> {
  const session = await openSession(context);
  const [records, drains, pool] = await Promise.all([
    Records.load(session.table),
    readDrains(session),
    readPoolStatus(session),
  ]);
  return { ...statusOf(session, records.all(), drains), ...(pool && { pool }) };
}

/** An agent that has gone is shown only while someone may wait for it. */
export async function readDrains({ table, now }: OperatorSession): Promise<Status['drains']> {
  return (await loadDraining(table)).drains
    .filter(({ goneSince, step }) => goneSince === undefined || step !== 'undoing')
    .map((drain) => ({
      id: drain.id,
      hostname: drain.hostname,
      by: drain.by,
      step: drain.goneSince === undefined ? drain.step : 'gone',
      askedAt: new Date(drain.askedAt).toISOString(),
      why: drain.why ?? null,
      stalled: isStalled(drain, now),
    }));
}

export function statusOf(
  session: OperatorSession,
  records: readonly AppRecord[],
  drains: Status['drains'] = [],
): Status {
  const { stored, state, now } = session;
  const current = records.filter(({ at }) => at >= (state.lastPass?.wholeAt ?? 0));
  const pauses = [...stored.scopes].flatMap(([scope, settings]) =>
    pausesIn(settings, now).map(({ direction, until, reason = null }) => ({
      scope,
      direction,
      until: isoOrNull(until),
      reason,
    })),
  );
  const failure = failureSinceLastPass(state);
  return {
    ...storeStatus(session),
    failure: failure ? { at: new Date(failure.at).toISOString(), error: failure.error } : null,
    outageUntil: state.outage && now < state.outage.until ? isoOrNull(state.outage.until) : null,
    pauses,
    leaving: current
      .flatMap((record) => leavingOf(record, session))
      .sort((a, b) => byText(a.id, b.id)),
    left: [...stored.left.keys()].filter((id) => stored.leaveOf(id)?.hasLeft).sort(byText),
    drains,
    apps: current
      .map(({ report }) => ({ ...report, troubles: troublesOf(report) }))
      .sort((a, b) => rank(a) - rank(b) || byText(a.id, b.id)),
  };
}

export function pauseSentence({
  scope,
  direction,
  until,
  reason,
}: Status['pauses'][number]): string {
  const pause = {
    direction,
    until: until ? Date.parse(until) : undefined,
    reason: reason ?? undefined,
  };
  return `${scope === CLUSTER ? 'The whole cluster' : scope} is ${describePause(pause)}`;
}

/** Whether someone should look: at an app, a drain or the pool in trouble, at an outage, or at passes that don't work. */
export const needsAttention = ({
  apps,
  overdue,
  failure,
  lastPassAt,
  outageUntil,
  drains,
  pool,
}: Status): boolean =>
  overdue ||
  failure !== null ||
  lastPassAt === null ||
  outageUntil !== null ||
  drains.some(({ stalled }) => stalled) ||
  (pool !== undefined && pool.troubles.length > 0) ||
  apps.some(isInTrouble);

export const isInTrouble = ({ troubles }: Status['apps'][number]): boolean => troubles.length > 0;

/** What an edit of the stored settings changed, and in which store. */
export type EditResult = StoreStatus & {
  dryRun: boolean;
  /** Set if no store was named, and no pass is using the default one. */
  unused?: true;
  changes: ScopeChange[];
  warnings: string[];
};

export const editResult = (
  session: OperatorSession,
  changes: ScopeChange[],
  warnings: string[],
): EditResult => ({
  ...storeStatus(session),
  dryRun: false,
  ...(isIdleDefaultStore(session) && { unused: true }),
  changes,
  warnings,
});
