import * as z from 'zod';
import { MINUTE } from '../../base/clock.js';
import { isExternal, isPerTask, type Reading } from '../../signals/reading.js';
import { isLockedByOthers } from '../clamp.js';
import { EPSILON, isFull, isSaturated } from '../load.js';
import type { OverloadCause } from '../reasons.js';
import { type DecisionInput, type Proposal, remark } from '../types.js';
import { mostInstances } from './bounds.js';
import { type DownWindowState, isUnbroken } from './down-window.js';
import { isPausedOut } from './pause.js';

/** These rules change no count. They say when an app has, or may have, too few instances. */

const HEAVY_THROTTLING = 0.2;
const PATIENCE = 15 * MINUTE;
/** A load that hovers at its target would otherwise be trouble in every other pass. */
const AT_MAX_KEPT_FOR = 10 * MINUTE;

export const overloadState = z.object({
  /** Since when the load has been too much for the serving tasks, and the most that have served. */
  overload: z.object({ since: z.number(), serving: z.number() }).optional(),
  /** When the app was last over its target at this `max`. */
  overAtMax: z.object({ at: z.number(), max: z.number() }).optional(),
});
type OverloadState = DownWindowState & z.infer<typeof overloadState>;

function isTooMuch(reading: Reading, { serving, settings }: DecisionInput): boolean {
  const limit = 1 + settings.tolerance + EPSILON;
  if (isExternal(reading)) return reading.load > serving * limit;
  if (!reading.followsLoad || reading.doubtful) return false;
  return (
    isSaturated(reading) || (reading.healthyMean ?? reading.value ?? 0) > reading.target * limit
  );
}

/** An app that has all the instances which its bounds allow lacks none. */
const lacksInstances = (wanted: number, input: DecisionInput): boolean =>
  Math.min(wanted, mostInstances(input)) > input.serving &&
  input.readings.some((reading) => isTooMuch(reading, input));

/** The timing restarts whenever more tasks serve, so a spike that is being met is no trouble. */
export function trackOverload(
  wanted: number,
  input: DecisionInput,
  previous: OverloadState,
): OverloadState['overload'] {
  const { readings, serving, now } = input;
  const known = isUnbroken(previous, input) ? previous.overload : undefined;
  if (lacksInstances(wanted, input)) {
    return known && serving <= known.serving ? known : { since: now, serving };
  }
  return readings.some(({ value }) => value === null) ? known : undefined;
}

function causeOf(input: DecisionInput): OverloadCause {
  const { settings, serving, instances } = input;
  if (isPausedOut(input)) return 'paused';
  if (isLockedByOthers(input, input.ownDeployment)) return 'deployment';
  if (serving < instances) return 'not-serving';
  return settings.up_window > PATIENCE ? 'up-window' : 'held';
}

/** A lack of room is a trouble of its own, which says more. */
const lacksRoom = ({ reasons }: Proposal): boolean =>
  reasons.some(({ code }) => code === 'cluster-full' || code === 'constraint');

export function mentionOverload(
  proposal: Proposal,
  wanted: number,
  input: DecisionInput,
  { overload }: OverloadState,
): Proposal {
  const { instances, serving, readings, settings, now } = input;
  // In shadow the order that would end the overload is never sent, and that is no fault.
  const isTrial = settings.shadow && proposal.count > instances;
  if (!overload || isTrial || lacksRoom(proposal) || !lacksInstances(wanted, input))
    return proposal;
  const lasted = now - overload.since;
  // Under a pause no help is on its way, so there is nothing to wait for.
  const isAbandoned = isPausedOut(input) && wanted > instances && readings.some(isSaturated);
  if (lasted < PATIENCE && !isAbandoned) return proposal;
  const cause = causeOf(input);
  return remark(proposal, { code: 'overloaded', lasted, serving, instances, cause });
}

export const mentionBelowMin = (
  proposal: Proposal,
  fewest: number,
  input: DecisionInput,
): Proposal =>
  isPausedOut(input) && input.instances < fewest
    ? remark(proposal, { code: 'below-min', count: fewest })
    : proposal;

const isOverAtMax = ({ reasons }: Proposal): boolean =>
  reasons.some(({ code }) => code === 'above-target') &&
  reasons.some(({ code }) => code === 'at-max');

export function trackOverAtMax(
  proposal: Proposal,
  { settings: { max }, now }: DecisionInput,
  { overAtMax }: OverloadState,
): OverloadState['overAtMax'] {
  if (isOverAtMax(proposal)) return { at: now, max };
  const age = overAtMax?.max === max ? now - overAtMax.at : Infinity;
  return age >= 0 && age <= AT_MAX_KEPT_FOR ? overAtMax : undefined;
}

/** Keeps the trouble for a while, and names the likely causes once all of `max` has not helped. */
export function explainAtMax(
  proposal: Proposal,
  { serving, readings, now }: DecisionInput,
  { overAtMax }: OverloadState,
): Proposal {
  if (!overAtMax) return proposal;
  const { at, max } = overAtMax;
  if (!isOverAtMax(proposal)) {
    return remark(proposal, { code: 'was-at-max', count: max, ago: now - at });
  }
  const isBusy = readings.some(
    (reading) =>
      !isExternal(reading) && reading.followsLoad && (reading.value ?? 0) > reading.target,
  );
  if (serving < max || !isBusy) return proposal;
  const reasons = proposal.reasons.map((reason) =>
    reason.code === 'at-max' ? { ...reason, stillBusy: true } : reason,
  );
  return { ...proposal, reasons };
}

/**
 * A mean can hide tasks that struggle. That is no ground to hold a scale-in, since one hot task or
 * the throttling of short bursts can go on for ever at any count. So the reason only names them.
 */
export function mentionStrain(proposal: Proposal, input: DecisionInput): Proposal {
  if (proposal.count >= input.instances) return proposal;
  const { readings, throttled = 0 } = input;
  const full = readings
    .filter(isPerTask)
    .find(({ highest = 0, target }) => isFull(highest, target));
  const isThrottled = throttled >= HEAVY_THROTTLING;
  if (!full && !isThrottled) return proposal;
  const strain = { full, throttled: isThrottled ? throttled : undefined };
  const first = proposal.reasons.find(({ code }) => code === 'below-target');
  const reasons = proposal.reasons.map((reason) =>
    reason === first ? { ...reason, strain } : reason,
  );
  return { ...proposal, reasons };
}
