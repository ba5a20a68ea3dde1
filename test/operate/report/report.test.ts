import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { expect, it } from 'vitest';
import { Records } from '../../../lib/store/records.js';
import { pacer } from '../../support/cli.js';
import { HTTP_APP, startCluster } from '../../support/cluster.js';
import { seedHistory } from '../../support/history.js';
import { inProcessPacer } from '../../support/pass.js';
import { tempDir } from '../../support/servers.js';

async function storeWith(...apps) {
  const env = { PACER_STATE_DIR: tempDir() };
  await seedHistory(env, apps);
  return (args) => pacer(args, env);
}

/** Ten hours at one load and one count. */
const steady = (id, load, instances, more = {}) => ({
  id,
  passes: 600,
  pointAt: () => ({ load, instances }),
  ...more,
});
const codesOf = (remarks) => remarks.map(({ code }) => code);
const byId = ({ apps }) => Object.fromEntries(apps.map((app) => [app.id, app]));
const SHADOW = { settings: { max: '20', min: '2', cpu: '80%', shadow: 'true' } };

it('gives what was used, the peak and the replay, with prices and other settings', async () => {
  const halves = (pass) => (pass < 300 ? { load: 8, instances: 10 } : { load: 3.2, instances: 4 });
  const run = await storeWith(
    { id: '/live', passes: 600, pointAt: halves },
    steady('/shadow', 4, 16, SHADOW),
  );
  const report = (await run('report --json --cpu-price 0,1 --memory-price 0.01')).json();
  expect(report.apps).toMatchObject([
    { id: '/shadow', shadow: true, instanceHours: 160, cpuHours: 80, peakCpuHours: 80, cost: 9.6 },
    {
      id: '/live',
      shadow: false,
      instanceHours: 70,
      cpuHours: 35,
      peakCpuHours: 50,
      hoursAtMax: 0,
    },
  ]);
  expect(report.apps[0].replayedCpuHours).toBeCloseTo(25.5, 0);
  expect(report.totals).toMatchObject({ cpuHours: 115, peakCpuHours: 130, gibHours: 230 });

  const tried = (await run('report Shadow/ cpu=50% --json')).json();
  expect(tried.apps).toMatchObject([{ cpuHours: 80, cost: null }]);
  expect(tried.totals.replayedCpuHours).toBeCloseTo(40.4, 0);
  expect((await run('report --since 2h --json')).json().apps[0].hours).toBeCloseTo(2, 1);
  expect((await run('report')).stdout).toMatch(
    /^\/shadow \(shadow\) +16 +80 +80 +0 +25\.\d +68% less$/m,
  );
});

it('advises on apps that a bound or memory holds, and on no other', async () => {
  const withMemory = { settings: { max: '20', min: '2', cpu: '80%', memory: '80%' } };
  const run = await storeWith(
    steady('/fine', 8, 10, { period: { cfsPeriods: 100, cfsThrottled: 2 } }),
    steady('/full', 19.9, 20),
    steady('/idle', 0.5, 6, { settings: { max: '20', min: '6', cpu: '80%' } }),
    steady('/heavy', 2, 10, { ...withMemory, period: { memoryLoad: 8 } }),
    steady('/roomy', 4, 20, SHADOW),
  );
  const apps = byId((await run('report --json')).json());
  expect(
    Object.values(apps).flatMap(({ id, advice }) => advice.map(({ code }) => [id, code])),
  ).toEqual([
    ['/full', 'at-max'],
    ['/heavy', 'held-by-memory'],
    ['/idle', 'held-by-min'],
  ]);
  expect(apps['/full']).toMatchObject({ hoursAtMax: 10, notes: [{ code: 'saturated' }] });
  expect(apps['/heavy'].replayedCpuHours).toBe(50);
});

