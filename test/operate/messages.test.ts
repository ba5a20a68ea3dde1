import { writeFileSync } from 'node:fs';
import { hostname, userInfo } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { whyText } from '../../lib/decision/report.js';
import { codes, pacer } from '../support/cli.js';
import { HTTP_APP, startCluster } from '../support/cluster.js';
import { checkFile } from '../support/files.js';
import { inProcessPacer } from '../support/pass.js';
import { reply, serve, tempDir } from '../support/servers.js';

function fileWith(text) {
  const path = join(tempDir(), 'file');
  writeFileSync(path, text);
  return path;
}

describe('a comment in JSON', () => {
  const APP = '"id": "/web", "labels": { "PACER_MAX": "5" }';

  it('is named by check, with its line', async () => {
    const { code, stdout } = await pacer(['check', fileWith(`// the shop\n{ ${APP} }`)]);
    expect([code, stdout]).toEqual([1, expect.stringMatching(/:1: error: a comment starts with/)]);
  });

  it.each([
    [`/* the shop\n*/\n{ ${APP} }`, [1]],
    [`/*shop*/{ ${APP} }`, [1]],
    [`{\n  // the shop's app\n  ${APP} }`, [2]],
    [`[{\n  ${APP} // five\n}]`, [2]],
    [`{ ${APP}, "cmd": "curl \\"//host\\" /* x */" }`, []],
    ['{ apps: { /*: { max: 5 }, /shop/*/web: { min: 2 } } } # not // one', []],
  ])('is found in %j on the lines %j', (text, lines) => {
    expect(checkFile(text, 0)).toEqual(
      lines.map((line) => ({ level: 'fault', line, message: expect.stringContaining('comment') })),
    );
  });
});

describe('changing settings', () => {
  it('says first that nothing reads a default store, until a pass does', async () => {
    const cluster = await startCluster();
    await cluster.addApp('/web', HTTP_APP);
    const env = { MARATHON_URL: cluster.env.MARATHON_URL, XDG_STATE_HOME: tempDir() };
    const { stdout } = await pacer('set /web min=2', env);
    expect(stdout).toMatch(/^Nothing reads this store/);
    expect(stdout.match(/For a deployed Pacer/g)).toHaveLength(1);
    expect(stdout).not.toContain('next pass');
    await pacer('run', env);
    expect((await pacer('set /web min=3', env)).stdout).toMatch(/^\/web\n.*\n.*the next pass/);
  });

  it('suggests an id that passes have seen while Marathon is away, and notes the author', async () => {
    const cluster = await startCluster();
    await cluster.addApp('/shop/web', HTTP_APP);
    await cluster.run();
    cluster.intercept = () => reply(503);
    const file = fileWith('apps: { /shop/wbe: { max: 9 } }');
    for (const words of ['set /shop/wbe max=5', 'pause /shop/wbe', `apply ${file}`]) {
      expect((await cluster.pacer(words)).stderr).toContain('did you mean /shop/web?');
    }
    expect((await cluster.pacer('set /shop/web max=30')).stderr).not.toContain('did you mean');

    const author = `${userInfo().username}@${hostname()}`;
    expect((await cluster.pacer('history /shop/web')).stdout).toContain(`${author}  settings`);
    expect((await cluster.pacer('history /shop/web --json')).json().changes).toMatchObject([
      { kind: 'settings', text: '+ max=30', by: author },
    ]);
  });

  it('unset points to --matching, which edits all that the pattern covers or nothing', async () => {
    const cluster = await startCluster();
    const on = { min: 2, max: 4, shadow: true };
    const apps = { '/shop/web': on, '/shop/api-*': on, '/other': on, '/shop/live': { max: 3 } };
    await cluster.addApp('/shop/web', { PACER_HTTP: '80%' });
    await cluster.pacer(['apply', fileWith(JSON.stringify({ apps }))]);

    const plain = await cluster.pacer('unset /shop/* shadow');
    expect(plain.stdout).toContain('Nothing to change');
    expect(plain.stderr).toMatch(/the 2 ids .* pacer unset '\/shop\/\*' shadow --matching/);
    expect((await cluster.pacer('unset /shop/* max --matching')).code).toBe(2);
    await cluster.pacer('unset /shop/* shadow --matching');
    const off = { min: 2, max: 4 };
    expect((await cluster.pacer('export --json')).json().apps).toEqual({
      ...apps,
      '/shop/web': off,
      '/shop/api-*': off,
    });
  });
});

