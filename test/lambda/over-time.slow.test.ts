import { expect, it } from 'vitest';
import { codes } from '../support/cli.js';
import { HTTP_APP, startCluster } from '../support/cluster.js';
import { SCHEDULED } from '../support/lambda/aws.js';
import { serve } from '../support/servers.js';
import { startFunctions } from '../support/stack.js';

/** `minutes` runs that many scheduled passes through the bundles, a minute apart, and gives the last one's apps. */
async function deployed(env = {}) {
  const cluster = await startCluster();
  const aws = await startFunctions({ MARATHON_URL: cluster.marathon.url, ...env });
  async function minutes(count) {
    let report;
    for (let minute = 0; minute < count; minute++) {
      aws.clockAhead += 60_000;
      report = await aws.invoke('collect', SCHEDULED);
    }
    return report.apps;
  }
  return { cluster, aws, minutes };
}

it('an outage holds every app for 30 minutes, feeds its alarm, and is told once', async () => {
  const webhook = await serve(() => ({}));
  const { cluster, aws, minutes } = await deployed({ PACER_WEBHOOK_URL: webhook.url });
  const apps = await Promise.all(
    Array.from({ length: 10 }, (_, index) =>
      cluster.addApp(`/app-${index}`, { ...HTTP_APP, PACER_COLLAPSE_HOLD: '0s' }, { instances: 2 }),
    ),
  );
  await minutes(11);
  for (const { load } of apps) load.http = 0.1;

  expect((await minutes(31)).map((app) => codes(app).at(-1))).toEqual(Array(10).fill('outage'));
  expect(cluster.writes()).toEqual([]);
  expect(webhook.requests.filter(({ body }) => /outage/i.test(body))).toHaveLength(1);
  const alarmed = aws.metrics().filter(({ name }) => name === 'Outage');
  expect(alarmed.map(({ value }) => value)).toEqual([...Array(13).fill(0), ...Array(29).fill(1)]);

  await minutes(2);
  expect(cluster.apps.map(({ instances }) => instances)).toEqual(Array(10).fill(1));
});

it('a schedule raises the floor in its own time zone, over midnight, and lets go after it', async () => {
  const { cluster, aws, minutes } = await deployed();
  const schedule = 'fri 23:58-00:10 Asia/Tokyo min=6';
  const { app } = await cluster.addApp(
    '/web',
    { ...HTTP_APP, PACER_SCHEDULE: schedule },
    { instances: 1, http: 0.1 },
  );
  // A Friday; the table's items expire by the real clock, so it lies far ahead.
  aws.clockAhead = Date.parse('2100-01-01T23:55:00+09:00') - Date.now();

  expect((await minutes(1))[0].to).toBe(1);
  expect(codes((await minutes(2))[0])).toContain('schedule');
  await minutes(9);
  expect(app.instances).toBe(6);
  await minutes(8);
  expect(app.instances).toBe(1);
});

it('the predictive policy takes over after half an hour, and keeps up with a rising load', async () => {
  const { cluster, minutes } = await deployed();
  const labels = { PACER_MAX: '99', PACER_HTTP: '80%', PACER_POLICY: 'predictive' };
  const { app, load } = await cluster.addApp('/web', labels, { instances: 10 });
  const explained = [];
  let total = 8;
  for (let minute = 0; minute < 45; minute++) {
    total += 0.2;
    load.http = total / app.instances;
    explained.push(codes((await minutes(1))[0]).includes('forecast'));
  }
  expect([explained.slice(0, 25).includes(true), explained.at(-1)]).toEqual([false, true]);
  expect(app.instances).toBeGreaterThanOrEqual(Math.floor(total / 0.8));
});
