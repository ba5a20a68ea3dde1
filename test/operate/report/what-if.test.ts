import { expect, it } from 'vitest';
import { whatIfMarkdown } from '../../../lib/cli/commands/what-if-text.js';
import { pacer } from '../../support/cli.js';
import { startCluster } from '../../support/cluster.js';
import { folderWith } from '../../support/files.js';
import { seedHistory } from '../../support/history.js';

/** Each app has run ten instances for ten hours, at a load that needs just those at 80%. */
async function fleetOf(labelsById, more = {}) {
  const cluster = await startCluster();
  for (const [id, labels] of Object.entries(labelsById)) await cluster.addApp(id, labels);
  const apps = Object.keys(labelsById).filter((id) => id !== '/new');
  const steady = {
    passes: 600,
    pointAt: () => ({ load: 8, instances: 10 }),
    settings: { max: '20' },
  };
  await seedHistory(
    cluster.env,
    apps.map((id) => ({ id, ...steady, ...more[id] })),
  );
  const report = (apps, ...flags) =>
    cluster.pacer(['report', '--settings', folderWith({ 'a.yml': `apps:\n${apps}` }), ...flags]);
  const byId = async (apps, ...flags) =>
    Object.fromEntries(
      (await report(apps, '--json', ...flags)).json().apps.map((app) => [app.id, app]),
    );
  return { cluster, report, byId };
}
const MAX = { PACER_MAX: '20' };

it('layers the files over labels, patterns and stored settings as apply does', async () => {
  const { cluster, byId } = await fleetOf({
    '/shop/a': MAX,
    '/shop/b': MAX,
    '/shop/c': { ...MAX, PACER_MIN: '12' },
    '/other': MAX,
  });
  await cluster.pacer('set /shop/b min=3');
  await cluster.pacer('set /shop/c min=18 cpu=80%');
  await cluster.pacer('set /shop/a min=20 --for 2h');
  const before = (await cluster.pacer('export')).stdout;

  const apps = await byId('  /shop/*: { cpu: 50% }\n  /shop/c: { cpu: 80% }', '--cpu-price', '2');
  expect(Object.keys(apps)).toEqual(['/shop/a', '/shop/b', '/shop/c']);
  expect(apps['/shop/a']).toMatchObject({
    settings: [{ key: 'cpu', from: '80%', to: '50%' }],
    now: { cost: expect.closeTo(100, 0), overloadedMinutes: 0 },
    withFiles: { cost: expect.closeTo(160, 0), overloadedMinutes: 0 },
    whyNot: [],
  });
  expect(apps['/shop/b'].settings).toEqual(apps['/shop/a'].settings);
  // The entry replaces what is stored for its id, which uncovers the label.
  expect(apps['/shop/c'].settings).toEqual([{ key: 'min', from: '18', to: '12' }]);
  expect((await cluster.pacer('export')).stdout).toBe(before);
});

it('says why an app has no figure', async () => {
  const amount = (signal) => ({
    pointAt: () => ({ load: 10, instances: 10, signal, atTarget: true }),
  });
  const { cluster, byId } = await fleetOf(
    {
      '/new': {},
      '/gone': {},
      '/full': { PACER_MAX: '10' },
      '/signal': MAX,
      '/queue': { ...MAX, PACER_SQS: '5', PACER_SQS_QUEUE: 'jobs' },
      '/rate': { ...MAX, PACER_HAPROXY: '100' },
      '/blind': MAX,
    },
    {
      '/full': { pointAt: () => ({ load: 10, instances: 10 }) },
      '/queue': amount('sqs'),
      '/rate': amount('haproxy'),
      '/blind': { pointAt: (pass) => ({ load: pass < 300 ? 8 : null, instances: 10 }) },
    },
  );
  await cluster.pacer('set /gone max=20');
  const apps = await byId(
    [
      '/new: {max: 5}',
      '/full: {max: 40}',
      '/signal: {http: 70%}',
      '/queue: {sqs: 9}',
      '/rate: {haproxy: 200}',
      '/blind: {min: 2}',
    ]
      .map((line) => `  ${line}`)
      .join('\n'),
    '--prune',
  );
  for (const [id, change, why] of [
    ['/new', 'enrolled', 'no pass has recorded its load'],
    ['/gone', 'dropped', 'stays at the count that it then has, now 10'],
    ['/full', 'changed', 'saturated for 10h'],
    ['/signal', 'changed', 'history has no http'],
    ['/queue', 'changed', "a queue's length"],
    ['/blind', 'changed', 'no load is known for 5h'],
  ]) {
    expect(apps[id], id).toMatchObject({
      change,
      withFiles: { cpuHours: null, overloadedMinutes: null },
    });
    expect(apps[id].whyNot.join(), id).toContain(why);
  }
  expect(apps['/full'].now).toMatchObject({
    cpuHours: expect.closeTo(50, 0),
    overloadedMinutes: 600,
  });
  expect(apps['/rate'].withFiles).toMatchObject({
    cpuHours: expect.closeTo(25, 0),
    overloadedMinutes: null,
  });
});

