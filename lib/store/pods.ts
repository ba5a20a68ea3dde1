import * as z from 'zod';
import { DAY } from '../base/clock.js';
import type { PodReservation } from '../cluster/pods.js';
import { jsonUnlessDamaged } from './item.js';
import type { Table } from './table.js';

const KEY = { pk: 'cluster', sk: 'pods' };

/** More might not fit in one item, so only the largest are kept. */
const MOST_PODS = 1000;

const podsSchema = z.array(
  z.object({ id: z.string(), instances: z.number(), cpus: z.number(), mem: z.number() }),
);

/** The pods that a pass saw in the last day, the largest first. */
export const loadPods = async (table: Table): Promise<PodReservation[]> =>
  jsonUnlessDamaged(await table.get(KEY), podsSchema) ?? [];

/** A cluster without pods gets no item. */
export async function savePods(table: Table, pods: readonly PodReservation[]): Promise<void> {
  if (pods.length === 0 && (await loadPods(table)).length === 0) return;
  const body = pods.toSorted((a, b) => b.cpus - a.cpus).slice(0, MOST_PODS);
  await table.compareAndSet(await table.get(KEY), { ...KEY, body, expiresAt: table.now() + DAY });
}
