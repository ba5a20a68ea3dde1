import { LIMITS } from '../base/limits.js';
import { CLUSTER_ITEMS } from './cluster-state.js';
import { isDamaged } from './item.js';
import { LEASE, leaseSchema } from './lease.js';
import { orderKey, orderSchema } from './orders.js';
import { POOL, poolSchema } from './pool.js';
import { Records } from './records.js';
import { loadSnapshots } from './snapshots.js';
import type { Key } from './store.js';
import type { Table } from './table.js';

/**
 * Reads what a pass reads beside the settings, and returns the damaged items, which a pass does
 * without. Throws NewerFormat.
 */
export async function findDamagedItems(table: Table): Promise<Key[]> {
  const [records] = await Promise.all([Records.load(table), loadSnapshots(table)]);
  const damaged = records.damaged();
  for (const [key, schema] of [
    [LEASE, leaseSchema] as const,
    [POOL, poolSchema] as const,
    ...CLUSTER_ITEMS,
  ]) {
    const item = await table.get(key);
    if (item && isDamaged(item, schema)) damaged.push(key);
  }
  const ids = records.all().map(({ report }) => report.id);
  const orders = await table.getMany(
    ids.filter((id) => id.length <= LIMITS.idLength).map(orderKey),
  );
  return [...damaged, ...orders.filter((item) => isDamaged(item, orderSchema))];
}
