import { SECOND } from '../base/clock.js';
import { messageOf } from '../base/errors.js';
import type { App } from '../cluster/app.js';
import { readCapacity } from '../cluster/capacity.js';
import { mayHaveSurplus } from '../cluster/instances.js';
import type { Reason } from '../decision/reasons.js';
import type { StopTasks } from '../decision/types.js';
import { chooseIdle } from '../room/choose-idle.js';
import type { FieldOf } from '../room/kill-order.js';
import { hostOnly } from '../room/kill-order.js';
import { Room } from '../room/room.js';
import type { Context } from '../store/table.js';
import type { OrderResult } from './order-result.js';
import { changed, held, resultOf } from './order-result.js';
import type { ScaleContext, ScaleRequest } from './request.js';

/**
 * Stops idle tasks by name. The call is never forced and never repeated:
 * either could kill a busy task.
 */

/** The longer an order has waited, the likelier it is that an idle task has taken a job. */
const MAX_AGE_OF_LOOK = 15 * SECOND;

/** Says why Marathon can't be asked to stop tasks by name, if it can't. It is asked once a pass. */
export function stopObstacleCheck(
  { cluster }: Context,
  { times }: ScaleRequest,
): () => Promise<Reason | undefined> {
  async function check(): Promise<string | undefined> {
    const marathon = cluster.marathon();
    // A Marathon that won't tell its version may have the fault.
    if (!(await marathon.stopClearsEnforceRole(times.actBy).catch(() => true))) return undefined;
    const [group] = await marathon.groupsThatEnforceRole(times.actBy);
    return group && `this Marathon would switch off enforceRole on the group ${group}`;
  }
  let answer: Promise<Reason | undefined> | undefined;
  return () => {
    answer ??= check()
      .catch((error) => `the groups could not be checked for enforceRole: ${messageOf(error)}`)
      .then((why) => (why ? cannotStop(why) : undefined));
    return answer;
  };
}

const cannotStop = (why: string): Reason => ({
  code: 'marathon-error',
  detail: `idle tasks can't be stopped by name (${why}), and a plain scale-in could kill busy ones`,
});

/** Returns how to find a task's group. If the master can't be read, only hosts are kept level. */
export async function readGroups(
  { cluster, clock, request }: ScaleContext,
  { idle }: StopTasks,
): Promise<FieldOf> {
  if (!idle.hasGroups) return hostOnly;
  return readCapacity(
    cluster,
    Math.min(request.times.actBy, clock.now() + MAX_AGE_OF_LOOK / 3),
  ).then(
    (capacity) => new Room(capacity, clock.now()).fieldOf,
    () => hostOnly,
  );
}

export async function stopIdleTasks(
  { cluster, clock, request }: ScaleContext,
  fresh: App,
  { count, idle }: StopTasks,
  fieldOf: FieldOf,
): Promise<OrderResult> {
  if (clock.now() - idle.seenAt > MAX_AGE_OF_LOOK) {
    return held({ code: 'out-of-time', detail: 'the look at the idle tasks is too old to act on' });
  }
  if (mayHaveSurplus(fresh)) return held({ code: 'deploying', cause: 'surplus' });
  const wanted = fresh.instances - count;
  // Ids are compared whole: Marathon would take a dead task's id for its successor's.
  const ids = chooseIdle(fresh.placement(), idle.tasks, wanted, fieldOf);
  if (ids.length < wanted) return changed('an idle task ended after it was measured');

  const answer = await cluster.marathon().stopTasks(ids, request.times.answerBy);
  if (answer.status === 'refused') return { ...held(cannotStop(answer.message)), refused: true };
  return resultOf(answer);
}
