import { expect, it } from 'vitest';
import { readReport } from '../../../lib/operate/report/report.js';
import { HTTP_APP, startCluster } from '../../support/cluster.js';
import { inProcessPacer } from '../../support/pass.js';

const MIB = 2 ** 20;

it('advises on the size of every app, and never less than a task has needed', async () => {
  let pacer;
  const clock = { now: () => pacer?.context.clock.now() ?? Date.now() };
  const cluster = await startCluster({ clock });
  pacer = await inProcessPacer({ ...cluster.env, PACER_INTERVAL: '10m' });
  const now = () => new Date(clock.now()).toISOString();
  const apps = {};
  const add = async (name, fields = {}) => {
    const sizes = { instances: 3, mem: 2048, memory: 308 / 2048, ...fields };
    apps[name] = (await cluster.addApp(`/${name}`, HTTP_APP, sizes)).app;
  };
  const names = 'roomy starting killed docker crashed mended redeployed half-seen'.split(' ');
  for (const name of names) await add(name);
  await add('tight', { memory: 0.99 });
  await add('idle', { cpus: 8, cpu: 0.05, memory: 0.6 });
  await add('leader', { cpus: 8, cpu: 0.01, memory: 0.6 });

  const changes = {
    'half-seen.0': () => undefined,
    'leader.0': (row) => ({ ...row, cpus_user_time_secs: 3 * row.timestamp }),
  };
  const [agent] = cluster.agents;
  agent.intercept = (request) => {
    const { intercept } = agent;
    agent.intercept = () => undefined;
    const rows = agent.handle(request);
    agent.intercept = intercept;
    return rows.map(({ executor_id, statistics }) => ({
      executor_id,
      statistics: executor_id in changes ? changes[executor_id](statistics) : statistics,
    }));
  };
  const fail = (name, message) => {
    const { version } = apps[name];
    apps[name].lastTaskFailure = { message, version, state: 'TASK_FAILED', timestamp: now() };
  };
  const deploy = (name) => {
    apps[name].version = now();
    apps[name].versionInfo = { lastConfigChangeAt: apps[name].version };
  };
  async function adviceAfter(passes, span = 48 * 3_600_000) {
    for (let pass = 0; pass < passes; pass++) {
      await pacer.pass();
      pacer.skip(600);
    }
    const report = await readReport(pacer.context, { span, overrides: [], prices: {} });
    return Object.fromEntries(
      report.apps.flatMap(({ id, advice }) =>
        advice.map(({ code, brief }) => [`${id} ${code}`, brief]),
      ),
    );
  }

  expect(await adviceAfter(2)).toEqual({ '/tight memory-tight': '2028 of 2048 MiB' });

  apps.starting.tasks[0].startedAt = now();
  changes['starting.0'] = (row) => ({ ...row, mem_rss_bytes: 1500 * MIB });
  fail('killed', 'Memory limit exceeded: Requested: 2080MB Maximum Used: 2080MB');
  fail('mended', 'Memory limit exceeded: Requested: 2080MB Maximum Used: 2080MB');
  fail('docker', 'Container exited with status 137');
  fail('crashed', 'Command exited with status 1');
  await adviceAfter(1);
  delete changes['starting.0'];
  fail('killed', 'Command exited with status 1');
  deploy('mended');
  await adviceAfter(100);
  deploy('redeployed');

  const smaller = '2048 to 480 MiB, no start seen';
  expect(await adviceAfter(50)).toEqual({
    '/roomy memory-reserved': smaller,
    '/crashed memory-reserved': smaller,
    '/mended memory-reserved': smaller,
    '/killed memory-killed': expect.stringContaining('killed at'),
    '/docker memory-killed': expect.stringContaining('SIGKILL at'),
    '/tight memory-tight': '2028 of 2048 MiB',
    '/idle cpus-reserved': '8 to 0.8 CPUs',
  });
  // A report on the last hour still knows the peak of the day before.
  expect(await adviceAfter(0, 3_600_000)).not.toHaveProperty(['/starting memory-reserved']);
}, 120_000);

it.each(['agent', 'master'])('scales an app on another signal while the %s hangs', async (who) => {
  const cluster = await startCluster();
  await cluster.addApp('/web', HTTP_APP, { http: 0.97 });
  const pacer = await inProcessPacer({ ...cluster.env, PACER_CHECK_ROOM: 'false' });
  const { read, cluster: real, clock } = pacer.context;
  const waits = [];
  cluster.agents[0].intercept = () => new Promise(() => {});
  if (who === 'master') cluster.model.masterAddress = cluster.agents[0].address;
  pacer.context.read = (job) => {
    if (job.agents.length > 0) waits.push(job.deadline - clock.now());
    return read(job);
  };
  const master = real.master.bind(real);
  real.master = (deadline) => {
    waits.push(deadline - clock.now());
    return master(deadline);
  };

  const { apps, error } = await pacer.pass();
  expect(cluster.agents[0].requests).not.toEqual([]);
  expect(Math.max(...waits)).toBeLessThanOrEqual(3000);
  expect(error).toBeUndefined();
  expect(apps).toMatchObject([{ outcome: 'scaled', to: 13 }]);
  expect(JSON.stringify(apps)).not.toMatch(/agent|master/);
});
