import { describeCaught, messageOf } from '../base/errors.js';
import { isHealthyAt, type Standing, standingAgain, withoutSurge } from '../cluster/standing.js';
import { type Conditions, clamp, methodFor } from '../decision/clamp.js';
import type { Reason } from '../decision/reasons.js';
import { hostOnly } from '../room/kill-order.js';
import { StoreError } from '../store/store.js';
import type { AppToOrder, OrderContext } from './context.js';
import { intentOf, recordIntent } from './ledger.js';
import { changed, held, type OrderResult, resultOf } from './order-result.js';
import { mayRelease, release } from './release.js';
import { readGroups, stopDrainingFirst, stopIdleTasks } from './stop-tasks.js';

export const OUT_OF_TIME = held({
  code: 'out-of-time',
  detail: 'the pass ran out of time before it came to this order',
});

export function failure(error: unknown): OrderResult {
  const code = error instanceof StoreError ? 'store-error' : 'marathon-error';
  return { outcome: 'failed', reasons: [{ code, detail: describeCaught(error) }], refused: true };
}

/** Carries out a decision. It never rejects, so one app stops no other. */
export const placeOrder = (context: OrderContext, decided: AppToOrder): Promise<OrderResult> =>
  recordAndSend(context, decided).catch(failure);

async function recordAndSend(context: OrderContext, decided: AppToOrder): Promise<OrderResult> {
  const { app, action } = decided;
  if (context.clock.now() >= context.request.times.actBy) return OUT_OF_TIME;
  const settle = await recordIntent(context, app, intentOf(decided));
  if (!settle) return changed('another pass is ordering this app');

  const result = await lookAgainAndSend(context, decided).catch(failure);
  const reasons = [...result.reasons];
  await settle(result).catch((error) => {
    const detail = `could not record how the order went: ${messageOf(error)}`;
    reasons.push({ code: 'store-error', detail });
  });

  const { deploymentId } = result;
  const isOverdueAtOnce = deploymentId && action.kind === 'set-count' && action.releaseAtOnce;
  const ordered: Standing = { ...app, instances: action.count, queue: 'offers' };
  if (!isOverdueAtOnce || !(await mayRelease(context, 'overdue', ordered)))
    return { ...result, reasons };
  const { reason, refused } = await release(context, deploymentId);
  return { ...result, reasons: [...reasons, reason], refused };
}

/** Marathon has no compare-and-set, so nothing comes between the look at the app and the PUT. */
async function lookAgainAndSend(
  context: OrderContext,
  { app, action, ownDeployment }: AppToOrder,
): Promise<OrderResult> {
  const { cluster, clock, request } = context;
  const { actBy, answerBy } = request.times;
  const { count, margins } = action;
  const { surge = 0 } = app;
  const hasGroups = action.kind === 'stop-tasks' && action.idle.hasGroups;
  const fieldOf = hasGroups ? await readGroups(context) : hostOnly;
  const stopByName =
    action.kind === 'set-count' && count < app.instances
      ? await stopDrainingFirst(context, app.id)
      : undefined;
  // Marathon may have replaced the lost tasks meanwhile, which shows only in its queue.
  const readsQueue = app.lost > 0 && count < app.instances;
  const traits =
    count < app.instances && (readsQueue || app.stopping > 0) ? await context.traits() : undefined;
  const queue = readsQueue ? await cluster.marathon().launchQueue(answerBy) : undefined;
  const fresh = await cluster.marathon().getApp(app.id, answerBy);
  if (!fresh) return changed('the app was deleted after it was measured');
  if (fresh.version !== app.version || fresh.instances !== app.instances + surge) {
    return changed('the app was changed after it was measured');
  }

  const earlier = { ...app, waiting: app.waiting > 0 ? app.waiting + surge : 0 };
  const standing = withoutSurge(standingAgain(fresh, earlier, queue), surge);
  // Tasks that have failed since the reading can't be spared too.
  const healthy = fresh.tasks.filter((task) => isHealthyAt(task, clock.now())).length;
  const failed = Math.max(0, app.placed - standing.placed, app.healthy - healthy);
  const conditions: Conditions = {
    ...standing,
    ...margins,
    spare: margins.spare - failed,
    idle: app.idle,
    ownDeployment,
    traits,
    now: clock.now(),
  };
  if (methodFor(count, conditions) !== action.kind) {
    return changed('a task was launched or ended after the app was measured');
  }
  const allowed = clamp({ count, reasons: [] }, conditions);
  if (allowed.count !== count) return held(allowed.reasons[allowed.settledBy ?? 0] as Reason);
  if (clock.now() >= actBy) return OUT_OF_TIME;

  if (action.kind === 'stop-tasks') return stopIdleTasks(context, fresh, action, fieldOf);
  const stopped = stopByName?.(fresh, standing, count);
  if (stopped) return stopped;
  // The only deployment that is no obstacle is Pacer's own.
  const force = fresh.deployments.length > 0;
  return resultOf(await cluster.marathon().setInstances(fresh, count + surge, force, answerBy));
}
