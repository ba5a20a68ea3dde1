import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { pacer } from '../../support/cli.js';
import { HTTP_APP, startCluster } from '../../support/cluster.js';
import { reply, tempDir } from '../../support/servers.js';

const PERSISTENT = { container: { volumes: [{ containerPath: 'data', persistent: { size: 9 } }] } };

const byId = ({ apps }) => Object.fromEntries(apps.map((app) => [app.id, app]));
const hazardsOf = ({ hazards }) => hazards.map(({ code }) => code);
const lastLine = (text) => text.trimEnd().split('\n').at(-1).trim();
const near = (value) => expect.closeTo(value, 1);

async function startFleet() {
  const cluster = await startCluster();
  await cluster.addApp('/idle', {}, { instances: 10, cpu: 0.2, memory: 0.25 });
  await cluster.addApp('/busy', {}, { instances: 4, cpu: 3 / 2 });
  await cluster.addApp('/web', { ...HTTP_APP, PACER_MIN: '4' }, { http: 0.1, cpu: 0.9 });
  await cluster.addApp('/db', {}, { instances: 3, cpu: 0.1, ...PERSISTENT });
  await cluster.addApp('/edge', {}, { instances: 2, constraints: [['hostname', 'UNIQUE']] });
  await cluster.addApp('/typo', { PACER_MAX: 'x' }, { instances: 2, cpu: 0.1 });
  await cluster.addApp('/off', {}, { instances: 0 });
  return cluster;
}

it('shows what every app reserves, uses and needs, with only MARATHON_URL', async () => {
  const cluster = await startFleet();
  const home = join(tempDir(), 'state');
  const env = { MARATHON_URL: cluster.env.MARATHON_URL, XDG_STATE_HOME: home };
  const [json, text] = await Promise.all([pacer('survey --json', env), pacer('survey', env)]);

  const apps = byId(json.json());
  expect(apps['/idle']).toMatchObject({
    managed: false,
    instances: 10,
    needed: 3,
    reservedCpus: 5,
    usedCpus: near(1),
    reservedMem: 2560,
    usedMem: 640,
    hazards: [],
  });
  expect(apps['/web']).toMatchObject({ managed: true, needed: 4, usedCpus: near(4.5) });
  expect(apps['/typo']).toMatchObject({ needed: null, usedCpus: near(0.1) });
  expect(apps['/off']).toMatchObject({ needed: 0, usedCpus: 0, hazards: [] });
  expect(['/busy', '/db', '/edge', '/typo'].map((id) => hazardsOf(apps[id]))).toEqual([
    ['saturated'],
    ['stateful'],
    ['constraint'],
    ['invalid-settings'],
  ]);
  expect(json.json().totals).toMatchObject({
    reservedCpus: 15.5,
    usedCpus: near(9.55),
    // The database needs one instance, but Pacer would leave its three.
    neededCpus: (3 + 8 + 4 + 3 + 2 + 2) / 2,
    reservedMem: 31 * 256,
  });

  expect(text.stdout).toMatch(/^\/idle +10 +3 +1 of 5 +640M of 2.5G$/m);
  expect(text.stdout).toContain('free 6.5 CPUs in 2 apps, and add 2 CPUs to 1 app');
  expect(text.stdout).toMatch(/^\/edge .* constraint$[\s\S]*^\/edge +hostname:UNIQUE allows one/m);
  expect(text.stdout).toContain('This is one moment');
  expect(lastLine(text.stdout)).toBe('pacer export --all > pacer.yml && pacer apply pacer.yml');
  expect([text.code, cluster.writes(), existsSync(home)]).toEqual([0, [], false]);
});

