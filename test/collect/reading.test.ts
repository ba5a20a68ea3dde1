import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { codes } from '../support/cli.js';
import { hurryTimeouts } from '../support/clock.js';
import { HTTP_APP, startCluster } from '../support/cluster.js';
import { inProcessPacer } from '../support/pass.js';
import { HANG, reply, serve } from '../support/servers.js';

const CPU_APP = { PACER_MAX: '50' };
const MEMORY_APP = { PACER_MAX: '50', PACER_MEMORY: '50%' };
const QUICK = { PACER_INTERVAL: '6s' };

it('reads each agent once, and only if a managed app has a task on it', async () => {
  const cluster = await startCluster({ agents: 4 });
  await cluster.addApp('/a', CPU_APP, { instances: 2 });
  await cluster.addApp('/b', MEMORY_APP, { instances: 2 });
  await cluster.addApp('/c', HTTP_APP, { instances: 3 });
  await cluster.addApp('/d', {}, { instances: 4 });
  await cluster.run();
  expect(cluster.agents.map(({ requests }) => requests.length)).toEqual([1, 1, 1, 0]);
});

it('decides with ten apps on one hung agent, which is asked once', async () => {
  hurryTimeouts();
  const cluster = await startCluster({ agents: 2 });
  for (let index = 0; index < 10; index++) {
    await cluster.addApp(`/app-${index}`, MEMORY_APP, { memory: 0.6 });
  }
  cluster.agents[1].intercept = () => HANG;
  const { apps } = await cluster.run();
  expect(apps.map(({ to, signals }) => [to, signals[1].measured])).toEqual(Array(10).fill([12, 5]));
  expect(cluster.agents[1].requests).toHaveLength(1);
});

it("keeps an agent's snapshots through its silence", async () => {
  const cluster = await startCluster();
  await cluster.addApp('/a', CPU_APP, { cpu: 0.97 });
  const { passIn } = await inProcessPacer({ ...cluster.env, ...QUICK });
  expect(codes(await passIn(0))).toEqual(['first-sample']);
  cluster.agents[0].intercept = () => reply(503);
  expect(codes(await passIn(0))).toEqual(['no-data']);
  cluster.agents[0].intercept = () => undefined;
  await sleep(1100);
  expect(await passIn(0)).toMatchObject({ to: 13, outcome: 'scaled' });
});

it('counts no CPU time from a warm-up', async () => {
  const cluster = await startCluster();
  const { app } = await cluster.addApp('/a', CPU_APP, { instances: 1, cpu: 2 });
  app.tasks[0].startedAt = new Date().toISOString();
  const { passIn } = await inProcessPacer(cluster.env);
  expect([codes(await passIn(0)), codes(await passIn(61))]).toEqual([
    ['starting'],
    ['first-sample'],
  ]);
});

it.each([0.1, 0.2, undefined])(
  "divides by the app's cpus, whatever cpus_limit (%s) says",
  async (cpus_limit) => {
    const cluster = await startCluster();
    await cluster.addApp('/a', CPU_APP, { instances: 1, cpus: 0.2 });
    const { passIn } = await inProcessPacer({ ...cluster.env, ...QUICK });
    const row = (timestamp, cpus_user_time_secs) => () => [
      {
        executor_id: 'marathon-a.0',
        statistics: { timestamp, cpus_user_time_secs, cpus_system_time_secs: 0, cpus_limit },
      },
    ];
    cluster.agents[0].intercept = row(1000, 0);
    await passIn(0);
    await sleep(1100);
    cluster.agents[0].intercept = row(1060, 6);
    expect((await passIn(0)).signals[0].value).toBeCloseTo(0.5, 9);
  },
);

it('asks the leader when an old standby answers with its own empty state', async () => {
  const cluster = await startCluster();
  await cluster.addApp('/a', MEMORY_APP, { memory: 0.5 });
  const state = {
    pid: 'master@127.0.0.1:1',
    leader: `master@${cluster.master.address}`,
    slaves: [],
  };
  const standby = await serve(({ path }) => (path.endsWith('state') ? undefined : state));
  expect((await cluster.run('', { MESOS_URL: standby.address })).apps[0].signals[1]).toMatchObject({
    value: 0.5,
    measured: 10,
  });
});

it('says to set MESOS_URL when Marathon names no master, and scales the other apps', async () => {
  const cluster = await startCluster();
  await cluster.addApp('/a', CPU_APP);
  await cluster.addApp('/b', HTTP_APP, { http: 0.97 });
  cluster.intercept = ({ path }) =>
    path === '/v2/info' ? { marathon_config: { mesos_leader_ui_url: null } } : undefined;
  const { apps } = await cluster.run();
  expect(apps).toMatchObject([
    {
      outcome: 'held',
      reasons: [{ code: 'no-data', text: expect.stringContaining('set MESOS_URL') }],
    },
    { to: 13 },
  ]);
});

it('fails an app whose JSON makes no sense, and no other', async () => {
  const cluster = await startCluster();
  await cluster.addApp('/a', HTTP_APP, { cpus: 'many' });
  await cluster.addApp('/b', HTTP_APP, { http: 0.97 });
  cluster.intercept = ({ path }) =>
    path === '/v2/apps' ? { apps: [null, ...cluster.apps] } : undefined;
  expect((await cluster.run()).apps.map(({ outcome }) => outcome)).toEqual(['failed', 'scaled']);
});

it("sends Marathon's credentials nowhere else, and prints them nowhere", async () => {
  const cluster = await startCluster();
  const { load } = await cluster.addApp('/a', { ...HTTP_APP, ...MEMORY_APP }, { http: 0.97 });
  cluster.intercept = ({ method }) => (method === 'PUT' ? reply(401) : undefined);
  const { stdout, stderr } = await cluster.pacer('run', {
    MARATHON_URL: `ops:s%40cret@${cluster.marathon.address}/`,
  });
  const logins = (requests) => [...new Set(requests.map(({ headers }) => headers.authorization))];
  expect(logins(cluster.marathon.requests)).toEqual([`Basic ${btoa('ops:s@cret')}`]);
  expect(
    logins([...cluster.master.requests, ...cluster.agents[0].requests, ...load.requests]),
  ).toEqual([undefined]);
  expect(stdout).toContain('answered 401');
  expect(stdout + stderr).not.toContain('cret');
});

it('calls it no data when no task has passed a health check for long', async () => {
  const cluster = await startCluster();
  const { app } = await cluster.addApp('/a', HTTP_APP, { healthChecks: [{}] });
  for (const task of app.tasks) task.healthCheckResults = [{ alive: false }];
  expect(codes((await cluster.run()).apps[0])).toEqual(['starting', 'no-data']);
});

it('reaches a task by its host name', async () => {
  const cluster = await startCluster();
  const { app } = await cluster.addApp('/a', HTTP_APP);
  for (const task of app.tasks) task.host = 'localhost';
  expect((await cluster.run()).apps[0].signals[0].measured).toBe(10);
});
