import * as z from 'zod';
import { MINUTE } from '../../base/clock.js';
import { amend, type DecisionInput, type Proposal } from '../types.js';
import { fewestInstances } from './bounds.js';
import type { FallbackState } from './fallback.js';
import { limitStep, type StepState } from './steps.js';

/** How long an app that gave way waits before it grows, so that it doesn't take the room back. */
const WAIT_AFTER_GIVING_WAY = 5 * MINUTE;

export const allotmentState = z.object({
  gaveWay: z.object({ at: z.number(), to: z.string() }).optional(),
});
type AllotmentState = z.infer<typeof allotmentState>;

export function recentGivingWay(
  { gaveWay }: AllotmentState,
  { now }: DecisionInput,
): AllotmentState['gaveWay'] {
  return gaveWay && now >= gaveWay.at && now - gaveWay.at < WAIT_AFTER_GIVING_WAY
    ? gaveWay
    : undefined;
}

export function applyAllotment(
  proposal: Proposal,
  input: DecisionInput,
  state: AllotmentState & FallbackState & StepState,
): Proposal {
  const { gaveWay } = state;
  const { instances, allotment: { ceiling, giveWay } = {} } = input;
  if (giveWay && giveWay.count < proposal.count) {
    const { count, to } = giveWay;
    const limited = limitStep(
      amend(proposal, count, { code: 'giving-way', to, cause: 'shrinks' }),
      input,
      state,
    );
    return { ...limited, count: Math.min(limited.count, proposal.count) };
  }

  let allowed = proposal;
  const kept = Math.max(instances, fewestInstances(input, state));
  if (gaveWay && input.settings.priority === 'low' && allowed.count > kept) {
    allowed = amend(allowed, kept, { code: 'giving-way', to: gaveWay.to, cause: 'waits' });
  }
  return ceiling && allowed.count > ceiling.count
    ? amend(allowed, ceiling.count, ceiling.reason)
    : allowed;
}

export const gaveWayAfterOrder = (
  state: AllotmentState,
  { allotment, now }: DecisionInput,
): AllotmentState['gaveWay'] =>
  allotment?.giveWay ? { at: now, to: allotment.giveWay.to } : state.gaveWay;
