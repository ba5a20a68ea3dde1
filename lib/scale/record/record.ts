import { HOUR } from '../../base/clock.js';
import type { Outage } from '../../decision/fleet/outage.js';
import type { RoomReport } from '../../decision/fleet/share.js';
import { wordsFor } from '../../decision/reason-text.js';
import type { AppReport } from '../../decision/report.js';
import type { Release } from '../../orders/release.js';
import { type ClusterState, type LastPass, lastPassItem } from '../../store/cluster-state.js';
import { changeItem } from '../../store/history.js';
import { NewerFormat } from '../../store/item.js';
import type { AppRecord, Records } from '../../store/records.js';
import type { ExecutedApp } from '../decide-all.js';
import type { ScaleContext } from '../request.js';
import { addToFootprint } from './footprint.js';
import { addToHistory, remainingHistory } from './history.js';
import { leftItems } from './left.js';
import { recentTroubles } from './notifications.js';
import { roomAfterOrders } from './room.js';
import { seasonItems } from './seasons.js';
import { fileTotals } from './totals.js';

type Sweep = NonNullable<LastPass['sweep']>;

export type PassResults = {
  executed: readonly ExecutedApp[];
  failed: readonly AppReport[];
  releases: ReadonlyMap<string, Release>;
  room?: RoomReport;
  outage?: Outage;
  untold: ReadonlyMap<string, string[]>;
  refusedOrders: number;
};

/** Stores what the pass did, and what the next one needs. */
export async function recordPass(
  scaling: ScaleContext,
  records: Records,
  clusterState: ClusterState,
  { executed, failed: failures, releases, room, outage, untold, refusedOrders }: PassResults,
): Promise<void> {
  const { request, table } = scaling;
  const at = request.times.startedAt;
  const updates = executed.map((app) => ({ app, ...addToHistory(app, at) }));

  const decided = updates.map(({ app, points, filedUntil, periods }): AppRecord => {
    const { report, state, stateIfOrdered, version, unproven, previous } = app;
    return {
      at,
      report,
      settings: app.app.typedSettings,
      lastingSettings: app.app.lastingSettings,
      sources: app.app.sources,
      reservation: app.app.reserved,
      keepsData: app.app.keepsData,
      baseline: app.app.baseline,
      needed: app.needed,
      points,
      filedUntil,
      totalledUntil: previous?.totalledUntil,
      periods,
      footprint: addToFootprint(app, at, scaling.config.interval),
      throttling: app.app.usage?.throttling,
      unproven,
      trail: app.trail,
      pastTroubles: recentTroubles(previous, at),
      untold: untold.get(report.id),
      state: report.outcome === 'scaled' ? { ...stateIfOrdered, version } : state,
    };
  });
  const failed = failures.flatMap((report) => {
    const previous = records.get(report.id);
    if (previous instanceof NewerFormat) return [];
    const troubles = { pastTroubles: recentTroubles(previous, at), untold: untold.get(report.id) };
    const team = request.teamsOfFailed[report.id];
    return [{ state: {}, ...previous, at, report, team, ...troubles, needed: undefined }];
  });
  const released = [...releases]
    .filter(([, { refused }]) => !refused)
    .map(([id, { reason }]) =>
      changeItem(id, { at: at - 1, kind: 'released', text: wordsFor(reason) }),
    );
  const managed = new Set([...request.apps, ...request.failed].map(({ id }) => id));
  const gone = request.only ? [] : records.removeGone(managed, at);

  // History is written first, since a record drops its points once they are filed.
  await table.putMany([
    ...updates.flatMap(({ items }) => items),
    ...executed.flatMap((app) => seasonItems(scaling, app)),
    ...executed.flatMap((app) => leftItems(app, at)),
    ...released,
    ...gone.flatMap(remainingHistory),
  ]);
  const present = [...decided, ...failed];
  const absent = records.allReadable().filter(({ report }) => !managed.has(report.id));
  const totalled = request.only ? [] : await fileTotals(scaling, present, [...absent, ...gone]);
  const stillKept = totalled.filter(
    ({ report }) => managed.has(report.id) || records.get(report.id),
  );
  await table.putMany(records.itemsWith([...present, ...stillKept], at));
  const sweep = nextSweep(clusterState.lastPass?.sweep, at);
  await recordClusterState(scaling, clusterState, {
    room: roomAfterOrders(request, room, executed),
    outage,
    sweep,
    refusedOrders,
  });
  await table.deleteExpired(sweep.until);
}

/** Deleting runs an hour behind the passes, so a clock that is briefly ahead deletes nothing. */
function nextSweep({ until, next } = { until: 0, next: 0 }, at: number): Sweep {
  const isDue = at - next >= HOUR;
  return { until: Math.min(at, isDue ? next : until), next: isDue ? at : Math.min(at, next) };
}

/** This comes after the records, so that a pass counts only once all of it is stored. */
async function recordClusterState(
  { request, table, config: { interval } }: ScaleContext,
  { lastPass }: ClusterState,
  {
    room,
    outage,
    sweep,
    refusedOrders,
  }: Pick<LastPass, 'room' | 'outage' | 'sweep' | 'refusedOrders'>,
): Promise<void> {
  const at = request.times.startedAt;
  const earlierWholeAt = (lastPass?.wholeAt ?? 0) <= at ? lastPass?.wholeAt : undefined;
  await table.putMany([
    lastPassItem({
      at,
      interval,
      wholeAt: request.only ? earlierWholeAt : at,
      room: room ?? lastPass?.room,
      refusedOrders: request.only ? lastPass?.refusedOrders : refusedOrders,
      outage,
      sweep,
    }),
  ]);
}
