import { describe, expect, it } from 'vitest';
import { codes } from '../support/cli.js';
import { HTTP_APP, startCluster } from '../support/cluster.js';
import { inProcessPacer } from '../support/pass.js';
import { serve } from '../support/servers.js';

const ago = (minutes) => new Date(Date.now() - minutes * 60_000).toISOString();
const CHECKS = {
  healthChecks: [{ gracePeriodSeconds: 300, intervalSeconds: 60, timeoutSeconds: 20 }],
};
const passing = (firstSuccess = ago(60)) => [{ alive: true, firstSuccess }];
const failing = [{ alive: false, firstSuccess: ago(60) }];
const LABELS = { ...HTTP_APP, PACER_MIN: '2', PACER_MAX: '20', PACER_DOWN_WINDOW: '0s' };

/** One app whose tasks each serve their own utilization, and have the given fields. */
async function appWith(tasks, { labels = {}, ...fields } = {}) {
  const cluster = await startCluster();
  const { app } = await cluster.addApp(
    '/web',
    { ...LABELS, ...labels },
    { instances: tasks.length, ...fields },
  );
  for (const [index, { load = 0, ...task }] of tasks.entries()) {
    const { port } = await serve(() => ({ utilization: load }));
    Object.assign(app.tasks[index], { ports: [port], startedAt: ago(60) }, task);
  }
  return { cluster, app, decide: async () => (await cluster.run()).apps[0] };
}
const times = (count, task) => Array(count).fill(task);
const queued = (count) => ({ app: { id: '/web' }, count, delay: { overdue: true } });

it('sends back the fields that Marathon would delete', async () => {
  const kept = {
    resourceLimits: { cpus: 'unlimited', mem: 512 },
    executorResources: { cpus: 0.2, mem: 64 },
  };
  const { cluster, decide } = await appWith(times(10, { load: 1 }), kept);
  await decide();
  expect(cluster.writes()).toEqual([
    `PUT /v2/apps/web ${JSON.stringify({ instances: 13, ...kept })}`,
  ]);
});

describe('health results', () => {
  it.each([
    ['old tasks without any serve', times(10, { load: 1, healthCheckResults: [] }), 13],
    ['young tasks without any do not', times(10, { load: 1, startedAt: ago(6) }), 10],
    [
      'idle tasks without any may have been dropped by a balancer',
      [...times(4, { load: 0.6, healthCheckResults: passing() }), ...times(6, { load: 0.1 })],
      10,
    ],
    [
      'tasks without any that carry their share let the app shrink',
      [...times(4, { load: 0.4, healthCheckResults: passing() }), ...times(6, { load: 0.3 })],
      7,
    ],
  ])('%s', async (_, tasks, count) => {
    const { decide } = await appWith(tasks, CHECKS);
    expect((await decide()).to).toBe(count);
  });

  it('keeps old tasks warm when a new leader dates their first success anew', async () => {
    const tasks = times(10, { load: 1, healthCheckResults: passing(ago(0)) });
    const { decide } = await appWith(tasks, { ...CHECKS, labels: { PACER_WARMUP: '10m' } });
    expect((await decide()).to).toBe(13);
  });

  it('waits for a result from every check', async () => {
    const tasks = times(10, { load: 1, startedAt: ago(3), healthCheckResults: passing(ago(2)) });
    const { decide } = await appWith(tasks, { healthChecks: [{}, {}] });
    expect(codes(await decide())).toEqual(['starting']);
  });

  it('says so when a few unhealthy tasks are what keeps the count', async () => {
    const { decide } = await appWith(
      [
        ...times(3, { load: 0.7, healthCheckResults: passing() }),
        { load: 0, healthCheckResults: failing },
      ],
      CHECKS,
    );
    const app = await decide();
    expect([app.to, codes(app)]).toEqual([4, ['below-target', 'unhealthy']]);
    expect(app.reasons[1].text).toMatch(
      /^3 of 4 instances are healthy, and the others count as at/,
    );
  });

  it('holds scale-in while under 70% are healthy', async () => {
    const { decide } = await appWith(
      [
        ...times(2, { load: 0.1, healthCheckResults: passing() }),
        ...times(3, { healthCheckResults: failing }),
      ],
      CHECKS,
    );
    const report = await decide();
    expect([report.to, codes(report)]).toEqual([5, ['below-target', 'unhealthy']]);
  });
});

