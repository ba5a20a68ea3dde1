// Works out how long each point of a history lasts.

import { HOUR, longestStep, MINUTE } from '../base/clock.js';
import type { Point } from './history.js';

/** A point, and the milliseconds for which it stands. Time that no point stands for is a gap. */
export type TimedPoint = Point & { lasts: number };

const NEIGHBOURS = 3;

/** Points must be in order. Each lasts until the next, or for one interval if a gap follows. */
export function withDurations(points: readonly Point[], now: number): TimedPoint[] {
  // A report has millions of points, and a spread here would double its time.
  return points.map(({ at, load, instances, serving, atTarget, signal, waiting }, index) => {
    const next = points[index + 1];
    let lasts = Math.max(0, (next?.at ?? now) - at);
    if (!next || lasts > longestStep(MINUTE)) {
      const interval = intervalAround(points, index);
      if (!next || lasts > longestStep(interval)) lasts = Math.min(lasts, interval);
    }
    return { at, load, instances, serving, atTarget, signal, waiting, lasts };
  });
}

/**
 * The median step between the passes nearby. The points tell that better than PACER_INTERVAL does,
 * which may have changed, and which a cron job need not follow.
 */
function intervalAround(points: readonly Point[], index: number): number {
  const near = points.slice(Math.max(0, index - NEIGHBOURS), index + NEIGHBOURS + 2);
  const steps = near
    .slice(1)
    .map(({ at }, before) => at - (near[before] as Point).at)
    .sort((a, b) => a - b);
  return Math.min(HOUR, steps[(steps.length - 1) >> 1] ?? MINUTE);
}
