import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { parseApp } from '../../../lib/cluster/parse-app.js';
import { codes, pacer } from '../../support/cli.js';
import { HTTP_APP, startCluster } from '../../support/cluster.js';
import { tempDir } from '../../support/servers.js';

const PERSISTENT = { container: { volumes: [{ containerPath: 'data', persistent: { size: 9 } }] } };
const EXTERNAL = { container: { volumes: [{ containerPath: 'data', external: { name: 'x' } }] } };
const SINGLE = { MARATHON_SINGLE_INSTANCE_APP: 'true' };
const BUSY = { instances: 3, http: 0.97 };

const outcomes = ({ apps }) => Object.fromEntries(apps.map(({ id, outcome }) => [id, outcome]));

it('a pattern holds every kind of stateful app, until the app gets a max of its own', async () => {
  const cluster = await startCluster();
  await cluster.addApp('/db', {}, { ...BUSY, ...PERSISTENT });
  await cluster.addApp('/ebs', {}, { ...BUSY, ...EXTERNAL });
  await cluster.addApp('/one', SINGLE, { ...BUSY, instances: 1 });
  await cluster.addApp('/one-labelled', { ...SINGLE, PACER_MAX: '1' }, { ...BUSY, instances: 1 });
  await cluster.addApp('/resident', {}, { ...BUSY, residency: {} });
  await cluster.addApp('/web', {}, BUSY);
  const set = await cluster.pacer('set /* min=2 max=20 http=80%');
  expect(set.stderr).toContain('/db is stateful (it has a persistent volume), so a pattern');

  const run = await cluster.pacer('run --json');
  expect([run.code, ...run.json().apps.map((app) => [app.outcome, codes(app)[0]])]).toEqual([
    0,
    ...Array(5).fill(['held', 'stateful']),
    ['scaled', 'above-target'],
  ]);
  const { apps } = (await cluster.pacer('status --json')).json();
  expect(apps.map(({ troubles }) => troubles)).toEqual(Array(6).fill([]));

  const warning = '/db is stateful (it has a persistent volume), and its own max';
  expect((await cluster.pacer('set /db max=5')).stderr).toContain(warning);
  const check = await cluster.pacer('check --json');
  expect([check.code, check.stdout]).toEqual([0, expect.stringContaining(warning)]);
  expect(outcomes(await cluster.run())).toMatchObject({ '/db': 'scaled', '/ebs': 'held' });
});

it('apply warns of a stateful app that its file lets Pacer scale', async () => {
  const cluster = await startCluster();
  await cluster.addApp('/db', {}, PERSISTENT);
  const file = join(tempDir(), 'pacer.yml');
  writeFileSync(file, 'apps:\n  /db:\n    max: 5\n');
  const { code, stderr } = await cluster.pacer(`apply ${file}`);
  expect([code, stderr]).toEqual([0, expect.stringContaining('/db is stateful (it has a pers')]);
});

it('export --all leaves out a stateful app and one with managed=false, and says so', async () => {
  const cluster = await startCluster();
  await cluster.addApp('/db', {}, PERSISTENT);
  await cluster.addApp('/mine', { PACER_MANAGED: 'false' });
  await cluster.addApp('/web', {});
  const exported = await cluster.pacer('export --all --json');
  expect(Object.keys(exported.json().apps)).toEqual(['/web']);
  expect(exported.stderr).toContain('/db is left out: it is stateful (it has a persistent volume)');
  expect(exported.stderr).toContain('/mine is left out: it has PACER_MANAGED="false"');
});

it('managed=false takes an app out of a pattern, as a label or a stored setting', async () => {
  const cluster = await startCluster();
  await cluster.addApp('/labelled', { PACER_MANAGED: ' False' }, BUSY);
  await cluster.addApp('/stored', {}, BUSY);
  await cluster.addApp('/typo', { PACER_MANAGED: 'flase' }, BUSY);
  await cluster.addApp('/web', {}, BUSY);
  expect((await cluster.pacer('set /stored managed=false')).stderr).not.toContain('not managed');
  expect((await cluster.pacer('set /* max=20 http=80%')).stderr).toContain(
    '/stored is not managed: it has managed="false"',
  );
  expect(outcomes(await cluster.run())).toEqual({ '/typo': 'failed', '/web': 'scaled' });
  expect((await cluster.pacer('explain /labelled')).stdout).toContain('PACER_MANAGED=');
});

it("check warns of a stateful app's JSON, unless the app is not managed", async () => {
  const file = join(tempDir(), 'app.json');
  const check = (labels) => {
    writeFileSync(file, JSON.stringify({ id: '/db', labels, ...PERSISTENT }));
    return pacer(['check', file]);
  };
  const managed = await check(HTTP_APP);
  expect([managed.code, managed.stdout]).toEqual([0, expect.stringContaining('/db is stateful')]);
  const left = await check({ PACER_MANAGED: 'false' });
  expect([left.code, left.stdout]).toEqual([0, expect.not.stringContaining('stateful')]);
});