describe('tasks that are not running', () => {
  const staging = { state: 'TASK_STAGING', startedAt: null, stagedAt: ago(1) };
  const unreachable = { state: 'TASK_UNREACHABLE' };

  it('grows while new tasks pull their image, though the queue lists them', async () => {
    const { cluster, decide } = await appWith([...times(8, { load: 1.6 }), ...times(2, staging)]);
    cluster.queue.push(queued(2));
    expect((await decide()).to).toBe(16);
  });

  it.each([
    ['20', 14],
    ['12', 12],
    ['8', 8],
  ])('makes up for unreachable tasks at once, with a max of %s', async (max, count) => {
    const tasks = [...times(6, { load: 1.33 }), ...times(4, unreachable)];
    const { decide } = await appWith(tasks, { labels: { PACER_MAX: max } });
    const report = await decide();
    expect(report.to).toBe(count);
    expect(codes(report)).toContain('unreachable');
  });

  it.each([
    [0.86, 10],
    [0.95, 11],
  ])('applies the tolerance to the reachable tasks alone, at %s', async (load, count) => {
    const { decide } = await appWith([...times(2, { load }), ...times(8, unreachable)]);
    expect((await decide()).to).toBe(count);
  });

  it('counts a replaced task for nothing', async () => {
    const { app, decide } = await appWith([...times(10, { load: 0.8 }), ...times(4, unreachable)]);
    app.instances = 10;
    expect(codes(await decide())).toEqual(['within-tolerance']);
  });

  it('does not lower the count if replacements began to wait after the reading', async () => {
    const tasks = [...times(6, { load: 0.8 }), ...times(4, unreachable)];
    const { cluster, decide } = await appWith(tasks, { labels: { PACER_MAX: '8' } });
    let looks = 0;
    cluster.intercept = ({ path }) =>
      path === '/v2/queue' && looks++ > 0 ? { queue: [queued(4)] } : undefined;
    expect((await decide()).outcome).toBe('held');
    expect(cluster.writes()).toEqual([]);
  });

  it.each([
    ['1.7', 3],
    ['1.10', 4],
  ])('minds a queued instance beyond the count where Marathon %s does', async (version, count) => {
    const cluster = await startCluster({ version });
    await cluster.addApp('/web', { ...HTTP_APP, PACER_MAX: '3' }, { instances: 4, http: 0.8 });
    cluster.intercept = ({ path }) => (path === '/v2/queue' ? { queue: [queued(1)] } : undefined);
    const { pass, passIn } = await inProcessPacer(cluster.env);
    expect((await pass({ dryRun: true })).apps[0].to).toBe(count);
    expect((await passIn(0)).to).toBe(count);
  });

  it('lowers no count while an instance beyond it backs off', async () => {
    const { cluster, app, decide } = await appWith(times(5, { load: 0.8 }));
    app.labels = { ...app.labels, PACER_MAX: '4' };
    cluster.queue = [
      { app: { id: app.id }, count: 1, delay: { timeLeftSeconds: 30, overdue: false } },
    ];
    expect([codes(await decide()).at(-1), cluster.writes()]).toEqual(['deploying', []]);
  });

  it('does not measure tasks that fail their readiness check', async () => {
    const { app, decide } = await appWith([...times(5, { load: 0.8 }), ...times(5, { load: 2 })]);
    app.readinessCheckResults = app.tasks.slice(5).map(({ id }) => ({ taskId: id, ready: false }));
    expect((await decide()).signals[0]).toMatchObject({ measured: 5, value: 0.8 });
  });
});

