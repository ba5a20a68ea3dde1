import { expect, it } from 'vitest';
import { loadBaselines } from '../../lib/store/baselines.js';
import { changeItem, pointsItem } from '../../lib/store/history.js';
import { clockAhead, pacer as run } from '../support/cli.js';
import { startCluster } from '../support/cluster.js';
import { inProcessPacer, putDamaged } from '../support/pass.js';

const LABELS = { PACER_MAX: '30', PACER_CPU: '80%' };

async function start(agents = [{ cpus: 100, mem: 100_000 }]) {
  let pacer;
  const clock = { now: () => pacer?.context.clock.now() ?? Date.now() };
  const cluster = await startCluster({ agents, clock });
  pacer = await inProcessPacer(cluster.env);
  const demands = new Map();
  return {
    cluster,
    pacer,
    async add(id, instances, demand, labels = {}) {
      const added = await cluster.addApp(id, { ...LABELS, ...labels }, { instances, cpus: 1 });
      demands.set(added, demand);
      return added.app;
    },
    async minutes(count) {
      for (let minute = 0; minute < count; minute++) {
        cluster.model.update();
        for (const [{ app, load }, demand] of demands) {
          load.cpu = Math.min(1, demand / Math.max(1, app.tasks.length));
        }
        await pacer.pass();
        pacer.skip(60);
      }
    },
    byHand: (id, instances) => cluster.model.marathon('PUT', `/v2/apps${id}`, { instances }),
    baselineOf: async (id) => (await loadBaselines(pacer.table())).get(id),
    command: (args) => run(args, { ...cluster.env, ...clockAhead(clock.now() - Date.now()) }),
  };
}

it('counts the saving against the count before Pacer, and a cost as a cost', async () => {
  const { add, minutes, command } = await start();
  const web = await add('/shop/web', 20, 4);
  const api = await add('/search/api', 2, 4);
  await minutes(30);
  expect([web.instances, api.instances]).toEqual([5, 5]);

  const { apps, totals } = (await command('report --json')).json();
  expect(apps).toMatchObject([
    { id: '/shop/web', team: 'shop', baseline: 20 },
    { id: '/search/api', team: 'search', baseline: 2 },
  ]);
  expect(apps[0].baselineCpuHours).toBeCloseTo(10, 1);
  expect(apps[0].savedCpuHours).toBeCloseTo(10 - apps[0].cpuHours, 1);
  expect(apps[1].savedCpuHours).toBeLessThan(-1);
  expect(totals.savedCpuHours).toBeCloseTo(11 - totals.cpuHours, 1);
  expect((await command('report --cpu-price 1')).stdout).toMatch(
    /^Pacer saved 4\.\d+ CPU-hours \(\d+%\) against the baseline, worth 4\.\d\d\./,
  );
  expect((await command('report /search/api')).stdout).toMatch(
    /^Pacer used 1\.\d+ CPU-hours .* more/,
  );

  // The setting corrects the past too, in history and in the daily totals.
  await command('set /shop/web baseline=40 team=Sales');
  await minutes(1);
  for (const args of ['', '--from 2020-1-1']) {
    const [corrected] = (await command(`report --json ${args}`.trim())).json().apps;
    expect(corrected).toMatchObject({ baseline: 40, team: 'sales' });
    expect(corrected.baselineInstanceHours / corrected.hours).toBeCloseTo(40);
  }
  const csv = (await command('report --by team --csv')).stdout.split('\n');
  expect(csv.map((row) => row.split(',')[0])).toEqual(['team', 'sales', 'search', '']);
});

it("follows the owner's changes in shadow and a first start, and no others", async () => {
  const { add, minutes, byHand, baselineOf } = await start();
  await add('/shadow', 10, 1, { PACER_SHADOW: 'true' });
  await add('/live', 10, 8);
  await add('/stopped', 0, 1);
  await minutes(2);
  for (const id of ['/shadow', '/live', '/stopped']) byHand(id, 12);
  await minutes(2);
  expect(await baselineOf('/shadow')).toMatchObject({ count: 12, source: 'owner' });
  expect(await baselineOf('/live')).toMatchObject({ count: 10, source: 'first-pass' });
  expect(await baselineOf('/stopped')).toMatchObject({ count: 12 });
});

it('counts only launched tasks, in the baseline too', async () => {
  const { add, minutes, command } = await start([{ cpus: 4, mem: 100_000 }]);
  await add('/web', 10, 3, { PACER_SHADOW: 'true' });
  await minutes(15);
  const [app] = (await command('report --json')).json().apps;
  expect(app).toMatchObject({ baseline: 10, peakInstances: 4, savedCpuHours: 0 });
  expect(app.instanceHours / app.hours).toBeCloseTo(4);
});

it('keeps a baseline while its app exists, and gives a new app of that id its own', async () => {
  const { cluster, pacer, add, minutes, baselineOf } = await start();
  const kept = await add('/kept', 10, 1);
  const replaced = await add('/replaced', 10, 1);
  await minutes(10);
  kept.labels.PACER_MANAGED = 'false';
  cluster.model.removeApp(replaced);
  await minutes(1);
  pacer.skip(3600);
  await minutes(1);
  kept.labels.PACER_MANAGED = 'true';
  cluster.model.addApp({ id: '/replaced', instances: 3, labels: LABELS });
  await minutes(1);
  expect(kept.instances).toBeLessThan(10);
  expect(await baselineOf('/kept')).toMatchObject({ count: 10 });
  expect(await baselineOf('/replaced')).toMatchObject({ count: 3 });
});

it('takes the earliest recorded count of an app that was already managed, and says so', async () => {
  const { pacer, add, minutes, baselineOf, command } = await start();
  await add('/web', 5, 4);
  await minutes(1);
  const at = Date.now() - 5 * 86_400_000;
  await pacer
    .table()
    .putMany([
      changeItem('/web', { at, kind: 'scaled', from: 17, to: 12, text: '' }),
      pointsItem('/web', [{ at, load: 4, instances: 12, serving: 17 }]),
    ]);
  await putDamaged(pacer.context.store, 'baselines', '/web');
  await minutes(1);
  expect(await baselineOf('/web')).toMatchObject({ count: 17, source: 'history', since: at });
  const [{ notes }] = (await command('report --json')).json().apps;
  expect(notes.map(({ code }) => code)).toContain('baseline-from-history');
});

it.each([
  ['--month 2027-13', 'a month such as 2027-03'],
  ['--from 2027-02-30', 'a date such as 2027-03-31'],
  ['--from 03/04/2027', 'a date such as 2027-03-31'],
  ['--from 2021-03-04 --to 2021-03-01', '--from is after --to'],
  ['--month 2999-01', '2999-01-01 has not begun'],
  ['--month 2021-03', 'no history on those days'],
  ['--month 2021-03 min=2', 'only on the detailed history'],
  ['--month 2021-03 --since 2d', 'cannot be used with'],
])('refuses report %s', async (args, cause) => {
  const { add, minutes, command } = await start();
  await add('/web', 2, 1);
  await minutes(1);
  const { code, stderr } = await command(`report ${args}`);
  expect(code).not.toBe(0);
  expect(stderr).toContain(cause);
});
