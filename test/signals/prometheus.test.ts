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
