import type { Placement } from '../../cluster/placement.js';
import { waitingForOffers } from '../../cluster/standing.js';
import type { Fit, Room } from '../../room/room.js';
import { isLockedByOthers } from '../clamp.js';
import type { Reason } from '../reasons.js';
import type { Allotment } from '../types.js';
import { planGivingWay } from './giving-way.js';
import { type Claimant, isLow, type PlacedClaimant, rankByUrgency } from './priority.js';

/** Shares the cluster's room among the apps that want it. */

/** What is missing for all the instances that are wanted. Memory is in MiB. */
export type Shortage = { cpus: number; mem: number };

/** The room as a pass found it. */
export type RoomReport = ReturnType<Room['totals']> & { at: number; shortage: Shortage };

export type Sharing = { allotments: Map<string, Allotment>; shortage: Shortage };

/** In a rolling restart, the new tasks wait for offers although the count is met. */
const ownerWaits = ({ app, ownDeployment }: Claimant): boolean =>
  isLockedByOthers(app, ownDeployment) && app.queue === 'offers' && app.waiting + app.stopping > 0;

const waitingOf = (claimant: Claimant): number =>
  Math.max(ownerWaits(claimant) ? 1 : 0, waitingForOffers(claimant.app));

export const wantsRoom = (claimant: Claimant): boolean =>
  (claimant.unpausedCount ?? claimant.count) > claimant.app.instances ||
  waitingForOffers(claimant.app) > 0 ||
  ownerWaits(claimant);

/** Instances that wait for offers, of an app that Pacer does not scale. */
export type Bystander = { placement: Placement; waiting: number };

export function shareRoom(
  room: Room,
  claimants: readonly PlacedClaimant[],
  bystanders: readonly Bystander[] = [],
): Sharing {
  const sharing: Sharing = { allotments: new Map(), shortage: { cpus: 0, mem: 0 } };
  const ranked = rankByUrgency(claimants.filter(wantsRoom));
  const higher = ranked.filter((claimant) => !isLow(claimant));

  const granted = new Map(higher.map((claimant) => [claimant, grant(room, claimant, sharing)]));
  // Waiting instances are booked only after these grants, since they may never be placed.
  const lacks = higher.flatMap((claimant) => {
    const lack = lackOf(
      claimant,
      (granted.get(claimant) ?? 0) + holdForWaiting(room, claimant, sharing),
    );
    return lack > 0 && !claimant.app.settings.shadow ? [{ ...claimant, lack }] : [];
  });

  const { counts, to } = planGivingWay(room, lacks, claimants);
  for (const [id, giveWay] of counts) sharing.allotments.set(id, { giveWay });
  for (const claimant of ranked.filter(isLow)) {
    const { app, fewest } = claimant;
    if (counts.has(app.id)) continue;
    // While room is being made, a low app gets no more than its `min` or floor.
    const kept = Math.max(app.instances, fewest);
    const isHeld = to !== undefined && claimant.count > kept;
    if (isHeld) {
      const reason: Reason = { code: 'giving-way', to, cause: 'waits' };
      sharing.allotments.set(app.id, { ceiling: { count: kept, reason } });
    }
    grant(room, isHeld ? { ...claimant, count: kept } : claimant, sharing);
    holdForWaiting(room.clone(), claimant, sharing);
  }

  // These come last, so that they count in the shortage and change no order.
  const shadowed = ranked
    .filter(({ app }) => app.settings.shadow)
    .map((claimant) => ({ placement: claimant.placement, waiting: waitingOf(claimant) }));
  for (const { placement, waiting } of [...shadowed, ...bystanders]) {
    if (waiting > 0) book(room, placement, room.fit(placement, waiting), sharing);
  }
  return sharing;
}

/** Books as much of the app's scale-out as fits, and returns how many tasks that is. */
function grant(room: Room, claimant: PlacedClaimant, sharing: Sharing): number {
  const { app, count, unpausedCount, placement } = claimant;
  const wanted = (unpausedCount ?? count) - app.instances;
  if (wanted <= 0) return 0;
  const fit = room.fit(placement, wanted);
  if (fit.limit) {
    const reason = reasonFor(fit.limit, fit.count, wanted);
    sharing.allotments.set(app.id, { ceiling: { count: app.instances + fit.count, reason } });
  }
  // A paused app takes no room, but what it would lack is short all the same.
  const granted = unpausedCount === undefined ? fit.count : 0;
  if (!app.settings.shadow) book(room, placement, { ...fit, count: granted }, sharing);
  return granted;
}

/** Books the room that the app's queued instances will take, and returns how many of them fit. */
function holdForWaiting(room: Room, claimant: PlacedClaimant, sharing: Sharing): number {
  const { app, placement } = claimant;
  const waiting = waitingOf(claimant);
  if (waiting === 0 || app.settings.shadow) return 0;
  const fit = room.fit(placement, waiting);
  book(room, placement, fit, sharing);
  return fit.count;
}

function book(
  room: Room,
  placement: Placement,
  { count, limit }: Fit,
  { shortage }: Sharing,
): void {
  room.take(placement, count);
  for (const { resource, amount } of limit?.kind === 'resources' ? limit.short : []) {
    if (resource === 'cpus' || resource === 'mem') shortage[resource] += amount;
  }
}

/** How many tasks the app lacks room for, up to its measured need and not its ordered count. */
function lackOf(claimant: Claimant, fitting: number): number {
  if (ownerWaits(claimant)) return 1 - fitting;
  const { app, count, measuredNeed } = claimant;
  const placed = app.instances - waitingForOffers(app);
  return Math.min(measuredNeed, count) - placed - fitting;
}

function reasonFor(limit: NonNullable<Fit['limit']>, fits: number, wanted: number): Reason {
  if (limit.kind === 'constraint') return { code: 'constraint', fits, wanted, text: limit.text };
  return { code: 'cluster-full', fits, wanted, short: limit.short, quota: limit.quota };
}
