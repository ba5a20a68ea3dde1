import { describe, expect, it } from 'vitest';
import { codes } from '../support/cli.js';
import { HTTP_APP, startCluster } from '../support/cluster.js';
import { inProcessPacer, putDamaged } from '../support/pass.js';
import { HANG, reply, serve } from '../support/servers.js';

async function busyApp(labels = {}, env = {}) {
  const cluster = await startCluster();
  const added = await cluster.addApp('/web', { ...HTTP_APP, ...labels }, { http: 0.97 });
  return { cluster, ...added, ...(await inProcessPacer({ ...cluster.env, ...env })) };
}
const ORDER = 'PUT /v2/apps/web {"instances":13}';

describe('before an order', () => {
  it.each([
    ['was changed', (app) => ({ app: { ...app, version: 'new' } }), 'changed-meanwhile'],
    ['was deleted', () => reply(404, {}), 'changed-meanwhile'],
    [
      'got a deployment',
      (app) => ({ app: { ...app, deployments: [{ id: 'theirs' }] } }),
      'deploying',
    ],
  ])('a second look stops it if the app %s', async (_name, answer, code) => {
    const { cluster, app, passIn } = await busyApp();
    cluster.intercept = ({ path }) => (path === '/v2/apps/web' ? answer(app) : undefined);
    expect(codes(await passIn(0))).toEqual(['above-target', code]);
    expect(cluster.writes()).toEqual([]);
  });

  it('a second look stops a scale-in if a task has gone', async () => {
    const { cluster, app, passIn } = await busyApp({ PACER_MAX: '5' });
    cluster.intercept = ({ path }) =>
      path === '/v2/apps/web' ? { app: { ...app, tasks: app.tasks.slice(1) } } : undefined;
    expect(await passIn(0)).toMatchObject({ outcome: 'held', to: 10 });
    expect(cluster.writes()).toEqual([]);
  });
});

describe("Marathon's answer", () => {
  it.each([
    [409, { message: 'locked', deployments: [{ id: 'x' }] }, 'held', 'deploying'],
    [403, { message: 'see --max_running_deployments' }, 'held', 'deployment-limit'],
    [403, { message: 'Not Authorized' }, 'failed', 'marathon-error'],
    [422, { message: 'Object is not valid' }, 'failed', 'marathon-error'],
    [503, '<html>', 'failed', 'marathon-error'],
  ])('%i %j is %s with %s, and is not retried', async (status, body, outcome, code) => {
    const { cluster, passIn } = await busyApp();
    cluster.intercept = ({ method }) => (method === 'PUT' ? reply(status, body) : undefined);
    const report = await passIn(0);
    expect([report.outcome, report.to, codes(report).at(-1)]).toEqual([outcome, 10, code]);
    expect(cluster.writes()).toEqual([ORDER]);
  });

  it('when lost, is settled by the next look, and its deployment is never touched', async () => {
    const { cluster, load, passIn } = await busyApp();
    cluster.slowDeployments = true;
    cluster.intercept = (request) => {
      if (request.method !== 'PUT') return undefined;
      cluster.handleMarathon(request);
      request.socket.destroy();
      return HANG;
    };
    expect((await passIn(0)).outcome).toBe('failed');
    load.http = 2;
    expect(codes(await passIn(60))).not.toContain('marathon-error');
    expect(await passIn(940)).toMatchObject({ from: 13, outcome: 'held' });
    expect(cluster.writes()).toEqual([ORDER]);

    const [{ troubles, reasons }] = (await cluster.pacer('status --json')).json().apps;
    const release = `DELETE /v2/deployments/${cluster.apps[0].deployments[0].id}?force=true`;
    expect([troubles, reasons.at(-1).text]).toEqual([['failed'], expect.stringContaining(release)]);
  });

  it("when lost, never leads Pacer to name the owner's later deployment", async () => {
    const { cluster, app, load, passIn } = await busyApp();
    cluster.intercept = (request) =>
      request.method === 'PUT' ? cluster.handleMarathon(request) && reply(504) : undefined;
    await passIn(0);
    load.http = 0.8;
    await passIn(60);
    app.deployments = [{ id: 'theirs' }];
    expect(codes(await passIn(900))).toEqual(['within-tolerance']);
  });

  it("to a pass that then dies is still in the history as Pacer's, with its reason", async () => {
    const { cluster, context, load, pass } = await busyApp();
    load.http = 0.8;
    await pass();
    load.http = 0.97;
    const { store } = context;
    const { putMany } = store;
    store.putMany = () => Promise.reject(new Error('gone'));
    expect((await pass()).error).toContain('gone');
    store.putMany = putMany;
    load.http = 0.8;
    await pass();
    await pass();
    expect((await cluster.pacer('history web --json')).json().changes).toMatchObject([
      { kind: 'scaled', from: 10, to: 13, text: expect.stringContaining('http is at 97%') },
    ]);
  });
});

