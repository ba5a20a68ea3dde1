import { writeFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { StoredSettings } from '../../../lib/settings/stored.js';
import { codes } from '../../support/cli.js';
import { HTTP_APP, startCluster } from '../../support/cluster.js';
import { inProcessPacer } from '../../support/pass.js';
import { serve, tempDir } from '../../support/servers.js';

function fileWith(text) {
  const path = `${tempDir()}/pacer.yml`;
  writeFileSync(path, text);
  return path;
}

it('stacks defaults < labels < patterns < the id < timed, and adds pauses up', () => {
  const values = (texts, until?) =>
    Object.fromEntries(Object.entries(texts).map(([key, text]) => [key, { text, until }]));
  const stored = new StoredSettings(
    new Map([
      [
        '/shop/web',
        { values: values({ max: '30', min: '5', paused: 'false' }), pause: { direction: 'in' } },
      ],
      ['/shop/*', { values: values({ max: '20', cpu: '60%' }), timed: values({ min: '9' }, 1000) }],
      ['/*', { values: values({ cpu: '50%', warmup: '2m' }) }],
      ['cluster', { pause: { direction: 'out', until: 1000 } }],
    ]),
  );
  const at = (now) =>
    stored.resolve({ id: '/shop/web', labels: { PACER_WARMUP: '9m', PACER_UP_STEP: '50%' } }, now)
      .settings;
  expect(at(999)).toMatchObject({
    max: 30,
    min: 9,
    cpu: 0.6,
    warmup: 120_000,
    up_step: 0.5,
    down_step: 0.3,
    paused: true,
  });
  expect(at(1000)).toMatchObject({ min: 5, paused: 'in' });
});

describe('set', () => {
  it('starts to manage both colours of an app that has no labels, and names the store', async () => {
    const cluster = await startCluster();
    for (const id of ['/web-blue', '/web-green']) await cluster.addApp(id, {}, { http: 0.97 });
    const { code, stdout } = await cluster.pacer('set Web-* MAX=20 http=0,8');
    expect([code, stdout]).toEqual([
      0,
      expect.stringMatching(
        /^\/web-\*\n {2}\+ http=80%\n {2}\+ max=20\n.*\nStore: the embedded store in .*\nNo pass has run/,
      ),
    ]);
    expect((await cluster.run()).apps.map(({ to }) => to)).toEqual([13, 13]);
    await cluster.pacer('unset /web-*');
    expect((await cluster.run()).apps).toEqual([]);
  });

  it.each([
    ['set /web cup=70%', 'did you mean cpu?'],
    ['set /web min=51', 'is above PACER_MAX="50"'],
    ['set /* http_port=admin', '/web would fail: http_port="admin"'],
    ['set /web max', 'is not key=value'],
    ['set /web max=5 --for 0', 'above 0'],
    ['unset /web mxa', 'did you mean max?'],
    ['resume /wbe', 'did you mean /web?'],
    ['pause /wbe', 'did you mean /web?'],
  ])('%s is refused, and changes nothing', async (args, message) => {
    const cluster = await startCluster();
    await cluster.addApp('/web', HTTP_APP);
    expect(await cluster.pacer(args)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(message),
    });
    expect((await cluster.pacer('export')).stdout).toBe('apps: {}\n');
    expect((await cluster.pacer('status --json')).json().pauses).toEqual([]);
  });

  it('warns when another scope still wins', async () => {
    const cluster = await startCluster();
    await cluster.addApp('/shop/web', HTTP_APP);
    await cluster.pacer('set /shop/* max=12 shadow=true --for 4h');
    expect((await cluster.pacer('set /shop/web max=30')).stderr).toContain(
      '/shop/web still has max="12" (stored for /shop/*',
    );
    expect((await cluster.pacer('unset /shop/web shadow')).stderr).toContain(
      'still has shadow="true"',
    );
  });

  it('refuses what would break once a timed setting runs out', async () => {
    const cluster = await startCluster();
    await cluster.addApp('/web', HTTP_APP);
    await cluster.pacer('set /web max=80 --for 1h');
    expect(await cluster.pacer('set /web min=60')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('once a timed setting ends, at'),
    });
  });

  it('brings a longer timed value back after a shorter one', async () => {
    const cluster = await startCluster();
    await cluster.addApp(
      '/web',
      { ...HTTP_APP, PACER_MAX: '10', PACER_DOWN_WINDOW: '0', PACER_DOWN_STEP: '100%' },
      { http: 0.01 },
    );
    await cluster.pacer('set /web min=40 max=80 --for 6h');
    expect((await cluster.pacer('set /web min=90 max=100 --for 1h')).stdout).toMatch(
      /min=90 .*; then 40 until/,
    );
    const { passIn } = await inProcessPacer(cluster.env);
    expect([(await passIn(0)).to, (await passIn(7200)).to, (await passIn(18_000)).to]).toEqual([
      90, 40, 1,
    ]);
  });

  it.each([
    ['2020-11-27..2020-11-30 UTC min=3', 'its dates are past'],
    ['mon-fri 2100-01-03 UTC min=3', 'its dates have none of its days'],
  ])('warns of the floor %s, as apply and check do', async (floor, why) => {
    const cluster = await startCluster();
    await cluster.addApp('/web', HTTP_APP);
    const schedule = `sun 2100-01-03 UTC min=2; mon UTC min=2; ${floor}`;
    const file = fileWith(`apps: { /web: { schedule: "${schedule}" } }`);
    const app = fileWith(
      JSON.stringify({ id: '/web', labels: { ...HTTP_APP, PACER_SCHEDULE: schedule } }),
    );
    for (const args of [
      ['set', '/web', `schedule=${schedule}`],
      ['apply', file],
      ['check', file],
      ['check', app],
    ]) {
      const { code, stdout, stderr } = await cluster.pacer(args);
      expect([code, (stdout + stderr).match(/(?<=never apply: ).*/g)]).toEqual([0, [why]]);
    }
  });

  it('leaves an app above max when a timed max expires, to shrink by the usual rules', async () => {
    const cluster = await startCluster();
    const { load } = await cluster.addApp(
      '/web',
      { ...HTTP_APP, PACER_MAX: '5', PACER_DOWN_WINDOW: '0' },
      { http: 0.97 },
    );
    await cluster.pacer('set /web max=20 --for 90s');
    const { passIn } = await inProcessPacer(cluster.env);
    expect([(await passIn(0)).to, (await passIn(100)).to, (await passIn(60)).to]).toEqual([
      13, 13, 13,
    ]);
    load.http = 0.1;
    expect((await passIn(60)).to).toBe(10);
    await cluster.pacer('set /web max=6');
    expect((await passIn(60)).to).toBe(6);
  });
});

