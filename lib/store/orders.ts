import { DAY } from '../clock.js';
import type { OwnDeployment } from '../decision/types.js';
import { type Item, jsonOf, type Key } from './item.js';
import type { Table } from './table.js';

/** An app's latest order. It is written before the PUT, and again with what Marathon said. */
export type Order = {
  at: number;
  /** The app's version that the order was decided on. */
  version: string;
  from: number;
  to: number;
  /** Set while the PUT may be under way. */
  pendingUntil?: number;
  /** The only proof that a deployment is Pacer's. */
  deployment?: OwnDeployment;
};

export const orderKey = (id: string): Key => ({ pk: `app#${id}`, sk: 'order' });

export const writeOrder = (table: Table, id: string, seen: Item | undefined, order: Order): Promise<Item | undefined> =>
  table.swap(seen, { ...orderKey(id), body: order, expiresAt: order.at + 30 * DAY });

/** Of the deployments that are running for each app, the one that Pacer started. */
export async function ownDeployments(
  table: Table,
  running: Record<string, string[]>,
): Promise<Map<string, OwnDeployment>> {
  const own = new Map<string, OwnDeployment>();
  for (const item of await table.getMany(Object.keys(running).map(orderKey))) {
    const id = item.pk.slice('app#'.length);
    const deployment = deploymentIn(item);
    if (deployment && running[id]?.includes(deployment.id)) own.set(id, deployment);
  }
  return own;
}

/** An item that can't be read proves nothing, and must not stop other apps. */
function deploymentIn(item: Item): OwnDeployment | undefined {
  try {
    return jsonOf<Order>(item)?.deployment;
  } catch {
    return undefined;
  }
}
