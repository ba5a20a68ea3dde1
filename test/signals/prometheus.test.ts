import { expect, it } from 'vitest';
import { startCluster } from '../support/cluster.js';
import { serve } from '../support/servers.js';

it('lets an app grow, but not shrink, on a reply that VictoriaMetrics marks as partial', async () => {
  const replies = {
    '/a-partial-low': { isPartial: true, value: '100' },
    '/b-partial-high': { isPartial: true, value: '600' },
    '/c-partial-mean': { isPartial: true, value: '0.1', target: '70%' },
    '/d-whole-low': { isPartial: false, value: '100' },
  };
  const server = await serve(({ url }) => {
    const { isPartial, value } = replies[new URLSearchParams(url.split('?')[1]).get('query')];
    const result = [{ metric: {}, value: [1_700_000_000, value] }];
    return { status: 'success', isPartial, data: { resultType: 'vector', result } };
  });
  const cluster = await startCluster();
  for (const [id, { target = '100' }] of Object.entries(replies)) {
    const labels = { PACER_MAX: '9', PACER_DOWN_WINDOW: '0', PACER_PROMETHEUS: target };
    await cluster.addApp(id, { ...labels, PACER_PROMETHEUS_QUERY: id }, { instances: 4 });
  }

  const { apps } = await cluster.run('', { PACER_PROMETHEUS_URL: server.url });

  expect(apps.map(({ from, to }) => Math.sign(to - from))).toEqual([0, 1, 0, -1]);
  expect(apps[0].reasons).toContainEqual(
    expect.objectContaining({ code: 'thin-data', text: expect.stringContaining('"isPartial"') }),
  );
});

const GOAL = {
  PACER_MAX: '9',
  PACER_MIN: '0',
  PACER_PROMETHEUS_WAIT: '60s',
  PACER_PROMETHEUS_JOB_TIME: '10s',
  PACER_PROMETHEUS_QUERY: 'lag',
};

async function withResults(results) {
  const server = await serve(({ url }) => {
    const value = results[new URLSearchParams(url.split('?')[1]).get('query')];
    const result = value === undefined ? [] : [{ metric: {}, value: [1_700_000_000, `${value}`] }];
    return { status: 'success', data: { resultType: 'vector', result } };
  });
  const cluster = await startCluster();
  Object.assign(cluster.env, { PACER_PROMETHEUS_URL: server.url });
  return cluster;
}

it('goes by the backlog when the rate is missing, and says so', async () => {
  const cluster = await withResults({ lag: 1, none: 0 });
  const labels = { ...GOAL, PACER_DOWN_WINDOW: '0', PACER_PROMETHEUS_RATE_QUERY: 'rate(typo[2m])' };
  await cluster.addApp('/a-wakes', labels, { instances: 0 });
  await cluster.addApp(
    '/b-may-be-busy',
    { ...labels, PACER_PROMETHEUS_QUERY: 'none' },
    { instances: 1 },
  );

  const { apps } = await cluster.run();

  const why = 'prometheus_rate_query gives no rate, so arrivals are estimated';
  expect(apps.map(({ to }) => to)).toEqual([1, 1]);
  expect(apps[0].reasons.map(({ text }) => text).join()).toContain(why);
  expect((await cluster.pacer('check')).stdout).toContain(why);
});

it('refuses a rate without a wait goal, and doubts a bare counter', async () => {
  const cluster = await withResults({ lag: 1, offset: 0 });
  const rate = { PACER_PROMETHEUS_RATE_QUERY: 'offset' };
  await cluster.addApp('/a', { PACER_MAX: '9', PACER_PROMETHEUS_QUERY: 'lag', ...rate });
  await cluster.addApp('/b', { ...GOAL, ...rate });

  const { stdout } = await cluster.pacer('check');

  expect(stdout).toMatch(/\/a: .*RATE_QUERY.* needs prometheus_wait/);
  expect(stdout).toMatch(/\/b: .*RATE_QUERY.* does not look like a rate/);
});
