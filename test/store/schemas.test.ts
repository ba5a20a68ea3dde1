import { deflateSync, inflateSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { recordSchema, storedRecord } from '../../lib/store/app-record.js';
import { Records } from '../../lib/store/records.js';
import { HTTP_APP, startCluster } from '../support/cluster.js';
import { inProcessPacer } from '../support/pass.js';

async function afterOnePass() {
  const cluster = await startCluster();
  await cluster.addApp('/web', { ...HTTP_APP, PACER_POLICY: 'predictive' }, { http: 0.96 });
  const pacer = await inProcessPacer(cluster.env);
  await pacer.pass();
  const keys = Array.from({ length: 32 }, (_, index) => ({ pk: `apps#${index}`, sk: 'state' }));
  const [item] = await pacer.table().getMany(keys);
  return { ...pacer, item, shard: JSON.parse(inflateSync(item.content).toString()) };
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

it("writes a record as its schema would, with a queue's timing and a jump's copy", async () => {
  const { shard } = await afterOnePass();
  const { state } = shard['/web'];
  const levels = { waiting: 3, busy: 1, latest: 2, load: 2, usual: 2, noise: 0, spare: 0 };
  const queue = { startup: state.prediction.startup, arrivals: { at: 1, minutes: 5, ...levels } };
  const before = { ...shard['/web'], state: { ...state, queue } };
  const stored = { ...before, jump: { at: before.at, before } };
  expect(storedRecord(recordSchema.parse(stored))).toEqual(stored);
});