it('compares an app that leaves shadow with what it really ran', async () => {
  const { byId } = await fleetOf(
    { '/web': { ...MAX, PACER_SHADOW: 'true' } },
    { '/web': { pointAt: () => ({ load: 4, instances: 10 }) } },
  );
  expect((await byId('  /web: { shadow: false }'))['/web']).toMatchObject({
    now: { cpuHours: expect.closeTo(50, 0) },
    withFiles: { cpuHours: expect.closeTo(25, 0) },
  });
});

it('prints Markdown in which settings stay text, and which fits a comment', async () => {
  const { report } = await fleetOf({ '/web': MAX });
  const { stdout } = await report('  /web: { max: 8 }', '--markdown', '--cpu-price', '2');
  expect(stdout).toContain('| `/web` | 100.00 | 80.00 | 20% less | 0 | 599 |');
  expect(stdout).toContain('- `/web`: `max=8` (was `20`).');

  const odd = '  /web: { prometheus: 5, prometheus_query: "a{b=`x`} @all <img>" }';
  expect((await report(odd, '--markdown')).stdout).toContain(
    '`` prometheus_query=a{b=`x`} @all <img> ``',
  );

  const one = (await report(odd, '--json')).json();
  const apps = Array(2000).fill({ ...one.apps[0], id: '/a|b' });
  const long = whatIfMarkdown({ ...one, from: 0, to: 1, apps });
  expect(long.length).toBeLessThan(65_536);
  expect(long).toContain('| `/a\\u007cb` |');
  expect(long).toMatch(/no room for \d+ more apps/);
});

it('works from the store alone, and says so', async () => {
  const { cluster } = await fleetOf({ '/web': MAX });
  const folder = folderWith({ 'a.yml': 'apps:\n  /web: { min: 15 }' });
  const { stdout } = await pacer(['report', '--settings', folder], {
    PACER_STATE_DIR: cluster.env.PACER_STATE_DIR,
  });
  expect(stdout).toMatch(/^\/web +50 +75 +50% more +0 +0$/m);
  expect(stdout).toContain('Marathon could not be asked');
});

it('refuses what apply would, and flags that make no sense', async () => {
  const { cluster, report } = await fleetOf({ '/web': MAX });
  expect(await report('  /web: { min: 30 }')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/a\.yml:2.*is above/),
  });
  expect((await report('  /web: { max: 20 }')).stdout).toContain("change no app's settings");
  expect(await cluster.pacer('report --markdown')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('needs --settings'),
  });
});

it.each([
  ['--month 2021-03', 'only on the detailed history'],
  ['--month 2999-03', 'only on the detailed history'],
  ['/wbe', 'did you mean /web'],
])('does not say of %s that nothing was recorded or changed', async (args, cause) => {
  const cluster = await startCluster();
  await cluster.addApp('/web', { PACER_MAX: '20' });
  const folder = folderWith({ 'web.yml': 'apps:\n  /web: { min: 9 }\n' });
  const { code, stderr } = await cluster.pacer(`report ${args} --settings ${folder}`);
  expect([code, stderr]).toEqual([1, expect.stringContaining(cause)]);
});
