import { expect, it } from 'vitest';
import { readHistory } from '../../../lib/operate/look/past.js';
import { readReport } from '../../../lib/operate/report/report.js';
import { startCluster } from '../../support/cluster.js';
import { dailyLoad } from '../../support/history.js';
import { inProcessPacer } from '../../support/pass.js';

const HOUR = 3_600_000;
const LABELS = { PACER_MAX: '20', PACER_MIN: '2', PACER_CPU: '70%' };

/** Real passes against the model cluster, whose clock follows theirs. */
async function startFleet(env = {}) {
  let pacer;
  const clock = { now: () => pacer?.context.clock.now() ?? Date.now() };
  const cluster = await startCluster({ agents: [{ cpus: 100, mem: 100_000 }], clock });
  pacer = await inProcessPacer({ ...cluster.env, ...env });
  const report = async () =>
    (await readReport(pacer.context, { span: 48 * HOUR, overrides: [], prices: {} })).apps;
  return { cluster, pacer, clock, report };
}

it("counts a day as the cluster does, and predicts it from a shadow twin's history", async () => {
  const { cluster, pacer, clock, report } = await startFleet({ PACER_INTERVAL: '2m' });
  const fields = { instances: 16, timing: { pull: 20_000 } };
  const live = await cluster.addApp('/live', LABELS, fields);
  const shadow = await cluster.addApp('/shadow', { ...LABELS, PACER_SHADOW: 'true' }, fields);

  let counted = 0;
  for (let minute = 0; minute < 1440; minute++) {
    const demand = dailyLoad(minute, 1.5, 9) * (minute > 400 && minute < 440 ? 1.5 : 1);
    for (const { app, load } of [live, shadow]) {
      const running = app.tasks.filter(({ state }) => state === 'TASK_RUNNING');
      load.cpu = Math.min(1, demand / running.length);
    }
    const before = clock.now();
    if (minute % 2 === 0) await pacer.pass();
    pacer.skip(60 - (clock.now() - before) / 1000);
    cluster.model.update();
    counted += live.app.tasks.length / 60;
  }

  const [inShadow, forReal] = await report();
  expect(inShadow).toMatchObject({ id: '/shadow', shadow: true, peakInstances: 16, notes: [] });
  expect(counted).toBeLessThan(0.6 * 16 * 24);
  expect(Math.abs(forReal.used.instanceHours / counted - 1)).toBeLessThan(0.01);
  expect(Math.abs(inShadow.replayed.cpuHours / forReal.used.cpuHours - 1)).toBeLessThan(0.05);

  const { changes } = await readHistory(pacer.context, '/shadow');
  expect(new Set(changes.map(({ kind }) => kind))).toEqual(new Set(['would-scale']));
  expect(changes[0]).toMatchObject({
    from: 16,
    to: 12,
    text: expect.stringContaining('cpu is at'),
  });
  // The same order is not recorded in every pass.
  expect(changes.length).toBeLessThan(100);
}, 300_000);

it('records the reservation of each hour, and throttling', async () => {
  const { cluster, pacer, report } = await startFleet();
  const { app } = await cluster.addApp('/web', { ...LABELS, PACER_CPU: '80%' }, { mem: 2048 });
  const [agent] = cluster.agents;
  let passes = 0;
  // Before Pacer came, the tasks ran unthrottled for a long time.
  agent.intercept = (request) => {
    const { intercept } = agent;
    agent.intercept = () => undefined;
    const rows = agent.handle(request);
    agent.intercept = intercept;
    const counters = { cpus_nr_periods: 1e7 + 600 * passes, cpus_nr_throttled: 180 * passes };
    return rows.map((row) => ({ ...row, statistics: { ...row.statistics, ...counters } }));
  };
  for (; passes < 40; passes++) {
    if (passes === 20) app.mem = 4096;
    await pacer.pass();
    pacer.skip(60);
  }

  const [{ used, advice }] = await report();
  expect(used.gibHours / used.instanceHours).toBeCloseTo(3, 1);
  expect(advice).toMatchObject([{ code: 'throttled', text: expect.stringContaining('30%') }]);
});
