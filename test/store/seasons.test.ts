import { PutItemCommand } from '@aws-sdk/client-dynamodb';
import { expect, it, vi } from 'vitest';
import { minuteOf } from '../../lib/base/clock.js';
import { clockTime } from '../../lib/base/format.js';
import { Records } from '../../lib/store/records.js';
import { loadSeasons } from '../../lib/store/seasons.js';
import { HTTP_APP, startCluster } from '../support/cluster.js';
import { newTable, startDynalite } from '../support/dynamo.js';
import { inProcessPacer } from '../support/pass.js';

const KEY = { pk: 'season#/web', sk: 'http' };

async function seasonalApp() {
  const cluster = await startCluster();
  await cluster.addApp('/web', { ...HTTP_APP, PACER_POLICY: 'seasonal' }, { instances: 2 });
  await cluster.addApp('/zoo', { ...HTTP_APP, PACER_POLICY: 'predictive' }, { instances: 2 });
  const { client, name, env } = await newTable(await startDynalite());
  vi.stubEnv('AWS_ENDPOINT_URL_DYNAMODB', env.AWS_ENDPOINT_URL_DYNAMODB);
  const pacer = await inProcessPacer({ ...cluster.env, ...env });
  const { table } = pacer;
  return {
    ...pacer,
    command: (args) => cluster.pacer(args, env),
    season: async () =>
      (await loadSeasons(table(), [{ id: '/web', signals: ['http'] }])).get('/web')?.http,
    unfiled: async () => (await Records.load(table())).get('/web').state.unfiled.http.misses,
    putInFormat: (format) =>
      client.send(
        new PutItemCommand({
          TableName: name,
          Item: { pk: { S: KEY.pk }, sk: { S: KEY.sk }, format: { N: format }, body: { S: '?' } },
        }),
      ),
    /** Puts the last 100 minutes into the record, with a miss of 8 instances 40 minutes ago. */
    async seedMisses() {
      const records = await Records.load(table());
      const record = records.get('/web');
      const last = minuteOf(record.at);
      const misses = Array.from({ length: 100 }, (_, index) => [
        last - 99 + index,
        index === 59 ? 8 : 0,
      ]);
      const state = { ...record.state, unfiled: { http: { last, misses, overloaded: [] } } };
      await table().putMany(records.itemsWith([{ ...record, state }], record.at));
      return (last + 20) * 60_000;
    },
  };
}

it('a pass stores the season, a dry run does not, and explain says what it expects', async () => {
  const { command, season, unfiled, seedMisses } = await seasonalApp();
  expect((await command('run')).stdout).toContain('nothing has been learnt yet');
  const riseAt = await seedMisses();
  await command('run --dry-run');
  expect(await season()).toBeUndefined();

  await command('run');
  await command('run');
  expect([(await season()).minutes, await unfiled()]).toEqual([100, []]);
  expect((await command('explain /web')).stdout).toContain(
    `the next recurring rise in http load is expected at ${clockTime(riseAt)}`,
  );
});

it('reads only the seasonal app, writes once in 30 passes, and loses no minute', async () => {
  const { context, passIn, season, unfiled, table } = await seasonalApp();
  const { calls: dynamo } = context.store;
  const seen = { batchGetItem: [], batchWriteItem: [] };
  for (const [call, keys] of Object.entries(seen)) {
    const send = dynamo[call];
    dynamo[call] = (input, by) => {
      keys.push(...(JSON.stringify(input).match(/season#[^"]*/g) ?? []));
      return send(input, by);
    };
  }
  // Each pass is in the middle of its minute.
  const pass = () => passIn(90 - ((context.clock.now() / 1000) % 60));
  while (seen.batchWriteItem.length === 0 && seen.batchGetItem.length < 70) await pass();
  for (let count = 0; count < 35; count++) await pass();

  const passes = seen.batchGetItem.length;
  expect([new Set(seen.batchGetItem), seen.batchWriteItem]).toEqual([
    new Set([KEY.pk]),
    [KEY.pk, KEY.pk],
  ]);
  // The first forecast is scored in the fourth pass.
  expect((await season()).minutes + (await unfiled()).length).toBe(passes - 3);
  expect(JSON.stringify((await Records.load(table())).get('/web').state).length).toBeLessThan(1300);
}, 60_000);

it('replaces a damaged season, and leaves one in a newer format alone', async () => {
  const { passIn, season, seedMisses, putInFormat, table } = await seasonalApp();
  await passIn(0);
  await seedMisses();
  await putInFormat('2');
  expect((await passIn(60)).outcome).toBe('held');
  expect((await table().get(KEY)).format).toBe(2);

  await putInFormat('1');
  await passIn(60);
  expect((await season()).minutes).toBe(100);
});

it('keeps the season through a pass whose clock takes it for expired', async () => {
  const { passIn, season, seedMisses } = await seasonalApp();
  await passIn(0);
  await seedMisses();
  await passIn(60);
  const before = await season();
  await passIn(400 * 86_400);
  await passIn(60 - 400 * 86_400);
  expect([before.minutes, await season()]).toEqual([100, before]);
});
