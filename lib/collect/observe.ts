import type { Timetable } from '../base/timetable.js';
import { isReadable, keepsData, type ListedApp } from '../cluster/app.js';
import type { LaunchQueue } from '../cluster/marathon.js';
import { isHealthyAt, standingOf, waitingForOffers } from '../cluster/standing.js';
import { reportApp } from '../decision/report.js';
import type { Totals } from '../room/room.js';
import type { ObservedApp, ScaleRequest } from '../scale/request.js';
import { InvalidSettings, parseEntry } from '../settings/entry.js';
import { teamOf } from '../settings/keys.js';
import type { StoredSettings } from '../settings/stored.js';
import { lastingSettings, sourcesOf, typedSettings } from '../settings/typed.js';
import { isPerTask } from '../signals/reading.js';
import { measures, SIGNALS, whyNothingWakes } from '../signals/registry.js';
import { type Snapshots, snapshotAges } from '../signals/snapshots.js';
import { isDeployedInShadow } from '../store/cluster-state.js';
import { NewerFormat } from '../store/item.js';
import { loadSettings } from '../store/settings.js';
import { loadSnapshots, saveSnapshots } from '../store/snapshots.js';
import { StoreError } from '../store/store.js';
import type { Table } from '../store/table.js';
import type { CollectContext } from './context.js';
import { findIdleTasks } from './idle-tasks.js';
import { type ManagedApp, selectManagedApps } from './managed-apps.js';
import { type MeasuredApp, measure } from './measure.js';
import { observePerAgent, readAgents } from './per-agent.js';

export type PassOptions = {
  dryRun: boolean;
  /** Only these apps. */
  apps?: string[];
  /** Keep every step of each decision. */
  explain?: boolean;
};

export type Observations = Pick<
  ScaleRequest,
  | 'apps'
  | 'failed'
  | 'unmanaged'
  | 'deploying'
  | 'teamsOfFailed'
  | 'othersWaiting'
  | 'listed'
  | 'totals'
> & {
  measured: MeasuredApp[];
  /** This pass is in shadow because the scheduled ones are. */
  inheritsShadow: boolean;
  /** How many of Marathon's apps have left. */
  handedBack: number;
};

/** Finds out which apps are managed, and how loaded each is. */
export async function observeApps(
  context: CollectContext,
  table: Table,
  times: Timetable,
  options: PassOptions,
): Promise<Observations> {
  const { config, cluster, clock } = context;
  const marathon = cluster.marathon();
  const [listed, stored, snapshots, inheritsShadow] = await Promise.all([
    marathon.listApps(times.readBy),
    loadSettings(table),
    loadSnapshots(table).catch(onlyNewerFormat),
    !context.isDeployed && isDeployedInShadow(table),
  ]);

  const hasUnknownId = options.apps?.some((wanted) => !listed.some(({ id }) => id === wanted));
  const selection = selectManagedApps(listed, stored, config, times.startedAt, {
    only: options.apps,
    podIds: hasUnknownId ? await marathon.podIds(clock.now() + config.interval / 20) : [],
    inheritsShadow,
  });
  const { failed, unmanaged } = selection;
  const snapshotSignals = SIGNALS.filter(
    (signal) => signal.usesSnapshots && !(signal.source === 'agent' && config.collectionDisabled),
  );
  const usesSnapshots = ({ settings }: ManagedApp): boolean =>
    snapshotSignals.some((signal) => measures(settings, signal));
  let { managed } = selection;
  if (snapshots instanceof NewerFormat) {
    const reasons = [{ code: 'store-error', detail: snapshots.message } as const];
    failed.push(
      ...managed.filter(usesSnapshots).map(({ app }) => reportApp(app, 'failed', reasons)),
    );
    managed = managed.filter((one) => !usesSnapshots(one));
  }

  const usable: Snapshots = snapshots instanceof NewerFormat ? new Map() : snapshots;
  const followsAgents = ({ settings, leaving }: ManagedApp) => settings.per_agent && !leaving;
  let totals: Totals | undefined;
  const recordsRoom = config.checkRoom && !options.dryRun && !options.apps && managed.length > 0;
  const onRoom = (found: Totals): void => {
    // A master may hide its agents' resources.
    if (found.cpus + found.mem > 0) totals = found;
  };
  const [measured, queue, agents] = await Promise.all([
    measure(recordsRoom ? { ...context, onRoom } : context, managed, {
      deadline: times.readBy,
      dryRun: options.dryRun,
      snapshots: usable,
    }),
    managed.length > 0 ? marathon.launchQueue(times.readBy).catch(() => undefined) : undefined,
    managed.some(followsAgents) ? readAgents(context, times.readBy) : undefined,
  ]);
  // The store may be slow, and idle tasks take jobs meanwhile.
  const measuredAt = clock.now();
  if (!options.dryRun && managed.some(usesSnapshots)) {
    await saveSnapshots(table, usable, clock.now(), snapshotAges(config.interval).max);
  }

  const deploying = listed.filter(isReadable).filter(({ deployments }) => deployments.length > 0);
  const measuredIds = new Set(measured.map(({ app }) => app.id));
  const failedIds = new Set([...failed, ...selection.held].map(({ id }) => id));
  return {
    teamsOfFailed: Object.fromEntries(
      listed
        .filter(({ id }) => failedIds.has(id))
        .map((app) => [app.id, teamOfFailed(app, stored, times.startedAt)]),
    ),
    othersWaiting: waitingIn(
      options.apps ? [] : listed.filter(({ id }) => !measuredIds.has(id)),
      queue,
    ),
    totals,
    measured,
    inheritsShadow,
    handedBack: listed.filter(({ id }) => stored.left.has(id) && stored.leaveOf(id)?.hasLeft)
      .length,
    failed: [...failed, ...selection.held],
    unmanaged,
    apps: measured.map((one) => {
      const observed = observationOf(one, queue, times.startedAt);
      if (one.settings.scale_in === 'idle') observed.idle = findIdleTasks(one, measuredAt);
      if (!agents || !followsAgents(one)) return observed;
      return { ...observed, ...observePerAgent(one.app, observed, agents, measuredAt) };
    }),
    listed: Object.fromEntries(
      listed.map((app) => [app.id, (isReadable(app) && app.lastConfigChangeAt) || 0]),
    ),
    deploying: Object.fromEntries(deploying.map((app) => [app.id, standingOf(app, queue)])),
  };
}

