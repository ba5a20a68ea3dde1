import { describe, expect, it } from 'vitest';
import { codes } from '../support/cli.js';
import { HTTP_APP, startCluster } from '../support/cluster.js';
import { inProcessPacer } from '../support/pass.js';
import { reply, serve } from '../support/servers.js';

const LABELS = {
  ...HTTP_APP,
  PACER_SCALE_IN: 'idle',
  PACER_DOWN_WINDOW: '0s',
  PACER_DOWN_STEP: '100%',
};

/** Each task serves its own utilization, and `null` refuses to. */
async function workers(loads, { labels = {}, options = {}, ...fields } = {}) {
  const cluster = await startCluster({ version: '1.10', ...options });
  const { app } = await cluster.addApp(
    '/team/worker',
    { ...LABELS, ...labels },
    { instances: loads.length, ...fields },
  );
  for (const [index, load] of loads.entries()) {
    const { port } = await serve(() => (load === null ? reply(500) : { utilization: load }));
    app.tasks[index].ports = [port];
  }
  const ids = app.tasks.map(({ id }) => id);
  return {
    cluster,
    app,
    decide: async (flags = '') => (await cluster.run(flags)).apps[0],
    /** The indexes of the tasks that each call named. */
    stopped: () =>
      cluster.marathon.requests
        .filter(({ method }) => method !== 'GET')
        .map(({ url, body }) => {
          expect(url).toBe('/v2/tasks/delete?scale=true');
          return JSON.parse(body)
            .ids.map((id) => ids.indexOf(id))
            .sort();
        }),
  };
}

it('stops only tasks that show no work, also for max, and says that the others are busy', async () => {
  const { decide, stopped } = await workers([0, 0.1, null, 0, 0.1], { labels: { PACER_MAX: '1' } });
  const report = await decide();
  expect([report.to, codes(report).at(-1), stopped()]).toEqual([3, 'busy', [[0, 3]]]);
});

it('stops unhealthy idle tasks first, however few are healthy', async () => {
  const { cluster, app, decide, stopped } = await workers([0, 0, 0, 0, 0, 0], {
    labels: { PACER_MIN: '4' },
    healthChecks: [{ maxConsecutiveFailures: 0 }],
  });
  for (const index of [1, 3]) {
    cluster.model.setHealthy(cluster.model.runOf(app).instances[index], false);
  }
  await decide();
  expect(stopped()).toEqual([[1, 3]]);
});

it.each(['3', '1'])(
  'keeps max with tasks that run, since it cannot name unreachable ones (min=%s)',
  async (min) => {
    const { app, decide, stopped } = await workers([0, 0, 0, 0, 0, 0], {
      labels: { PACER_MIN: min, PACER_MAX: '3', PACER_DOWN_WINDOW: '5m' },
      options: { version: undefined },
    });
    for (const task of app.tasks.slice(4)) task.state = 'TASK_UNREACHABLE';
    const { to, reasons } = await decide();
    expect([to, stopped().flat().length]).toEqual([5, 1]);
    expect(reasons.at(-1).text).toContain('those that run are all needed');
  },
);

it('names no task while an unreachable one hides that an earlier victim still drains', async () => {
  const { app, decide, stopped } = await workers([0, 0, 0, 0, 0], {
    options: { version: undefined },
  });
  app.instances = 4;
  app.tasks[0].state = 'TASK_UNREACHABLE';
  expect([codes(await decide()).at(-1), stopped()]).toEqual(['deploying', []]);
});

it('stops idle workers whose health results Marathon has lost', async () => {
  const { app, decide } = await workers([1, 0, 0, 0], {
    options: { version: undefined },
    healthChecks: [{ protocol: 'MESOS_HTTP' }],
  });
  app.tasks[0].healthCheckResults = [{ alive: true, firstSuccess: app.tasks[0].startedAt }];
  expect((await decide()).to).toBe(2);
});

it('names no task while an instance beyond the count backs off', async () => {
  const { cluster, app, decide, stopped } = await workers([0, 0, 0], {
    options: { version: undefined },
  });
  cluster.queue = [
    { app: { id: app.id }, count: 1, delay: { timeLeftSeconds: 30, overdue: false } },
  ];
  expect([codes(await decide()).at(-1), stopped()]).toEqual(['deploying', []]);
});

it('keeps GROUP_BY level', async () => {
  const agents = ['a', 'b', 'c'].map((rack) => ({ attributes: { rack } }));
  const { app, decide } = await workers([0, 0, 0, 0, 0, 0], {
    labels: { PACER_MIN: '3' },
    options: { agents },
    constraints: [['rack', 'GROUP_BY', '3']],
  });
  // Marathon's own order would empty the rack whose tasks are the youngest.
  for (const task of app.tasks.filter(({ slaveId }) => slaveId === 'agent-0')) {
    task.startedAt = new Date(Date.now() - 3_600_000).toISOString();
  }
  await decide();
  expect(app.tasks.map(({ slaveId }) => slaveId).sort()).toEqual(['agent-0', 'agent-1', 'agent-2']);
});

