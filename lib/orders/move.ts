import type { App } from '../cluster/app.js';
import type { Move } from '../store/drains.js';
import type { OrderContext } from './context.js';
import { type Intent, recordIntent } from './ledger.js';
import { failure, OUT_OF_TIME } from './order.js';
import { changed, type OrderResult, resultOf } from './order-result.js';

/** One call of a move. It changes the count to `count`, of which `surge` instances are extra. */
export type MoveOrder = {
  count: number;
  surge: number;
  /** The tasks to stop. Without them, the count is set. */
  stops?: string[];
  /** Whether the order is still right for the app as it is just before the call. */
  holdsFor(fresh: App): boolean;
  /** For an order that changes the count as the decision sees it. */
  ifLanded?: Intent['ifLanded'];
  /** Set if instances wait for offers, so that the deployment may not end by itself. */
  waits?: boolean;
};

/** Like an ordinary order, it is stored first and looks at the app again. It never rejects. */
export async function placeMove(
  context: OrderContext,
  app: App,
  { since, surge: before }: Pick<Move, 'since'> & { surge: number },
  order: MoveOrder,
): Promise<OrderResult> {
  const { count, surge: after, ifLanded, waits } = order;
  if (context.clock.now() >= context.request.times.actBy) return OUT_OF_TIME;
  try {
    const settle = await recordIntent(context, app, {
      from: app.instances - before,
      to: count - after,
      surge: { of: since, before, after },
      ifLanded,
      deployment: { scaleOut: count > app.instances, stuck: false, waits, isMove: true },
    });
    if (!settle) return changed('another pass is ordering this app');
    const result = await lookAgainAndSend(context, app, order).catch(failure);
    // If this write fails, the next pass tells from the count how the order went.
    await settle(result).catch(() => {});
    return result;
  } catch (error) {
    return failure(error);
  }
}

async function lookAgainAndSend(
  { cluster, clock, request }: OrderContext,
  app: App,
  { count, stops, holdsFor }: MoveOrder,
): Promise<OrderResult> {
  const { actBy, answerBy } = request.times;
  const marathon = cluster.marathon();
  const fresh = await marathon.getApp(app.id, answerBy);
  const isSame =
    fresh?.version === app.version &&
    fresh.instances === app.instances &&
    fresh.deployments.every((id) => app.deployments.includes(id));
  if (!isSame || !holdsFor(fresh)) return changed('the app or its tasks have just changed');
  if (clock.now() >= actBy) return OUT_OF_TIME;
  // A move is planned over no deployment but Pacer's own.
  const force = fresh.deployments.length > 0;
  return resultOf(
    await (stops
      ? marathon.stopTasks(stops, answerBy)
      : marathon.setInstances(fresh, count, force, answerBy)),
  );
}
