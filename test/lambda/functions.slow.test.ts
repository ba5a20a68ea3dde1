import { describe, expect, it } from 'vitest';
import { spawnPacer } from '../support/cli.js';
import { HTTP_APP } from '../support/cluster.js';
import { SCHEDULED } from '../support/lambda/aws.js';
import { reply, serve } from '../support/servers.js';
import { framework } from '../support/stack.js';
import { CRASHED, setUp } from './functions.setup.js';

describe('a scheduled event', () => {
  it.each([
    { instances: 10, agents: 2, probes: 0 },
    { instances: 1500, agents: 310, probes: 6 + 2 },
  ])(
    'ends in the same order as in-process, with $probes probe calls',
    async ({ instances, agents, probes }) => {
      const { cluster, aws, invoked } = await setUp({
        instances,
        agents,
        labels: { PACER_MEMORY: '50%' },
      });
      // This process serves the 1,500 tasks, and on a busy machine it can't probe them in time too.
      const inProcess = (await spawnPacer('run --dry-run --json', cluster.env).done).json();
      const report = await aws.invoke('collect', SCHEDULED);

      expect(cluster.writes()).toEqual([`PUT /v2/apps/web {"instances":${instances * 1.2}}`]);
      expect(report.apps).toEqual(
        inProcess.apps.map((app) => ({
          ...app,
          outcome: app.outcome.replace('would-scale', 'scaled'),
        })),
      );
      expect(report.apps[1].signals.map(({ measured }) => measured)).toEqual([
        instances,
        instances,
      ]);
      expect([invoked('probe'), invoked('scale')]).toEqual([probes, 1]);
    },
  );

  it('publishes each app only when asked', async () => {
    const { aws, figure } = await setUp({ env: { PACER_METRICS: 'apps' } });
    await aws.invoke('collect', SCHEDULED);
    expect(figure('Instances')).toEqual([10, 12]);
  });

  it('that overlaps another is no heartbeat', async () => {
    const { cluster, aws, figure } = await setUp();
    let second;
    cluster.intercept = async ({ path }) => {
      if (path === '/v2/queue') second ??= await aws.invoke('collect', SCHEDULED);
    };
    await aws.invoke('collect', SCHEDULED);
    expect([second.skipped, figure('PassesFinished')]).toEqual([true, [1]]);
  });
});

describe('by hand', () => {
  it('`serverless invoke` prints a dry run, and fails on a mistyped key', async () => {
    const { cluster, aws } = await setUp();
    const invoke = (data) =>
      framework(['invoke', '--stage', 'test', '-f', 'collect', '-d', data], {
        AWS_ENDPOINT_URL: aws.url,
      });
    expect((await invoke('{"dryRun":true}')).json()).toMatchObject({
      dryRun: true,
      apps: [{ to: 10 }, { to: 12 }],
    });
    expect(await invoke('{"dryrun":true}')).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('dryrun'),
    });
    expect(cluster.writes()).toEqual([]);
  });

  it('a payload that is not exactly right is refused', async () => {
    const { cluster, aws } = await setUp();
    const wrong = [
      { dryrun: true },
      { dryRun: 'true' },
      { apps: [] },
      '{"dryRun":true',
      [],
      { ...SCHEDULED, dryrun: true },
      { ...SCHEDULED, detail: { dryRun: true } },
    ];
    for (const payload of wrong) {
      await expect(aws.invoke('collect', payload)).rejects.toThrow('payload refused');
    }
    for (const name of ['probe', 'scale']) {
      await expect(aws.invoke(name, { dryRun: true })).rejects.toThrow('invoke collect instead');
    }
    expect(cluster.marathon.requests).toEqual([]);
  });
});

