import { expect, it } from 'vitest';
import { startCluster } from '../../support/cluster.js';
import { SCHEDULED } from '../../support/lambda/aws.js';
import { startFunctions } from '../../support/stack.js';

it('asks for no task statistics anywhere once collection is disabled', async () => {
  const cluster = await startCluster();
  await cluster.addApp('/cpu', { PACER_MAX: '20', PACER_MEMORY: '50%' });
  await cluster.addApp('/http', { PACER_MAX: '20', PACER_HTTP: '80%' }, { http: 0.97 });
  const flag = '--disable_task_resource_collection';
  const disabled = { PACER_DISABLE_TASK_RESOURCE_COLLECTION: 'True' };
  const aws = await startFunctions({ ...cluster.env, ...disabled });

  expect((await cluster.run(`--dry-run ${flag}`)).apps).toMatchObject([
    { reasons: Array(2).fill({ code: 'collection-disabled' }) },
    { to: 13 },
  ]);
  expect((await cluster.pacer(`top --json ${flag}`)).json().tasks[0]).toMatchObject({
    state: 'TASK_RUNNING',
    cpuRate: null,
    rssBytes: null,
  });
  expect((await cluster.pacer('agents', disabled)).code).toBe(0);
  for (const name of ['collect', 'monitor']) await aws.invoke(name, SCHEDULED);
  expect(aws.metrics().find(({ name }) => name === 'AppsWithoutData').value).toBe(0);
  expect(new Set(cluster.agents[0].requests.map(({ path }) => path))).toEqual(
    new Set(['/metrics/snapshot']),
  );
});
