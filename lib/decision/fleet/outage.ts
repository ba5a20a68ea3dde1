import { longestStep, MINUTE, SECOND } from '../../base/clock.js';
import { levelOf } from '../load-trail.js';
import { amend, type DecisionInput, type Proposal } from '../types.js';
import {
  isAnySaturated,
  isAtCeiling,
  leadingLoad,
  signalLoads,
  type Watched,
} from '../usual-load.js';

/**
 * When request traffic vanishes across the cluster, something upstream is down, and the load will
 * come back as fast.
 */

const FALL_FACTOR = 4;
const MIN_FALLEN = 10;
/** Two minutes, less a little, since passes don't start on the second. */
const DECLARE_AFTER = 2 * MINUTE - 10 * SECOND;
const HOLD_FOR = 30 * MINUTE;

/**
 * The latest outage, and when a fall began that is not one yet. Before any outage, its times are 0.
 */
export type Outage = { since: number; until: number; fallingSince?: number };

type PassTime = { now: number; interval: number };

/**
 * Whether the signal that usually sets the app's count has fallen.
 * Undefined if the app has no vote.
 */
function voteOf(app: Watched, notBefore: number): boolean | undefined {
  const loads = signalLoads(app);
  const leading = leadingLoad(app, loads, { notBefore });
  // An app that Pacer's own bound holds down says nothing about the traffic.
  if (!leading || isAtCeiling(app) || leading.usualNeed > app.settings.max) return undefined;
  return !isAnySaturated(loads) && levelOf(leading.load * FALL_FACTOR) <= leading.usualLevel;
}

/** Whether a fall is being watched. One from before a gap in the passes does not count. */
export function isFalling(outage: Outage | undefined, { now, interval }: PassTime): boolean {
  const lasted = now - (outage?.fallingSince ?? -Infinity);
  return lasted >= 0 && lasted <= DECLARE_AFTER + longestStep(interval);
}

/** Counts the apps' votes. It returns `last` itself if nothing has changed. */
export function trackOutage(
  apps: readonly Watched[],
  last: Outage | undefined,
  time: PassTime,
): Outage | undefined {
  const { now } = time;
  const { since = 0, until = 0, fallingSince = now } = last ?? {};
  if (now < until) return last;

  // The fall that began the last outage must not begin another once that has ended.
  const votes = apps.flatMap((app) => voteOf(app, Math.max(since, until)) ?? []);
  const fallen = votes.filter(Boolean).length;
  const wasFalling = isFalling(last, time);
  if (fallen < MIN_FALLEN || 3 * fallen < votes.length) return wasFalling ? { since, until } : last;
  if (!wasFalling) return { since, until, fallingSince: now };
  return now - fallingSince < DECLARE_AFTER ? last : { since: now, until: now + HOLD_FOR };
}

/** The outage is named even while the down window holds the count too. */
export function holdThroughOutage(
  proposal: Proposal,
  wanted: number,
  { instances, outage }: DecisionInput,
): Proposal {
  return outage && wanted < instances
    ? amend(proposal, instances, { code: 'outage', until: outage.until })
    : proposal;
}
