import { describe, expect, it } from 'vitest';
import { clock } from '../support/clock.js';
import { startCluster } from '../support/cluster.js';
import { serve } from '../support/servers.js';

const SOURCES = {
  rabbitmq: {
    settings: 'rabbitmq_queue=jobs',
    reply: (held) => ({ messages: held, messages_ready: 0, messages_unacknowledged: held }),
  },
  prometheus: {
    settings: 'prometheus_query=sum(lag)',
    reply: (held) => ({ data: { resultType: 'scalar', result: [0, String(held)] } }),
  },
};

/** A worker with one task for each CPU use. The agent does not list a task whose use is `null`. */
async function workerOn(signal, uses, held) {
  const cluster = await startCluster({ version: '1.10' });
  const { app } = await cluster.addApp('/worker', {}, { instances: uses.length, cpus: 1 });
  const start = clock.now() / 1000;
  cluster.agents[0].intercept = ({ path }) => {
    if (path !== '/monitor/statistics') return undefined;
    const timestamp = clock.now() / 1000;
    return app.tasks
      .map(({ id }, index) => ({
        executor_id: id,
        statistics: {
          timestamp,
          cpus_user_time_secs: (timestamp - start) * uses[index],
          cpus_system_time_secs: 0,
        },
      }))
      .filter((_, index) => uses[index] !== null);
  };
  const { url } = await serve(() => SOURCES[signal].reply(held));
  cluster.env[`PACER_${signal.toUpperCase()}_URL`] = url;
  return cluster;
}

describe.each(Object.keys(SOURCES))('workers that are judged by CPU, on %s', (signal) => {
  const goal = `${SOURCES[signal].settings} ${signal}_wait=60s ${signal}_job_time=10s`;

  it.each([
    ['one task has no value', 8, [0, 0, 0, null], 6, 4, 'a concurrency above 1'],
    ['one task is at 6%', 8, [0, 0, 0, 0.06], 6, 4, 'a concurrency above 1'],
    ['nothing is in flight', 8, [0, 0, 0, 0.06], 0, 1, ''],
    ['the one message may be anywhere', 1, [0, 0, 0, null], 1, 4, '1 message in flight'],
    ['one message is not accounted for', 1, [0, 0, 0, 0.5], 2, 4, '2 messages in flight'],
    ['each message has a busy task', 1, [0, 0, 0.5, 0.5], 2, 2, '2 seen idle'],
  ])('%s, at a concurrency of %d', async (_, concurrency, uses, held, count, why) => {
    const cluster = await workerOn(signal, uses, held);
    const settings = `max=1 down_step=100% scale_in=idle ${signal}_concurrency=${concurrency}`;
    expect((await cluster.pacer(`set /worker ${goal} ${settings}`)).code).toBe(0);
    const [{ to, reasons }] = (await cluster.run('--dry-run')).apps;
    expect([to, reasons.at(-1).text]).toEqual([count, expect.stringContaining(why)]);
  });
});

it.each([
  ['prometheus', 'prometheus=10 scale_in=idle', true],
  ['prometheus', 'prometheus_wait=60s prometheus_job_time=10s scale_in=idle', true],
  ['prometheus', 'prometheus=10 scale_in=idle http=100%', false],
  ['prometheus', 'prometheus=10', false],
  ['rabbitmq', 'rabbitmq=10 scale_in=idle', false],
])('warns if only CPU says that a worker is idle: %s, %s', async (signal, settings, warns) => {
  const cluster = await workerOn(signal, [0, 0], 0);
  const set = await cluster.pacer(`set /worker max=4 ${SOURCES[signal].settings} ${settings}`);
  for (const { code, stdout, stderr } of [set, await cluster.pacer('check')]) {
    const isWarned = /nothing confirms that a task is idle.*http=100%/.test(stdout + stderr);
    expect([code, isWarned]).toEqual([0, warns]);
  }
});
