import { describeCaught } from '../base/errors.js';
import type { Traits } from '../cluster/traits.js';
import { dependsOnTraits } from '../decision/clamp.js';
import { type AppReport, reportApp, reportReason } from '../decision/report.js';
import { executeDecisions } from '../orders/execute.js';
import { ownDeployments } from '../orders/ledger.js';
import { type Release, releaseOverdue } from '../orders/release.js';
import { Slots } from '../orders/slots.js';
import { isEmptying, reactivateAgents } from '../pool/drains-pass.js';
import { loadClusterState } from '../store/cluster-state.js';
import { loadDraining } from '../store/drains.js';
import { claimScaling } from '../store/lease.js';
import { loadOrders } from '../store/orders.js';
import { Records } from '../store/records.js';
import { type Context, Table } from '../store/table.js';
import { keepBaselines } from './baselines.js';
import { decideAll, type ExecutedApp } from './decide-all.js';
import { carryOutDrains, withOtherMoves, withoutSurges } from './drains.js';
import { guardAgainstOutage } from './outage-guard.js';
import { announce, announceScalings } from './record/announce.js';
import { recordPods } from './record/pods.js';
import { recordPass } from './record/record.js';
import { seasonsForPass } from './record/seasons.js';
import { failAll, REQUEST_VERSION, type ScaleReply, type ScaleRequest } from './request.js';
import { shareCluster } from './share-cluster.js';

/** The second half of a pass: decide for each app, place the orders, and record what happened. */
export async function scale(context: Context, given: ScaleRequest): Promise<ScaleReply> {
  const { clock, store } = context;
  const { passId, times, dryRun, unmanaged = [] } = given;
  if (given.requestVersion !== REQUEST_VERSION) {
    throw new Error('collect and scale are from different releases, as they are during an upgrade');
  }
  const table = new Table(store, clock, times.storeBy);
  if (!dryRun && (clock.now() >= times.actBy || !(await claimScaling(table, passId)))) {
    return failAll(given, 'this pass came late or twice, and was ignored');
  }

  const ids = [...given.apps, ...given.failed, ...unmanaged].map(({ id }) => id);
  const traits = askingOnce(context, given);
  const before = { ...context, request: given, table, traits, draining: new Set<string>() };
  const [records, clusterState, seasons, { drains: found, moves }] = await Promise.all([
    Records.loadForPass(table, given.only && ids, times.startedAt),
    loadClusterState(table),
    seasonsForPass(before),
    loadDraining(table),
  ]);
  const isInShadow = context.config.shadow || clusterState.deployedInShadow;
  // A pass over some of the apps leaves the drains alone.
  const isTrial = dryRun || given.only !== undefined;
  const movesByApp = new Map(moves.map((move) => [move.id, move]));
  const [orders, drains] = await Promise.all([
    loadOrders(table, [...appsWithRecentOrders(given, records), ...movesByApp.keys()], {
      repair: !dryRun,
    }),
    isTrial || isInShadow ? found : reactivateAgents(before, found),
  ]);
  const request = withoutSurges(given, movesByApp, orders);
  const draining = new Set(drains.filter(isEmptying).map(({ id }) => id));
  const scaling = { ...before, request, draining };
  const baselines = await keepBaselines(scaling, records);
  const own = ownDeployments(orders, request.deploying);

  const { outage, hold, isNew } = await guardAgainstOutage(scaling, records, clusterState);
  const releases = await releaseOverdue(scaling, own);
  const loaded = {
    records,
    baselines,
    orders,
    own,
    releases,
    seasons,
    outage: hold,
    resumes: clusterState.resumes,
    moves: movesByApp,
    traits: request.apps.some(dependsOnTraits) ? await scaling.traits() : undefined,
  };
  const { decided: alone, unreadable } = decideAll(scaling, loaded);
  const { decided, room, roomLines } = await shareCluster(scaling, alone);
  const slots = new Slots(scaling, own);
  const ordered = await executeDecisions(scaling, decided, slots);
  for (const [id, release] of slots.releases) releases.set(id, release);
  const released = new Set([...releases].filter(([, one]) => one.released).map(([id]) => id));
  const { undelivered } = clusterState.delivery ?? {};
  const { executed, others, ...drained } = await carryOutDrains(
    { ...scaling, slots, own, orders, released, isInShadow, isTrial },
    { drains, moves },
    ordered,
    undelivered?.stall === true && undelivered.at === clusterState.lastPass?.at,
  );

  const failed = request.failed.map((app) => withRelease(app, releases));
  const reports = [...failed, ...executed.map(({ report }) => report)];
  const reply: ScaleReply = {
    apps: withOtherMoves(
      [
        ...reports,
        ...[...unreadable, ...unmanaged].map((app) => withRelease(app, releases)),
        ...reportDropped(releases, request, ids),
      ],
      others,
    ),
    stalledDrains: drained.stalled,
    refusedOrders: countRefusedApps(executed, releases),
    outageUntil: hold?.until,
    room,
    roomLines,
    steps: request.explain
      ? Object.fromEntries(decided.map(({ app, steps }) => [app.id, steps]))
      : undefined,
  };
  if (dryRun) return reply;

  const { notifications, untold } = announce(request, reports, records, clusterState, {
    hold,
    isNew,
  });
  try {
    const results = {
      executed,
      failed,
      releases,
      room,
      outage,
      untold,
      refusedOrders: reply.refusedOrders,
    };
    await recordPass(scaling, records, clusterState, results);
    await recordPods(scaling, clusterState);
    return { ...reply, notifications: [...drained.notifications, ...notifications] };
  } catch (error) {
    // The orders have gone out, so they are reported. Trouble is not: since it was
    // not recorded, it would be sent again each minute.
    return {
      ...reply,
      notifications: [...drained.notifications, ...announceScalings(request, reports)],
      error: describeCaught(error),
      unrecorded: true,
    };
  }
}

