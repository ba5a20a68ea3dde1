import { describeCaught } from '../base/errors.js';
import { type App, isReadable } from '../cluster/app.js';
import { readCapacity } from '../cluster/capacity.js';
import { waitingForOffers } from '../cluster/standing.js';
import { isLow, type PlacedClaimant } from '../decision/fleet/priority.js';
import { type RoomReport, shareRoom, wantsRoom } from '../decision/fleet/share.js';
import { amountText, growthLine } from '../room/fit-lines.js';
import { Room } from '../room/room.js';
import type { DecidedApp } from './decide-all.js';
import type { ScaleContext } from './request.js';

/**
 * Reads the cluster's room when an app wants some, and decides again for the apps that it limits.
 */

/** Up to this many apps are read one by one, which is cheaper than the list of a large cluster. */
const MAX_SINGLE_READS = 10;
/** The orders must not wait long for a master that doesn't answer. */
const SHARE_OF_INTERVAL = 1 / 6;
const MAX_HOLDERS = 5;

export type SharedCluster = {
  decided: DecidedApp[];
  /** Absent if the room was not read. */
  room?: RoomReport;
  /** The calculation for each app in sentences, when the request asked to explain. */
  roomLines?: Record<string, string[]>;
};

/** The room only ever lowers an order. If it can't be read, the orders go out as they are. */
export async function shareCluster(
  scaling: ScaleContext,
  decided: DecidedApp[],
): Promise<SharedCluster> {
  const { config, request } = scaling;
  const unchecked = (why: string): SharedCluster => ({
    decided,
    roomLines: request.explain
      ? Object.fromEntries(decided.map(({ app }) => [app.id, [`Room is not checked: ${why}.`]]))
      : undefined,
  });
  if (!config.checkRoom) return unchecked('PACER_CHECK_ROOM is false');
  const isWanted = decided.some(wantsRoom) || Object.keys(request.othersWaiting).length > 0;
  if (!isWanted && !(request.explain && decided.length > 0)) return { decided };
  try {
    return await checkRoom(scaling, decided);
  } catch (error) {
    return unchecked(describeCaught(error));
  }
}

async function checkRoom(
  scaling: ScaleContext,
  decided: readonly DecidedApp[],
): Promise<SharedCluster> {
  const { cluster, clock, config, request } = scaling;
  const deadline = Math.min(request.times.actBy, clock.now() + config.interval * SHARE_OF_INTERVAL);
  const room = new Room(await readCapacity(cluster, deadline, scaling.traits), clock.now());
  const totals = room.totals();

  // Giving way depends on every app's dying tasks and scale-ins.
  const needsAll = request.explain || decided.some(isLow);
  const involved = needsAll ? decided : decided.filter(wantsRoom);
  const others = Object.entries(request.othersWaiting);
  const ids = [...involved.map(({ app }) => app.id), ...others.map(([id]) => id)];
  const apps =
    needsAll || ids.length > MAX_SINGLE_READS
      ? (await cluster.marathon().listApps(deadline)).filter(isReadable)
      : await Promise.all(
          ids.map((id) =>
            cluster
              .marathon()
              .getApp(id, deadline)
              .catch(() => undefined),
          ),
        ).then((found) => found.filter((app) => app !== undefined));
  const appsById = new Map(apps.map((app) => [app.id, app]));
  const claimants = involved.flatMap((one) => {
    const fresh = appsById.get(one.app.id);
    return fresh ? [{ ...one, placement: fresh.placement() }] : [];
  });
  const bystanders = others.flatMap(([id, waiting]) => {
    const fresh = appsById.get(id);
    return fresh ? [{ placement: fresh.placement(), waiting }] : [];
  });

  const roomLines = request.explain
    ? Object.fromEntries(claimants.map((one) => [one.app.id, explainRoom(room, one, apps)]))
    : undefined;
  const { allotments, shortage } = shareRoom(room, claimants, bystanders);
  return {
    decided: decided.map((one) => {
      const allotment = allotments.get(one.app.id);
      return allotment ? one.within(allotment) : one;
    }),
    room: { ...totals, shortage, at: request.times.startedAt },
    roomLines,
  };
}

/** For an app that wants no room, this shows how far it could grow. */
function explainRoom(
  room: Room,
  { app, count, placement }: PlacedClaimant,
  apps: readonly App[],
): string[] {
  const ordered = Math.max(count - app.instances, waitingForOffers(app));
  const belowMax = app.settings.max - app.instances;
  if (ordered <= 0) {
    if (belowMax <= 0) return ['Its max leaves it no room to grow.'];
    const { lines, doubt, count: fitting, limit } = room.fit(placement, belowMax);
    return doubt ? lines : lines.with(-1, growthLine(fitting, limit));
  }
  const { lines, limit } = room.fit(placement, ordered);
  const short = limit?.kind === 'resources' ? limit.short.map(({ resource }) => resource) : [];
  return [
    ...lines,
    ...short
      .filter((resource) => resource === 'cpus' || resource === 'mem')
      .map((resource) => whoHolds(resource, apps)),
  ];
}

function whoHolds(resource: 'cpus' | 'mem', apps: readonly App[]): string {
  const holders = apps
    .map((app) => ({ id: app.id, amount: app.launched * app[resource] }))
    .filter(({ amount }) => amount > 0)
    .sort((a, b) => b.amount - a.amount)
    .slice(0, MAX_HOLDERS)
    .map(({ id, amount }) => `${id} (${amountText(resource, amount)})`);
  return holders.length > 0
    ? `The apps that hold most: ${holders.join(', ')}.`
    : "None of this Marathon's apps holds any: other frameworks do.";
}