describe('failures', () => {
  it('a failed probe leaves its tasks unmeasured, and the pass goes on', async () => {
    const { aws, figure, invoked } = await setUp({ instances: 590 });
    aws.intercept = (name) => (name === 'probe' && invoked('probe') === 1 ? CRASHED : undefined);
    const { apps } = await aws.invoke('collect', SCHEDULED);
    expect(apps[0].signals[0].measured + apps[1].signals[0].measured).toBe(300);
    expect([apps[1].to, invoked('probe'), figure('ProbeFailures')]).toEqual([708, 2, [1]]);
  });

  it('the webhook hears of a scale call that fails', async () => {
    const hook = await serve(() => 'ok');
    const { aws } = await setUp({ env: { PACER_WEBHOOK_URL: hook.url } });
    aws.intercept = () => CRASHED;
    await aws.invoke('collect', SCHEDULED);
    expect(hook.requests).toMatchObject([
      { body: expect.stringContaining('Passes fail: scaling failed') },
    ]);
  });

  it('collect throws when it cannot list the apps', async () => {
    const { cluster, aws } = await setUp();
    cluster.intercept = () => reply(503);
    await expect(aws.invoke('collect', SCHEDULED)).rejects.toThrow('answered 503');
    expect(aws.logs()).toMatchObject([{ level: 'ERROR' }]);
  });

  it("collect says so when Lambda's timeout is about to end it", async () => {
    const { cluster, aws } = await setUp();
    aws.timeout = 1000;
    cluster.intercept = () => new Promise(() => {});
    const cause = "just before Lambda's timeout";
    await expect(aws.invoke('collect', SCHEDULED)).rejects.toThrow(cause);
    expect(aws.logs()).toMatchObject([{ level: 'ERROR', message: expect.stringContaining(cause) }]);
  });

  it("a silent webhook is given up before Lambda's timeout, and the pass stands", async () => {
    const hook = await serve(() => new Promise(() => {}));
    const { aws, figure } = await setUp({ env: { PACER_WEBHOOK_URL: hook.url } });
    await aws.invoke('collect', { dryRun: true });
    // The function then has less time than the two seconds that the webhook may take.
    aws.timeout = 2200;
    expect((await aws.invoke('collect', SCHEDULED)).apps[1].outcome).toBe('scaled');
    expect(figure('PassesFinished')).toEqual([1]);
    expect(aws.logs().at(-1).message).toBe('the webhook failed: no answer before the deadline');
  });

  it('each trouble has its own metric', async () => {
    const { cluster, aws, figure } = await setUp();
    await cluster.addApp('/typo', { PACER_MAX: 'many' });
    await cluster.addApp('/blind', HTTP_APP, { http: reply(500) });
    await cluster.addApp('/capped', { ...HTTP_APP, PACER_MAX: '10' }, { http: 1 });
    await cluster.addApp('/blue', { ...HTTP_APP, HAPROXY_DEPLOYMENT_GROUP: 'g' });
    await cluster.addApp('/green', { HAPROXY_DEPLOYMENT_GROUP: 'g' });
    cluster.apps.find(({ id }) => id === '/quiet').tasks.pop();
    cluster.queue = [{ app: { id: '/quiet' }, count: 1, delay: { overdue: true } }];
    cluster.intercept = ({ method }) => (method === 'PUT' ? reply(403) : undefined);
    await aws.invoke('collect', SCHEDULED);
    const names = [
      'OrdersRefused',
      'AppsFailed',
      'AppsWithWrongSettings',
      'AppsWithoutData',
      'AppsOverTargetAtMax',
      'AppsWaitingForOffers',
      'AppsHeldByBlueGreen',
    ];
    expect(names.map(figure)).toEqual(Array(7).fill([1]));
  });
});

it.each(['pacer/login', '/pacer/login'])(
  'reads the secret %s once, and again after a 401',
  async (id) => {
    const { cluster, aws } = await setUp({ env: { PACER_CREDENTIALS: id } });
    const rotate = (password) => {
      aws.secrets[id] = { marathon: { username: 'pacer', password } };
      cluster.intercept = ({ headers }) =>
        headers.authorization === `Basic ${btoa(`pacer:${password}`)}` ? undefined : reply(401);
    };
    for (const password of ['first-password', 'first-password', 'second-password']) {
      rotate(password);
      expect((await aws.invoke('collect', SCHEDULED)).apps[1].outcome).toBe('scaled');
    }
    const action = id.startsWith('/') ? 'ssm:GetParameter' : 'secretsmanager:GetSecretValue';
    expect(
      aws.calls.filter(({ by, resource }) => by === 'collect' && resource === id),
    ).toMatchObject([{ action }, { action }]);
    expect(aws.lines.join()).not.toContain('-password');
  },
);
