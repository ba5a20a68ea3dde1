import { clockTime } from '../base/format.js';
import { type Standing, waitingForOffers } from '../cluster/standing.js';
import type { Reason } from '../decision/reasons.js';
import { reportDecision, whyText } from '../decision/report.js';
import type { OwnDeployment } from '../decision/types.js';
import type { Move } from '../store/drains.js';
import { type Order, orderIn, orderKey, writeOrder } from '../store/orders.js';
import type { AppRecord, Unproven } from '../store/records.js';
import type { AppToOrder, OrderContext } from './context.js';
import type { OrderResult } from './order-result.js';
import { isOverdue } from './release.js';

/**
 * Each order is stored before it is sent, and again with Marathon's answer. So a later pass knows
 * which deployments are Pacer's, and finds an order whose reply was lost or whose pass died.
 */

/** An order as it is about to be sent, and what to note of the deployment that it starts. */
export type Intent = Pick<Order, 'from' | 'to' | 'surge' | 'ifLanded'> & {
  deployment: Omit<OwnDeployment, 'id' | 'at'>;
};

export function intentOf(decided: AppToOrder): Intent {
  const { app, action, move } = decided;
  const [from, to, surge] = [app.instances, action.count, app.surge];
  const why = whyText(reportDecision(app, 'scaled', decided));
  const stuck = action.kind === 'set-count' && action.releaseAtOnce;
  // From Marathon 1.8 the waiting instances stay, and another app may take the room that is freed.
  const waits = (waitingForOffers(app) > 0 && to < from) || undefined;
  return {
    from,
    to,
    surge: move && surge ? { of: move.since, before: surge, after: surge } : undefined,
    ifLanded: { state: decided.stateIfOrdered, why },
    deployment: { scaleOut: to > from, stuck, waits },
  };
}

/** Returns the function that stores how the order went, or nothing if another pass is at the app. */
export async function recordIntent(
  { clock, table, request: { times } }: OrderContext,
  app: { id: string; version: string },
  { deployment, ifLanded, ...counts }: Intent,
): Promise<((result: OrderResult) => Promise<unknown>) | undefined> {
  const storedItem = await table.get(orderKey(app.id));
  const last = orderIn(storedItem, clock.now());
  if (last?.version === app.version && clock.now() < (last.pendingUntil ?? 0)) return undefined;

  const at = times.startedAt;
  const order: Order = { at, version: app.version, ...counts, deployment: last?.deployment };
  const pending = { ...order, ifLanded, pendingUntil: times.answerBy };
  const pendingItem = await writeOrder(table, app.id, storedItem, pending);
  if (!pendingItem) return undefined;

  return ({ deploymentId: id, mayHaveLanded, version }) =>
    writeOrder(table, app.id, pendingItem, {
      ...order,
      surge: order.surge && {
        ...order.surge,
        landed: mayHaveLanded ? undefined : id !== undefined,
        version,
      },
      deployment: id ? { id, at, ...deployment } : order.deployment,
      ifLanded: id || mayHaveLanded ? ifLanded : undefined,
    });
}

/**
 * How many of the app's instances a move has added, by its last order. A count that no order of
 * Pacer's explains is someone else's wish, and has no surge in it. A damaged move has no `since`.
 */
export function surgeOf(
  app: { instances: number; version: string },
  { since, planned }: Move,
  order: Order | undefined,
): number {
  if (!order) return app.instances === planned?.count ? planned.surge : 0;
  if (!order.surge || (since > 0 && order.surge.of !== since)) return 0;
  const { before, after, landed, version } = order.surge;
  // Stopping tasks by name lowers the count by less if one of them has just ended.
  if (app.version === version) return Math.max(0, app.instances - order.to);
  if (landed !== false && app.instances === order.to + after) return after;
  return landed !== true && app.instances === order.from + before ? before : 0;
}

/**
 * Of the deployments that are running, the ones that Pacer started. If Marathon made a restart of an
 * order, forcing over it would leave old tasks running, so Pacer treats it as another's.
 */
export function ownDeployments(
  orders: ReadonlyMap<string, Order>,
  deploying: Record<string, Pick<Standing, 'deployments' | 'isRestart'>>,
): Map<string, OwnDeployment> {
  const own = new Map<string, OwnDeployment>();
  for (const [id, { deployment }] of orders) {
    const app = deploying[id];
    if (deployment && app?.deployments.includes(deployment.id) && !app.isRestart)
      own.set(id, deployment);
  }
  return own;
}

/** The app's last order, if its record does not have it and its count shows that it landed. */
export function landedUnrecorded(
  app: Standing,
  record: AppRecord | undefined,
  order: Order | undefined,
): Order | undefined {
  if (!record || !order?.ifLanded) return undefined;
  const isUnrecorded =
    order.at >= (record.state.decidedAt ?? record.at) && record.state.instances !== order.to;
  return isUnrecorded && order.to === app.instances ? order : undefined;
}

/** The scale-out that the first look after a lost reply found, for as long as it runs. */
export function trackUnproven(
  app: Standing,
  record: AppRecord | undefined,
  landed: Order | undefined,
): Unproven | undefined {
  const [id] = app.deployments;
  if (!id || !landed) return record?.unproven?.id === id ? record?.unproven : undefined;
  const isUnproven = landed.to > landed.from && !app.isRestart && landed.deployment?.id !== id;
  return isUnproven ? { id, at: landed.at } : undefined;
}

/** With no proof of whose deployment it is, a person has to release it. */
export function reasonToReleaseByHand(
  unproven: Unproven | undefined,
  now: number,
): Reason | undefined {
  if (!unproven || !isOverdue(unproven.at, now)) return undefined;
  const detail = `the reply to the order of ${clockTime(unproven.at)} was lost, so Pacer cannot prove that the unfinished deployment is its own: if it is, release it and keep the count with DELETE /v2/deployments/${unproven.id}?force=true`;
  return { code: 'marathon-error', detail };
}