it('status --trouble shows only trouble, and exits 1 for that or for want of passes', async () => {
  const cluster = await startCluster();
  await cluster.addApp('/quiet', HTTP_APP);
  const { app } = await cluster.addApp('/typo', { PACER_MAX: 'x' });
  const trouble = (flags = '') => cluster.pacer(`status --trouble${flags}`);
  expect((await trouble()).code).toBe(1);
  await cluster.run();
  const [text, json] = await Promise.all([trouble(), trouble(' --json')]);
  expect([text.code, text.stdout.match(/^\/.*/gm)]).toEqual([1, [expect.stringContaining(' ! ')]]);
  expect([json.code, json.json().apps.map(({ id }) => id)]).toEqual([1, ['/typo']]);

  app.labels = HTTP_APP;
  await cluster.run();
  expect((await trouble()).code).toBe(0);
  await cluster.run('--interval 1s');
  await expect.poll(trouble, { timeout: 20_000, interval: 1000 }).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('overdue'),
  });
});

describe('the rule that settled it', () => {
  const starting = ({ app }) => {
    for (const task of app.tasks.slice(10)) task.startedAt = new Date().toISOString();
  };
  function waitingForOffers(scene) {
    scene.app.tasks.length = 14;
    starting(scene);
    scene.cluster.queue = [{ app: { id: '/web' }, count: 2, delay: { overdue: true } }];
  }
  async function stillSaturated({ cluster, app, passIn }) {
    await passIn(0);
    cluster.resize(app, 40);
  }
  const paused = ({ cluster }) => cluster.pacer('pause /web');
  function refusing({ cluster }) {
    cluster.intercept = ({ method }) => (method === 'PUT' ? reply(422) : undefined);
  }
  function unreachable({ app }) {
    app.tasks[0].state = 'TASK_UNREACHABLE';
  }
  async function releasedInShadow({ cluster, app, load, passIn }) {
    cluster.slowDeployments = true;
    await passIn(0);
    cluster.resize(app, 9);
    load.http = 0.3;
    await cluster.pacer('set /web shadow=true');
    await passIn(870);
  }
  const SHRINKING = { DOWN_WINDOW: '0', DOWN_STEP: '25%' };

  // biome-ignore format: a row for each case
  it.each([
    ['held', 16, ['above-target', 'starting', 'down-window', 'cluster-full'], 'cluster-full', 16, 0.9, { WARMUP: '1h' }, waitingForOffers],
    ['held', 16, ['above-target', 'starting'], 'starting', 16, 0.9, { WARMUP: '1h' }, starting],
    ['held', 40, ['above-target', 'saturated', 'at-max'], 'at-max', 40, 1, { MAX: '40' }],
    ['held', 9, ['below-target', 'down-window', 'paused'], 'paused', 9, 0.3, {}, paused],
    ['failed', 9, ['above-target', 'step-limit', 'marathon-error'], 'marathon-error', 9, 0.9, { HTTP: '30%' }, refusing],
    ['scaled', 80, ['above-target', 'saturated'], 'saturated', 32, 1, { MAX: '99' }, stillSaturated],
    ['scaled', 13, ['above-target', 'no-data', 'unreachable'], 'above-target', 10, 0.97, { HTTP: '75%', PROMETHEUS: '1', PROMETHEUS_QUERY: 'up' }, unreachable],
    ['would-scale', 7, ['below-target', 'step-limit', 'deploying'], 'step-limit', 7, 0.97, SHRINKING, releasedInShadow],
  ])('comes first for %s at %i after %j', async (outcome, to, given, first, instances, http, values, arrange) => {
    const cluster = await startCluster();
    const labels = Object.entries(values).map(([key, value]) => [`PACER_${key}`, value]);
    const { app, load } = await cluster.addApp('/web', { ...HTTP_APP, ...Object.fromEntries(labels) }, { instances, http });
    const { passIn } = await inProcessPacer(cluster.env);
    await arrange?.({ cluster, app, load, passIn });
    const report = await passIn(60);
    expect([report.outcome, report.to, codes(report)]).toEqual([outcome, to, given]);
    const reasons = given.map((code) => ({ code, text: code }));
    expect(whyText({ ...report, reasons }).split('; ')).toEqual([...new Set([first, ...given])]);
  });

  it('comes first in status, history and the webhook, and JSON keeps its order', async () => {
    const [cluster, hook] = [await startCluster(), await serve(() => 'ok')];
    await cluster.addApp('/web', { ...HTTP_APP, PACER_MAX: '11' }, { http: 0.97 });
    const { apps } = await cluster.run('', { PACER_WEBHOOK_URL: hook.url });
    expect(codes(apps[0])).toEqual(['above-target', 'at-max']);
    const shown = await Promise.all(['status', 'history web'].map((words) => cluster.pacer(words)));
    for (const text of [...shown.map(({ stdout }) => stdout), hook.requests[0].body]) {
      expect(text).toContain('max is 11; http is at 97%');
    }
  });
});

