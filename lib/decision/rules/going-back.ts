import * as z from 'zod';
import { DAY, HOUR, MINUTE } from '../../base/clock.js';
import { isPerTask } from '../../signals/reading.js';
import { ceil, isSaturated } from '../load.js';
import { amend, type DecisionInput, type Proposal } from '../types.js';
import type { LeadingLoad } from '../usual-load.js';
import { mostInstances } from './bounds.js';
import { fallSchema, minutesUnderHalf } from './collapse.js';

/**
 * Saturated tasks hide how much load has come back, and doubling takes several start-ups to find
 * out. The count from before a sharp fall, or from before a ceiling, is the better guess.
 */

const AFTER_RECOVERY = 45 * MINUTE;
const AFTER_FALL = DAY;
const AFTER_CEILING = HOUR;

export const goingBackState = z.object({
  earlier: z
    .object({
      count: z.number(),
      until: z.number(),
      /** Without a fall, a ceiling lowered the count. */
      fall: fallSchema.optional(),
    })
    .optional(),
});
type GoingBackState = z.infer<typeof goingBackState>;
type Earlier = GoingBackState['earlier'];

export function trackEarlierCount(
  input: DecisionInput,
  leading: LeadingLoad | undefined,
  previous: GoingBackState,
): Earlier {
  const kept =
    previous.earlier && input.now <= previous.earlier.until ? previous.earlier : undefined;
  return noteCeiling(noteFall(kept, leading, input), input);
}

function noteFall(kept: Earlier, leading: LeadingLoad | undefined, input: DecisionInput): Earlier {
  const { instances, now } = input;
  if (leading && minutesUnderHalf(input, leading.signal, leading.usualLevel) === 'all') {
    const count = Math.max(instances, ceil(leading.usualNeed), kept?.count ?? 0);
    if (!kept?.fall || count > kept.count) {
      const fall = { at: now, signal: leading.signal, level: leading.usualLevel };
      return { count, until: now + AFTER_RECOVERY, fall };
    }
  }
  if (!kept?.fall || minutesUnderHalf(input, kept.fall.signal, kept.fall.level) === 'none') {
    return kept;
  }
  const until = Math.min(now + AFTER_RECOVERY, kept.fall.at + AFTER_FALL);
  return { ...kept, until: Math.max(kept.until, until) };
}

function noteCeiling(kept: Earlier, input: DecisionInput): Earlier {
  const most = mostInstances(input);
  const count = Math.max(input.instances, kept?.count ?? 0);
  const isLowered = most < input.settings.max && most < count;
  return isLowered ? { ...kept, count, until: input.now + AFTER_CEILING } : kept;
}

/** The count that a scale-out goes straight to, if any. */
function countToGoBackTo(input: DecisionInput, { earlier }: GoingBackState): number | undefined {
  const isOverrun = input.readings.some(
    (reading) => isPerTask(reading) && reading.followsLoad && isSaturated(reading),
  );
  return earlier && isOverrun ? Math.min(earlier.count, input.settings.max) : undefined;
}

export function goBack(proposal: Proposal, input: DecisionInput, state: GoingBackState): Proposal {
  const count = countToGoBackTo(input, state) ?? 0;
  // The first reading of a return shows only part of it, so a small scale-out may be under way.
  const isGrowing = proposal.count > input.instances || input.serving < input.instances;
  if (!isGrowing || proposal.count >= count) return proposal;
  const after = state.earlier?.fall ? 'fall' : 'ceiling';
  return amend(proposal, count, { code: 'restored', count, after });
}

/** An app goes back only once. Otherwise every short burst would take it to its largest count. */
export function earlierAfterScaleOut(
  state: GoingBackState,
  ordered: number,
  input: DecisionInput,
): Earlier {
  const count = countToGoBackTo(input, state);
  const wentBack = count !== undefined && input.instances < count && ordered >= count;
  return wentBack ? undefined : state.earlier;
}
