import * as z from 'zod';
import { floor } from '../load.js';
import { amend, type DecisionInput, type LastSeen, type Proposal } from '../types.js';

const SMALLEST_STEP_OUT = 4;
const SMALLEST_STEP_IN = 1;
/** Passes come a little early or late, which must not cost one Pacer every other step. */
const SHARE_OF_INTERVAL = 5 / 6;

/**
 * A step is for an interval, however many passes fall in it, as when two Pacers share a table.
 * This is when the interval's first order was decided, and the count that it started from.
 */
export const stepState = z.object({
  step: z.object({ at: z.number(), from: z.number() }).optional(),
});
export type StepState = z.infer<typeof stepState>;

export function stepUnderWay(
  { step, instances }: StepState & LastSeen,
  input: DecisionInput,
): StepState['step'] {
  const age = input.now - (step?.at ?? -Infinity);
  const isCurrent = age >= 0 && age < SHARE_OF_INTERVAL * input.interval;
  return isCurrent && instances === input.instances ? step : undefined;
}

export const stepAfterOrder = (
  { step }: StepState,
  { now, instances }: DecisionInput,
): StepState['step'] => step ?? { at: now, from: instances };

export function limitStep(
  proposal: Proposal,
  { instances, settings }: DecisionInput,
  { step: { from } = { at: 0, from: instances } }: StepState,
): Proposal {
  const [lower, higher] = [Math.min(from, instances), Math.max(from, instances)];
  const most = lower + Math.max(SMALLEST_STEP_OUT, floor(lower * settings.up_step));
  const fewest = higher - Math.max(SMALLEST_STEP_IN, floor(higher * settings.down_step));
  const count =
    proposal.count > instances
      ? Math.min(proposal.count, Math.max(instances, most))
      : Math.max(proposal.count, Math.min(instances, fewest));
  if (count === proposal.count) return proposal;
  return amend(proposal, count, { code: 'step-limit', step: count - instances });
}
