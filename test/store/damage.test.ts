import { deflateSync } from 'node:zlib';
import { PutItemCommand } from '@aws-sdk/client-dynamodb';
import { expect, it } from 'vitest';
import { shardOf } from '../../lib/store/shards.js';
import { codes } from '../support/cli.js';
import { HTTP_APP, startCluster } from '../support/cluster.js';
import { newTable, startDynalite } from '../support/dynamo.js';
import { inProcessPacer } from '../support/pass.js';

async function twoApps() {
  const cluster = await startCluster();
  const web = await cluster.addApp('/shop/web', HTTP_APP);
  await cluster.addApp('/other', HTTP_APP);
  const { client, name: TableName, store, env } = await newTable(await startDynalite());
  Object.assign(cluster.env, env);
  const pacer = await inProcessPacer(cluster.env, store);
  const put = (pk, sk, attributes) =>
    client.send(
      new PutItemCommand({ TableName, Item: { pk: { S: pk }, sk: { S: sk }, ...attributes } }),
    );
  const outcomes = async () => (await pacer.pass()).apps.map(({ outcome }) => outcome);
  return { ...pacer, cluster, web, put, outcomes };
}

const text = (S) => ({ body: { S } });
const ANY_DAMAGE = [
  ...['{', '', 'null', '[]', '7'].map(text),
  {},
  { body: { M: {} } },
  { body: { B: Buffer.from('rubbish that is longer than one snapshot of a task') } },
  { ...text('{'), revision: { N: '1' } },
];

it('fails only the apps that a damaged settings item covers, and names it', async () => {
  const { put, pass } = await twoApps();
  const bodies = [
    '{"values":{"max":30}}',
    '{"pause":null}',
    '{"pause":{"direction":true,"until":1e300}}',
    `{"timed":{"max":${'{"text":"1","over":'.repeat(15_000)}{}${'}'.repeat(15_000)}}}`,
  ];
  for (const damage of [...ANY_DAMAGE, ...bodies.map(text)]) {
    await put('settings', '/shop/*', damage);
    const [other, web] = (await pass()).apps;
    expect([other.outcome, codes(web)]).toEqual(['held', ['store-error']]);
    expect(web.reasons[0].text).toMatch(
      /settings\/\/shop\/\* is damaged.*pacer unset '\/shop\/\*'/,
    );
  }
});

it('removes damaged items with unset and resume, one at a time, and keeps what is whole', async () => {
  const { cluster, put, outcomes } = await twoApps();
  await put('settings', 'cluster', text('{"pause":null}'));
  await put('settings', '/shop/*', { ...text('{'), revision: { N: '1' } });
  await put('settings', '/shop/web', text('{"values":{"max":30},"pause":{"direction":"in"}}'));
  expect(await outcomes()).toEqual(['failed', 'failed']);
  expect(await cluster.pacer('check')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('settings/cluster'),
  });

  expect(await cluster.pacer('unset /shop/web')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('{"max":30}'),
  });
  expect((await cluster.pacer('resume')).code).toBe(0);
  expect(await outcomes()).toEqual(['held', 'failed']);
  expect((await cluster.pacer('unset /shop/* max')).code).toBe(0);
  expect(await outcomes()).toEqual(['held', 'held']);
  expect((await cluster.pacer('status --json')).json().pauses).toMatchObject([
    { scope: '/shop/web', direction: 'in' },
  ]);
});

const REBUILT = [
  ['cluster', 'lease'],
  ['cluster', 'last-pass'],
  ['cluster', 'outage'],
  ['cluster', 'failure'],
  [`apps#${shardOf('/shop/web')}`, 'state'],
  ['app#/shop/web', 'order'],
  ['cpu#0', 'snapshots'],
  ['history#/shop/web', `${new Date().toISOString()}#load`],
];

it('scales past any damage to what can be rebuilt', async () => {
  const { cluster, web, put, outcomes } = await twoApps();
  web.load.http = 0.96;
  const endless = { passId: 'x', from: 0, since: 0, until: 8e15, at: 1e300, interval: 1 };
  const others = [
    text('{}'),
    text(JSON.stringify(endless)),
    { body: { B: deflateSync('{"/shop/web":{},"pages":1e9}') } },
  ];
  for (const damage of [...ANY_DAMAGE, ...others]) {
    cluster.resize(web.app, 10);
    for (const [pk, sk] of REBUILT) await put(pk, sk, damage);
    expect(await outcomes()).toEqual(['held', 'scaled']);
  }
  expect((await cluster.pacer('history /shop/web')).code).toBe(0);
});

it('has check name what a pass would replace, and what would stop it', async () => {
  const { cluster, put, pass } = await twoApps();
  await put('cluster', 'lease', text('{"passId":'));
  await put(`apps#${shardOf('/shop/web')}`, 'state', text('{}'));
  expect((await cluster.pacer('check --json')).stdout).toMatch(
    /state is damaged.*cluster\/lease is damaged/s,
  );
  await pass();
  expect((await cluster.pacer('check --json')).stdout).not.toContain('damaged');
  await put('cluster', 'lease', { format: { N: '99' } });
  expect(await cluster.pacer('check --json')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('cluster/lease has format 99'),
  });
});
