import { SECOND } from '../base/clock.js';
import { messageOf } from '../base/errors.js';
import type { App } from '../cluster/app.js';
import { readCapacity } from '../cluster/capacity.js';
import type { Cluster } from '../cluster/cluster.js';
import { hasSurplus, type Standing } from '../cluster/standing.js';
import type { Traits } from '../cluster/traits.js';
import type { Reason } from '../decision/reasons.js';
import type { StopTasks } from '../decision/types.js';
import { chooseIdle } from '../room/choose-idle.js';
import { type FieldOf, hostOnly } from '../room/kill-order.js';
import { Room } from '../room/room.js';
import type { OrderContext } from './context.js';
import { changed, held, type OrderResult, resultOf } from './order-result.js';

/**
 * Stops tasks by name. The call is never forced and never repeated:
 * either could kill a busy task.
 */

/** The longer an order has waited, the likelier it is that an idle task has taken a job. */
export const MAX_AGE_OF_LOOK = 15 * SECOND;

/** Says why this Marathon can't be asked to stop tasks by name, if it can't. */
export async function whyNotStopByName(
  cluster: Cluster,
  traits: Traits,
  deadline: number,
): Promise<string | undefined> {
  if (!traits.stopClearsEnforceRole) return undefined;
  try {
    const [group] = await cluster.marathon().groupsThatEnforceRole(deadline);
    return group && `this Marathon would switch off enforceRole on the group ${group}`;
  } catch (error) {
    return `the groups could not be checked for enforceRole: ${messageOf(error)}`;
  }
}

export const obstacleToNaming = async (context: OrderContext): Promise<string | undefined> =>
  whyNotStopByName(context.cluster, await context.traits(), context.request.times.actBy);

export const cannotStop = (why: string): Reason => ({
  code: 'marathon-error',
  detail: `idle tasks can't be stopped by name (${why}), and a plain scale-in could kill busy ones`,
});

/** Returns how to find a task's group. If the master can't be read, only hosts are kept level. */
export function readGroups({ cluster, clock, request, traits }: OrderContext): Promise<FieldOf> {
  const deadline = Math.min(request.times.actBy, clock.now() + MAX_AGE_OF_LOOK / 3);
  return readCapacity(cluster, deadline, traits).then(
    (capacity) => new Room(capacity, clock.now()).fieldOf,
    () => hostOnly,
  );
}

export async function stopIdleTasks(
  { cluster, clock, request, draining }: OrderContext,
  fresh: App,
  { count, idle }: StopTasks,
  fieldOf: FieldOf,
): Promise<OrderResult> {
  if (clock.now() - idle.seenAt > MAX_AGE_OF_LOOK) {
    return held({ code: 'out-of-time', detail: 'the look at the idle tasks is too old to act on' });
  }
  const wanted = fresh.instances - count;
  // Ids are compared whole: Marathon would take a dead task's id for its successor's.
  const ids = chooseIdle(fresh.placement(), idle.tasks, wanted, fieldOf, draining);
  if (ids.length < wanted) return changed('an idle task ended after it was measured');

  const answer = await cluster.marathon().stopTasks(ids, request.times.answerBy);
  if (answer.status === 'refused') return { ...held(cannotStop(answer.message)), refused: true };
  return resultOf(answer);
}

/** It gives nothing if a plain scale-in has to do. */
type StopByName = (
  fresh: App,
  standing: Standing,
  count: number,
) => Promise<OrderResult> | undefined;

/**
 * Prepares an ordinary scale-in that takes the tasks on draining agents first. Whatever is slow is
 * read now, so that nothing comes between the last look at the app and the call.
 */
export async function stopDrainingFirst(
  context: OrderContext,
  id: string,
): Promise<StopByName | undefined> {
  const { cluster, request, draining } = context;
  if (draining.size === 0) return undefined;
  const app = await cluster.marathon().getApp(id, request.times.actBy);
  if (!app?.tasks.some(({ agentId }) => draining.has(agentId))) return undefined;
  if (await obstacleToNaming(context)) return undefined;
  const hasGroups = app.placement().constraints.some(({ operator }) => operator === 'GROUP_BY');
  const fieldOf = hasGroups ? await readGroups(context) : hostOnly;

  return (fresh, standing, count) => {
    const wanted = fresh.instances - count;
    const ids = chooseIdle(fresh.placement(), fresh.tasks, wanted, fieldOf, draining);
    const isSteady =
      fresh.tasks.length === fresh.instances &&
      fresh.deployments.length === 0 &&
      !hasSurplus(standing);
    if (!isSteady || ids.length < wanted) return undefined;
    const marathon = cluster.marathon();
    // Marathon 1.4 lets only those name tasks who may update every app.
    return marathon
      .stopTasks(ids, request.times.answerBy)
      .then((answer) =>
        answer.status === 'refused' && context.clock.now() < request.times.actBy
          ? marathon.setInstances(fresh, count, false, request.times.answerBy)
          : answer,
      )
      .then(resultOf);
  };
}
