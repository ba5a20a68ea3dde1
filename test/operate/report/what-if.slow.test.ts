import { expect, it } from 'vitest';
import { startCluster } from '../../support/cluster.js';
import { folderWith } from '../../support/files.js';
import { dailyLoad } from '../../support/history.js';
import { inProcessPacer } from '../../support/pass.js';

const MINUTES = 480;
const PRESENT = { max: '20', min: '2', cpu: '60%' };
const labelsOf = (settings) =>
  Object.fromEntries(
    Object.entries(settings).map(([key, text]) => [`PACER_${key.toUpperCase()}`, text]),
  );

/** A day's swell in a third of the time, with a surge of two fifths every hour and a half. */
const demandAt = (minute) => dailyLoad(minute * 3, 2, 8) * (minute % 90 >= 70 ? 1.4 : 1);

it('predicts changed files from a recorded load as the same load runs live', async () => {
  let pacer;
  const clock = { now: () => pacer?.context.clock.now() ?? Date.now() };
  const cluster = await startCluster({ agents: [{ cpus: 500, mem: 500_000 }], clock });
  pacer = await inProcessPacer(cluster.env);
  const timeOf = (minute) => new Date(clock.now() + minute * 60_000).toISOString().slice(11, 16);
  const changes = {
    'lower target': { cpu: '45%' },
    'higher target': { cpu: '85%' },
    min: { min: '10' },
    max: { max: '7' },
    floor: { schedule: `${timeOf(30)}-${timeOf(150)} UTC min=15` },
    ceiling: { schedule: `${timeOf(120)}-${timeOf(300)} UTC max=6` },
    sleep: { schedule: `${timeOf(20)}-${timeOf(110)} UTC max=0` },
    window: { down_window: '1h' },
  };

  const all = [];
  async function add(id, settings) {
    const added = await cluster.addApp(id, labelsOf(settings), {
      instances: 14,
      timing: { pull: 20_000 },
    });
    all.push(Object.assign(added, { cpuHours: 0, overloadedMinutes: 0 }));
    return added;
  }
  const present = await add('/live', PRESENT);
  await add('/shadow', { ...PRESENT, shadow: 'true' });
  await add('/saturated', { ...PRESENT, max: '5' });
  const twins = {};
  for (const [index, [name, change]] of Object.entries(changes).entries()) {
    twins[name] = await add(`/twin${index}`, { ...PRESENT, ...change });
  }

  for (let minute = 0; minute < MINUTES; minute++) {
    const before = clock.now();
    for (const one of all) {
      const running = one.app.tasks.filter(({ state }) => state === 'TASK_RUNNING').length;
      one.load.cpu = Math.min(1, demandAt(minute) / running);
      if (demandAt(minute) >= 0.98 * running) one.overloadedMinutes++;
    }
    await pacer.pass();
    pacer.skip(60 - (clock.now() - before) / 1000);
    cluster.model.update();
    for (const one of all) one.cpuHours += (one.app.tasks.length * one.app.cpus) / 60;
  }

  async function predict(id, change) {
    const folder = folderWith({ 'pacer.json': JSON.stringify({ apps: { [id]: change } }) });
    const env = { CLOCK_AHEAD: clock.now() - Date.now() };
    const result = await cluster.pacer(
      ['report', '--settings', folder, '--json', '--cpu-price', '2'],
      env,
    );
    expect(result.code, result.stderr).toBe(0);
    return result.json().apps[0];
  }
  const expectNear = (predicted, real, what) =>
    expect
      .soft(Math.abs(predicted - real), `${what}: ${predicted}, live ${real}`)
      .toBeLessThanOrEqual(0.05 * real);

  const said = [];
  for (const [name, change] of Object.entries(changes)) {
    const { cpuHours, overloadedMinutes } = twins[name];
    for (const id of ['/live', '/shadow']) {
      const { now, withFiles, whyNot } = await predict(id, change);
      expectNear(now.cost, 2 * present.cpuHours, `${id}: cost now`);
      expectNear(withFiles.cost, 2 * cpuHours, `${id}: cost of ${name}`);
      const [low, high] = withFiles.ranges.overloadedMinutes ?? [];
      if (high === undefined) {
        expectNear(withFiles.overloadedMinutes, overloadedMinutes, `${id}: overload of ${name}`);
        said.push(`${id} ${name}`);
      } else {
        expect(whyNot).toEqual([expect.stringContaining('tasks')]);
        expect.soft(overloadedMinutes, name).toSatisfy((real) => real >= low && real <= high);
      }
    }
  }
  // A few minutes may hang on how new tasks start. What a bound does must get a figure.
  for (const name of ['lower target', 'min', 'max', 'floor', 'ceiling']) {
    expect(said).toEqual(expect.arrayContaining([`/live ${name}`, `/shadow ${name}`]));
  }
  const overloading = Object.keys(twins).filter((name) => twins[name].overloadedMinutes > 0);
  expect(overloading).toEqual(expect.arrayContaining(['higher target', 'max', 'ceiling']));

  // With the max of the live app, the saturated one would have run as that did.
  const { withFiles, whyNot } = await predict('/saturated', { max: 20 });
  expect(withFiles).toMatchObject({ cost: null, overloadedMinutes: null });
  expect(whyNot[0]).toContain('saturated');
  expect(present.cpuHours).toSatisfy(
    (real) => real > withFiles.ranges.cpuHours[0] && real < withFiles.ranges.cpuHours[1],
  );
}, 300_000);
