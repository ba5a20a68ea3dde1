import * as z from 'zod';
import { amend, type DecisionInput, type LastSeen, type Proposal } from '../types.js';
import { type FallbackState, fallbackCount } from './fallback.js';
import { scheduledCeiling, scheduledFloor } from './schedule.js';

export const boundsState = z.object({ leftAboveMax: z.number().optional() });
type BoundsState = LastSeen & FallbackState & z.infer<typeof boundsState>;

/** The `max` that an expired setting has left the app above, for as long as it stays there. */
export function trackExpiredMax(
  { instances, settings: { max }, maxExpiredAt }: DecisionInput,
  state: BoundsState,
): number | undefined {
  const justExpired = maxExpiredAt !== undefined && (state.decidedAt ?? 0) < maxExpiredAt;
  return instances > max && (justExpired || state.leftAboveMax === max) ? max : undefined;
}

type SettingsAt = Pick<DecisionInput, 'settings' | 'now'>;

/**
 * The schedule's ceiling. A timed `min` raises it as a scheduled floor does, because someone has
 * asked for those instances at this very time.
 */
function ceilingOf({ settings, now }: SettingsAt): { ceiling: number; raisedFrom?: number } {
  const scheduled = scheduledCeiling(settings.schedule, now);
  const { timedUpTo = 0 } = settings;
  return timedUpTo > scheduled
    ? { ceiling: timedUpTo, raisedFrom: scheduled }
    : { ceiling: scheduled };
}

/** The count above which no rule takes the app now. */
export const mostInstances = (input: SettingsAt): number =>
  Math.min(input.settings.max, ceilingOf(input).ceiling);

/** The count below which no rule takes the app now. */
export function fewestInstances(input: DecisionInput, state: FallbackState): number {
  const { settings, now, cannotWake } = input;
  const floor = scheduledFloor(settings.schedule, now);
  const highest = Math.max(settings.min, floor, fallbackCount(input, state), cannotWake ? 1 : 0);
  return Math.min(highest, mostInstances(input));
}

/** Bounds apply at once, with or without data. */
export const applyBounds = (
  proposal: Proposal,
  input: DecisionInput,
  state: BoundsState,
): Proposal => applyHighest(applyLowest(proposal, input, state), input, state);

function applyLowest(proposal: Proposal, input: DecisionInput, state: BoundsState): Proposal {
  const {
    settings: { min, schedule },
    now,
    cannotWake,
  } = input;
  const floor = scheduledFloor(schedule, now);
  const fallback = fallbackCount(input, state);
  const count = Math.max(min, floor, fallback);
  if (mostInstances(input) === 0) return proposal;
  if (proposal.count < count) {
    if (count === min) {
      const { raisedFrom = Infinity } = ceilingOf(input);
      const beatsCeiling = raisedFrom < min ? raisedFrom : undefined;
      return amend(proposal, count, { code: 'at-min', count, beatsCeiling });
    }
    return amend(proposal, count, { code: count === floor ? 'schedule' : 'fallback', count });
  }
  return proposal.count === 0 && cannotWake
    ? amend(proposal, 1, { code: 'at-min', count: 1, cannotWake })
    : proposal;
}

/** An app that an expiry left above `max` only stops growing. */
function applyHighest(proposal: Proposal, input: DecisionInput, state: BoundsState): Proposal {
  const {
    instances,
    settings: { max },
  } = input;
  const { ceiling, raisedFrom } = ceilingOf(input);
  if (ceiling < max && (proposal.count > ceiling || ceiling === 0)) {
    return amend(proposal, ceiling, {
      code: 'schedule',
      count: ceiling,
      isCeiling: true,
      raisedFrom,
    });
  }
  if (proposal.count <= max) return proposal;
  const count = state.leftAboveMax === undefined ? max : Math.min(proposal.count, instances);
  return amend(proposal, count, { code: 'at-max', count: max, lenient: count > max });
}