it('says what the figures rest on, and counts no saving that it cannot replay', async () => {
  const external = (signal, load) => () => ({ load, instances: 5, signal, atTarget: true });
  const run = await storeWith(
    steady('/old', 8, 10, { period: null }),
    steady('/slow', 8, 10, { passes: 60, interval: 600_000 }),
    {
      id: '/gap',
      passes: 600,
      pointAt: (pass) => (pass < 100 || pass >= 220) && { load: 8, instances: 10 },
    },
    steady('/blind', null, 10),
    steady('/small', 0.8, 1, { settings: { max: '1', cpu: '80%' } }),
    {
      id: '/queue',
      passes: 600,
      pointAt: external('sqs', 1),
      settings: { max: '9', sqs: '5', sqs_queue: 'jobs' },
    },
    {
      id: '/rate',
      passes: 600,
      pointAt: external('haproxy', 4),
      settings: { max: '9', haproxy: '100' },
    },
  );
  const report = (await run('report min=2 --json')).json();
  const apps = byId(report);
  expect(
    Object.fromEntries(
      report.apps.map(({ id, cpuHours, notes }) => [id, [cpuHours, ...codesOf(notes)]]),
    ),
  ).toEqual({
    '/old': [50, 'present-reservation'],
    '/slow': [50],
    '/gap': [40, 'gaps'],
    '/blind': [50, 'not-replayed'],
    '/small': [5, 'not-replayed'],
    '/queue': [25, 'not-replayed'],
    '/rate': [25],
  });
  expect(apps['/small'].notes[0].text).toContain('min="2" is above max="1"');
  expect(apps['/queue'].replayedCpuHours).toBe(null);
  expect(report.totals.replayedCpuHours).toBeCloseTo(240, 0);
  const halved = (await run('report rate haproxy=200 --json')).json();
  expect(halved.totals.replayedCpuHours).toBeCloseTo(10.2, 0);
});

it('reports on a pattern, and takes the app after the settings too', async () => {
  const run = await storeWith(
    ...['/shop/web', '/shop/api', '/other'].map((id) => steady(id, 1, 2)),
  );
  const idsOf = async (args) => Object.keys(byId((await run(`report --json ${args}`)).json()));
  expect(await idsOf('shop/*')).toEqual(['/shop/api', '/shop/web']);
  expect(await idsOf('min=1 /other')).toEqual(['/other']);
  expect((await run('report /none/*')).stderr).toContain('no history of /none/*');
});

it('says when passes stopped, and that nothing was replayed', async () => {
  const run = await storeWith(
    { id: '/stopped', passes: 600, pointAt: (pass) => pass < 120 && { load: 8, instances: 10 } },
    steady('/blind', null, 10, { passes: 90 }),
  );
  expect((await run('report stopped')).stdout).toContain('No pass was recorded for 8h,');
  const { totals } = (await run('report blind --json')).json();
  expect(totals).toMatchObject({ cpuHours: 7.5, replayedCpuHours: null });
});

it('charts a short history by the minute, and a long one in longer steps', async () => {
  const run = await storeWith(
    steady('/new', 8, 10, { passes: 10 }),
    steady('/old', 8, 10, { passes: 400, interval: 600_000 }),
    steady('/broken', 8, 10, { pointAt: (pass) => pass % 200 < 100 && { load: 8, instances: 10 } }),
  );
  const page = join(tempDir(), 'report.html');
  async function chartOf(id) {
    await run(`report ${id} --html ${page}`);
    const [, data] = /application\/json">(.*?)<\/script>/.exec(readFileSync(page, 'utf8'));
    const { step, series } = JSON.parse(data);
    return [step / 60_000, [...new Set(series[0].values.filter((value) => value !== null))]];
  }
  expect(await chartOf('new')).toEqual([1, [5]]);
  expect(await chartOf('old')).toEqual([3, [5]]);
  // Passes that stop or begin within a minute are no fall in what was reserved.
  expect(await chartOf('broken')).toEqual([1, [5]]);
});

