import { describe, expect, it } from 'vitest';
import { codes } from '../support/cli.js';
import { HTTP_APP, startCluster } from '../support/cluster.js';
import { overTime } from '../support/over-time.js';
import { inProcessPacer } from '../support/pass.js';
import { reply } from '../support/servers.js';

const agentsOf = (count, cpus) => Array.from({ length: count }, () => ({ cpus, mem: 64_000 }));
const LABELS = { ...HTTP_APP, PACER_MIN: '2', PACER_DOWN_WINDOW: '0s', PACER_WARMUP: '0s' };
const LOW = { ...LABELS, PACER_PRIORITY: 'low' };
const textOf = ({ reasons }) => reasons.map(({ text }) => text).join('; ');

describe('room', () => {
  async function nearlyFull(labels = LABELS) {
    const cluster = await startCluster({ agents: agentsOf(3, 4) });
    await cluster.addApp('/web', labels, { cpus: 1, http: 1.2 });
    return cluster;
  }

  it('limits an order to what fits, and says what is short and who holds it', async () => {
    const cluster = await nearlyFull();
    expect((await cluster.pacer('explain /web')).stdout).toMatch(/hold most: \/web \(10 CPUs\)/);
    const [web] = (await cluster.run()).apps;
    expect([web.to, codes(web).at(-1)]).toEqual([12, 'cluster-full']);
    expect(textOf(web)).toContain('room for 2 of 5 more instances: the cluster is short of 3 CPUs');
  });

  it('limits a min too', async () => {
    const cluster = await nearlyFull({ ...LABELS, PACER_MIN: '30' });
    expect((await cluster.run()).apps[0].to).toBe(12);
  });

  // Otherwise a pass asks the master for the agents, whose statistics the advice needs.
  const NO_STATISTICS = { PACER_DISABLE_TASK_RESOURCE_COLLECTION: 'true' };

  it('is not checked when that is turned off', async () => {
    const cluster = await nearlyFull();
    expect(
      (await cluster.run('', { ...NO_STATISTICS, PACER_CHECK_ROOM: 'false' })).apps[0].to,
    ).toBe(15);
    expect(cluster.master.requests).toEqual([]);
  });

  it('does not hold up an order when the master is away', async () => {
    const cluster = await nearlyFull();
    cluster.intercept = ({ path }) => (path === '/v2/info' ? reply(503) : undefined);
    expect((await cluster.run()).apps[0].to).toBe(15);
  });

  it('is not asked for in a quiet pass', async () => {
    const cluster = await startCluster({ agents: agentsOf(3, 4) });
    await cluster.addApp('/web', LABELS, { cpus: 1 });
    // The first pass also reads what is kept for several minutes: the pods, and the agents needed.
    await cluster.run('', NO_STATISTICS);
    for (const { requests } of [cluster.master, cluster.marathon]) requests.length = 0;
    await cluster.run('', NO_STATISTICS);
    expect(cluster.master.requests).toEqual([]);
    expect(cluster.marathon.requests.map(({ path }) => path)).toEqual(['/v2/apps', '/v2/queue']);
  });

  it('goes to the higher priority, then to the more overloaded app, and none to one in shadow', async () => {
    const cluster = await startCluster({ agents: agentsOf(1, 21) });
    const add = (id, labels, http) =>
      cluster.addApp(id, { ...LABELS, ...labels }, { cpus: 1, instances: 4, http });
    await add('/high', { PACER_PRIORITY: 'high' }, 1.2);
    await add('/shadow', { PACER_PRIORITY: 'high', PACER_SHADOW: 'true' }, 1.6);
    await add('/worse', {}, 1.2);
    await add('/bad', {}, 1.1);
    const counts = (await cluster.run()).apps.map(({ id, to }) => `${id} ${to}`);
    expect(counts).toEqual(['/bad 5', '/high 6', '/shadow 8', '/worse 6']);
  });
});

describe.each(['1.7', '1.10'])(
  'an app with hostname:UNIQUE on 12 agents of Marathon %s',
  (version) => {
    const unique = { constraints: [['hostname', 'UNIQUE']] };

    it('stops at 12', async () => {
      const cluster = await startCluster({ version, agents: agentsOf(12, 4) });
      await cluster.addApp('/web', LABELS, { ...unique, http: 1.12 });
      const [web] = (await cluster.run()).apps;
      expect([web.to, codes(web).at(-1)]).toEqual([12, 'constraint']);
    });

    it.each([
      [2, 3],
      [9.6, 13],
    ])('that is found at 13 with a load of %d ends at %d', async (demand, count) => {
      const { cluster, add, minute } = await overTime({ version, agents: agentsOf(12, 4) });
      const { app } = await add('/web', LABELS, { ...unique, instances: 12, demand });
      cluster.model.marathon(
        'DELETE',
        `/v2/deployments/${cluster.model.change(app, { instances: 13 })}?force=true`,
      );
      for (let passes = 0; passes < 14; passes++) {
        await minute();
        expect(
          app.tasks.filter(({ state }) => state === 'TASK_RUNNING').length,
        ).toBeGreaterThanOrEqual(demand / 0.8);
      }
      expect(app.instances).toBe(count);
    });
  },
);

