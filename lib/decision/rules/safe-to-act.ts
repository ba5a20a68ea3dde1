import { MINUTE } from '../../base/clock.js';
import type { Reason } from '../reasons.js';
import { amend, type Observation, type OwnDeployment, type Proposal } from '../types.js';

export type Conditions = Pick<
  Observation,
  | 'instances'
  | 'launched'
  | 'unreachable'
  | 'readiness'
  | 'deployments'
  | 'waiting'
  | 'queuedBeyondCount'
  | 'idle'
> & {
  ownDeployment?: OwnDeployment;
  now: number;
};

/**
 * A scale-in lasts until its tasks have stopped,
 * which can be too long for an overloaded app to wait.
 */
const PATIENCE_WITH_SCALE_IN = 2 * MINUTE;

const QUEUE_UNKNOWN: Reason = {
  code: 'marathon-error',
  detail:
    "instances are not launched and Marathon's /v2/queue could not be read, so the cluster may be full",
};

/**
 * An unreachable task is no concern here, since Marathon kills those first, a GROUP_BY aside. But
 * only the queue tells it from one whose replacement is waiting.
 */
const hasUnlaunched = ({ launched, unreachable, instances, waiting }: Conditions): boolean =>
  launched + (waiting === 'unknown' ? 0 : unreachable) < instances;

const mayWaitForOffers = (conditions: Conditions): boolean =>
  conditions.waiting === 'unknown' && hasUnlaunched(conditions);

/** Holds a change that Marathon would refuse, or carry out in a harmful way. */
export function holdUnlessSafe(
  proposal: Proposal,
  conditions: Conditions,
  spare?: number,
): Proposal {
  const obstacle = findObstacle(proposal.count, conditions, spare);
  const safe = obstacle ? amend(proposal, conditions.instances, obstacle) : proposal;
  return mayWaitForOffers(conditions) ? amend(safe, safe.count, QUEUE_UNKNOWN) : safe;
}

/** `spare` is how many serving tasks the app can lose while instances wait for offers. */
export function findObstacle(count: number, conditions: Conditions, spare = 0): Reason | undefined {
  const { instances, deployments, waiting, ownDeployment: own } = conditions;
  const queued = waiting === 'unknown' ? undefined : waiting;
  const othersDeploying = deployments.some((id) => id !== own?.id);
  if (othersDeploying && count !== instances) return { code: 'deploying', cause: 'other' };
  const isWithinSpare = count < instances && instances - count <= spare;
  if (queued?.forOffers && !isWithinSpare) {
    return { code: 'cluster-full', waiting: queued.count, shortOf: queued.shortOf };
  }
  if (count === instances) return undefined;

  // From Marathon 1.8, a lower count kills running tasks and keeps the ones that wait.
  if (count < instances && !isWithinSpare && (hasUnlaunched(conditions) || queued)) {
    return { code: 'deploying', cause: 'unlaunched' };
  }
  if (count < instances && conditions.idle && conditions.launched > 0) {
    return obstacleToStopping(conditions);
  }
  // Up to Marathon 1.7, tasks that are slow to stop still count, and it would kill others for them.
  if (conditions.idle && count < conditions.launched) {
    return { code: 'deploying', cause: 'surplus' };
  }
  if (deployments.length === 0) return undefined;
  // Forcing would end the checks, and a balancer would send traffic to tasks that are not ready.
  if (conditions.readiness === 'pending') return { code: 'deploying', cause: 'readiness' };
  return own && mayForce(count, isWithinSpare, own, conditions)
    ? undefined
    : { code: 'deploying', cause: 'own' };
}

/**
 * Stopping tasks by name is never forced. While more tasks run than the count, Marathon would kill
 * that many more, and an earlier victim could be named again.
 */
function obstacleToStopping({
  deployments,
  launched,
  unreachable,
  instances,
  queuedBeyondCount,
}: Conditions): Reason | undefined {
  if (deployments.length > 0) return { code: 'deploying', cause: 'own' };
  const hasSurplus = launched + unreachable > instances || queuedBeyondCount !== undefined;
  return hasSurplus ? { code: 'deploying', cause: 'surplus' } : undefined;
}

function mayForce(
  count: number,
  isWithinSpare: boolean,
  own: OwnDeployment,
  conditions: Conditions,
): boolean {
  const isLaunching = own.scaleOut || own.waits === true;
  if (count < conditions.instances) return isLaunching && isWithinSpare;
  if (mayWaitForOffers(conditions)) return false;
  return isLaunching || conditions.now - own.at >= PATIENCE_WITH_SCALE_IN;
}
