import { DAY } from '../base/clock.js';
import { chunks } from '../base/lists.js';
import type { CounterSnapshot, Snapshots } from '../signals/snapshots.js';
import { bytesOf } from './item.js';
import type { Key } from './store.js';
import type { Table } from './table.js';

/**
 * The cluster's counter snapshots, packed into pages. A page is the number of pages, then four
 * little-endian doubles a task. Each entry stands alone, so any mix of old and new pages is valid.
 */
const HEADER_BYTES = 4;
const ENTRY_BYTES = 32;
const ENTRIES_PER_PAGE = 2000;
const MAX_PAGES = 1000;

const pageKey = (index: number): Key => ({ pk: `cpu#${index}`, sk: 'snapshots' });

export async function loadSnapshots(table: Table): Promise<Snapshots> {
  const first = bytesOf(await table.get(pageKey(0)));
  const snapshots: Snapshots = new Map();
  if (!first || first.length < HEADER_BYTES) return snapshots;

  const others = Array.from({ length: Math.min(MAX_PAGES, first.readUInt32LE()) - 1 }, (_, index) =>
    pageKey(index + 1),
  );
  for (const page of [first, ...(await table.getMany(others)).map(bytesOf)]) {
    if (page) readPage(page, snapshots);
  }
  return snapshots;
}

function readPage(page: Buffer, snapshots: Snapshots): void {
  for (let at = HEADER_BYTES; at + ENTRY_BYTES <= page.length; at += ENTRY_BYTES) {
    const field = (index: number): number => page.readDoubleLE(at + 8 * index);
    const [key, total, time, takenAt] = [field(0), field(1), field(2), field(3)];
    const agentTime = Number.isNaN(time) ? undefined : time;
    if (Number.isFinite(total + takenAt)) snapshots.set(key, { total, agentTime, takenAt });
  }
}

function writePage(entries: readonly [number, CounterSnapshot][], pageCount: number): Buffer {
  const page = Buffer.alloc(HEADER_BYTES + entries.length * ENTRY_BYTES);
  let at = page.writeUInt32LE(pageCount);
  for (const [key, { total, agentTime = Number.NaN, takenAt }] of entries) {
    for (const field of [key, total, agentTime, takenAt]) at = page.writeDoubleLE(field, at);
  }
  return page;
}

/** Keeps every snapshot that is still usable, so an agent's silence does not erase its tasks'. */
export async function saveSnapshots(
  table: Table,
  snapshots: Snapshots,
  now: number,
  maxAge: number,
): Promise<void> {
  const pages = chunks(
    [...snapshots].filter(([, { takenAt }]) => Math.abs(now - takenAt) <= maxAge),
    ENTRIES_PER_PAGE,
  );
  const items = pages.map((entries, index) => ({
    ...pageKey(index),
    body: writePage(entries, pages.length),
    expiresAt: now + DAY,
  }));
  await table.putMany(items);
}