const waitingIn = (apps: ListedApp[], queue: LaunchQueue | undefined): Record<string, number> =>
  Object.fromEntries(
    apps
      .filter(isReadable)
      .map((app) => [app.id, waitingForOffers(standingOf(app, queue))] as const)
      .filter(([, waiting]) => waiting > 0),
  );

/** A team must hear of its app's wrong settings, so `team` is read without the rest. */
function teamOfFailed(app: ListedApp, stored: StoredSettings, now: number): string {
  try {
    const entry = stored.entriesOf(app, now).findLast(({ key }) => key === 'team');
    return teamOf(app.id, entry && { team: parseEntry(entry) as string });
  } catch (error) {
    if (error instanceof InvalidSettings || error instanceof StoreError) return teamOf(app.id);
    throw error;
  }
}

function onlyNewerFormat(error: unknown): NewerFormat {
  if (error instanceof NewerFormat) return error;
  throw error;
}

export function observationOf(
  {
    app,
    settings,
    entries,
    lasting,
    readings,
    usage,
    warm,
    peer,
    leaving,
    maxExpiredAt,
    pauseNote,
  }: MeasuredApp,
  queue: LaunchQueue | undefined,
  now: number,
): ObservedApp {
  const { id, version, lastScalingAt, lastConfigChangeAt } = app;
  const dropped = Math.max(0, ...readings.filter(isPerTask).map((reading) => reading.dropped ?? 0));
  return {
    id,
    version,
    settings,
    typedSettings: typedSettings({ entries }),
    sources: sourcesOf({ entries }),
    lastingSettings: lastingSettings({ lasting }),
    ...standingOf(app, queue),
    reserved: { cpus: app.cpus, mem: app.mem },
    serving: warm.filter(({ healthy }) => healthy).length - dropped,
    healthy: app.tasks.filter((task) => isHealthyAt(task, now)).length - dropped,
    unhealthy: app.tasks.filter(({ healthy, unready }) => !healthy && !unready).length + dropped,
    cannotWake: settings.min === 0 ? whyNothingWakes(settings, app) : undefined,
    readings,
    usage,
    keepsData: keepsData(app) || undefined,
    lastScalingAt,
    lastConfigChangeAt,
    peer,
    leaving,
    maxExpiredAt,
    pauseNote,
  };
}
