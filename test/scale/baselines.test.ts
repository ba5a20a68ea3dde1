import { expect, it } from 'vitest';
import { DAY, HOUR, startOfDay } from '../../lib/base/clock.js';
import { loadBaselines } from '../../lib/store/baselines.js';
import { changeItem, pointsItem } from '../../lib/store/history.js';
import { StoreError } from '../../lib/store/store.js';
import { loadTotals, totalItem } from '../../lib/store/totals.js';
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
  const warned = async () => (await command('leave --all --dry-run --json')).json().warnings;
  expect(await warned()).toEqual([expect.stringContaining('/web is only the earliest recorded')]);
  await command('set /web baseline=20');
  expect(await warned()).toEqual([]);
});

/** Makes the store refuse writes to these partitions, and gives the function that ends it. */
function refuseWrites({ context: { store } }, partitions) {
  const { putMany } = store;
  store.putMany = async (items, limit) => {
    if (items.some(({ pk }) => partitions.test(pk))) throw new StoreError('it is throttled');
    return putMany.call(store, items, limit);
  };
  return () => Object.assign(store, { putMany });
}

it("does not take its own first order for the owner's, if that pass was not recorded", async () => {
  const { pacer, add, minutes, baselineOf } = await start();
  const web = await add('/web', 20, 4, { PACER_SHADOW: 'true' });
  await minutes(10);
  web.labels.PACER_SHADOW = 'false';
  const mend = refuseWrites(pacer, /^(apps#|baselines)/);
  await minutes(1);
  expect(web.instances).toBeLessThan(20);
  mend();
  await minutes(2);
  expect(await baselineOf('/web')).toMatchObject({ count: 20 });
});

it("keeps an owner's change in shadow that its pass could not store", async () => {
  const { pacer, add, minutes, byHand, baselineOf } = await start();
  await add('/web', 20, 4, { PACER_SHADOW: 'true' });
  await minutes(1);
  byHand('/web', 12);
  const mend = refuseWrites(pacer, /^baselines/);
  await minutes(1);
  mend();
  await minutes(1);
  expect(await baselineOf('/web')).toMatchObject({ count: 12 });
});

it('finds the baselines of an upgrade past sleep, an owner in shadow and a history that fails', async () => {
  const { pacer, add, minutes, baselineOf } = await start();
  await add('/slept', 5, 4);
  await add('/shadow', 5, 4, { PACER_SHADOW: 'true' });
  await add('/slow', 5, 4);
  const mend = refuseWrites(pacer, /^baselines/);
  await minutes(1);
  mend();
  const { store } = pacer.context;
  const at = Date.now() - 5 * DAY;
  const pointOf = (id, hours, instances) =>
    pointsItem(id, [{ at: at + hours * HOUR, load: 0, instances, serving: instances }]);
  await pacer
    .table()
    .putMany([
      ...[0, 0, 0, 0, 0, 0, 7].map((count, hours) => pointOf('/slept', hours, count)),
      pointOf('/shadow', 0, 17),
      pointOf('/slow', 0, 9),
    ]);
  const { query } = store;
  store.query = async (pk, from, limit, first) => {
    if (pk === 'history#/slow' && first) throw new StoreError('it timed out');
    return query.call(store, pk, from, limit, first);
  };
  await minutes(3);
  expect(await baselineOf('/slept')).toMatchObject({ count: 7 });
  expect(await baselineOf('/shadow')).toMatchObject({ count: 5 });
  const filed = async () => (await loadTotals(pacer.table(), startOfDay(at))).get('/slow');
  expect(await filed()).toBeUndefined();
  store.query = query;
  await minutes(1);
  expect(await filed()).toMatchObject({ baselineCount: 9 });
});

it('never replaces a filed day with what is left of its history', async () => {
  const { pacer, add, minutes } = await start();
  const day = startOfDay(Date.now() - 5 * DAY);
  const one = { instanceHours: 24, cpuHours: 24, gibHours: 6 };
  const amounts = { used: one, baseline: one, one, oneWhileRunning: one };
  const total = { ...amounts, peakInstances: 1, hoursAtMax: 0, team: 'web', shadow: false };
  const lastOf = (start) =>
    pointsItem('/web', [{ at: start + 23 * HOUR, load: 1, instances: 1, serving: 1 }]);
  await pacer.table().putMany([totalItem('/web', day, total), lastOf(day), lastOf(day + DAY)]);
  await add('/web', 5, 4);
  await minutes(1);
  expect((await loadTotals(pacer.table(), day + DAY)).size).toBe(1);
  expect((await loadTotals(pacer.table(), day)).get('/web')).toMatchObject(total);
});

it.each(['baseline=40', 'team=ads'])('refuses %s for a limited time', async (setting) => {
  const { add, command } = await start();
  await add('/web', 2, 1);
  const { code, stderr } = await command(`set /web ${setting} --for 2h`);
  expect([code, stderr]).toEqual([2, expect.stringContaining('takes no --for')]);
});

it('says how to report on apps that have all left', async () => {
  const { pacer, add, minutes, command } = await start();
  await add('/web', 20, 4);
  await minutes(10);
  await command('leave --all');
  await minutes(4);
  pacer.skip(3600);
  await minutes(1);
  expect((await command('report')).stderr).toContain('give --month or --from');
  expect((await command('report /w*')).stderr).toContain('give --month or --from');
  expect((await command('report /web --json')).json().apps).toMatchObject([{ baseline: 20 }]);
  expect((await command('report --from 2020-01-01')).stdout).toMatch(/^Pacer saved \d/);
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
