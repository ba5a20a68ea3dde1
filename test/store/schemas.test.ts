import { deflateSync, inflateSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { recordSchema } from '../../lib/store/app-record.js';
import { Records } from '../../lib/store/records.js';
import { shardOf } from '../../lib/store/shards.js';
import { HTTP_APP, startCluster } from '../support/cluster.js';
import { inProcessPacer } from '../support/pass.js';

async function afterOnePass() {
  const cluster = await startCluster();
  await cluster.addApp('/web', { ...HTTP_APP, PACER_POLICY: 'predictive' }, { http: 0.96 });
  const pacer = await inProcessPacer(cluster.env);
  await pacer.pass();
  const keys = Array.from({ length: 32 }, (_, index) => ({ pk: `apps#${index}`, sk: 'state' }));
  const [item] = await pacer.table().getMany(keys);
  return { ...pacer, item, shard: JSON.parse(inflateSync(item.body).toString()) };
}

it('writes needs, timings and points as the tuples of format 1', async () => {
  const { at, state, points } = (await afterOnePass()).shard['/web'];
  expect([state.window.needs, state.prediction.startup.timing, points]).toEqual([
    [[at, 12]],
    [at, 12],
    [[at, 9.6, 12, 10, false, 'http']],
  ]);
});

it('does not believe a record of the wrong shape', async () => {
  const { table, item, shard } = await afterOnePass();
  shard['/web'].state.window.needs = [['soon', 'many']];
  await table().putMany([{ ...item, body: deflateSync(JSON.stringify(shard)) }]);
  expect((await Records.load(table())).get('/web')).toBeUndefined();
});

it('opens a record that holds a copy from before a jump of the clock', async () => {
  const { table, item, shard } = await afterOnePass();
  const before = shard['/web'];
  const stored = {
    ...before,
    trail: { ...before.trail, jumpedTo: 5 },
    jump: { at: before.at, before },
  };
  await table().putMany([{ ...item, body: deflateSync(JSON.stringify({ '/web': stored })) }]);
  const records = await Records.load(table());
  expect([recordSchema.encode(records.get('/web')), records.damaged()]).toEqual([before, []]);
});

it("writes a shard's other records when one does not fit the schema", async () => {
  const { table } = await afterOnePass();
  const records = await Records.load(table());
  const good = records.get('/web');
  const id = Array.from({ length: 999 }, (_, n) => `/${n}`).find(
    (one) => shardOf(one) === shardOf('/web'),
  );
  const bad = { ...good, report: { ...good.report, id }, needed: Number.NaN };
  await table().putMany(records.itemsWith([bad, { ...good, needed: 77 }], good.at));
  expect((await Records.load(table())).all()).toMatchObject([{ needed: 77 }]);
});
