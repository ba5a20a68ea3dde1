import * as z from 'zod';
import { DAY, HOUR, MINUTE, SECOND } from '../../base/clock.js';
import { isExternal } from '../../signals/reading.js';
import { EPSILON } from '../load.js';
import { LEVELS_PER_DOUBLING, levelOf, lowsBetween } from '../load-trail.js';
import { amend, type DecisionInput, type Proposal } from '../types.js';
import {
  hasFallenPerTask,
  isAnySaturated,
  type LeadingLoad,
  latestLevels,
  leadingLoad,
  type SignalLoad,
} from '../usual-load.js';

/**
 * An app whose database hangs looks idle, and needs all its instances the moment that the database
 * is back. So a load that falls far below anything recent is not believed for a while.
 */

/** A fall counts once the readings of this long a time all show it. */
const FALL_SPAN = 5 * MINUTE;
const COLLAPSE_FACTOR = 3;
/** Noise around a third of the usual load must not end a collapse that has begun. */
const STILL_COLLAPSED_FACTOR = 2.6;
const RECENT = 4 * HOUR;
/** The usual load takes this long to adjust to a fall, which must not count twice meanwhile. */
const SAME_FALL_FOR = HOUR;

/** Five minutes at or under half of the usual load, with the usual level before them. */
export const fallSchema = z.object({ at: z.number(), signal: z.string(), level: z.number() });
type Fall = z.infer<typeof fallSchema>;

export const collapseState = z.object({
  collapse: z
    .object({
      signal: z.string(),
      /** The usual level before the collapse. */
      level: z.number(),
      since: z.number(),
      /** When it had lasted long enough to start the hold. */
      heldAt: z.number().optional(),
    })
    .optional(),
});
export type CollapseState = z.infer<typeof collapseState>;
type Collapse = NonNullable<CollapseState['collapse']>;

/** The app's leading load, if it is at or under half of the usual and that may be a sign of trouble. */
export function fallenLoad(
  input: DecisionInput,
  loads: readonly SignalLoad[],
): LeadingLoad | undefined {
  const { readings, settings } = input;
  // A backlog falls to nothing whenever the app catches up.
  const mayBeBacklog = readings.some((reading) => isExternal(reading) && !reading.isTraffic);
  if (settings.collapse_hold === 0 || mayBeBacklog || isAnySaturated(loads)) return undefined;
  const leading = leadingLoad(input, loads, { deployedAt: input.lastConfigChangeAt });
  if (!leading || leading.usualNeed <= 1 + EPSILON) return undefined;
  const hasFallen = isUnderHalf(levelOf(leading.load), leading.usualLevel);
  const isOfTasks = readings.some((one) => one.name === leading.signal && !isExternal(one));
  return hasFallen && (!isOfTasks || hasFallenPerTask(leading, input)) ? leading : undefined;
}

const isUnderHalf = (level: number, usualLevel: number): boolean =>
  level <= Math.max(0, usualLevel - LEVELS_PER_DOUBLING);

/** In how many of the last five minutes a signal was at or under half of a level. */
export function minutesUnderHalf(
  input: DecisionInput,
  signal: string,
  usualLevel: number,
): 'none' | 'some' | 'all' {
  const levels = latestLevels(input.trail, signal, FALL_SPAN, input);
  const under = levels.filter((level) => isUnderHalf(level, usualLevel)).length;
  if (under === 0) return 'none';
  return under * Math.max(input.interval, MINUTE) >= FALL_SPAN ? 'all' : 'some';
}

/** If the load was as low some hours ago or at this time yesterday, its fall is normal. */
function isNewLow({ signal, load }: LeadingLoad, { trail, now }: DecisionInput): boolean {
  const yesterday = lowsBetween(trail, signal, now - DAY - HOUR, now - DAY + HOUR);
  const recent = lowsBetween(trail, signal, now - (yesterday.length > 0 ? RECENT : 2 * DAY), now);
  return Math.max(1, levelOf(2 * load)) <= Math.min(...yesterday, ...recent);
}

export function trackCollapse(
  input: DecisionInput,
  loads: readonly SignalLoad[],
  leading: LeadingLoad | undefined,
  { collapse, earlier }: CollapseState & { earlier?: { fall?: Fall } },
): Collapse | undefined {
  const { now, interval, settings } = input;
  const current = collapse && loads.find(({ signal }) => signal === collapse.signal);
  if (settings.collapse_hold === 0) return undefined;
  if (collapse && current) {
    const { level, since, heldAt } = collapse;
    if (heldAt !== undefined) {
      if (now - heldAt < Math.max(settings.collapse_hold, SAME_FALL_FOR)) return collapse;
    } else if (now - since < SAME_FALL_FOR) {
      if (current.load === null) return collapse;
      if (current.saturated || levelOf(STILL_COLLAPSED_FACTOR * current.load) > level)
        return undefined;
      // The first reading covers the interval before it, and passes don't start on the second.
      const hasLasted = now - since + interval >= FALL_SPAN - 10 * SECOND;
      return hasLasted ? { ...collapse, heldAt: now } : collapse;
    }
  }
  if (!leading) return undefined;
  // A slow fall lowers the usual load as it goes, so it is measured from where it began.
  const { fall } = earlier ?? {};
  const isSameFall = fall?.signal === leading.signal && now - fall.at < SAME_FALL_FOR;
  const level = Math.max(leading.usualLevel, isSameFall ? fall.level : 0);
  const isCollapsed = levelOf(COLLAPSE_FACTOR * leading.load) <= level && isNewLow(leading, input);
  return isCollapsed ? { signal: leading.signal, level, since: now } : undefined;
}

/**
 * Holds a scale-in that `wanted` asks for. The hold goes on for five minutes after the load is
 * back, since the first readings of a return show only part of it.
 */
export function holdThroughCollapse(
  proposal: Proposal,
  wanted: number,
  input: DecisionInput,
  { collapse }: CollapseState,
): Proposal {
  const { instances, now, settings, resumedAt = -Infinity } = input;
  if (!collapse || wanted >= instances || resumedAt >= collapse.since) return proposal;
  const { signal, level, since, heldAt } = collapse;
  const until = heldAt === undefined ? undefined : heldAt + settings.collapse_hold;
  const low = minutesUnderHalf(input, signal, level);
  if (low === 'none' || now >= (until ?? Infinity)) return proposal;
  const lasting = until !== undefined && low === 'all';
  const count = Math.max(proposal.count, instances);
  return amend(proposal, count, { code: 'collapsed', signal, since, until, lasting });
}
