import { expect, it } from 'vitest';
import * as z from 'zod';
import { systemClock } from '../../lib/base/clock.js';
import { hashOf } from '../../lib/signals/snapshots.js';
import { callsOver, DynamoStore } from '../../lib/store/dynamo.js';
import { jsonUnlessDamaged, NewerFormat } from '../../lib/store/item.js';
import { claimScaling, releaseLease, takeLease } from '../../lib/store/lease.js';
import { Records } from '../../lib/store/records.js';
import { loadSnapshots, saveSnapshots } from '../../lib/store/snapshots.js';
import { Table } from '../../lib/store/table.js';
import { newTable } from '../support/dynamo.js';
import { putDamaged, soon } from '../support/pass.js';

/** What every store must do. `openStore` gives an empty one. */
export function storeContract(openStore) {
  async function open() {
    const store = await openStore();
    return { store, table: new Table(store, systemClock, Date.now() + 50_000) };
  }
  const key = { pk: 'a', sk: 'b' };

  it('lets one of two writers win', async () => {
    const { table } = await open();
    const first = await table.compareAndSet(undefined, { ...key, body: 1 });
    expect(await table.compareAndSet(undefined, { ...key, body: 2 })).toBeUndefined();
    await table.compareAndSet(first, { ...key, body: 3 });
    expect(await table.compareAndSet(first, { ...key, body: 4 })).toBeUndefined();
    expect(jsonUnlessDamaged(await table.get(key), z.number())).toBe(3);
  });

  it('lets one of many writers at once win', async () => {
    const { table } = await open();
    const writes = [1, 2, 3, 4, 5].map((body) => table.compareAndSet(undefined, { ...key, body }));
    const winners = (await Promise.all(writes)).filter(Boolean);
    expect(winners).toEqual([await table.get(key)]);
  });

  it('gives back every field as it was written, and deletes', async () => {
    const { store } = await open();
    const items = [
      { pk: 'a', sk: 'bytes', format: 1, body: Uint8Array.from([0, 255, 7]), expiresAt: 4e9 },
      { pk: 'a', sk: 'text', format: 2, body: '"é😀\\u0000\'"', details: '[]', revision: 'r' },
      { pk: 'settings', sk: "/it's", format: 1, body: '1' },
    ];
    await store.putMany(items, soon());
    expect(await Promise.all(items.map((item) => store.get(item, soon())))).toEqual(items);
    await store.deleteMany([items[0], items[2], { pk: 'no', sk: 'such' }], soon());
    expect(await store.getMany(items, soon())).toEqual([items[1]]);
  });

  it('scans every item once, over many pages', async () => {
    const { store, table } = await open();
    const drafts = Array.from({ length: 620 }, (_, index) => ({
      pk: ['history#/a', 'settings', 'z'][index % 3],
      sk: String(index),
      body: 'x'.repeat(2000),
    }));
    await table.putMany(drafts);
    const pages = [await store.scan(undefined, soon())];
    while (pages.at(-1).next) pages.push(await store.scan(pages.at(-1).next, soon()));
    const keysOf = (items) => items.map(({ pk, sk }) => `${pk} ${sk}`).sort();
    expect(keysOf(pages.flatMap(({ items }) => items))).toEqual(keysOf(drafts));
    expect(pages.length).toBeGreaterThan(1);
  });

  it('begins no write after the deadline', async () => {
    const { store } = await open();
    const late = new Table(store, systemClock, Date.now() - 1);
    await expect(late.putMany([{ ...key, body: 1 }])).rejects.toThrow('cannot use');
  });

  it('reads an expired item as absent, and writes over it', async () => {
    const { table } = await open();
    await table.compareAndSet(undefined, { ...key, body: 1, expiresAt: Date.now() - 2000 });
    const seen = await table.get(key);
    expect([
      jsonUnlessDamaged(seen, z.number()),
      jsonUnlessDamaged(await table.compareAndSet(seen, { ...key, body: 2 }), z.number()),
    ]).toEqual([undefined, 2]);
  });

  it('goes past the limits of one batch and one page', async () => {
    const { table } = await open();
    const drafts = Array.from({ length: 130 }, (_, index) => ({
      pk: 'a',
      sk: String(1000 + index),
      body: 'x'.repeat(10_000),
    }));
    await table.putMany(drafts);
    expect(await table.getMany(drafts)).toHaveLength(130);
    expect((await table.query('a', { from: '1010' })).map(({ sk }) => sk)).toEqual(
      drafts.slice(10).map(({ sk }) => sk),
    );
    const few = await table.query('a', { from: '1010', first: 2 });
    expect(few.map(({ sk }) => sk)).toEqual(['1010', '1011']);
  });

  it('gives the lease to one pass at a time, until its release or expiry', async () => {
    const { table } = await open();
    const take = (id, now) => takeLease(table, id, now, 60_000);
    expect([await take('a', 0), await take('b', 59_999), await take('c', 60_000)]).toEqual([
      true,
      false,
      true,
    ]);
    await releaseLease(table, 'a');
    expect([await take('d', 60_001), await claimScaling(table, 'a')]).toEqual([false, false]);
    expect([await claimScaling(table, 'c'), await claimScaling(table, 'c')]).toEqual([true, false]);
    await releaseLease(table, 'c');
    expect(await take('e', 60_002)).toBe(true);
  });

  it('keeps the snapshots of 15,000 tasks exactly, and drops old ones', async () => {
    const { table } = await open();
    const now = Date.now();
    const entries = Array.from({ length: 15_000 }, (_, index) => [
      hashOf(`task-${index}`),
      { total: index / 7, agentTime: index % 2 ? undefined : 1549377483.72588, takenAt: now },
    ]);
    await saveSnapshots(
      table,
      new Map([...entries, [1, { total: 1, takenAt: now - 2000 }]]),
      now,
      1000,
    );
    const loaded = await loadSnapshots(table);
    expect(entries.map(([task]) => [task, loaded.get(task)])).toEqual(entries);
    expect(loaded.size).toBe(15_000);
  });

  it('neither reads nor overwrites an item in a newer format', async () => {
    const { table, store } = await open();
    const record = {
      at: Date.now(),
      report: { id: '/web', from: 1, to: 1, outcome: 'held', signals: [], reasons: [] },
      state: {},
    };
    await table.putMany((await Records.load(table, ['/web'])).itemsWith([record], record.at));
    expect((await Records.load(table)).get('/web')).toEqual(record);

    const [{ pk, sk }] = await table.getMany(
      Array.from({ length: 32 }, (_, index) => ({ pk: `apps#${index}`, sk: 'state' })),
    );
    await putDamaged(store, pk, sk, { format: 99 });
    const records = await Records.load(table, ['/web']);
    expect(records.itemsWith([record], record.at)).toEqual([]);
    expect(records.get('/web')).toBeInstanceOf(NewerFormat);
    await expect(
      table.compareAndSet(await table.get({ pk, sk }), { pk, sk, body: 1 }),
    ).rejects.toThrow('has format 99');
  });
}

/** The same, and what only DynamoDB must do. `endpoint` gives one. */
export function dynamoContract(endpoint) {
  storeContract(async () => (await newTable(await endpoint())).store);

  it('recognises its own write on a retry', async () => {
    const { client, name } = await newTable(await endpoint());
    const calls = callsOver(client);
    const putItem = async (input, by) =>
      (await calls.putItem(input, by)) && calls.putItem(input, by);
    const store = new DynamoStore(name, { ...calls, putItem });
    const table = new Table(store, systemClock, Date.now() + 50_000);
    const written = await table.compareAndSet(undefined, { pk: 'a', sk: 'b', body: 1 });
    expect(jsonUnlessDamaged(written, z.number())).toBe(1);
  });
}
