import { MINUTE } from '../../base/clock.js';
import type { Footprint } from '../../store/footprint.js';
import type { AppRecord } from '../../store/records.js';
import type { ObservedApp } from '../request.js';

/** However long passes have stopped, the next one stands for no more than this, or an interval. */
const LONGEST_LOOK = 15 * MINUTE;

/** Adds this pass to what is known of the app's present definition. */
export function addToFootprint(
  { app, previous }: { app: ObservedApp; previous?: AppRecord },
  at: number,
  interval: number,
): Footprint {
  const { usage = {}, reserved, lastConfigChangeAt: definedAt } = app;
  const isSame =
    previous?.footprint?.definedAt === definedAt &&
    previous?.reservation?.mem === reserved?.mem &&
    previous?.reservation?.cpus === reserved?.cpus;
  const known = isSame ? previous?.footprint : undefined;
  const elapsed = Math.min(
    Math.max(0, at - (previous?.at ?? at)),
    Math.max(interval, LONGEST_LOOK),
  );
  return {
    definedAt,
    since: Math.min(known?.since ?? at, at),
    watched: known ? known.watched + (usage.isWhole ? elapsed : 0) : 0,
    memoryPeak: Math.max(known?.memoryPeak ?? 0, usage.memoryPeak ?? 0) || undefined,
    sawStart: known?.sawStart || usage.sawStart,
    // Marathon keeps only the last failure, so one of another kind must not wipe out a kill.
    memoryKill: usage.memoryKill ?? known?.memoryKill,
    cpuTime: usage.cpuTime,
  };
}