describe('giving way', () => {
  async function full(batchLabels, webLabels = LABELS, webCpus = 2) {
    const world = await overTime({ agents: agentsOf(1, 10 + 4 * webCpus) });
    const batch = await world.add('/batch', batchLabels, { demand: 9 });
    const web = await world.add('/web', webLabels, { cpus: webCpus, instances: 4, demand: 4.8 });
    return { ...world, batch: batch.app, web: web.app };
  }

  it('frees the fewest tasks, by down_step, and does not take the room back', async () => {
    const { minute, batch, web } = await full(LOW);
    const first = await minute();
    expect([first['/batch'].to, first['/web'].to]).toEqual([7, 4]);
    expect(textOf(first['/batch'])).toContain('giving way to /web');
    const counts = [];
    for (let passes = 0; passes < 10; passes++) {
      await minute();
      counts.push(batch.instances);
    }
    expect([web.instances, ...new Set(counts)]).toEqual([6, 6]);
  });

  it.each([
    ['a normal app', LABELS, LABELS],
    ['a paused app', { ...LOW, PACER_PAUSED: 'in' }, LABELS],
    ['an app whose spare tasks are too few to help', { ...LOW, PACER_MIN: '9' }, LABELS],
    ['anyone, to an app in shadow', LOW, { ...LABELS, PACER_SHADOW: 'true' }],
  ])('is not done by %s', async (_, batchLabels, webLabels) => {
    const { minute } = await full(batchLabels, webLabels);
    expect((await minute())['/batch'].to).toBe(10);
  });

  it("makes room for one task of an owner's rolling restart", async () => {
    const { cluster, add, minute } = await overTime({ agents: agentsOf(1, 14) });
    await add('/batch', LOW, { demand: 8 });
    const { app } = await add('/web', LABELS, { instances: 4, demand: 3.2 });
    cluster.model.change(app, { cmd: 'new' });
    expect((await minute())['/batch'].to).toBe(9);
  });
});

describe('deployment slots', () => {
  const SLOW = { timing: { startup: 180_000 }, healthChecks: [{}], instances: 2, http: 1.2 };
  const env = { PACER_MAX_DEPLOYMENTS: '2', PACER_INTERVAL: '4s' };

  it('are freed within the pass once the instances are launched', async () => {
    const cluster = await startCluster({ agents: agentsOf(1, 100) });
    for (const id of 'abcde') await cluster.addApp(`/${id}`, LABELS, SLOW);
    let most = 0;
    cluster.intercept = () => {
      most = Math.max(
        most,
        cluster.apps.filter(({ deployments }) => deployments.length > 0).length,
      );
    };
    const { apps } = await cluster.run('', { ...env, PACER_INTERVAL: '20s' });
    expect([apps.map(({ to }) => to), most]).toEqual([[3, 3, 3, 3, 3], 2]);
  });

  it('are kept by apps with readiness checks, and a long wait is trouble', async () => {
    const cluster = await startCluster({ agents: agentsOf(1, 100) });
    for (const id of 'abc') {
      await cluster.addApp(`/${id}`, LABELS, { ...SLOW, readinessChecks: [{ name: 'r' }] });
    }
    const { pass, skip, context } = await inProcessPacer({
      ...cluster.env,
      PACER_MAX_DEPLOYMENTS: '2',
    });
    context.clock.sleep = async (duration) => skip(duration / 1000);
    const overdue = [];
    for (let passes = 0; passes < 8; passes++) {
      overdue.push((await pass()).apps[2].reasons.at(-1).overdue === true);
      skip(13);
    }
    expect(overdue.indexOf(true)).toBe(5);
    expect(cluster.writes().filter((write) => write.startsWith('DELETE'))).toEqual([]);
  });

  it('are kept by a scale-out whose waiting instance is hidden by a stopping task', async () => {
    const cluster = await startCluster({ version: '1.7', agents: agentsOf(1, 6) });
    const timing = { stop: 3_600_000 };
    const labels = { ...LABELS, PACER_MAX: '3' };
    const web = await cluster.addApp('/web', labels, { cpus: 1, instances: 3, http: 1.2 });
    await cluster.addApp('/tiny', LABELS, { cpus: 0, instances: 2, http: 0.95 });
    cluster.model.addOldApp({ id: '/others', cpus: 1, instances: 3 });
    for (const task of cluster.model.runOf(web.app).instances) Object.assign(task, timing);
    const scaleIn = cluster.model.change(web.app, { instances: 2 });
    cluster.model.marathon('DELETE', `/v2/deployments/${scaleIn}?force=true`);
    const { apps } = await cluster.run('', {
      PACER_MAX_DEPLOYMENTS: '1',
      PACER_CHECK_ROOM: 'false',
      PACER_INTERVAL: '4s',
    });
    expect(apps.map((app) => [app.id, app.to, codes(app).at(-1)])).toEqual([
      ['/tiny', 2, 'deployment-limit'],
      ['/web', 3, 'at-max'],
    ]);
    expect(cluster.writes().filter((write) => write.startsWith('DELETE'))).toEqual([]);
  });

  it('are taken from a scale-out that waits for offers, for a scale-in', async () => {
    const { add, minute } = await overTime(
      { agents: agentsOf(1, 14) },
      { PACER_MAX_DEPLOYMENTS: '1', PACER_CHECK_ROOM: 'false' },
    );
    await add('/web', LABELS, { instances: 4, demand: 4.8 });
    const idle = await add('/idle', LABELS, { demand: 8 });
    expect((await minute())['/web'].to).toBe(6);
    idle.demand = 1;
    expect((await minute())['/idle'].to).toBe(7);
  });
});
