import { expect, it } from 'vitest';
import { isSuspended } from '../../lib/decision/rules/pause.js';
import { readStatus } from '../../lib/operate/look/status.js';
import { cpuUse } from '../../lib/signals/cpu.js';
import { snapshotAges } from '../../lib/signals/snapshots.js';
import { loadClusterState, writeOutage } from '../../lib/store/cluster-state.js';
import { loadHistory } from '../../lib/store/history.js';
import { loadOrders } from '../../lib/store/orders.js';
import { Records } from '../../lib/store/records.js';
import { HTTP_APP, startCluster } from '../support/cluster.js';
import { inProcessPacer } from '../support/pass.js';
import { reply } from '../support/servers.js';

const DAY = 86_400;

function asleepInTwoDays() {
  const date = (days) => new Date(Date.now() + days * DAY * 1000).toISOString().slice(0, 10);
  return `${date(2)}..${date(3)} UTC max=0`;
}

async function oneApp(http, labels = {}) {
  const cluster = await startCluster();
  const { load } = await cluster.addApp('/web', { ...HTTP_APP, ...labels }, { http });
  const pacer = await inProcessPacer(cluster.env);
  const record = async () => (await Records.load(pacer.table())).get('/web');
  const points = async () =>
    (await loadHistory(pacer.table(), '/web', 0, (await record()).points)).points;
  return { ...pacer, cluster, load, record, points };
}

it.each([DAY, -DAY, 400 * DAY, 3600])(
  'watches a whole down window again after a pass %d s off',
  async (jump) => {
    const { passIn, context } = await oneApp(0.2, { PACER_DOWN_WINDOW: '5m' });
    // Requests time out by the real clock, so this one must never be behind it.
    await passIn(2 * DAY);
    for (let pass = 0; pass < 3; pass++) await passIn(60);
    for (const seconds of [jump, 60 - jump, 60, 60, 60, 60, 50]) {
      expect((await passIn(seconds)).outcome).toBe('held');
    }
    expect((await passIn(60)).outcome).toBe('scaled');
    expect(await readStatus(context)).toMatchObject({ overdue: false, apps: [{ id: '/web' }] });
  },
);

it('wakes an app that it put to sleep under a wrong clock', async () => {
  const { passIn, cluster } = await oneApp(0.1, { PACER_SCHEDULE: asleepInTwoDays() });
  await passIn(0);
  for (let pass = 0; pass < 20 && cluster.model.app('/web').instances > 0; pass++) {
    await passIn(pass === 0 ? 2 * DAY : 60);
  }
  expect(cluster.model.app('/web').instances).toBe(0);
  expect(await passIn(-2 * DAY)).toMatchObject({ outcome: 'scaled', from: 0 });
});

it.each([
  [{ instances: 0, asleep: true }, false],
  [{ instances: 0 }, true],
])('keeps only whether an app sleeps from the future state %j', async (kept, suspended) => {
  const { passIn, record, table } = await oneApp(0.8);
  await passIn(DAY);
  const ahead = await record();
  const state = { ...ahead.state, ...kept };
  await table().putMany((await Records.load(table())).itemsWith([{ ...ahead, state }], ahead.at));
  const now = ahead.at - DAY * 1000;
  const loaded = (await Records.loadForPass(table(), undefined, now)).get('/web');
  expect([loaded.state.window, loaded.points, loaded.trail]).toEqual(Array(3).fill(undefined));
  expect(isSuspended({ instances: 0, settings: { min: 0 } }, loaded.state)).toBe(suspended);
});

it('files history again after a clock that was ahead for long', async () => {
  const { passIn, record, points } = await oneApp(0.8);
  await passIn(DAY);
  for (let pass = 0; pass < 10; pass++) await passIn(120);
  await passIn(-DAY);
  for (let pass = 0; pass < 19; pass++) await passIn(120);
  expect(await points()).toHaveLength(20);
  expect((await record()).points.length).toBeLessThan(15);
});

it('leaves no time ahead in the order or the state of an app that scaled under the wrong clock', async () => {
  const { cluster, load, passIn, record, table } = await oneApp(0.8);
  cluster.slowDeployments = true;
  await passIn(0);
  load.http = 0.96;
  expect((await passIn(DAY)).outcome).toBe('scaled');
  await passIn(60 - DAY);
  const stored = [await record(), (await loadOrders(table(), ['/web'])).get('/web')];
  const times = JSON.stringify(stored).match(/\b\d{13}\b/g);
  expect(Math.max(...times.map(Number))).toBeLessThan(Date.now() + 3_600_000);
  await passIn(16 * 60);
  expect(cluster.writes().at(-1)).toMatch(/^DELETE \/v2\/deployments/);
});

it('still knows its own deployment after a pass whose clock was behind the last deploy', async () => {
  const { cluster, load, passIn } = await oneApp(0.96);
  const { model } = cluster;
  const { clock } = model;
  model.clock = { ...clock, now: () => clock.now() + 1.5 * DAY * 1000 };
  const version = model.newVersion();
  model.clock = clock;
  const versionInfo = { lastConfigChangeAt: version, lastScalingAt: version };
  Object.assign(model.app('/web'), { version, versionInfo });
  cluster.slowDeployments = true;
  expect((await passIn(2 * DAY)).outcome).toBe('scaled');
  load.http = 0.8;
  await passIn(-DAY);
  await passIn(DAY + 16 * 60);
  expect(cluster.writes().at(-1)).toMatch(/^DELETE \/v2\/deployments/);
});

it('neither hides nor keeps a failure because of its time', async () => {
  const { cluster, passIn, context } = await oneApp(0.8);
  const failureAfter = async (seconds, fails) => {
    cluster.intercept = () => (fails ? reply(403) : undefined);
    await passIn(seconds).catch(() => {});
    return (await readStatus(context)).failure !== null;
  };
  expect(await failureAfter(DAY, true)).toBe(true);
  expect(await failureAfter(-DAY, false)).toBe(false);
  expect(await failureAfter(DAY, false)).toBe(false);
  expect(await failureAfter(-DAY, true)).toBe(true);
});

it('ignores an outage that was declared in the future', async () => {
  const { passIn, table, context } = await oneApp(0.8);
  const since = Date.now() + DAY * 1000;
  await writeOutage(table(), await loadClusterState(table()), { since, until: since + 1_800_000 });
  for (const seconds of [0, 60]) {
    await passIn(seconds);
    expect((await readStatus(context)).outageUntil).toBeNull();
  }
});

it('drops a CPU snapshot from the future', () => {
  const previous = { total: 0, agentTime: 1000, takenAt: DAY * 1000 };
  const current = { total: 30, agentTime: 1060, takenAt: 60_000 };
  expect(cpuUse(previous, current, 1, snapshotAges(60_000))).toMatchObject({
    sample: { kind: 'first-sample' },
    keep: current,
  });
});
