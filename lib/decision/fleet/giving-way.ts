import type { PlacedTask, Placement } from '../../cluster/placement.js';
import { isLaunched } from '../../cluster/standing.js';
import type { Room } from '../../room/room.js';
import { isLockedByOthers } from '../clamp.js';
import { isLow, type PlacedClaimant } from './priority.js';

/** Works out which tasks of `low` apps must go, so that higher apps fit. */

export type Lacking = { app: { id: string }; placement: Placement; lack: number };

export type GivingWay = {
  /** The count that each app is to come down to, and the app that it does that for. */
  counts: Map<string, { count: number; to: string }>;
  /** An app that room is being made for. While there is one, no low app grows. */
  to?: string;
};

/** The tasks that a low app could give up, in the order in which Marathon would kill them. */
type Offer = { claimant: PlacedClaimant; tasks: PlacedTask[] };

/** How many tasks of each offer are given up. */
type Plan = Map<Offer, number>;

/** A plan takes time to work out, so the apps after these get their turn in a later pass. */
const MAX_PLANS = 20;

export function planGivingWay(
  present: Room,
  lacking: readonly Lacking[],
  claimants: readonly PlacedClaimant[],
): GivingWay {
  const result: GivingWay = { counts: new Map() };
  if (lacking.length === 0 || !claimants.some(isLow)) return result;

  let room = present.clone();
  const offers: Offer[] = [];
  for (const claimant of claimants) {
    const { placement, state } = claimant;
    const dying = placement.tasks.filter(({ beingKilled }) => beingKilled);
    const idle = claimant.app.idle?.tasks.map(({ id }) => id);
    const tasks = room.killOrder(placement).filter(({ id }) => idle?.includes(id) ?? true);
    const leaving = tasks.splice(0, tasksLeaving(claimant));
    for (const task of [...dying, ...leaving]) room.release(placement, task);
    if (dying.length + leaving.length > 0) result.to ??= state.gaveWay?.to;
    const aboveFewest = Math.min(claimant.count, claimant.app.instances) - claimant.fewest;
    if (mayGiveWay(claimant) && aboveFewest > 0)
      offers.push({ claimant, tasks: tasks.slice(0, aboveFewest) });
  }
  // Large tasks go first, so that few have to.
  offers.sort(
    (a, b) =>
      b.claimant.app.reserved.cpus - a.claimant.app.reserved.cpus ||
      b.claimant.app.reserved.mem - a.claimant.app.reserved.mem,
  );

  let plans = 0;
  let emptied: Room | undefined;
  for (const { app, placement, lack } of lacking) {
    emptied ??= without(room, new Map(offers.map((offer) => [offer, offer.tasks.length])));
    const reachable = emptied.fit(placement, lack).count;
    if (reachable > room.fit(placement, lack).count) {
      if (++plans > MAX_PLANS) break;
      const plan = fewestTasks(
        room,
        offers,
        (trial) => trial.fit(placement, lack).count >= reachable,
      );
      room = without(room, plan);
      for (const [offer, given] of plan) giveUp(offer, given, app.id, result);
    }
    if (reachable === 0) continue;
    room.take(placement, reachable);
    emptied = undefined;
  }
  return result;
}

/** How many of the app's tasks go anyway: by this pass's scale-in, or by one that is under way. */
function tasksLeaving({ app, count }: PlacedClaimant): number {
  if (app.settings.shadow || app.waiting > 0 || app.queue === 'unknown') return 0;
  return Math.max(0, app.placed - Math.min(count, app.instances));
}

/**
 * An app with waiting instances would only take its own room back. In an outage no reading can be
 * trusted, not even those of the apps that ask for room.
 */
function mayGiveWay(claimant: PlacedClaimant): boolean {
  const { app, ownDeployment, outage } = claimant;
  const { shadow, paused } = app.settings;
  const isHeld = outage || shadow || paused === true || paused === 'in' || app.peer?.running;
  return isLow(claimant) && !isHeld && !isLockedByOthers(app, ownDeployment) && isLaunched(app);
}

function without(room: Room, plan: Plan): Room {
  const trial = room.clone();
  for (const [{ claimant, tasks }, given] of plan) {
    for (const task of tasks.slice(0, given)) trial.release(claimant.placement, task);
  }
  return trial;
}

/** Takes offers until they are enough, and then gives back every task that is not needed. */
function fewestTasks(
  room: Room,
  offers: readonly Offer[],
  isEnough: (trial: Room) => boolean,
): Plan {
  const plan: Plan = new Map();
  const trial = room.clone();
  for (const offer of offers) {
    plan.set(offer, offer.tasks.length);
    for (const task of offer.tasks) trial.release(offer.claimant.placement, task);
    if (isEnough(trial)) break;
  }
  for (const offer of [...plan.keys()].reverse()) {
    let [tooFew, enough] = [-1, offer.tasks.length];
    while (enough - tooFew > 1) {
      const middle = Math.floor((tooFew + enough) / 2);
      if (isEnough(without(room, plan.set(offer, middle)))) enough = middle;
      else tooFew = middle;
    }
    if (enough > 0) plan.set(offer, enough);
    else plan.delete(offer);
  }
  return plan;
}

function giveUp(offer: Offer, given: number, to: string, result: GivingWay): void {
  const { app, count } = offer.claimant;
  const before = result.counts.get(app.id) ?? { count: Math.min(count, app.instances), to };
  result.counts.set(app.id, { ...before, count: before.count - given });
  result.to ??= to;
  offer.tasks = offer.tasks.slice(given);
}
