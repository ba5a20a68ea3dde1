import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { codes, pacer } from '../support/cli.js';
import { HTTP_APP, startCluster } from '../support/cluster.js';
import { tempDir } from '../support/servers.js';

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
