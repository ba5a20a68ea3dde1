import { MINUTE } from '../base/clock.js';
import { messageOf } from '../base/errors.js';
import { hasSurplus, isLaunched, type Standing, waitingForOffers } from '../cluster/standing.js';
import type { Reason } from '../decision/reasons.js';
import type { OwnDeployment } from '../decision/types.js';
import type { OrderContext } from './context.js';

/**
 * A scale-out never times out in Marathon, and it blocks the owner's deploys while it lasts.
 * Releasing it drops that lock and keeps the count.
 */

const MAX_DEPLOYMENT_TIME = 15 * MINUTE;

export type Release = { reason: Reason; refused: boolean; released?: string };

/** Why Pacer would release a deployment: it will not end, or another order needs its slot. */
export type Motive = 'overdue' | 'slot' | 'slot-for-scale-in';

export const isOverdue = (startedAt: number, now: number): boolean =>
  now - startedAt >= MAX_DEPLOYMENT_TIME;

/** Whether the motive is worth what the release of one of Pacer's scale-outs would cost. */
export async function mayRelease(
  { traits }: OrderContext,
  motive: Motive,
  standing: Standing,
): Promise<boolean> {
  // Releasing a restart would leave old tasks running.
  if (standing.isRestart) return false;
  // A task that is slow to stop looks like one that was launched.
  const onlyAwaitsHealth = isLaunched(standing) && !hasSurplus(standing);
  const nothingIsQueued =
    standing.queue === 'unknown' ? onlyAwaitsHealth : isLaunched(standing) && !standing.queue;
  switch (motive) {
    case 'overdue':
      // Up to Marathon 1.7, a release would take whatever waits out of the launch queue.
      return nothingIsQueued || (await traits()).keepsWaitingInstances;
    case 'slot':
      // Marathon runs readiness checks only during the deployment.
      return onlyAwaitsHealth && !standing.readiness;
    case 'slot-for-scale-in':
      // The scale-in may make the very room that this app is waiting for.
      return !onlyAwaitsHealth && waitingForOffers(standing) > 0;
  }
}

export async function release(
  { cluster, request }: OrderContext,
  deploymentId: string,
): Promise<Release> {
  try {
    await cluster.marathon().releaseDeployment(deploymentId, request.times.answerBy);
    const reason: Reason = { code: 'deploying', cause: 'released' };
    return { reason, refused: false, released: deploymentId };
  } catch (error) {
    const detail = `could not release Pacer's deployment: ${messageOf(error)}`;
    return { reason: { code: 'marathon-error', detail }, refused: true };
  }
}

/**
 * Releases Pacer's deployments that have run too long, and takes them out of `own`.
 * That holds for an app which has since been paused, mislabelled or dropped: it is still locked.
 */
export async function releaseOverdue(
  context: OrderContext,
  own: Map<string, OwnDeployment>,
): Promise<Map<string, Release>> {
  const { dryRun, only, times, deploying } = context.request;
  const inScope = dryRun ? [] : [...own].filter(([id]) => only?.includes(id) ?? true);
  const releases = new Map<string, Release>();
  await Promise.all(
    inScope.map(async ([appId, { id, at, scaleOut, waits, stuck }]) => {
      // An ordinary scale-in is never released, since its deployment is what kills the tasks.
      const isDue = (scaleOut || waits) && (stuck || isOverdue(at, times.startedAt));
      if (!isDue || !(await mayRelease(context, 'overdue', deploying[appId] as Standing))) return;
      const result = await release(context, id);
      releases.set(appId, result);
      if (!result.refused) own.delete(appId);
    }),
  );
  return releases;
}
