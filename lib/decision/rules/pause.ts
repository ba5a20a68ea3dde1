import * as z from 'zod';
import { amend, type DecisionInput, type LastSeen, type Proposal } from '../types.js';
import { wasRedeployed } from './restore.js';
import { scheduledCeiling } from './schedule.js';

export const isPausedOut = ({ settings: { paused } }: DecisionInput): boolean =>
  paused === true || paused === 'out';

/** A paused app does not move in the paused direction, even to `min` or `max`. */
export function obeyPause(
  proposal: Proposal,
  { instances, pauseNote, settings: { paused } }: DecisionInput,
): Proposal {
  const stopped =
    paused === true ||
    (paused === 'out' && proposal.count > instances) ||
    (paused === 'in' && proposal.count < instances);
  return stopped
    ? amend(proposal, instances, { code: 'paused', direction: paused, note: pauseNote })
    : proposal;
}

/** `asleep` is set while the app is at zero by Pacer's rules, and not by someone's hand. */
export const suspensionState = z.object({ asleep: z.boolean().optional() });

/**
 * Pacer wakes only what it put to sleep. Any other app at zero was stopped on purpose, and stays so
 * whatever its settings become.
 */
export function isSuspended(
  input: DecisionInput,
  previous: LastSeen & z.infer<typeof suspensionState>,
): boolean {
  const { instances, settings, lastScalingAt, peer } = input;
  if (instances > 0 || previous.asleep) return false;
  if (previous.instances === undefined) {
    // Without a record, the app is taken to sleep if its settings could have put it to sleep.
    if (settings.min === 0) return false;
    return lastScalingAt === undefined || scheduledCeiling(settings.schedule, lastScalingAt) > 0;
  }
  // An app that can sleep is often deployed with a count of 0, and so is an idle blue/green colour.
  const isDeployedAsleep =
    settings.min === 0 &&
    previous.instances > 0 &&
    (wasRedeployed(input, previous) || peer !== undefined);
  return !isDeployedAsleep;
}
