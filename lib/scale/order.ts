import { describeCaught, messageOf } from '../base/errors.js';
import { isHealthyAt, missingInstances, readinessOf } from '../cluster/instances.js';
import type { Reason } from '../decision/reasons.js';
import { reportApp, whyText } from '../decision/report.js';
import type { Conditions } from '../decision/rules/safe-to-act.js';
import { findObstacle } from '../decision/rules/safe-to-act.js';
import { waitingForOffers } from '../decision/rules/waiting.js';
import { hostOnly } from '../room/kill-order.js';
import { type Order, orderIn, orderKey, writeOrder } from '../store/orders.js';
import { StoreError } from '../store/store.js';
import type { AppToOrder } from './decide-all.js';
import type { OrderResult } from './order-result.js';
import { changed, held, resultOf } from './order-result.js';
import { release } from './release.js';
import type { ScaleContext } from './request.js';
import { readGroups, stopIdleTasks } from './stop-tasks.js';

const OUT_OF_TIME = held({
  code: 'out-of-time',
  detail: 'the pass ran out of time before it came to this order',
});

const ANOTHER_PASS = changed('another pass is ordering this app');

function failure(error: unknown): OrderResult {
  const code = error instanceof StoreError ? 'store-error' : 'marathon-error';
  return { outcome: 'failed', reasons: [{ code, detail: describeCaught(error) }], refused: true };
}

/**
 * The only place that changes a count in Marathon. Never rejects: one app's failure stops no other.
 */
export const placeOrder = (scaling: ScaleContext, decided: AppToOrder): Promise<OrderResult> =>
  recordAndSend(scaling, decided).catch(failure);

async function recordAndSend(scaling: ScaleContext, decided: AppToOrder): Promise<OrderResult> {
  const { clock, table } = scaling;
  const { actBy, answerBy, startedAt } = scaling.request.times;
  const { app, action } = decided;
  if (clock.now() >= actBy) return OUT_OF_TIME;

  const storedItem = await table.get(orderKey(app.id));
  const lastOrder = orderIn(storedItem, clock.now());
  if (lastOrder?.version === app.version && clock.now() < (lastOrder.pendingUntil ?? 0)) {
    return ANOTHER_PASS;
  }
  const order: Order = {
    at: startedAt,
    version: app.version,
    from: app.instances,
    to: action.count,
    deployment: lastOrder?.deployment,
  };
  const ifLanded = {
    state: decided.stateIfOrdered,
    why: whyText(reportApp(app, 'scaled', decided.reasons, decided.count)),
  };
  const pendingItem = await writeOrder(table, app.id, storedItem, {
    ...order,
    ifLanded,
    pendingUntil: answerBy,
  });
  if (!pendingItem) return ANOTHER_PASS;

  const result = await lookAgainAndSend(scaling, decided).catch(failure);
  const { deploymentId: id } = result;

  const releaseAtOnce = action.kind === 'set-count' && action.releaseAtOnce;
  // From Marathon 1.8 the waiting instances stay, and another app may take the room that is freed.
  const waits = (waitingForOffers(app) > 0 && order.to < order.from) || undefined;
  const deployment = id
    ? { id, at: startedAt, scaleOut: order.to > order.from, stuck: releaseAtOnce, waits }
    : order.deployment;
  const settledOrder = {
    ...order,
    deployment,
    ifLanded: id || result.mayHaveLanded ? ifLanded : undefined,
  };
  const notes: Reason[] = await writeOrder(table, app.id, pendingItem, settledOrder).then(
    () => [],
    (error) => [
      { code: 'store-error', detail: `could not record how the order went: ${messageOf(error)}` },
    ],
  );
  const mustRelease = id && releaseAtOnce && (await scaling.mayReleaseEarly());
  const released = mustRelease ? [await release(scaling, id)] : [];
  return {
    ...result,
    reasons: [...result.reasons, ...notes, ...released.map(({ reason }) => reason)],
    refused: result.refused || released.some(({ refused }) => refused),
  };
}

/** Marathon has no compare-and-set, so nothing comes between the look at the app and the PUT. */
async function lookAgainAndSend(
  scaling: ScaleContext,
  { app, action, ownDeployment }: AppToOrder,
): Promise<OrderResult> {
  const { cluster, clock, request } = scaling;
  // An entry in the queue that the count does not explain is a leftover up to Marathon 1.7. From
  // 1.8, where a release keeps the queue, it is an instance, and a running task would die in its
  // place.
  const missesQueued = app.queuedBeyondCount !== undefined && action.spare === undefined;
  if (missesQueued && action.count < app.instances && (await scaling.mayReleaseEarly())) {
    return held({ code: 'deploying', cause: 'unlaunched' });
  }
  const fieldOf = action.kind === 'stop-tasks' ? await readGroups(scaling, action) : hostOnly;
  const { actBy, answerBy } = request.times;
  // Marathon may have replaced the unreachable tasks meanwhile, which shows only in its queue.
  const queue =
    app.unreachable > 0 && action.count < app.instances
      ? await cluster.marathon().launchQueue(answerBy)
      : undefined;
  const fresh = await cluster.marathon().getApp(app.id, answerBy);
  if (!fresh) return changed('the app was deleted after it was measured');
  if (fresh.version !== app.version || fresh.instances !== app.instances) {
    return changed('the app was changed after it was measured');
  }
  // Tasks that were lost since the reading can't be spared too.
  const healthy = fresh.tasks.filter((task) => isHealthyAt(task, clock.now())).length;
  const lost = Math.max(0, app.launched - fresh.launched, app.healthy - healthy);
  const conditions: Conditions = {
    ...app,
    launched: fresh.launched,
    ...(queue && missingInstances(fresh, queue.get(app.id))),
    readiness: readinessOf(fresh) === 'pending' ? 'pending' : app.readiness,
    deployments: fresh.deployments,
    ownDeployment,
    now: clock.now(),
  };
  const obstacle = findObstacle(action.count, conditions, (action.spare ?? 0) - lost);
  if (obstacle) return held(obstacle);
  if (clock.now() >= actBy) return OUT_OF_TIME;

  if (action.kind === 'stop-tasks') return stopIdleTasks(scaling, fresh, action, fieldOf);
  if (app.idle && action.count < app.instances && fresh.launched > 0) {
    return changed('a task was launched after the app was measured, and it may be busy');
  }
  // The only deployment that is no obstacle is Pacer's own.
  const force = fresh.deployments.length > 0;
  return resultOf(await cluster.marathon().setInstances(fresh, action.count, force, answerBy));
}
