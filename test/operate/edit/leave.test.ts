import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { withContext } from '../../../lib/cli/connect.js';
import { followFile } from '../../../lib/operate/edit/follow-file.js';
import { startServer } from '../../../lib/web/server.js';
import { clockAhead, codes } from '../../support/cli.js';
import { startCluster } from '../../support/cluster.js';
import { inProcessPacer } from '../../support/pass.js';
import { tempDir } from '../../support/servers.js';

const LABELS = { PACER_MAX: '2', PACER_HTTP: '80%' };

/** An app that ran 6 instances, and that its max has brought down to 2. */
async function shrunk(labels = LABELS) {
  const cluster = await startCluster();
  const { app } = await cluster.addApp('/shop/web', { ...labels }, { instances: 6 });
  if (!labels.PACER_MAX) await cluster.pacer('set /shop/* max=2 http=80%');
  await cluster.run();
  expect(app.instances).toBe(2);
  const passes = async (count) => {
    for (let pass = 1; pass < count; pass++) await cluster.run();
    return (await cluster.run()).apps;
  };
  const status = async () => (await cluster.pacer('status --json')).json();
  return { cluster, app, passes, status };
}

it('shows the counts in a dry run, and stores nothing', async () => {
  const { cluster, app, passes } = await shrunk();
  const { stdout } = await cluster.pacer('leave --all --dry-run');
  expect(stdout).toContain('/shop/web goes from 2 to 6 (its baseline)');
  expect(await passes(3)).toHaveLength(1);
  expect(app.instances).toBe(2);
});

it('shows an app on its way, lets it go, and says who asked', async () => {
  const { cluster, app, passes, status } = await shrunk();
  await cluster.pacer('leave /shop/web --reason moving');
  expect((await status()).leaving).toMatchObject([
    { id: '/shop/web', instances: 2, baseline: 6, reason: 'moving' },
  ]);
  expect((await cluster.pacer('status')).stdout).toContain('/shop/web (at 2, baseline 6)');
  expect(await passes(3)).toEqual([]);
  expect(app.instances).toBe(6);
  expect(await status()).toMatchObject({ leaving: [], left: ['/shop/web'], apps: [] });
  const { changes } = (await cluster.pacer('history /shop/web --json')).json();
  expect(changes.slice(-3)).toMatchObject([
    { kind: 'settings', text: '+ leave: moving', by: expect.stringContaining('@') },
    { kind: 'scaled', from: 2, to: 6 },
    { kind: 'left' },
  ]);
});

it('says everywhere why no app is managed once all have left', async () => {
  const { cluster, passes } = await shrunk();
  await cluster.pacer('leave --all');
  await passes(3);
  for (const command of ['run', 'run --dry-run', 'status', 'check']) {
    expect((await cluster.pacer(command)).stdout, command).toMatch(/handed back.*--undo/s);
  }
  const { context } = await inProcessPacer(cluster.env);
  const { url, stop } = await startServer(context, { host: '127.0.0.1', port: 0 });
  onTestFinished(stop);
  expect(await (await fetch(url)).text()).toContain('No app is managed: 1 app handed back.');
});

it('stays away through edits, files and a second leave, until it is undone', async () => {
  const { cluster, app, passes } = await shrunk({});
  await cluster.pacer('leave /shop/web');
  await passes(2);
  cluster.resize(app, 4);
  const file = join(tempDir(), 'pacer.yml');
  writeFileSync(file, 'apps:\n  /shop/web: { max: 3, http: 80%, managed: true }\n');
  await cluster.pacer('unset /shop/web');
  expect((await cluster.pacer(`apply ${file} --prune`)).code).toBe(0);
  expect((await cluster.pacer('set /shop/web min=2')).stderr).toContain('pacer leave');
  await cluster.pacer('leave --all');
  expect(await passes(2)).toEqual([]);
  expect(app.instances).toBe(4);

  expect((await cluster.pacer('leave /shop/web --undo')).stdout).toContain('from 4 to 3');
  await passes(1);
  expect(app.instances).toBe(3);
  await cluster.pacer('leave --all', clockAhead(-3_600_000));
  expect(await passes(3)).toEqual([]);
  expect(app.instances).toBe(6);
});

