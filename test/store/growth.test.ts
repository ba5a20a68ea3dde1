import { randomBytes } from 'node:crypto';
import { expect, it } from 'vitest';
import { loadHistory } from '../../lib/store/history.js';
import { Records } from '../../lib/store/records.js';
import { editSettings } from '../../lib/store/settings.js';
import { shardOf } from '../../lib/store/shards.js';
import { HTTP_APP, startCluster } from '../support/cluster.js';
import { inProcessPacer } from '../support/pass.js';
import { serve } from '../support/servers.js';

const noise = (length) => randomBytes(length / 2).toString('hex');

it("takes a gone app's record out of the shared item, and keeps its history", async () => {
  const cluster = await startCluster();
  await cluster.addApp('/preview', HTTP_APP);
  const { passIn, table } = await inProcessPacer(cluster.env);
  for (let pass = 0; pass < 3; pass++) await passIn(60);
  cluster.apps = [];
  await passIn(60);
  expect((await Records.load(table())).all()).toHaveLength(1);
  await passIn(1800);
  expect((await Records.load(table())).all()).toEqual([]);
  expect((await loadHistory(table(), '/preview', 0, [])).points).toHaveLength(3);
});

it("stores one shard's share of 20,000 apps with long ids and reasons, and shrinks again", async () => {
  const { table } = await inProcessPacer((await startCluster()).env);
  const ids = Array.from({ length: 20_000 }, () => `/${noise(510)}`).filter((id) => !shardOf(id));
  const records = ids.map((id, index) => {
    const reasons = [{ code: 'no-data', text: noise(index === 0 ? 2_000_000 : 2000) }];
    const report = { id, from: 1, to: 1, outcome: 'held', signals: [], reasons };
    return { at: Date.now(), state: {}, report };
  });
  const items = (await Records.load(table())).itemsWith(records, Date.now());
  expect(items.length).toBeGreaterThan(2);
  await table().putMany(items);

  const loaded = await Records.load(table());
  expect(new Set(loaded.all().map(({ report }) => report.id))).toEqual(new Set(ids));
  loaded.removeGone(new Set([ids[1]]), Date.now() + 3_600_000);
  await table().putMany(loaded.itemsWith([], Date.now()));
  expect((await Records.load(table())).all()).toEqual([records[1]]);
});

it('refuses settings that would outgrow their item', async () => {
  const { table } = await inProcessPacer((await startCluster()).env);
  const edit = () => ({ values: { schedule: { text: noise(300_000) } } });
  await expect(editSettings(table(), '/web', edit, Date.now())).rejects.toThrow('limit of 256 KiB');
});

async function withWebhook() {
  const cluster = await startCluster();
  await cluster.addApp('/web', HTTP_APP);
  const webhook = await serve(() => ({}));
  const told = () => webhook.requests.map(({ body }) => JSON.parse(body).text.split('\n')[1]);
  return { cluster, told, env: { ...cluster.env, PACER_WEBHOOK_URL: webhook.url } };
}

it('shows a failed write in status, and tells the webhook once', async () => {
  const { cluster, told, env } = await withWebhook();
  const { context, passIn } = await inProcessPacer(env);
  const { store } = context;
  const putMany = store.putMany.bind(store);
  store.putMany = (items, limit) =>
    items.some(({ pk }) => pk.startsWith('apps#'))
      ? Promise.reject(new Error('no room'))
      : putMany(items, limit);
  await passIn(0);
  await passIn(1);
  expect((await cluster.pacer('status --json')).json().failure.error).toContain('no room');
  expect(told()).toEqual([expect.stringMatching(/^Passes fail: .*no room/)]);
});