describe('a message says what is so', () => {
  it('of a Prometheus that answers 503, and of an idle blue/green colour', async () => {
    const [cluster, prometheus] = [await startCluster(), await serve(() => reply(503))];
    const colour = { ...HTTP_APP, HAPROXY_DEPLOYMENT_GROUP: 'shop' };
    await cluster.addApp('/a', {
      PACER_MAX: '20',
      PACER_PROMETHEUS: '5',
      PACER_PROMETHEUS_QUERY: 'up',
    });
    await cluster.addApp('/shop-blue', colour, { instances: 0 });
    await cluster.addApp('/shop-green', colour);
    await cluster.addApp('/stopped', HTTP_APP, { instances: 0 });
    const { apps } = await cluster.run('', { PACER_PROMETHEUS_URL: prometheus.url });
    expect(apps.map(({ reasons }) => reasons[0].text)).toEqual([
      expect.stringContaining('503: it is starting, stopping or overloaded'),
      'it is the idle colour of a blue/green app, and stays at 0 while /shop-green runs',
      expect.stringContaining('near enough'),
      expect.stringContaining('someone suspended'),
    ]);
  });

  it.each(['1.4', '1.10'])('of a Marathon %s without a leader', async (version) => {
    const cluster = await startCluster({ version });
    cluster.model.leaderless = true;
    const [run, check] = await Promise.all(['run', 'check'].map((words) => cluster.pacer(words)));
    expect(run.stderr).toContain('it has no leader');
    expect(check.stdout).toMatch(/it has no leader\. Fix: Wait for the election/);
    expect(check.stdout).not.toMatch(/MARATHON_URL|MESOS_URL/);
  });
});

describe('text stays text', () => {
  const RAW = /[\u202e\u009b\u{e0041}]/u;

  it('in export, which still reads back as the same value', async () => {
    const cluster = await startCluster();
    const field = 'a\u202eb\u009b31m\u{e0041}\nc';
    const query = `sum(up{x="${field}"})`;
    const set = ['set', '/web', 'max=5', 'prometheus=5', `prometheus_query=${query}`];
    const outputs = [await cluster.pacer([...set, '--reason', field])];
    for (const words of ['export', 'export --json', 'history web', 'history web --json']) {
      outputs.push(await cluster.pacer(words));
    }
    for (const { stdout, stderr } of outputs) expect(stdout + stderr).not.toMatch(RAW);
    const [, yaml, json] = outputs;
    expect(json.json().apps['/web'].prometheus_query).toContain('\u009b31m');
    expect(parse(yaml.stdout)).toEqual(json.json());
  });

  it("in the webhook and the terminal, whatever an app's id holds", async () => {
    const [cluster, hook] = [await startCluster(), await serve(() => 'ok')];
    await cluster.addApp('/a\n/forged: scaled\u202e\u009b', { PACER_MAX: 'x\u202e' });
    const outputs = [await cluster.pacer('run', { PACER_WEBHOOK_URL: hook.url })];
    const commands = ['status', 'status --json', 'survey', 'export --all max=2', 'check'];
    outputs.push(...(await Promise.all(commands.map((words) => cluster.pacer(words)))));
    const { text } = JSON.parse(hook.requests[0].body);
    for (const shown of [text, ...outputs.map(({ stdout, stderr }) => stdout + stderr)]) {
      expect(shown).toContain('/forged');
      expect(shown).not.toMatch(RAW);
      expect(shown).not.toMatch(/^\s*\/forged/m);
    }
  });
});