/** The orders must not wait long for Marathon's version. */
function askingOnce(
  { cluster, clock, config }: Context,
  { times }: ScaleRequest,
): () => Promise<Traits> {
  let answer: Promise<Traits> | undefined;
  return () => {
    answer ??= cluster.marathon().traits(Math.min(times.actBy, clock.now() + config.interval / 6));
    return answer;
  };
}

/** Adds a release's reason to the report of an app that failed before it was decided. */
function withRelease(app: AppReport, releases: ReadonlyMap<string, Release>): AppReport {
  const release = releases.get(app.id);
  return release ? { ...app, reasons: [...app.reasons, reportReason(release.reason)] } : app;
}

/** An app that is no longer managed has no other place in the report. */
const reportDropped = (
  releases: ReadonlyMap<string, Release>,
  { deploying }: ScaleRequest,
  managed: readonly string[],
): AppReport[] =>
  [...releases]
    .filter(([id]) => !managed.includes(id))
    .map(([id, { reason, refused }]) =>
      reportApp({ id, instances: deploying[id]?.instances ?? 0 }, refused ? 'failed' : 'held', [
        reason,
      ]),
    );

/** An app counts once even if both its order and its release failed, so that it pages nobody. */
const countRefusedApps = (
  executed: readonly ExecutedApp[],
  releases: ReadonlyMap<string, Release>,
): number =>
  new Set([
    ...executed.filter(({ refused }) => refused).map(({ app }) => app.id),
    ...[...releases].filter(([, { refused }]) => refused).map(([id]) => id),
  ]).size;

/**
 * An app's last order matters only while a deployment runs,
 * or if the count is not the recorded one.
 */
function appsWithRecentOrders({ apps, deploying }: ScaleRequest, records: Records): string[] {
  const changed = apps.filter(
    ({ id, instances }) => (records.readable(id)?.state.instances ?? instances) !== instances,
  );
  return [...Object.keys(deploying), ...changed.map(({ id }) => id)];
}
