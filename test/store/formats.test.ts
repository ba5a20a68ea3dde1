import { PutItemCommand } from '@aws-sdk/client-dynamodb';
import { expect, it } from 'vitest';
import { reviewApp } from '../../lib/operate/report/app.js';
import { ownDeployments } from '../../lib/orders/ledger.js';
import { hashOf } from '../../lib/signals/snapshots.js';
import { loadHistory, loadPasses } from '../../lib/store/history.js';
import { loadOrders } from '../../lib/store/orders.js';
import { Records } from '../../lib/store/records.js';
import { loadSettings } from '../../lib/store/settings.js';
import { loadSnapshots } from '../../lib/store/snapshots.js';
import { Table } from '../../lib/store/table.js';
import { newTable, startDynalite } from '../support/dynamo.js';
import items from './format-1.json' with { type: 'json' };

// The fixture is a table as format 1 wrote it. It never changes: a later format adds a fixture of its own.
it('opens a table in format 1, whole', async () => {
  const { client, name, store } = await newTable(await startDynalite());
  for (const item of items) {
    const body = item.body.B ? { B: Buffer.from(item.body.B, 'base64') } : item.body;
    await client.send(new PutItemCommand({ TableName: name, Item: { ...item, body } }));
  }
  const then = 1_798_211_900_000;
  const table = new Table(store, { now: () => then }, Date.now() + 20_000);

  const { settings } = (await loadSettings(table)).resolve({ id: '/web', labels: {} }, then);
  expect(settings).toMatchObject({ max: 20, min: 2, paused: 'in' });
  const record = (await Records.load(table)).get('/web');
  expect(record).toMatchObject({ report: { from: 20, outcome: 'held' }, state: { instances: 20 } });
  const { points, changes } = await loadHistory(table, '/web', 0, record.points);
  expect([points.length, points[0], changes.length]).toEqual([
    17,
    { at: 1_798_210_880_369, load: 1.94, instances: 3, serving: 2 },
    12,
  ]);
  // Its record has no reservation until the next pass.
  const { review } = reviewApp('/web', await loadPasses(table, '/web', 0, record), {
    records: new Map([['/web', record]]),
    baselines: new Map(),
    overrides: [],
    prices: {},
    now: then,
    until: then,
  });
  expect(review).toMatchObject({
    peakInstances: 20,
    used: { cpuHours: null },
    notes: expect.arrayContaining([expect.objectContaining({ code: 'not-replayed' })]),
  });
  expect(review.hours).toBeCloseTo(17 / 60, 2);
  expect((await loadSnapshots(table)).get(hashOf('web.0')).total).toBeGreaterThan(100);
  expect(
    ownDeployments(await loadOrders(table, ['/web']), {
      '/web': { deployments: ['f4df3269-7781-4d37-a7ad-307b6bec556a'] },
    }).get('/web').scaleOut,
  ).toBe(true);
});
