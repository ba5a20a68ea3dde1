import type { ScaleResult } from '../cluster/marathon.js';
import type { Reason } from '../decision/reasons.js';
import { findObstacle } from '../decision/safe-to-act.js';
import { messageOf } from '../errors.js';
import type { Outcome } from '../report/types.js';
import { jsonOf, StoreError } from '../store/item.js';
import { type Order, orderKey, writeOrder } from '../store/orders.js';
import type { Plan } from './plan.js';
import { release } from './release.js';
import type { Scaling } from './scale.js';

export type OrderResult = {
  outcome: Outcome;
  reasons: Reason[];
  refused?: boolean;
  /** The PUT may have landed. It is not repeated: the next look at the app settles it. */
  unsettled?: boolean;
};

const held = (reason: Reason): OrderResult => ({ outcome: 'held', reasons: [reason] });
const changed = (detail: string): OrderResult => held({ code: 'changed-meanwhile', detail });
const OUT_OF_TIME = held({ code: 'out-of-time', detail: 'the pass ran out of time before it came to this order' });

/** The only place that changes a count in Marathon. Never rejects: one app's failure stops no other. */
export async function placeOrder(scaling: Scaling, plan: Plan): Promise<OrderResult> {
  try {
    const look = await lookAgain(scaling, plan);
    return 'outcome' in look ? look : await recordAndSend(scaling, plan, look.force);
  } catch (error) {
    const code = error instanceof StoreError ? 'store-error' : 'marathon-error';
    return { outcome: 'failed', reasons: [{ code, detail: messageOf(error) }], refused: true };
  }
}

/** Marathon has no compare-and-set, so this is as near as one gets. */
async function lookAgain(
  { cluster, clock, request }: Scaling,
  { app, decision, own }: Plan,
): Promise<OrderResult | { force: boolean }> {
  if (clock.now() >= request.times.actBy) return OUT_OF_TIME;
  const fresh = await cluster.marathon().getApp(app.id, request.times.actBy);
  if (!fresh) return changed('the app was deleted after it was measured');
  if (fresh.version !== app.version || fresh.instances !== app.instances) {
    return changed('the app was changed after it was measured');
  }
  const obstacle = findObstacle(decision.count, {
    ...app,
    launched: fresh.launched,
    deployments: fresh.deployments,
    own,
  });
  // The only deployment that is no obstacle is Pacer's own scale-out.
  return obstacle ? held(obstacle) : { force: fresh.deployments.length > 0 };
}

async function recordAndSend(scaling: Scaling, { app, decision, own }: Plan, force: boolean): Promise<OrderResult> {
  const { cluster, clock, table } = scaling;
  const { actBy, startedAt } = scaling.request.times;
  const anotherPass = changed('another pass is ordering this app');

  const seen = await table.get(orderKey(app.id));
  const last = jsonOf<Order>(seen);
  if (last?.version === app.version && clock.now() < (last.pendingUntil ?? 0)) return anotherPass;
  const order: Order = {
    at: startedAt,
    version: app.version,
    from: app.instances,
    to: decision.count,
    deployment: own,
  };
  const intent = await writeOrder(table, app.id, seen, { ...order, pendingUntil: actBy });
  if (!intent) return anotherPass;
  if (clock.now() >= actBy) return OUT_OF_TIME;

  const answer = await cluster.marathon().scale(app.id, decision.count, force, actBy);
  const result = resultOf(answer);
  if (answer.status === 'accepted') {
    const stuck = decision.reasons.some(({ code }) => code === 'stuck');
    order.deployment = { id: answer.deploymentId, at: startedAt, scaleOut: order.to > order.from, stuck };
  }
  await writeOrder(table, app.id, intent, order).catch((error) => {
    result.reasons.push({ code: 'store-error', detail: `could not record Marathon's answer: ${messageOf(error)}` });
  });
  if (answer.status !== 'accepted' || !order.deployment?.stuck) return result;

  // The instances that never arrive would keep this deployment open too.
  const { reason, refused } = await release(scaling, answer.deploymentId);
  return { ...result, reasons: [...result.reasons, reason], refused };
}

function resultOf(answer: ScaleResult): OrderResult {
  switch (answer.status) {
    case 'accepted':
      return { outcome: 'scaled', reasons: [] };
    case 'locked':
      return held({ code: 'deploying', cause: 'other' });
    case 'deployment-cap':
      return { ...held({ code: 'deployment-limit', detail: answer.message }), refused: true };
    case 'refused':
      return { outcome: 'failed', reasons: [{ code: 'marathon-error', detail: answer.message }], refused: true };
    case 'unknown': {
      const detail = `${answer.message}; the order may have landed, and the next pass will see`;
      return { outcome: 'failed', reasons: [{ code: 'marathon-error', detail }], refused: true, unsettled: true };
    }
  }
}
