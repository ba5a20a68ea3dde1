import { MINUTE } from '../base/clock.js';
import { hasSurplus, isLaunched, type Standing, waitingForOffers } from '../cluster/standing.js';
import type { Reason } from './reasons.js';
import {
  amend,
  type CountChange,
  type DecisionInput,
  type Margins,
  type Proposal,
  remark,
} from './types.js';

/**
 * What Marathon would refuse, or carry out in a harmful way. The decision ends with this, and the
 * look just before an order asks it again.
 */

export type Conditions = Standing &
  Margins &
  Pick<DecisionInput, 'idle' | 'ownDeployment' | 'traits' | 'now'>;

/** A scale-in lasts until its tasks have stopped, which is too long for an overloaded app to wait. */
const PATIENCE_WITH_SCALE_IN = 2 * MINUTE;

const QUEUE_UNKNOWN: Reason = {
  code: 'marathon-error',
  detail:
    "instances are not launched and Marathon's /v2/queue could not be read, so the cluster may be full",
};

const WOULD_KILL: Reason = {
  code: 'changed-meanwhile',
  detail: 'an instance that waited has been launched, so a lower count would kill a task',
};

const deploying = (cause: 'other' | 'own' | 'unlaunched' | 'readiness' | 'surplus'): Reason => ({
  code: 'deploying',
  cause,
});

/** With `scale_in=idle`, a scale-in names its tasks. If there is none, a lower count does the job. */
export const methodFor = (
  count: number,
  { idle, instances, placed, lost }: Conditions,
): CountChange['kind'] =>
  idle && count < instances && placed + lost > 0 ? 'stop-tasks' : 'set-count';

/** Brings the count into the range that the app's standing allows. `step` is told of each limit. */
export function clamp(
  given: Proposal,
  conditions: Conditions,
  step = (_rule: string, proposal: Proposal): Proposal => proposal,
): Proposal {
  let proposal = step('spare tasks', keepNeededTasks(given, conditions));
  if (conditions.idle) proposal = step('idle tasks', keepBusyTasks(proposal, conditions));
  const obstacle = obstacleTo(proposal.count, conditions);
  if (obstacle) proposal = amend(proposal, conditions.instances, obstacle);
  if (mayWaitForOffers(conditions)) proposal = remark(proposal, QUEUE_UNKNOWN);
  return step('safe to act', proposal);
}

/**
 * While instances wait for offers, lowering the count by one kills a running task. So the app must
 * have a serving task beyond the `needed` ones. An app that needs none can lose them all.
 */
export const spareTasks = (
  needed: number,
  { instances, serving, stopping }: DecisionInput,
): number => (needed === 0 ? instances : Math.max(0, serving - stopping - needed));

/** With nothing to spare, this leaves it to the obstacles to hold the count and say why. */
function keepNeededTasks(proposal: Proposal, conditions: Conditions): Proposal {
  const { instances, spare } = conditions;
  if (spare <= 0 || waitingForOffers(conditions) === 0 || proposal.count >= instances - spare) {
    return proposal;
  }
  return amend(proposal, instances - spare, {
    code: 'step-limit',
    step: -spare,
    whileWaiting: true,
  });
}

function keepBusyTasks(proposal: Proposal, conditions: Conditions): Proposal {
  const { instances, idle, placed, lost, kept } = conditions;
  if (!idle || methodFor(proposal.count, conditions) !== 'stop-tasks') return proposal;
  // An unreachable task is never named. It stays in the count, so the kept tasks must all be running.
  const stoppable = Math.min(idle.tasks.length, lost > 0 ? Math.max(0, placed - kept) : Infinity);
  const wanted = instances - proposal.count;
  if (wanted <= stoppable) return proposal;
  const why =
    stoppable < idle.tasks.length
      ? 'with tasks unreachable, those that run are all needed'
      : idle.whyNone;
  return amend(proposal, instances - stoppable, {
    code: 'busy',
    idle: idle.tasks.length,
    wanted,
    why,
  });
}

export const isLockedByOthers = ({ deployments }: Standing, own?: { id: string }): boolean =>
  deployments.some((id) => id !== own?.id);

const mayWaitForOffers = (standing: Standing): boolean =>
  standing.queue === 'unknown' && !isLaunched(standing);

function obstacleTo(count: number, conditions: Conditions): Reason | undefined {
  const { instances, ownDeployment, spare, shortOf = [] } = conditions;
  if (isLockedByOthers(conditions, ownDeployment) && count !== instances) return deploying('other');
  const canSpare = count < instances && instances - count <= spare;
  const waiting = waitingForOffers(conditions);
  if (waiting > 0 && !canSpare) return { code: 'cluster-full', waiting, shortOf };
  if (count === instances) return undefined;
  return count < instances
    ? obstacleToShrinking(count, canSpare, conditions)
    : obstacleToGrowing(count, conditions);
}

function obstacleToShrinking(
  count: number,
  canSpare: boolean,
  conditions: Conditions,
): Reason | undefined {
  const { deployments, ownDeployment: own, stopping, traits } = conditions;
  // From Marathon 1.8, a lower count kills running tasks and keeps the instances that wait.
  if (!canSpare && !isLaunched(conditions)) return deploying('unlaunched');
  if (methodFor(count, conditions) === 'stop-tasks') {
    // This call is never forced. Marathon would also kill the surplus, and pick those tasks itself.
    if (deployments.length > 0) return deploying('own');
    return hasSurplus(conditions) ? deploying('surplus') : undefined;
  }
  if (conditions.killsNone && count < conditions.placed + conditions.lost) return WOULD_KILL;
  if (deployments.length > 0) {
    return obstacleToForcing(
      canSpare && (own?.scaleOut === true || own?.waits === true),
      conditions,
    );
  }
  // The successor of a stopping task waits too. Up to 1.7 such an entry may only be a leftover.
  const hidesWaiting = stopping > 0 && traits?.keepsWaitingInstances !== false;
  return hidesWaiting && !canSpare ? deploying('unlaunched') : undefined;
}

/** A pass asks Marathon for its version only if some app's decision may depend on it. */
export const dependsOnTraits = ({ stopping, deployments }: Standing): boolean =>
  stopping > 0 && deployments.length === 0;

function obstacleToGrowing(count: number, conditions: Conditions): Reason | undefined {
  const { deployments, ownDeployment: own, idle, placed, now } = conditions;
  // Up to Marathon 1.7, tasks that are slow to stop still count, and it would kill others for them.
  if (idle && count < placed) return deploying('surplus');
  if (deployments.length === 0 || !own) return undefined;
  const isWorthIt =
    own.scaleOut || own.isMove || own.waits === true || now - own.at >= PATIENCE_WITH_SCALE_IN;
  return obstacleToForcing(isWorthIt && !mayWaitForOffers(conditions), conditions);
}

/** An order can override only Pacer's own deployment. */
function obstacleToForcing(isWorthIt: boolean, { readiness }: Conditions): Reason | undefined {
  // Forcing would end the checks, and a balancer would send traffic to tasks that are not ready.
  if (readiness === 'pending') return deploying('readiness');
  return isWorthIt ? undefined : deploying('own');
}
