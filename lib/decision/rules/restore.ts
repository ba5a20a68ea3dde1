import * as z from 'zod';
import { SECOND } from '../../base/clock.js';
import { isOverTarget } from '../load.js';
import { amend, type DecisionInput, type LastSeen, type Proposal } from '../types.js';
import type { CollapseState } from './collapse.js';
import { hasLowCoverage } from './coverage.js';
import { type DownWindowState, isUnbroken } from './down-window.js';

export const restoreState = z.object({
  /** The count to go back to. `until` is set once the redeploy has ended. */
  restore: z.object({ count: z.number(), until: z.number().optional() }).optional(),
});
type RestoreState = DownWindowState & z.infer<typeof restoreState>;
type Restore = RestoreState['restore'];

/**
 * Notices a redeploy whose JSON carried a stale `instances`,
 * and remembers the count that it replaced.
 */
export function trackRestore(input: DecisionInput, state: RestoreState): Restore {
  const { instances, deployments, now, settings } = input;
  // After a break in passes, a plain scale may have come before the redeploy, unseen.
  if (!isUnbroken(state, input)) return undefined;
  let restore = state.restore;
  if (state.instances !== undefined && instances !== state.instances) {
    const count = Math.max(state.instances, restore?.count ?? 0);
    restore = wasRedeployed(input, state) ? { count } : undefined;
  }
  if (!restore || instances === 0 || instances >= restore.count) return undefined;
  if (restore.until === undefined) {
    return deployments.length > 0 ? restore : { ...restore, until: now + settings.down_window };
  }
  return now <= restore.until ? restore : undefined;
}

export function wasRedeployed(
  { lastConfigChangeAt, lastScalingAt }: DecisionInput,
  state: LastSeen,
): boolean {
  if (lastConfigChangeAt === undefined || state.lastConfigChangeAt === undefined) return false;
  // A plain scale after the redeploy was done on purpose, and is never undone.
  const scaledSince = (lastScalingAt ?? 0) > lastConfigChangeAt + SECOND;
  return lastConfigChangeAt !== state.lastConfigChangeAt && !scaledSince;
}

export function undoStaleCount(
  proposal: Proposal,
  { readings, instances, outage }: DecisionInput,
  { restore, collapse }: RestoreState & CollapseState,
): Proposal {
  if (restore?.until === undefined || proposal.count >= restore.count) return proposal;
  // A load that has collapsed is no proof that fewer instances will do.
  const coping =
    !outage &&
    !collapse &&
    readings.every(
      (reading) => !hasLowCoverage(reading, instances) && !isOverTarget(reading, instances),
    );
  return coping
    ? proposal
    : amend(proposal, restore.count, { code: 'restored', count: restore.count, after: 'redeploy' });
}
