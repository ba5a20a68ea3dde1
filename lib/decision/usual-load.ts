import { MINUTE } from '../base/clock.js';
import { hasNoValue, isExternal } from '../signals/reading.js';
import { isSaturated, lowLoad, netTarget } from './load.js';
import { type LoadTrail, levelsBetween, loadAt } from './load-trail.js';
import { mostInstances } from './rules/bounds.js';
import { hasLowCoverage } from './rules/coverage.js';
import type { DecisionInput } from './types.js';

/** What an app's load is now, and what it usually is. Outages and collapses are falls from that. */

const USUAL_FROM = 60 * MINUTE;
const USUAL_UNTIL = 5 * MINUTE;
const MIN_HISTORY = 5 * MINUTE;
const PER_TASK_FALL = 0.75;

/** The trail keeps the number of serving tasks under this name, which no signal has. */
export const SERVING = '#';

export type Watched = Pick<
  DecisionInput,
  'settings' | 'instances' | 'readings' | 'trail' | 'now' | 'interval'
>;

export type SignalLoad = {
  signal: string;
  /** In instances. It is null if the reading says nothing about the traffic. */
  load: number | null;
  /** The load that one instance carries at target. */
  perInstance: number;
  saturated: boolean;
};

export function isAtCeiling(app: Watched): boolean {
  const most = mostInstances(app);
  return most < app.settings.max && app.instances >= most;
}

export function signalLoads(app: Watched): SignalLoad[] {
  const { readings, instances } = app;
  // A queue that empties is work done, and says nothing about request traffic.
  if (readings.some((reading) => isExternal(reading) && reading.isQueue)) return [];
  // An app that a ceiling stops or overloads does not show its true load.
  const isCapped = isAtCeiling(app) && (instances === 0 || readings.some(isSaturated));
  return readings
    .filter((reading) => isExternal(reading) || reading.followsLoad)
    .map((reading) => {
      // Tasks that are warming up go unmeasured, which would pass for a fall in load.
      const isUnknown = isCapped || hasNoValue(reading) || hasLowCoverage(reading, instances);
      const load = isExternal(reading) ? reading.load : lowLoad(reading);
      return {
        signal: reading.name,
        load: isUnknown ? null : Math.max(0, load),
        perInstance: isExternal(reading) ? 1 : netTarget(reading),
        saturated: isSaturated(reading),
      };
    });
}

/** The signal that usually sets an app's count. */
export type LeadingLoad = {
  signal: string;
  load: number;
  usualLevel: number;
  /** The instances that the usual load needs, as a fraction. */
  usualNeed: number;
  /** Where the stretch of history ends that gave the usual load. */
  usualUntil: number;
};

/** The lower quartile, so that a job that runs now and then is not taken for the usual load. */
function usualLevelOf(levels: number[], interval: number): number {
  if (levels.length * Math.max(interval, MINUTE) < MIN_HISTORY) return 0;
  return Uint16Array.from(levels).sort()[Math.floor((levels.length - 1) / 4)] ?? 0;
}

/**
 * Returns nothing if a fall could not be judged: a load is unknown, or the app is usually idle, or
 * its own bounds could be the cause. History from before `notBefore` is left out.
 *
 * A slow rollout that lowers the load takes the usual load down with it. So the load before
 * `deployedAt` counts as the usual one, if it was higher.
 */
export function leadingLoad(
  app: Watched,
  loads: readonly SignalLoad[],
  { notBefore = 0, deployedAt = 0 }: { notBefore?: number; deployedAt?: number },
): LeadingLoad | undefined {
  const { trail, now, interval } = app;
  const from = Math.max(now - USUAL_FROM, notBefore);
  const latest = now - USUAL_UNTIL;
  const ends = from < deployedAt && deployedAt < latest ? [latest, deployedAt] : [latest];
  let leading: LeadingLoad | undefined;
  for (const { signal, load, perInstance } of loads) {
    if (load === null) return undefined;
    for (const usualUntil of ends) {
      const usualLevel = usualLevelOf(levelsBetween(trail, signal, from, usualUntil), interval);
      const usualNeed = loadAt(usualLevel) / perInstance;
      if (usualLevel > 0 && usualNeed > (leading?.usualNeed ?? 0)) {
        leading = { signal, load, usualLevel, usualNeed, usualUntil };
      }
    }
  }
  return leading && loadAt(leading.usualLevel) < 2 * mostInstances(app) ? leading : undefined;
}

/**
 * Whether each task has clearly less to do than usual. Tasks use some CPU while idle, so the total
 * also falls when Pacer removes those that an app never needed.
 */
export function hasFallenPerTask(leading: LeadingLoad, input: DecisionInput): boolean {
  const { load, usualLevel, usualUntil } = leading;
  const { trail, serving, now, interval } = input;
  const counts = levelsBetween(trail, SERVING, now - USUAL_FROM, usualUntil);
  const usualServing = usualLevelOf(counts, interval);
  if (usualServing === 0 || serving === 0) return true;
  return load / serving <= (PER_TASK_FALL * loadAt(usualLevel)) / loadAt(usualServing);
}

/** A saturated app has more load than it shows, so it has not fallen, whatever it shows. */
export const isAnySaturated = (loads: readonly SignalLoad[]): boolean =>
  loads.some(({ saturated }) => saturated);

/** The latest known levels of a signal that together cover `span`. There may be fewer. */
export function latestLevels(
  trail: LoadTrail | undefined,
  signal: string,
  span: number,
  { now, interval }: Pick<Watched, 'now' | 'interval'>,
): number[] {
  const spacing = Math.max(interval, MINUTE);
  const levels = levelsBetween(trail, signal, now - 3 * Math.max(span, spacing), now);
  return levels.slice(-Math.ceil(span / spacing));
}