it('key=value wins over labels and stored settings, with or without an app', async () => {
  const cluster = await startFleet();
  await cluster.pacer('set /web min=5');
  const [all, one, missing, wrong] = await Promise.all(
    ['min=2 cpu=45% --json', 'idle max=2', '/idel', 'cpu=much'].map((words) =>
      cluster.pacer(`survey ${words}`),
    ),
  );
  const apps = byId(all.json());
  expect(['/idle', '/db'].map((id) => apps[id].needed)).toEqual([5, 2]);
  expect(apps['/web'].needed).toBeGreaterThanOrEqual(20);
  expect(all.json().next.command).toMatch(/export --all min=2 cpu=45% .* --dry-run$/);
  expect(one.stdout).toMatch(/^\/idle +10 +2 .*\n\n1 app/m);
  expect(lastLine(one.stdout)).toBe('pacer set /idle min=2 max=2 shadow=true');
  expect([missing.code, missing.stderr]).toEqual([1, expect.stringContaining('mean /idle?')]);
  expect([wrong.code, wrong.stderr]).toEqual([2, expect.stringContaining('cpu="much" is wrong')]);
});

it('calls unknown what it could not measure, and points to check', async () => {
  const cluster = await startCluster();
  await cluster.addApp('/web', {});
  cluster.agents[0].intercept = () => reply(403);
  const survey = (await cluster.pacer('survey --json')).json();
  expect(survey.apps).toMatchObject([
    { needed: null, usedCpus: null, usedMem: null, hazards: [{ code: 'no-data' }] },
  ]);
  expect(survey.totals).toMatchObject({ reservedCpus: 5, usedCpus: null, neededCpus: null });
  expect(survey.next.command).toBe('pacer check');
});

it('a dry run that finds no managed app ends with the survey', async () => {
  const cluster = await startCluster();
  await cluster.addApp('/web', {});
  expect(lastLine((await cluster.pacer('run --dry-run')).stdout)).toBe('pacer survey');
});

it('export --all gives its settings to every app that Pacer would scale', async () => {
  const cluster = await startFleet();
  const exported = await cluster.pacer('export --all max=6 cpu=0.7 --json');
  expect(exported.json().apps).toEqual({
    '/busy': { min: 2, max: 6, cpu: '70%', shadow: true },
    '/edge': { min: 2, max: 6, cpu: '70%', shadow: true },
    '/idle': { min: 3, max: 6, cpu: '70%', shadow: true },
    '/typo': { max: 6, cpu: '70%' },
    '/web': { max: 6, cpu: '70%' },
  });
  expect(exported.stderr).toContain('2 managed apps would get these settings too');

  const file = join(tempDir(), 'pacer.yml');
  writeFileSync(file, (await cluster.pacer('export --all min=5')).stdout);
  expect((await cluster.pacer(['apply', file])).stdout).toMatch(/\/edge\n.*max=5\n.*min=5/);
  expect((await cluster.pacer('export min=2')).code).toBe(2);
});

it('proposes a min that can save, except where each instance may count', async () => {
  const cluster = await startCluster();
  const volumes = [{ hostPath: '/data', containerPath: '/data', mode: 'RW' }];
  const apps = {
    '/one': [1, { instances: 1 }],
    '/three': [2, { instances: 3 }],
    '/forty': [10, { instances: 40 }],
    '/zones': [3, { instances: 6, constraints: [['zone', 'GROUP_BY', '3']] }],
    '/logs': [9, { instances: 9, constraints: [['hostname', 'UNIQUE']] }],
    '/lb': [5, { instances: 5, requirePorts: true, portDefinitions: [{ port: 80 }] }],
    '/ring': [6, { instances: 6, container: { volumes } }],
  };
  for (const [id, [, fields]] of Object.entries(apps)) await cluster.addApp(id, {}, fields);

  const { json, stderr } = await cluster.pacer('export --all --json');
  for (const [id, [min]] of Object.entries(apps)) {
    expect([id, json().apps[id].min]).toEqual([id, min]);
    expect((await cluster.pacer(`survey ${id}`)).stdout).toContain(`set ${id} min=${min} `);
  }
  expect(stderr).toContain('/ring gets min=6, so it saves nothing: its instances may hold data');
});
