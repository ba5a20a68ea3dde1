import { expect, it } from 'vitest';
import { runQueue } from '../../../bench/queue-model.js';
import { pacer } from '../../support/cli.js';
import { seedHistory } from '../../support/history.js';
import { tempDir } from '../../support/servers.js';

const GOAL = { prometheus_query: 'lag', prometheus_wait: '60s', prometheus_job_time: '10s' };

/** The history of ten hours of a modelled consumer, which has work for `load` workers. */
function consumer(id, { max, load, partitions }) {
  const points = [];
  runQueue({
    source: 'lag and rate',
    loads: Array(600).fill(load),
    pairs: ['sqs_wait=60s', 'sqs_job_time=10s'],
    jobTime: 10,
    startup: 2,
    first: 3,
    max,
    partitionsAt: () => partitions,
    onPass: ({ count, state }) =>
      points.push({ load: state.queue.arrivals.latest, instances: count }),
  });
  const pointAt = (pass) => ({ ...points[pass], signal: 'prometheus', atTarget: true });
  return { id, passes: 600, pointAt, settings: { max: String(max), ...GOAL } };
}

it('advises a higher max where max holds a consumer back, and not where its partitions do', async () => {
  const env = { PACER_STATE_DIR: tempDir() };
  await seedHistory(env, [
    consumer('/few-partitions', { max: 24, load: 5, partitions: 3 }),
    consumer('/far-too-few', { max: 24, load: 30, partitions: 3 }),
    consumer('/low-max', { max: 3, load: 5, partitions: 24 }),
  ]);
  const { apps } = (await pacer('report --json', env)).json();
  const advised = apps.filter(({ advice }) => advice.some(({ code }) => code === 'at-max'));
  expect(apps).toHaveLength(3);
  expect(advised.map(({ id }) => id)).toEqual(['/low-max']);
});