describe('apply', () => {
  it('shows the difference, replaces lasting settings, and keeps pauses and timed ones', async () => {
    const cluster = await startCluster();
    for (const id of ['/a', '/b']) await cluster.addApp(id, {}, { http: 0.97 });
    for (const args of [
      'set /a max=9 cpu=50%',
      'set /b max=9',
      'set /a min=2 --for 1h',
      'pause /b',
    ]) {
      await cluster.pacer(args);
    }
    const file = fileWith('apps:\n  /a: { max: 20, http: 80% }\n');

    const before = (await cluster.pacer('export')).stdout;
    expect((await cluster.pacer(`apply ${file} --prune --dry-run --json`)).json().changes).toEqual([
      { scope: '/a', differences: ['- cpu=50%', '+ http=80%', '~ max=20 (was 9)'] },
      { scope: '/b', differences: ['- max=9'] },
    ]);
    expect((await cluster.pacer('export')).stdout).toBe(before);

    await cluster.pacer(`apply ${file} --prune`);
    expect((await cluster.pacer('export --json')).json()).toEqual({
      apps: { '/a': { max: 20, http: '80%' } },
    });
    expect((await cluster.pacer('status --json')).json().pauses).toMatchObject([{ scope: '/b' }]);
    expect((await cluster.pacer('explain /a --json')).json().settings).toContainEqual({
      key: 'min',
      value: '2',
      source: expect.stringContaining('until'),
    });
  });

  it.each([
    ['apps:\n  /a:\n    max: 5\n  /b:\n    cpu: lots\n', ':5: error: cpu="lots" is wrong'],
    ['apps:\n  /a:\n    max: 5\n  /web:\n    min: 60\n', ':5: error: /web: min="60"'],
  ])('changes nothing if the file has a fault', async (text, message) => {
    const cluster = await startCluster();
    await cluster.addApp('/web', HTTP_APP);
    expect(await cluster.pacer(`apply ${fileWith(text)}`)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(message),
    });
    expect((await cluster.pacer('export')).stdout).toBe('apps: {}\n');
  });
});

