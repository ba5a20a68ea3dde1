// Apps share items, which makes a pass a few requests however many there are.

import { hash } from 'node:crypto';
import { deflateSync, inflateSync } from 'node:zlib';
import * as z from 'zod';
import { LIMITS } from '../base/limits.js';
import { chunks } from '../base/lists.js';
import { bytesOf, type Item, type ItemToWrite, isNewer, NewerFormat } from './item.js';
import type { Key } from './store.js';
import type { Table } from './table.js';

/** Part of the stored format. */
const SHARDS = 32;
const MAX_PAGES = 1000;
/** The first page has this entry if there are others. No app's id can be this. */
const PAGES = 'pages';

export const SHARD_INDEXES = [...Array(SHARDS).keys()];

export const shardOf = (id: string): number =>
  Number.parseInt(hash('sha1', id).slice(0, 2), 16) % SHARDS;

const partitionOf = (index: number): string => `apps#${index}`;
export const SHARD_PARTITIONS = SHARD_INDEXES.map(partitionOf);

const pageKey = (index: number, page: number): Key => ({
  pk: partitionOf(index),
  sk: page === 0 ? 'state' : `state#${page}`,
});

export type Shard<Value> = { records: Map<string, Value>; damaged: Key[] };

const pageSchema = z.looseObject({ [PAGES]: z.int().min(1).max(MAX_PAGES).catch(1) });

function unpack(item: Item): z.infer<typeof pageSchema> | undefined {
  try {
    // Expiry is ignored, or one pass with a clock a month ahead would wipe every record.
    const bytes = bytesOf({ ...item, expired: false }) ?? '';
    return pageSchema.parse(JSON.parse(inflateSync(bytes).toString()));
  } catch {
    return undefined;
  }
}

export async function loadShards<Value extends { at: number }>(
  table: Table,
  indexes: readonly number[],
  decode: (id: string, json: unknown) => Value | undefined,
): Promise<Map<number, Shard<Value> | NewerFormat>> {
  const shards = new Map<number, Shard<Value> | NewerFormat>(
    indexes.map((index) => [index, { records: new Map(), damaged: [] }]),
  );

  /** Adds a page to its shard, and returns the keys of the pages that it announces. */
  function read(item: Item): Key[] {
    const index = Number(item.pk.split('#')[1]);
    if (isNewer(item)) shards.set(index, new NewerFormat(item));
    const shard = shards.get(index);
    if (!shard || shard instanceof NewerFormat) return [];

    const page = unpack(item);
    const { [PAGES]: pages = 1, ...entries } = page ?? {};
    let isWhole = page !== undefined;
    for (const [id, json] of Object.entries(entries)) {
      const record = decode(id, json);
      if (!record) isWhole = false;
      // A write that failed halfway can leave an app on two pages.
      else if (record.at >= (shard.records.get(id)?.at ?? -Infinity)) shard.records.set(id, record);
    }
    if (!isWhole) shard.damaged.push({ pk: item.pk, sk: item.sk });
    return Array.from({ length: pages - 1 }, (_, other) => pageKey(index, other + 1));
  }

  const firstPages = await table.getMany(indexes.map((index) => pageKey(index, 0)));
  for (const item of await table.getMany(firstPages.flatMap(read))) read(item);
  return shards;
}

type Entry = readonly [id: string, json: unknown];

const pack = (entries: readonly Entry[]): Uint8Array =>
  deflateSync(JSON.stringify(Object.fromEntries(entries)));

type Page = { entries: readonly Entry[]; body: Uint8Array };

/** Splits the entries until each part fits an item. One that fits no item alone is left out. */
function paginate(entries: readonly Entry[]): Page[] {
  const body = pack(entries);
  if (body.length <= LIMITS.storedItemBytes) return [{ entries, body }];
  if (entries.length === 1) return paginate([]);
  const parts = Math.ceil(body.length / LIMITS.storedItemBytes);
  return chunks([...entries], Math.ceil(entries.length / parts)).flatMap(paginate);
}

/** One item for a shard, or as many as it needs. */
export function shardItems<Value>(
  index: number,
  records: ReadonlyMap<string, Value>,
  encode: (record: Value) => unknown,
): ItemToWrite[] {
  const pages = paginate([...records].map(([id, record]) => [id, encode(record)]));
  return pages.map(({ entries, body }, page) => ({
    ...pageKey(index, page),
    body: page === 0 && pages.length > 1 ? pack([...entries, [PAGES, pages.length]]) : body,
  }));
}
