import * as z from 'zod';
import { DAY, isAhead } from '../base/clock.js';
import { LIMITS } from '../base/limits.js';
import { appStateSchema } from '../decision/state.js';
import { withoutTimes } from './app-record.js';
import { type Item, instant, isNewer, jsonUnlessDamaged, storable } from './item.js';
import type { Key } from './store.js';
import type { Table } from './table.js';

/** An app's latest order. It is written before the PUT, and again with what Marathon said. */
export const orderSchema = z.object({
  at: instant,
  /** The app's version that the order was decided on. */
  version: z.string(),
  /** These leave out a move's surge. */
  from: z.number(),
  to: z.number(),
  /** How many more instances the count has before and after the order. `of` is the move's `since`. */
  surge: z
    .object({
      of: z.number(),
      before: z.number(),
      after: z.number(),
      /** Absent while it is unknown whether the order landed. */
      landed: z.boolean().optional(),
      /** The app's version after the order. */
      version: z.string().optional(),
    })
    .optional(),
  /** Set while the PUT may be under way. */
  pendingUntil: z.number().optional(),
  /** The only proof that a deployment is Pacer's. */
  deployment: z
    .object({
      id: z.string(),
      at: instant,
      scaleOut: z.boolean(),
      stuck: z.boolean(),
      waits: z.boolean().optional(),
      isMove: z.boolean().optional(),
    })
    .optional(),
  /**
   * The state to go on from if this order lands and its pass does not record it. It is dropped if
   * the order failed.
   */
  ifLanded: z.object({ state: appStateSchema, why: z.string() }).optional(),
});
export type Order = z.infer<typeof orderSchema>;

export const orderKey = (id: string): Key => ({ pk: `app#${id}`, sk: 'order' });

export const writeOrder = (
  table: Table,
  id: string,
  seen: Item | undefined,
  order: Order,
): Promise<Item | undefined> =>
  table.compareAndSet(seen, {
    ...orderKey(id),
    body: orderSchema.encode({
      ...order,
      ifLanded: order.ifLanded && { ...order.ifLanded, why: storable(order.ifLanded.why) },
    }),
    expiresAt: order.at + 30 * DAY,
  });

/** An order from the future counts as placed just now, so that its deployment is still released. */
function asOf(order: Order, now: number): Order {
  const { at, pendingUntil, deployment, ifLanded } = order;
  if (!isAhead(at, now)) return order;
  return {
    ...order,
    at: now,
    pendingUntil: pendingUntil && now + (pendingUntil - at),
    deployment: deployment && { ...deployment, at: now },
    ifLanded: ifLanded && { ...ifLanded, state: withoutTimes(ifLanded.state) },
  };
}

/** A damaged order proves nothing, and counts as absent. */
export function orderIn(item: Item | undefined, now: number): Order | undefined {
  const order = jsonUnlessDamaged(item, orderSchema);
  return order && asOf(order, now);
}

/**
 * An item that can't be read must not stop other apps. Nor must an id that fits no key.
 * With `repair`, an order from the future is stored with its new time, so that it can grow old.
 */
export async function loadOrders(
  table: Table,
  ids: readonly string[],
  { repair = false } = {},
): Promise<Map<string, Order>> {
  const keys = [...new Set(ids)].filter((id) => id.length <= LIMITS.idLength).map(orderKey);
  const orders = new Map<string, Order>();
  for (const item of await table.getMany(keys)) {
    const order = isNewer(item) ? undefined : jsonUnlessDamaged(item, orderSchema);
    if (!order) continue;
    const id = item.pk.slice('app#'.length);
    const dated = asOf(order, table.now());
    if (repair && dated !== order) await writeOrder(table, id, item, dated);
    orders.set(id, dated);
  }
  return orders;
}