it('starts to manage 300 apps in two commands, in shadow', async () => {
  const cluster = await startCluster();
  for (let index = 0; index < 300; index++) {
    await cluster.addApp(`/app-${index}`, {}, { instances: 3, cpu: 0.96 });
  }
  await cluster.addApp('/shop-blue', { HAPROXY_DEPLOYMENT_GROUP: 'shop' }, { instances: 4 });
  await cluster.addApp('/managed', HTTP_APP);
  await cluster.addApp('/suspended', {}, { instances: 0 });

  const { stdout } = await cluster.pacer('export --all');
  for (const colour of ['blue', 'green']) {
    expect(stdout).toContain(`  /shop-${colour}:\n    min: 2\n    max: 8\n    shadow: true\n`);
  }
  expect(stdout).not.toMatch(/managed|suspended|\*/);
  await cluster.pacer(`apply ${fileWith(stdout)}`);
  const { passIn } = await inProcessPacer({ ...cluster.env, PACER_INTERVAL: '12s' });
  await passIn(0);
  await new Promise((done) => setTimeout(done, 2100));
  await passIn(0);

  const { apps } = (await cluster.pacer('status --json')).json();
  expect(apps.filter(({ outcome, to }) => outcome === 'would-scale' && to === 4)).toHaveLength(300);
  expect(cluster.writes()).toEqual([]);
});

it('keeps a pause that was set by hand out of exports, and through a file that denies it', async () => {
  const cluster = await startCluster();
  await cluster.addApp('/web', {}, { http: 0.97 });
  await cluster.pacer('set /web max=20 http=80% paused=true');
  expect((await cluster.pacer('export')).stdout).not.toContain('paused');
  await cluster.pacer(`apply ${fileWith('apps: { /web: { max: 20, http: 80%, paused: false } }')}`);
  expect(codes((await cluster.run()).apps[0])).toContain('paused');
});

it('proposes nothing that would override a managed colour', async () => {
  const cluster = await startCluster();
  await cluster.addApp('/web-blue', { ...HTTP_APP, HAPROXY_DEPLOYMENT_GROUP: 'web' });
  await cluster.addApp('/web-green', { HAPROXY_DEPLOYMENT_GROUP: 'web' });
  expect(Object.keys((await cluster.pacer('export --all --json')).json().apps)).toEqual([
    '/web-green',
  ]);
});

it('does not wake the retired colour', async () => {
  const cluster = await startCluster();
  await cluster.addApp('/web-blue', { HAPROXY_DEPLOYMENT_GROUP: 'web' }, { instances: 0 });
  await cluster.addApp('/web-green', { HAPROXY_DEPLOYMENT_GROUP: 'web' });
  const prometheus = await serve(() => ({ data: { resultType: 'scalar', result: [0, '150'] } }));
  await cluster.pacer('set /web-* min=0 max=40 prometheus=10 prometheus_query=q');
  expect(
    (await cluster.run('', { PACER_PROMETHEUS_URL: prometheus.url })).apps.map(({ to }) => to),
  ).toEqual([0, 15]);
});
