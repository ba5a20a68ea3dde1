import { expect, it } from 'vitest';
import { MINUTE } from '../../lib/base/clock.js';
import { clock } from '../support/clock.js';
import { startCluster } from '../support/cluster.js';
import { serve } from '../support/servers.js';

const GOAL = { PACER_PROMETHEUS_WAIT: '60s', PACER_PROMETHEUS_JOB_TIME: '10s' };
/** A worker does six messages a minute. The load rises from 2 workers to `load` in minute 10. */
const CONSUMERS = {
  '/lag': { partitions: 3, load: 5, labels: GOAL },
  '/many-partitions': { partitions: 24, load: 15, labels: GOAL },
  '/plain': { partitions: 3, load: 5, labels: { PACER_PROMETHEUS: '7' } },
  '/rate': {
    partitions: 3,
    load: 5,
    labels: { ...GOAL, PACER_PROMETHEUS_RATE_QUERY: 'sum(rate(offset[2m]))' },
  },
};

it('keeps consumers of three partitions from max, and never advises a higher one', async () => {
  const values = {};
  const server = await serve(({ url }) => {
    const value = values[new URLSearchParams(url.split('?')[1]).get('query')];
    const result = [{ metric: {}, value: [1_700_000_000, `${value}`] }];
    return { status: 'success', data: { resultType: 'vector', result } };
  });
  const cluster = await startCluster();
  cluster.env.PACER_PROMETHEUS_URL = server.url;
  const [apps, most] = [{}, {}];
  for (const [id, { labels }] of Object.entries(CONSUMERS)) {
    const all = { ...labels, PACER_MAX: '24', PACER_PROMETHEUS_QUERY: id };
    apps[id] = (await cluster.addApp(id, all, { instances: 3 })).app;
  }

  for (let minute = 0; minute < 120; minute++) {
    const arriving = (load) => 6 * (minute < 10 ? 2 : load) + ((minute * 7) % 9) - 4;
    for (const [id, { partitions, load }] of Object.entries(CONSUMERS)) {
      const done = 6 * Math.min(partitions, apps[id].instances);
      values[id] = Math.max(2, (values[id] ?? 0) + arriving(load) - done);
    }
    values['sum(rate(offset[2m]))'] = arriving(5) / 60;
    for (const { id, to } of (await cluster.run()).apps) most[id] = Math.max(most[id] ?? 0, to);
    await clock.sleep(MINUTE);
  }

  expect(most['/lag']).toBeLessThan(20);
  expect(most['/rate']).toBeLessThan(20);
  expect(values['/many-partitions']).toBeLessThan(90);
  expect(most['/plain']).toBe(24);
  const { stdout } = await cluster.pacer('report');
  expect(stdout).not.toMatch(/Raise\s+max/);
  expect(stdout.replace(/\s+/g, ' ')).toMatch(/\/plain .*look at the queue's partitions/);
}, 240_000);
