import { describe, expect, it } from 'vitest';
import { loadHistory } from '../../../lib/store/history.js';
import { pacer } from '../../support/cli.js';
import { HTTP_APP, startCluster } from '../../support/cluster.js';
import { newTable, startDynalite } from '../../support/dynamo.js';
import { SCHEDULED, TABLE } from '../../support/lambda/aws.js';
import { inProcessPacer } from '../../support/pass.js';
import { HANG, reply, serve } from '../../support/servers.js';
import { startFunctions } from '../../support/stack.js';

it("status, explain and history read a deployed Pacer's table", async () => {
  const cluster = await startCluster();
  await cluster.addApp('/a-quiet', HTTP_APP);
  await cluster.addApp('/busy', HTTP_APP, { http: 0.97 });
  await cluster.addApp('/typo', { PACER_MAX: 'x' });
  const aws = await startFunctions(cluster.env);
  const deployed = { PACER_TABLE: TABLE, AWS_ENDPOINT_URL: aws.url };
  expect((await pacer('status', deployed)).stdout).toContain('No pass has run on this store');

  await pacer('set /b* tolerance=5% --reason launch', deployed);
  await aws.invoke('collect', SCHEDULED);
  const { stdout } = await pacer('status', deployed);
  expect(stdout.match(/^\/\S+/gm)).toEqual(['/typo', '/busy', '/a-quiet']);
  expect(stdout).toMatch(/^Store: DynamoDB table pacer-test-table\nLast pass: /);
  expect((await pacer('history busy', deployed)).stdout).toMatch(
    /settings +\/b\*: \+ tolerance=5%: launch\n.*10 -> 13 +http is at 97%/,
  );
  expect((await pacer('history busy --csv', deployed)).stdout).toMatch(
    /^timestamp,load,instances,serving\n\S+Z,9.7,13,10\n$/,
  );
  expect(await pacer('history nope', deployed)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('no history of /nope'),
  });

  const withMarathonDown = await pacer('explain busy', {
    ...deployed,
    MARATHON_URL: '127.0.0.1:1',
  });
  expect(withMarathonDown).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/scaled 10 -> 13[\s\S]*connection refused/),
  });
});

it('explain shows each setting, task and step, with both raw snapshots', async () => {
  const cluster = await startCluster();
  const { app } = await cluster.addApp('/web', { PACER_MAX: '50' }, { instances: 4, cpu: 1.4 });
  app.tasks[2].startedAt = new Date().toISOString();
  app.tasks[3].slaveId = 'lost';
  await cluster.pacer('set /web max=5');
  const explanation = (await cluster.pacer('explain /web --json')).json();

  expect(explanation.settings.slice(0, 2)).toEqual([
    { key: 'max', value: '5', source: 'stored for /web' },
    { key: 'min', value: '1', source: 'default' },
  ]);
  const { previous, current } = explanation.tasks[0].cpuSnapshots;
  expect(
    (current.cpuSeconds - previous.cpuSeconds) / (current.agentTime - previous.agentTime) / 0.5,
  ).toBeCloseTo(1.4, 3);
  expect(explanation.tasks.slice(2).map(({ samples }) => samples.cpu.missing)).toEqual([
    'still starting',
    'the Mesos master does not list its agent',
  ]);
  expect(explanation.steps.map(({ count }) => count)).toEqual([
    ...Array(11).fill(6),
    ...Array(8).fill(5),
  ]);
  expect(cluster.writes()).toEqual([]);
});

it('history has every pass, filed or not, and lets go after thirty days', async () => {
  const cluster = await startCluster();
  const { app } = await cluster.addApp('/web', HTTP_APP);
  const { passIn, table } = await inProcessPacer(cluster.env);
  for (let minute = 0; minute < 40; minute++) {
    if (minute === 20) cluster.resize(app, 11);
    await passIn(60);
  }
  const { points, changes } = (await cluster.pacer('history web --json')).json();
  expect(points.map(({ load }) => load)).toEqual([...Array(20).fill(8), ...Array(20).fill(8.8)]);
  expect(changes).toMatchObject([{ kind: 'scaled-by-others', from: 10, to: 11 }]);

  await passIn(29 * 86_400);
  expect((await loadHistory(table(), '/web', 0, [])).points).toHaveLength(40);
  // The sweep goes by the pass before, in case the clock has jumped.
  await passIn(2 * 86_400);
  await passIn(86_400);
  expect(await table().query('history#/web')).toHaveLength(2);
});

