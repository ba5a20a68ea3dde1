import * as z from 'zod';
import { MINUTE } from '../../base/clock.js';
import { waitingForOffers } from '../../cluster/standing.js';
import type { LeaveWait, Reason } from '../reasons.js';
import type { DecisionInput } from '../types.js';

/** This is longer than it takes to release an order whose tasks never serve. */
const PATIENCE = 30 * MINUTE;

export const leaveState = z.object({ leavingSince: z.number().optional() });
type LeaveState = z.infer<typeof leaveState>;

export type Leave = LeaveState & {
  /** The count to hand the app back at. It is never below the present one. */
  count: number;
  reason: Reason;
  /** Whether this pass is the app's last. */
  hasLeft: boolean;
};

/**
 * Takes an app that `pacer leave` named a step further. The baseline ran before Pacer did, so
 * neither the load nor `max`, a ceiling or a step limit has a say. `isMeantToBeOff` is set for an app
 * that someone else put at zero.
 */
export function planLeave(
  input: DecisionInput,
  previous: LeaveState,
  isMeantToBeOff: boolean,
): Leave | undefined {
  const { leaving, instances, now } = input;
  if (!leaving) return undefined;
  const keepsCount = isMeantToBeOff || leaving.keepsCount;
  const baseline = keepsCount ? undefined : input.baseline;
  const count = Math.max(instances, baseline ?? 0);

  const waitsFor =
    !keepsCount && baseline === undefined ? 'baseline' : whatIsLeft(input, baseline ?? 0, previous);
  if (!waitsFor) return { count, reason: { code: 'left', count, baseline }, hasLeft: true };
  const leavingSince = Math.min(now, previous.leavingSince ?? now);
  const lasting = now - leavingSince >= PATIENCE;
  const reason: Reason = { code: 'leaving', baseline, waitsFor, lasting };
  return { count, reason, hasLeft: false, leavingSince };
}

function whatIsLeft(
  input: DecisionInput,
  baseline: number,
  { leavingSince }: LeaveState,
): LeaveWait | undefined {
  const { instances, deployments, settings } = input;
  if (instances < baseline && settings.shadow) return 'shadow';
  if (instances - waitingForOffers(input) < baseline) return 'count';
  // Pacer's own deployment would lock the app, and another's could roll back to a lower count.
  if (deployments.length > 0) return 'deployment';
  if (input.surge) return 'move';
  // A scale-in of the pass before, whose reply was lost, may still land.
  return leavingSince === undefined ? 'second-look' : undefined;
}