const hostPath = (path, mode = 'RW') => ({ containerPath: '/var/lib/mysql', hostPath: path, mode });
const parameter = (key, value) => ({ docker: { parameters: [{ key, value }] } });
const NO_EXTRA_TASK = { upgradeStrategy: { minimumHealthCapacity: 0, maximumOverCapacity: 0 } };
const MYSQL = { instances: 1, http: 0.99, container: { volumes: [hostPath('/srv/mysql')] } };

it.each([
  [{ volumes: [hostPath('/logs', 'RO'), null, hostPath('/srv')] }, '/srv'],
  [{ volumes: [{ containerPath: '/data', hostPath: '/srv', persistent: null }] }, '/srv'],
  [{ volumes: [hostPath('named')] }, 'named'],
  [{ volumes: [hostPath('/srv', 'RO'), hostPath(null)] }, undefined],
  [{ volumes: [{ containerPath: 'key', secret: 'key' }] }, undefined],
  [{ volumes: 'none' }, undefined],
  [parameter('volume', '/srv:/data'), '/srv'],
  [parameter('volume', '/srv:/data:z,ro'), undefined],
  [parameter('volume', '/scratch'), undefined],
  [parameter('mount', 'type=bind,src=/srv,dst=/data'), '/srv'],
  [parameter('mount', 'type=bind,source=/srv,target=/data,readonly'), undefined],
  [parameter('label', 'a:b'), undefined],
])('the writable host volume of %j is %s', (container, hostVolume) => {
  const app = { id: '/db', version: 'v', instances: 1, cpus: 1, mem: 1, container };
  expect(parseApp(app)).toMatchObject({ hostVolume, stateful: undefined });
  expect(parseApp({ ...app, ...NO_EXTRA_TASK })).toMatchObject({
    stateful: hostVolume && expect.stringContaining('host volume'),
  });
});

it('a hostPath that names a persistent volume is no host volume', () => {
  const container = { volumes: [hostPath('data'), ...PERSISTENT.container.volumes] };
  expect(
    parseApp({ id: '/db', version: 'v', instances: 1, cpus: 1, mem: 1, container }),
  ).toMatchObject({ hostVolume: undefined, stateful: 'it has a persistent volume' });
});

it.each([
  ['http=80%', '/mysql has one instance, so it gets max=1', 1],
  ['min=2 max=5 http=80%', '/mysql gets no min or max above 1', 2],
])('export --all %s starts no second MySQL', async (settings, note, singles) => {
  const cluster = await startCluster();
  await cluster.addApp('/mysql', {}, MYSQL);
  await cluster.addApp('/postgres', {}, { ...MYSQL, ...NO_EXTRA_TASK });
  await cluster.addApp('/single', {}, { instances: 1, http: 0.99 });
  await cluster.addApp('/web', {}, BUSY);
  const exported = await cluster.pacer(`export --all ${settings}`);
  expect(exported.stderr).toContain(note);
  expect(exported.stderr).toContain('/postgres is left out: it is stateful');
  const file = join(tempDir(), 'pacer.yml');
  writeFileSync(file, exported.stdout);
  await cluster.pacer(`apply ${file}`);
  await cluster.pacer('unset /* shadow --matching');
  const { apps } = await cluster.run();
  expect(Object.fromEntries(apps.map(({ id, to }) => [id, to]))).toEqual({
    '/mysql': 1,
    '/single': singles,
    '/web': 4,
  });
  const again = (await cluster.pacer('export --all min=2 max=9 --json')).json().apps;
  expect([again['/mysql'].max, again['/web'].max]).toEqual([1, 9]);
});

it('survey names a host volume and suggests no second instance, and set and check warn of one', async () => {
  const cluster = await startCluster();
  await cluster.addApp('/mysql', {}, MYSQL);
  const { apps, next } = (await cluster.pacer('survey /mysql min=2 --json')).json();
  expect(apps[0].hazards).toContainEqual({
    code: 'host-volume',
    text: expect.stringContaining('/srv/mysql'),
  });
  expect(next.command).toBe('pacer set /mysql min=1 max=1 shadow=true');
  expect((await cluster.pacer('set /* max=5 http=80%')).stderr).toContain('allows a second');
  expect((await cluster.pacer('check --json')).stdout).toContain('its max allows a second');
});

it('report advises no higher max for an app with a writable host volume', async () => {
  const cluster = await startCluster();
  const labels = { PACER_MAX: '3', PACER_HTTP: '80%' };
  await cluster.addApp('/db', labels, { ...MYSQL, ...BUSY });
  await cluster.addApp('/web', labels, BUSY);
  await cluster.run();
  await cluster.run();
  const { apps } = (await cluster.pacer('report --json')).json();
  expect(Object.fromEntries(apps.map(({ id, advice }) => [id, advice[0].code]))).toEqual({
    '/db': 'undersized',
    '/web': 'at-max',
  });
});
