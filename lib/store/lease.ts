import * as z from 'zod';
import { DAY } from '../base/clock.js';
import { type Item, jsonUnlessDamaged } from './item.js';
import { StoreError } from './store.js';
import type { Table } from './table.js';

export const LEASE = { pk: 'cluster', sk: 'lease' };

/** A damaged lease counts as free. So does one that is longer than any interval. */
export const leaseSchema = z
  .object({
    passId: z.string(),
    from: z.number(),
    until: z.number(),
    /** Set once `scale` has begun its work for this pass. */
    scaling: z.boolean().optional(),
  })
  .refine(({ from, until }) => until - from <= DAY);
type Lease = z.infer<typeof leaseSchema>;

const write = async (table: Table, seen: Item | undefined, body: Lease): Promise<boolean> =>
  (await table.compareAndSet(seen, { ...LEASE, body })) !== undefined;

/** False while another pass holds the lease, and for a pass that a later one has overtaken. */
export async function takeLease(
  table: Table,
  passId: string,
  now: number,
  interval: number,
): Promise<boolean> {
  const item = await table.get(LEASE);
  const held = jsonUnlessDamaged(item, leaseSchema);
  // A lease from far in the future was written under a wrong clock,
  // and must not stop passes until then.
  if (held && (now < held.until || now < held.from) && held.from - now < interval) return false;
  return write(table, item, { passId, from: now, until: now + interval });
}

/** True once for the pass that holds the lease, so a late or repeated `scale` call does nothing. */
export async function claimScaling(table: Table, passId: string): Promise<boolean> {
  const item = await table.get(LEASE);
  const held = jsonUnlessDamaged(item, leaseSchema);
  return (
    held?.passId === passId &&
    held.until > 0 &&
    !held.scaling &&
    write(table, item, { ...held, scaling: true })
  );
}

/** Keeps the lease for work that takes longer than a pass. It writes only once half of it is gone. */
export async function extendLease(
  table: Table,
  passId: string,
  now: number,
  duration: number,
): Promise<void> {
  const item = await table.get(LEASE);
  const held = jsonUnlessDamaged(item, leaseSchema);
  const isKept =
    held?.passId === passId &&
    (held.until - now > duration / 2 ||
      (await write(table, item, { passId, from: now, until: now + duration })));
  if (!isKept) throw new StoreError('the lease ran out, and a pass took it');
}

/** Frees the lease if `scale` has not begun. A call that arrives after this does nothing. */
export async function releaseUnclaimedLease(table: Table, passId: string): Promise<void> {
  const item = await table.get(LEASE);
  const held = jsonUnlessDamaged(item, leaseSchema);
  if (held?.passId === passId && !held.scaling) await write(table, item, { ...held, until: 0 });
}

export async function releaseLease(table: Table, passId: string): Promise<void> {
  const item = await table.get(LEASE);
  const held = jsonUnlessDamaged(item, leaseSchema);
  if (held?.passId === passId) await write(table, item, { ...held, until: 0 });
}