describe("Pacer's own deployment", () => {
  async function underWay() {
    const setup = await busyApp();
    setup.cluster.slowDeployments = true;
    await setup.passIn(0);
    return {
      ...setup,
      release: `DELETE /v2/deployments/${setup.app.deployments[0].id}?force=true`,
    };
  }

  it('is forced to raise the count', async () => {
    const { cluster, load, passIn } = await underWay();
    load.http = 1.3;
    await passIn(60);
    expect(cluster.writes()).toEqual([ORDER, 'PUT /v2/apps/web?force=true {"instances":17}']);
  });

  it('is forced to raise the count while the tasks of a scale-in are still stopping', async () => {
    const { cluster, app, load, passIn } = await busyApp({ PACER_MAX: '8' });
    cluster.slowDeployments = true;
    await passIn(0);
    app.labels = HTTP_APP;
    load.http = 0.96;
    await passIn(60);
    expect(cluster.writes()).toHaveLength(1);
    await passIn(60);
    expect(cluster.writes()).toEqual([
      'PUT /v2/apps/web {"instances":8}',
      'PUT /v2/apps/web?force=true {"instances":12}',
    ]);
  });

  it('is not forced while it waits for offers', async () => {
    const { cluster, load, passIn } = await underWay();
    load.http = 1.3;
    cluster.queue = [{ app: { id: '/web' }, count: 3, delay: { overdue: true } }];
    expect(codes(await passIn(60))).toContain('cluster-full');
    expect(cluster.writes()).toEqual([ORDER]);
  });

  it.each([
    ['paused', { ...HTTP_APP, PACER_PAUSED: 'true' }],
    ['mislabelled', { PACER_MAX: 'x' }],
    ['no longer managed', {}],
  ])('is released after 15 minutes, also when the app is %s', async (_name, labels) => {
    const { cluster, app, passIn, release } = await underWay();
    app.labels = labels;
    await passIn(14 * 60);
    expect(cluster.writes()).toEqual([ORDER]);
    const { id, from, reasons } = await passIn(60);
    expect(cluster.writes()).toEqual([ORDER, release]);
    expect([id, from, reasons.at(-1).text]).toEqual([
      '/web',
      13,
      expect.stringContaining('released'),
    ]);
    expect((await cluster.pacer('history web')).stdout).toMatch(/released +released Pacer's/);
  });

  it('that Marathon will not release is reported, also for an app that is no longer managed', async () => {
    const { cluster, app, passIn } = await underWay();
    app.labels = {};
    cluster.intercept = ({ method }) => (method === 'DELETE' ? reply(403) : undefined);
    expect(await passIn(15 * 60)).toMatchObject({
      outcome: 'failed',
      reasons: [{ code: 'marathon-error' }],
    });
  });

  it('is released at once after a stuck scale-out', async () => {
    const { cluster, passIn, release } = await underWay();
    for (let minute = 1; minute <= 15; minute++) await passIn(60);
    expect(codes(await passIn(60))).toContain('stuck');
    expect(cluster.writes()).toEqual([
      ORDER,
      release,
      'PUT /v2/apps/web {"instances":16}',
      expect.stringMatching(/^DELETE .*force=true$/),
    ]);
  });

  it('counts against the limit, under which the most overloaded go first', async () => {
    const { cluster, pass, context, skip } = await busyApp({}, { PACER_MAX_DEPLOYMENTS: '1' });
    context.clock.sleep = async (duration) => skip(duration / 1000);
    cluster.slowDeployments = true;
    const { load } = await cluster.addApp('/worse', HTTP_APP, { http: 1.5 });
    expect((await pass()).apps.map(({ outcome }) => outcome)).toEqual(['held', 'scaled']);
    load.http = 0.8;
    expect(codes((await pass()).apps[0])).toEqual(['above-target', 'deployment-limit']);
  });
});

describe("the down window, straight after Pacer's own scale-in", () => {
  const ACCEPTED = '2030-01-01T00:00:00.500Z';

  it.each([
    ['goes on if the version is the one that Marathon answered with', '2030-01-01T00:00:00.5Z', 5],
    [
      'starts again if someone has changed the count and changed it back',
      '2030-01-01T00:00:20.000Z',
      7,
    ],
  ])('%s', async (_name, version, to) => {
    const { cluster, app, load, passIn } = await busyApp({ PACER_DOWN_WINDOW: '2m' });
    cluster.intercept = (request) =>
      request.method === 'PUT'
        ? { ...cluster.handleMarathon(request), version: ACCEPTED }
        : undefined;
    load.http = 0.1;
    await passIn(0);
    expect((await passIn(120)).to).toBe(7);
    app.version = version;
    expect((await passIn(60)).to).toBe(to);
  });
});

describe('a pass', () => {
  it('is skipped while another runs, and not after it', async () => {
    const { cluster, pass } = await busyApp();
    let overlapping;
    cluster.intercept = async ({ path }) => {
      if (path === '/v2/queue') overlapping ??= await pass();
    };
    await pass();
    expect(overlapping).toMatchObject({ skipped: true, apps: [] });
    expect((await pass()).skipped).toBe(false);
  });

  it('that a later one has overtaken is skipped, so the window keeps the later need', async () => {
    const { passIn } = await busyApp();
    await passIn(0);
    expect(await passIn(-30)).toBeUndefined();
  });

  it('that reaches scale twice orders once', async () => {
    const { cluster, context, pass } = await busyApp();
    const { scale } = context;
    context.scale = async (request) => (await scale(request)) && scale(request);
    expect((await pass()).error).toContain('late or twice');
    expect(cluster.writes()).toEqual([ORDER]);
  });

  it("scales other apps past one whose order item can't be read", async () => {
    const { cluster, context, pass } = await busyApp();
    await cluster.addApp('/other', HTTP_APP, { deployments: [{ id: 'x' }] });
    await putDamaged(context.store, 'app#/other', 'order');
    expect((await pass()).apps.map(({ outcome }) => outcome)).toEqual(['held', 'scaled']);
  });

  it('holds both colours of a blue/green deploy', async () => {
    const { cluster, passIn } = await busyApp({ HAPROXY_DEPLOYMENT_GROUP: 'web' });
    const { app: green } = await cluster.addApp('/web-green', { HAPROXY_DEPLOYMENT_GROUP: 'web' });
    expect((await passIn(0)).reasons[1].text).toContain('/web-green');
    cluster.resize(green, 0);
    expect((await passIn(60)).outcome).toBe('scaled');
  });

  it('wakes only the colour that it last saw run alone, and asks if it saw none', async () => {
    const cluster = await startCluster();
    const labels = {
      PACER_MIN: '0',
      PACER_MAX: '9',
      PACER_PROMETHEUS: '1',
      PACER_PROMETHEUS_QUERY: 'up',
      HAPROXY_DEPLOYMENT_GROUP: 'web',
    };
    const { app: blue } = await cluster.addApp('/blue', labels, { instances: 0 });
    const { app: green } = await cluster.addApp('/green', labels, { instances: 0 });
    const prometheus = await serve(() => ({ data: { resultType: 'scalar', result: [1, '3'] } }));
    const run = () => cluster.run('', { PACER_PROMETHEUS_URL: prometheus.url });
    await run();
    expect((await cluster.pacer('status --json')).json().apps[0].troubles).toEqual(['blue-green']);

    cluster.resize(blue, 3);
    await run();
    cluster.resize(blue, 0);
    green.version = '2030-01-01T00:00:00.000Z';
    await run();
    expect(cluster.writes()).toEqual(['PUT /v2/apps/blue {"instances":3}']);
  });

  it('in shadow decides and does not act', async () => {
    const { cluster, passIn } = await busyApp({}, { PACER_SHADOW: 'true' });
    expect(await passIn(0)).toMatchObject({ outcome: 'would-scale', to: 13 });
    expect(cluster.writes()).toEqual([]);
  });
});

it('does not release the scale-in that puts an app to sleep', async () => {
  const cluster = await startCluster();
  await cluster.addApp('/web', { ...HTTP_APP, PACER_SCHEDULE: 'mon-sun UTC max=0' }, { http: 0.8 });
  cluster.slowDeployments = true;
  const { passIn } = await inProcessPacer(cluster.env);
  expect((await passIn(0)).to).toBe(0);
  await passIn(16 * 60);
  expect(cluster.writes()).toEqual([expect.stringMatching(/^PUT /)]);
});