describe('the webhook', () => {
  it('hears of each scaling and each new trouble once, with label text as text', async () => {
    const [cluster, hook] = [await startCluster(), await serve(() => 'ok')];
    const { load } = await cluster.addApp('/web', HTTP_APP, { http: 0.97 });
    await cluster.addApp('/typo', { PACER_MAX: '<!channel>' });
    const env = { PACER_WEBHOOK_URL: `${hook.url}/T0/B0?x=1` };
    await cluster.run('--dry-run', env);
    await cluster.run('', env);
    load.http = 0.8;
    await cluster.run('', env);
    expect(hook.requests.map(({ url }) => url)).toEqual(['/T0/B0?x=1']);
    expect(JSON.parse(hook.requests[0].body).text.split('\n').slice(1)).toEqual([
      expect.stringContaining('/typo: wrong-settings (PACER_MAX="&lt;!channel&gt;"'),
      expect.stringContaining('/web: scaled from 10 to 13'),
    ]);
  });

  it('hears once that passes fail and once that they work again, and status has the cause', async () => {
    const [cluster, hook] = [await startCluster(), await serve(() => 'ok')];
    await cluster.addApp('/web', HTTP_APP);
    const run = () => cluster.run('', { PACER_WEBHOOK_URL: hook.url });
    cluster.intercept = () => reply(503);
    await run().then(run);
    expect((await cluster.pacer('status')).stdout).toMatch(
      /The pass of .* failed: Marathon at .* answered 503/,
    );
    cluster.intercept = () => undefined;
    await run().then(run);
    expect((await cluster.pacer('status --json')).json().failure).toBeNull();
    for (const answer of [reply(503), undefined]) {
      cluster.intercept = () => answer;
      await run();
    }
    expect(hook.requests.map(({ body }) => JSON.parse(body).text.split('\n')[1])).toEqual([
      expect.stringContaining('answered 503'),
      'Passes work again.',
    ]);
  });

  it('hears of a trouble that comes and goes once, until it has been away for 15 minutes', async () => {
    const cluster = await startCluster();
    const { load } = await cluster.addApp('/web', { ...HTTP_APP, PACER_MAX: '10' });
    const { context, passIn } = await inProcessPacer(cluster.env);
    const { scale } = context;
    const told = [];
    context.scale = async (request) => {
      const answer = await scale(request);
      told.push(answer.notifications.length);
      return answer;
    };
    for (const [http, seconds] of [
      [0.9, 0],
      [0.87, 60],
      [0.9, 60],
      [0.87, 60],
      [0.87, 60],
      [0.87, 660],
      [0.9, 900],
    ]) {
      load.http = http;
      await passIn(seconds);
    }
    expect(told).toEqual([1, 0, 0, 0, 0, 0, 1]);
  });

  it.each([
    ['hangs', HANG],
    ['refuses', reply(500)],
  ])(
    'that %s is called after the orders, with the lease free, and fails nothing',
    async (_name, answer) => {
      const cluster = await startCluster();
      const { load } = await cluster.addApp('/web', HTTP_APP, { http: 0.97 });
      const { env } = await newTable(await startDynalite());
      let meanwhile;
      const hook = await serve(() => {
        load.http = 0.8;
        meanwhile = cluster.run('', env);
        return answer;
      });
      const { code, stderr } = await cluster.pacer('run', {
        ...env,
        PACER_WEBHOOK_URL: `${hook.url}/secret-token`,
      });
      expect([code, stderr]).toEqual([
        0,
        expect.stringMatching(/^pacer: the webhook (failed|answered)/),
      ]);
      expect(stderr).not.toContain('secret-token');
      expect(await meanwhile).toMatchObject({ skipped: false, apps: [{ from: 13 }] });
    },
  );
});

it('every command has help with examples that fits 80 columns', async () => {
  const commands = (await pacer('--help')).stdout
    .split('Commands:')[1]
    .match(/(?<=^ {2})[a-z]+/gm)
    .filter((name) => name !== 'help');
  expect(commands.length).toBeGreaterThan(14);
  for (const command of commands) {
    const { code, stdout } = await pacer(`${command} --help`);
    expect([code, stdout]).toEqual([
      0,
      expect.stringMatching(new RegExp(`Examples:\\n.*pacer ${command}`)),
    ]);
    expect(stdout.split('\n').filter((line) => line.length > 80)).toEqual([]);
  }
});
