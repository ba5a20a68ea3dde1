import { SECOND } from '../base/clock.js';
import { messageOf } from '../base/errors.js';
import type { App } from '../cluster/app.js';
import { readCapacity } from '../cluster/capacity.js';
import type { Reason } from '../decision/reasons.js';
import type { StopTasks } from '../decision/types.js';
import { chooseIdle } from '../room/choose-idle.js';
import { type FieldOf, hostOnly } from '../room/kill-order.js';
import { Room } from '../room/room.js';
import type { OrderContext } from './context.js';
import { changed, held, type OrderResult, resultOf } from './order-result.js';

/**
 * Stops idle tasks by name. The call is never forced and never repeated:
 * either could kill a busy task.
 */

/** The longer an order has waited, the likelier it is that an idle task has taken a job. */
const MAX_AGE_OF_LOOK = 15 * SECOND;

/** Says why this Marathon can't be asked to stop tasks by name, if it can't. */
export async function whyNotStopByName({
  cluster,
  request,
  traits,
}: OrderContext): Promise<Reason | undefined> {
  if (!(await traits()).stopClearsEnforceRole) return undefined;
  try {
    const [group] = await cluster.marathon().groupsThatEnforceRole(request.times.actBy);
    if (!group) return undefined;
    return cannotStop(`this Marathon would switch off enforceRole on the group ${group}`);
  } catch (error) {
    return cannotStop(`the groups could not be checked for enforceRole: ${messageOf(error)}`);
  }
}

const cannotStop = (why: string): Reason => ({
  code: 'marathon-error',
  detail: `idle tasks can't be stopped by name (${why}), and a plain scale-in could kill busy ones`,
});

/** Returns how to find a task's group. If the master can't be read, only hosts are kept level. */
export async function readGroups(
  { cluster, clock, request, traits }: OrderContext,
  { idle }: StopTasks,
): Promise<FieldOf> {
  if (!idle.hasGroups) return hostOnly;
  const deadline = Math.min(request.times.actBy, clock.now() + MAX_AGE_OF_LOOK / 3);
  return readCapacity(cluster, deadline, traits).then(
    (capacity) => new Room(capacity, clock.now()).fieldOf,
    () => hostOnly,
  );
}

export async function stopIdleTasks(
  { cluster, clock, request }: OrderContext,
  fresh: App,
  { count, idle }: StopTasks,
  fieldOf: FieldOf,
): Promise<OrderResult> {
  if (clock.now() - idle.seenAt > MAX_AGE_OF_LOOK) {
    return held({ code: 'out-of-time', detail: 'the look at the idle tasks is too old to act on' });
  }
  const wanted = fresh.instances - count;
  // Ids are compared whole: Marathon would take a dead task's id for its successor's.
  const ids = chooseIdle(fresh.placement(), idle.tasks, wanted, fieldOf);
  if (ids.length < wanted) return changed('an idle task ended after it was measured');

  const answer = await cluster.marathon().stopTasks(ids, request.times.answerBy);
  if (answer.status === 'refused') return { ...held(cannotStop(answer.message)), refused: true };
  return resultOf(answer);
}
