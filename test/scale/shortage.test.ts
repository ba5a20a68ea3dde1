import { expect, it } from 'vitest';
import { collect } from '../../lib/collect/collect.js';
import { HTTP_APP, startCluster } from '../support/cluster.js';
import { inProcessPacer } from '../support/pass.js';

/** Two apps fill the cluster. Then so many more of their instances wait, of 2 CPUs and 1 GiB each. */
async function shortWith(otherLabels, [managed, other]) {
  const cluster = await startCluster({ agents: [{ cpus: 4, mem: 2048 }] });
  const size = { instances: 1, cpus: 2, mem: 1024 };
  const web = await cluster.addApp('/web', { ...HTTP_APP, PACER_MIN: `${1 + managed}` }, size);
  const batch = await cluster.addApp('/batch', otherLabels, size);
  if (managed > 0) cluster.resize(web.app, 1 + managed);
  cluster.resize(batch.app, 1 + other);
  const { context } = await inProcessPacer(cluster.env);
  const { cpus, mem } = (await collect(context, { dryRun: false })).room.shortage;
  return [cpus, mem / 1024];
}

it.each([
  ['is not managed', {}],
  ['has a wrong setting', { PACER_MAX: 'many' }],
  ['is in shadow', { ...HTTP_APP, PACER_MIN: '6', PACER_SHADOW: 'true' }],
])('counts the waiting instances of an app that %s', async (_, labels) => {
  expect(await shortWith(labels, [8, 5])).toEqual([26, 13]);
});

it('counts them when no managed app wants room', async () => {
  expect(await shortWith({}, [0, 5])).toEqual([10, 5]);
});
