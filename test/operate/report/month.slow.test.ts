import { expect, it, vi } from 'vitest';
import { readReport } from '../../../lib/operate/report/report.js';
import { clockAhead, spawnPacer } from '../../support/cli.js';
import { startCluster } from '../../support/cluster.js';
import { dailyLoad } from '../../support/history.js';
import { inProcessPacer } from '../../support/pass.js';

const [MINUTE, DAY] = [60_000, 86_400_000];
const MINUTES_A_PASS = 30;
const LABELS = { PACER_MAX: '20', PACER_CPU: '70%' };

it("gives a month's saving by team as the cluster counted it, after its history has expired", async () => {
  const today = new Date();
  const [from, until] = [2, 3].map((ahead) =>
    Date.UTC(today.getUTCFullYear(), today.getUTCMonth() + ahead),
  );
  const start = from - 7 * DAY + 7 * MINUTE;
  let pacer;
  const clock = { now: () => pacer?.context.clock.now() ?? start };
  const cluster = await startCluster({ agents: [{ cpus: 200, mem: 200_000 }], clock });
  pacer = await inProcessPacer({ ...cluster.env, PACER_INTERVAL: `${MINUTES_A_PASS}m` });
  const goTo = (at) => pacer.skip((at - clock.now()) / 1000);
  goTo(start);

  const apps = new Map();
  async function add(id, team, before, peak, labels = {}, cpus = 1) {
    const added = await cluster.addApp(id, { ...LABELS, ...labels }, { instances: before, cpus });
    apps.set(id, { ...added, team, before, peak });
  }
  await add('/shop/web', 'shop', 12, 7);
  await add('/shop/cart', 'payments', 8, 3, { PACER_TEAM: 'Payments' }, 2);
  await add('/shop/old', 'shop', 6, 2);
  await add('/search/api', 'search', 3, 8);
  await add('/tools/wiki', 'tools', 4, 1, { PACER_SCHEDULE: '20:00-07:00 UTC max=0' }, 0.5);
  await add('/tools/trial', 'tools', 10, 3, { PACER_SHADOW: 'true' });

  const { model } = cluster;
  const byHand = (id, instances) => {
    model.marathon('PUT', `/v2/apps${id}?force=true`, { instances });
    return apps.get(id);
  };
  const events = {
    10: () => add('/search/new', 'search', 5, 2),
    14: () => model.change(apps.get('/shop/web').app, { cpus: 1.5 }),
    17: () => Object.assign(byHand('/tools/trial', 7), { before: 7 }),
    20: () => Object.assign(byHand('/shop/cart', 0), { before: 0 }),
    23: () => Object.assign(byHand('/shop/cart', 3), { before: 8 }),
    26: () => {
      model.removeApp(apps.get('/shop/old').app);
      apps.delete('/shop/old');
    },
  };

  const counted = {};
  for (let minute = 0; minute < 45 * 1440; minute += MINUTES_A_PASS) {
    goTo(start + minute * MINUTE);
    if (minute % 1440 === 720) await events[Math.floor(minute / 1440)]?.();
    model.update();
    for (const { app, load, peak } of apps.values()) {
      load.cpu = Math.min(1, dailyLoad(minute, peak / 5, peak) / Math.max(1, app.tasks.length));
    }
    await pacer.pass();
    pacer.skip(60);
    model.update();
    if (clock.now() < from || clock.now() >= until) continue;
    for (const { app, team, before } of apps.values()) {
      const saved = ((before - app.tasks.length) * app.cpus * MINUTES_A_PASS) / 60;
      counted[team] = (counted[team] ?? 0) + saved;
    }
  }
  goTo(start + 80 * DAY);
  await pacer.pass();

  const month = new Date(from).toISOString().slice(0, 7);
  const env = { ...cluster.env, ...clockAhead(clock.now() - Date.now()) };
  const report = await spawnPacer(`report --month ${month} --by team --json`, env).done;
  const { teams, apps: reported } = JSON.parse(report.stdout);
  expect(teams.map(({ team }) => team).sort()).toEqual(Object.keys(counted).sort());
  for (const { team, savedCpuHours } of teams) {
    expect(Math.abs(savedCpuHours / counted[team] - 1), team).toBeLessThan(0.01);
  }
  expect(counted.search).toBeLessThan(0);
  expect(reported.find(({ id }) => id === '/tools/trial')).toMatchObject({ savedCpuHours: 0 });
  expect(reported.map(({ id }) => id)).toContain('/shop/old');

  const { store } = pacer.context;
  const query = vi.spyOn(store, 'query');
  await readReport(pacer.context, { days: { from, until }, overrides: [], prices: {} });
  const kinds = new Set(query.mock.calls.map(([partition]) => partition.split('#')[0]));
  expect(kinds).toEqual(new Set(['settings', 'baselines', 'totals', 'pool']));
  const detailed = await pacer.table().query('history#/shop/web');
  expect(detailed.filter(({ expired }) => !expired).length).toBeLessThan(3);
}, 600_000);
