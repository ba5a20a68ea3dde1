import { HTTP_APP, startCluster } from '../support/cluster.js';
import { startFunctions } from '../support/stack.js';

export const CRASHED = [
  200,
  { 'x-amz-function-error': 'Unhandled' },
  '{"errorMessage":"out of memory"}',
];

export async function setUp({ instances = 10, agents = 1, labels = {}, env = {} } = {}) {
  const cluster = await startCluster({ agents });
  await cluster.addApp(
    '/web',
    { PACER_MAX: '5000', PACER_HTTP: '80%', ...labels },
    { instances, http: 0.96, memory: 0.25 },
  );
  await cluster.addApp('/quiet', HTTP_APP);
  const aws = await startFunctions({ MARATHON_URL: cluster.marathon.url, ...env });
  const figure = (name) =>
    aws
      .metrics()
      .filter((metric) => metric.name === name)
      .map(({ value }) => value);
  const invoked = (name) =>
    aws.calls.filter(({ resource }) => resource === `pacer-test-${name}`).length;
  return { cluster, aws, figure, invoked };
}