describe('CPU above the request', () => {
  async function appUsing(cores, fields) {
    const { cluster, app } = await appWith(times(cores.length, {}), { cpus: 1, ...fields });
    app.labels = { PACER_MAX: '20' };
    cluster.agents[0].intercept = () => {
      const timestamp = Date.now() / 1000;
      return app.tasks.map(({ id }, index) => ({
        executor_id: id,
        statistics: {
          timestamp,
          cpus_user_time_secs: (timestamp - 1.7e9) * cores[index],
          cpus_system_time_secs: 0,
        },
      }));
    };
    return { app, decide: async () => (await cluster.run('--dry-run')).apps[0] };
  }

  it('is believed up to the limit', async () => {
    const { decide } = await appUsing([...times(4, 3), ...times(6, 0.5)], {
      resourceLimits: { cpus: 4 },
    });
    expect((await decide()).signals[0].value).toBeCloseTo(1.5, 2);
  });

  it('is judged among the healthy tasks', async () => {
    const { app, decide } = await appUsing([3, 3, 0, 0, 0], CHECKS);
    app.tasks.forEach((task, index) => {
      task.healthCheckResults = index < 2 ? passing() : failing;
    });
    expect((await decide()).to).toBe(9);
  });
});

describe("Pacer's own deployment", () => {
  async function ordered(version, labels, fields) {
    const cluster = await startCluster();
    const { app, load } = await cluster.addApp(
      '/web',
      { ...HTTP_APP, ...labels },
      { http: 0.95, ...fields },
    );
    cluster.slowDeployments = true;
    cluster.intercept = ({ path }) => (path === '/v2/info' ? { version } : undefined);
    const { passIn } = await inProcessPacer(cluster.env);
    await passIn(0);
    const releases = () => cluster.writes().filter((write) => write.startsWith('DELETE')).length;
    return { cluster, app, load, passIn, releases };
  }

  it('is not released if it is a scale-in', async () => {
    const { app, passIn, releases } = await ordered('1.10.26', { PACER_MAX: '8' });
    await passIn(16 * 60);
    expect([app.instances, releases()]).toEqual([8, 0]);
  });

  it('is released on Marathon 1.7 only once its instances are launched', async () => {
    const { cluster, app, load, passIn, releases } = await ordered('1.7.236');
    load.http = 0.8;
    await passIn(16 * 60);
    expect(releases()).toBe(0);
    cluster.resize(app, app.instances);
    await passIn(60);
    expect(releases()).toBe(1);
  });

  it('is not released on Marathon 1.7 while a stopping task hides an instance that waits', async () => {
    const { cluster, app, load, passIn, releases } = await ordered('1.7.236');
    load.http = 0.8;
    cluster.resize(app, app.instances);
    cluster.queue = [queued(1)];
    await passIn(16 * 60);
    expect(releases()).toBe(0);
    cluster.queue = [];
    await passIn(60);
    expect(releases()).toBe(1);
  });

  it('is released on Marathon 1.7 beside an unreachable task that was replaced', async () => {
    const { cluster, app, load, passIn, releases } = await ordered('1.7.236');
    load.http = 0.8;
    cluster.resize(app, app.instances);
    app.tasks.push({ ...app.tasks[0], id: 'web.gone', state: 'TASK_UNREACHABLE' });
    await passIn(16 * 60);
    expect(releases()).toBe(1);
  });

  it('is left alone if Marathon made a restart of it', async () => {
    const versionInfo = { lastConfigChangeAt: ago(600) };
    const { cluster, app, load, passIn } = await ordered('1.10.26', {}, { versionInfo });
    app.versionInfo = { lastConfigChangeAt: app.version };
    load.http = 2;
    await passIn(16 * 60);
    expect(cluster.writes()).toHaveLength(1);
  });

  it("is released if the owner's change came just before it", async () => {
    const versionInfo = { lastConfigChangeAt: ago(600) };
    const { app, load, passIn, releases } = await ordered('1.10.26', {}, { versionInfo });
    app.versionInfo = { lastConfigChangeAt: new Date(Date.parse(app.version) - 50).toISOString() };
    load.http = 0.8;
    await passIn(16 * 60);
    expect(releases()).toBe(1);
  });

  it('is not forced while a new task is not ready', async () => {
    const { cluster, app, load, passIn } = await ordered('1.10.26');
    cluster.resize(app, app.instances);
    app.readinessCheckResults = [{ taskId: app.tasks.at(-1).id, ready: false }];
    load.http = 2;
    expect((await passIn(60)).reasons.at(-1).text).toMatch(/readiness checks/);
    expect(cluster.writes()).toHaveLength(1);
  });
});