it('keeps an id as text in the CSV and the page', async () => {
  const ids = ['=1+1', '/a;=2,"b"', '/</script><img src=x>\u202e'];
  const run = await storeWith(...ids.map((id, index) => steady(id, 1, 9 - index)));
  const page = join(tempDir(), 'report.html');
  const rows = parse((await run(`report --csv --html ${page}`)).stdout, { columns: true });
  expect(rows.map(({ id }) => id)).toEqual(["'=1+1", ids[1], '/</script><img src=x>\\u202e']);
  expect(rows[0]).toMatchObject({ shadow: 'false', cpuHours: '45', cost: '' });
  expect(readFileSync(page, 'utf8')).toContain('/&lt;/script&gt;&lt;img src=x&gt;\\u202e');
});

it('shows progress for a fleet, and names what is wrong with its input', async () => {
  const run = await storeWith(
    ...[...'abcdefghijkl'].map((name) => steady(`/shop/${name}pp`, 1, 2)),
  );
  expect((await run('report --json')).stderr).toContain('Replaying: 6 of 12 apps');
  for (const [args, code, message] of [
    ['/shop/appp', 1, 'did you mean /shop/app?'],
    ['minn=2', 2, 'did you mean min?'],
    ['--cpu-price cheap', 2, 'a number that is not negative'],
  ]) {
    expect(await run(`report ${args}`)).toMatchObject({
      code,
      stderr: expect.stringContaining(message),
    });
  }
});

it('shows shadow decisions in history, and stores no secret of a setting', async () => {
  const cluster = await startCluster();
  const labels = { ...HTTP_APP, PACER_SHADOW: 'true', PACER_HTTP_PATH: '/status?token=hunter2' };
  await cluster.addApp('/web', labels, { http: 0.97 });
  await cluster.run();
  expect((await cluster.pacer('history web')).stdout).toMatch(
    /10 -> 13 +would-scale: http is at 97%/,
  );
  const { table } = await inProcessPacer(cluster.env);
  expect((await Records.load(table())).get('/web')).toMatchObject({
    settings: { max: '50', http: '80%', http_path: '/status?…', shadow: 'true' },
    reservation: { cpus: 0.5, mem: 256 },
  });
});

it('counts and draws a history of ten-minute passes without gaps', async () => {
  const run = await storeWith(steady('/web', 5, 7, { passes: 7, interval: 600_000 }));
  const { stdout } = await run('history web --html');
  expect(stdout).toMatch(/What happened<\/th>(<td[^>]*>[^<]*<\/td>){2}<td[^>]*>420</);
  expect(stdout).toContain(`"values":[${Array(61).fill(7)}]`);
});

it('tunes no higher than the present target on a history that was saturated', async () => {
  const run = await storeWith(
    { id: '/full', passes: 240, pointAt: (pass) => ({ load: pass < 120 ? 10 : 9, instances: 10 }) },
    {
      id: '/roomy',
      passes: 240,
      pointAt: (pass) => ({ load: pass < 120 ? 10 : 9, instances: 20 }),
    },
  );
  async function tune(id, ...settings) {
    const file = join(tempDir(), 'history.csv');
    writeFileSync(file, (await run(`history ${id} --csv`)).stdout);
    const { json, stderr } = await run(['tune', file, 'policy=target', ...settings, '--json']);
    return { target: json().best.target, warns: stderr.includes('true load is hidden') };
  }
  expect(await tune('/roomy')).toMatchObject({
    target: expect.toSatisfy((one) => one > 0.8),
    warns: false,
  });
  expect(await tune('/full')).toMatchObject({
    target: expect.toSatisfy((one) => one <= 0.8),
    warns: true,
  });
  expect((await tune('/full', 'cpu=60%')).target).toBeLessThanOrEqual(0.6);
});

it('does not advise a second instance of an app that is held to one', async () => {
  const run = await storeWith(steady('/mysql', 0.99, 1, { settings: { min: '1', max: '1' } }));
  const [{ advice }] = (await run('report --json')).json().apps;
  expect(advice).toEqual([{ code: 'undersized', text: expect.not.stringContaining('Raise max') }]);
});