it('judges by CPU where the tasks serve no signal', async () => {
  const cluster = await startCluster({ version: '1.10' });
  const labels = { PACER_MAX: '2', PACER_SCALE_IN: 'idle' };
  await cluster.addApp('/idle', labels, { cpu: 0.04 });
  await cluster.addApp('/working', labels, { cpu: 0.06 });
  expect((await cluster.run('--dry-run')).apps.map(({ to }) => to)).toEqual([2, 10]);
});

describe('the traps of stopping by name', () => {
  it('does not name a task that ended after it was measured', async () => {
    const { cluster, app, decide, stopped } = await workers([1, 0], { labels: { PACER_MAX: '1' } });
    cluster.intercept = ({ path }) => {
      if (path === '/v2/apps/team/worker') app.tasks[1].id += '1';
    };
    expect([codes(await decide()).at(-1), stopped()]).toEqual(['changed-meanwhile', []]);
  });

  it('names no task again while one is slow to stop, even if the deployment is gone', async () => {
    const { cluster, app, decide, stopped } = await workers([0, 0, 0, 0], {
      labels: { PACER_MIN: '3' },
      options: { version: undefined },
    });
    cluster.slowDeployments = true;
    await decide();
    app.labels = LABELS;
    expect((await decide()).outcome).toBe('held');
    cluster.model.marathon('DELETE', `/v2/deployments/${app.deployments[0].id}?force=true`);
    expect((await decide()).reasons.at(-1).text).toMatch(/more tasks run than the count/);
    expect(stopped()).toHaveLength(1);
  });

  it('orders no count below the tasks that still run, which would kill busy ones', async () => {
    const { cluster, app } = await workers([0, 0, 0, 0, 0.5, 0.5], {
      options: { version: '1.7' },
    });
    for (const instance of cluster.model.runOf(app).instances) instance.stop = 600_000;
    const { passIn } = await inProcessPacer(cluster.env);
    expect((await passIn(0)).to).toBe(2);

    app.labels = { ...LABELS, PACER_MIN: '3' };
    const { reasons } = await passIn(180);
    expect(cluster.writes().slice(1)).toEqual([]);
    expect(reasons.at(-1).text).toMatch(/more tasks run than the count/);
    app.labels = { ...LABELS, PACER_MIN: '6' };
    await passIn(60);
    expect(cluster.writes().slice(1)).toEqual([
      'PUT /v2/apps/team/worker?force=true {"instances":6}',
    ]);
  });

  it('does not act on a look that grew old while the store was slow', async () => {
    const { cluster, stopped } = await workers([0.5, 0]);
    await cluster.addApp('/with-snapshots', { PACER_MAX: '10' }, { cpu: 0.8 });
    const { context, pass, skip } = await inProcessPacer(cluster.env);
    const { store } = context;
    const { putMany } = store;
    store.putMany = (...request) => {
      store.putMany = putMany;
      skip(16);
      return store.putMany(...request);
    };
    const { reasons } = (await pass()).apps.find(({ id }) => id === '/team/worker');
    expect([reasons.at(-1).text, stopped()]).toEqual([expect.stringContaining('too old'), []]);
  });

  it('does not repeat a call whose reply was lost', async () => {
    const { cluster, decide, stopped } = await workers([0.5, 0]);
    cluster.intercept = (request) => {
      if (request.method !== 'POST') return undefined;
      cluster.handleMarathon(request);
      return reply(503);
    };
    expect((await decide()).outcome).toBe('failed');
    expect([(await decide()).from, stopped()]).toEqual([1, [[1]]]);
  });

  it('holds if Marathon refuses, and sends no plain scale-in', async () => {
    const { cluster, decide, stopped } = await workers([0.5, 0]);
    cluster.intercept = ({ method }) => (method === 'POST' ? reply(403) : undefined);
    const { outcome, reasons } = await decide();
    expect([outcome, stopped().length]).toEqual(['held', 1]);
    expect(reasons.at(-1).text).toMatch(/can't be stopped by name .*403/);
  });

  it.each(['', '--dry-run'])(
    "holds if the call would clear a group's enforceRole %s",
    async (flags) => {
      const { cluster, decide, stopped } = await workers([0.5, 0]);
      cluster.model.enforcedGroups.add('/other');
      expect((await decide(flags)).reasons.at(-1).text).toContain(
        'enforceRole on the group /other',
      );
      expect(stopped()).toEqual([]);
    },
  );
});