it('stays away when a followed file drops the app and brings it back', async () => {
  const { cluster, app, passes } = await shrunk({});
  const { context } = await inProcessPacer(cluster.env);
  const follow = (entries) =>
    withContext(context, context.config, 'write', (editing) =>
      followFile(
        editing,
        entries.map((max) => ({
          file: 'pacer.yml',
          scope: '/shop/web',
          entries: [{ key: 'max', text: max, source: '' }],
        })),
      ),
    );
  await follow(['2']);
  await cluster.pacer('leave /shop/web');
  await passes(2);
  expect(await follow([])).toMatchObject({ changes: [{ differences: ['- max=2'] }] });
  expect((await follow(['3'])).warnings.join()).toContain('pacer leave');
  expect(await passes(2)).toEqual([]);
  expect(app.instances).toBe(6);
});

it('can be cancelled, and lets go of an app that comes later', async () => {
  const { cluster, app, passes } = await shrunk();
  await cluster.pacer('leave --all');
  await cluster.pacer('leave /shop/* --undo');
  const { app: later } = await cluster.addApp('/later', LABELS, { instances: 5 });
  expect((await passes(3)).map(({ id }) => id)).toEqual(['/shop/web']);
  expect([app.instances, later.instances]).toEqual([2, 5]);
});

it.each([
  ['a pause', 'pause', 'resume', 'until it is resumed'],
  ['shadow', 'set /shop/web shadow=true', 'unset /shop/web', 'in shadow'],
])('orders nothing under %s, and waits', async (_name, hold, lift, warning) => {
  const { cluster, app, passes } = await shrunk();
  await cluster.pacer(hold);
  expect((await cluster.pacer('leave --all')).stderr.replace(/\s+/g, ' ')).toContain(warning);
  expect(codes((await passes(3))[0])).toContain('leaving');
  await cluster.run('', clockAhead(31 * 60_000));
  const { apps } = (await cluster.pacer('status --json', clockAhead(31 * 60_000))).json();
  expect(apps[0].troubles).toContain('cannot-leave');
  expect(app.instances).toBe(2);
  await cluster.pacer(lift);
  await cluster.run('', clockAhead(32 * 60_000));
  expect(app.instances).toBe(6);
});

it.each([
  ['a suspended app at 0', ({ cluster, app }) => cluster.resize(app, 0), 0],
  ['an app above its baseline as it is', ({ cluster, app }) => cluster.resize(app, 9), 9],
  ['an app at a corrected baseline', ({ cluster }) => cluster.pacer('set /shop/web baseline=4'), 4],
  ['an app with invalid settings', ({ app }) => Object.assign(app.labels, { PACER_MIN: 'x' }), 6],
  ['an app that lost its max', ({ app }) => delete app.labels.PACER_MAX, 6],
  [
    'an app without data',
    ({ app }) => app.tasks.map((task) => Object.assign(task, { ports: [] })),
    6,
  ],
])('hands back %s', async (_name, change, count) => {
  const setup = await shrunk();
  await change(setup);
  const { counts } = (await setup.cluster.pacer('leave --all --json')).json();
  expect(counts).toMatchObject([{ to: count }]);
  expect(await setup.passes(3)).toEqual([]);
  expect(setup.app.instances).toBe(count);
});

it('expects no wait for an app whose settings were never valid', async () => {
  const cluster = await startCluster();
  await cluster.addApp('/bad', { ...LABELS, PACER_MIN: 'x' }, { instances: 3 });
  await cluster.run();
  expect((await cluster.pacer('leave --all --json')).json()).toMatchObject({
    counts: [{ id: '/bad', to: 3 }],
    warnings: [],
  });
});

it('does not guess what a faulty shadow label means', async () => {
  const { cluster, app, passes } = await shrunk();
  app.labels.PACER_SHADOW = 'ture';
  expect((await cluster.pacer('leave --all')).stderr).toContain("can't leave");
  expect(codes((await passes(3))[0])).toEqual(['invalid-settings']);
  expect(app.instances).toBe(2);
});

it('lets go of a stateful app that only a pattern covers, without an order', async () => {
  const cluster = await startCluster();
  await cluster.addApp('/db', { MARATHON_SINGLE_INSTANCE_APP: 'true' }, { instances: 1 });
  await cluster.pacer('set /* max=5 baseline=3');
  await cluster.run();
  await cluster.pacer('leave --all');
  await cluster.run();
  await cluster.run();
  expect((await cluster.run()).apps).toEqual([]);
  expect(cluster.writes()).toEqual([]);
});

it.each([
  ['leave', 'either an id'],
  ['leave /shop/web --all', 'either an id'],
  ['leave /shop/wbe', 'did you mean /shop/web'],
])('refuses %s', async (command, message) => {
  const { cluster, status } = await shrunk();
  expect(await cluster.pacer(command)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(message),
  });
  expect((await status()).leaving).toEqual([]);
});
