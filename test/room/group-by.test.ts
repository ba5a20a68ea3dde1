import { expect, it } from 'vitest';
import { codes } from '../support/cli.js';
import { HTTP_APP, startCluster } from '../support/cluster.js';

it.each([
  ['1.10', 5],
  ['1.11', 4],
])('with both zones of GROUP_BY:2 full, a pass on %s orders %i', async (version, count) => {
  const zone = (name, cpus) => ({ cpus, attributes: { zone: name } });
  const cluster = await startCluster({
    version,
    agents: [zone('a', 2), zone('b', 2), zone('c', 0)],
  });
  const constraints = [['zone', 'GROUP_BY', '2']];
  await cluster.addApp('/web', HTTP_APP, { instances: 4, cpus: 1, http: 0.94, constraints });
  cluster.model.agents[2].cpus = 9;
  const [report] = (await cluster.pacer('run --json')).json().apps;
  expect([report.to, codes(report).includes('constraint')]).toEqual([count, count === 4]);
  expect(cluster.model.marathon('GET', '/v2/queue').body.queue).toEqual([]);
});
