import { expect, it } from 'vitest';
import { runQueue } from '../../../bench/queue-model.js';
import { pacer } from '../../support/cli.js';
import { seedHistory } from '../../support/history.js';
import { tempDir } from '../../support/servers.js';

const LAG = { prometheus_query: 'lag', prometheus_wait: '60s', prometheus_job_time: '10s' };
const sqs = (queue) => ({ sqs_queue: queue, sqs_wait: '60s', sqs_job_time: '10s' });

/** The history of ten hours of a modelled consumer, which has work for `load` workers. */
function consumer(id, { max, load, partitions, goal = LAG }) {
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
  const signal = goal.sqs_queue ? 'sqs' : 'prometheus';
  const pointAt = (pass) => ({ ...points[pass], signal, atTarget: true });
  return { id, passes: 600, pointAt, settings: { max: String(max), ...goal } };
}

it('advises a higher max only where max holds workers back, and their queue feeds any number', async () => {
  const env = { PACER_STATE_DIR: tempDir() };
  await seedHistory(env, [
    consumer('/few-partitions', { max: 24, load: 5, partitions: 3 }),
    consumer('/far-too-few', { max: 24, load: 30, partitions: 3 }),
    consumer('/as-many-as-max', { max: 3, load: 5, partitions: 3 }),
    consumer('/fifo', { max: 3, load: 5, partitions: 3, goal: sqs('jobs.fifo') }),
    consumer('/low-max', { max: 3, load: 5, partitions: Infinity, goal: sqs('jobs') }),
  ]);
  const { apps } = (await pacer('report --json', env)).json();
  const advised = (wanted) =>
    apps.filter(({ advice }) => advice.some(({ code }) => code === wanted)).map(({ id }) => id);
  expect(apps).toHaveLength(5);
  expect(advised('at-max')).toEqual(['/low-max']);
  expect(advised('backlog-at-max').sort()).toEqual(['/as-many-as-max', '/fifo']);
});
