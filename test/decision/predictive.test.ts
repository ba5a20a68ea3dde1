import { describe, expect, it } from 'vitest';
import { startTiming, timeStartup } from '../../lib/decision/policies/startup.js';
import { pacerPolicy, simulate } from '../../lib/replay/model.js';
import { Records } from '../../lib/store/records.js';
import { HTTP_APP, startCluster } from '../support/cluster.js';
import { passes, settingsOf, times } from '../support/deciding.js';
import { inProcessPacer } from '../support/pass.js';

function replay(loads, policy, cpu = '80%') {
  const model = { capacity: 1, startup: 3, skip: 0, min: 2, max: 1000 };
  return simulate(
    { start: 0, loads },
    model,
    pacerPolicy(settingsOf({ max: 1000, policy, cpu }), 0),
  );
}
const wavy = (length) =>
  Array.from(
    { length },
    (_, minute) => 30 + 15 * Math.sin(minute / 40) + ((minute * 7919) % 13) / 2,
  );

it('behaves as target while it has too little history', () => {
  expect(replay(wavy(30), 'predictive').ordered).toEqual(replay(wavy(30), 'target').ordered);
  expect(replay(wavy(300), 'predictive').ordered).not.toEqual(replay(wavy(300), 'target').ordered);
});

it('is causal', () => {
  expect(replay([...wavy(400), ...times(50, 200)], 'predictive').ordered.slice(0, 400)).toEqual(
    replay(wavy(400), 'predictive').ordered,
  );
});

describe.each([0.3, 0.6, 0.8, 0.95])('at a target of %f', (target) => {
  it.each([3.1, 20, 47.3, 200])('settles just under it on a steady load of %f', (load) => {
    const settled = replay(
      [...wavy(200), ...times(900, load)],
      'predictive',
      String(target),
    ).ordered.slice(-100);
    expect(new Set(settled).size).toBe(1);
    expect(load / settled[0]).toBeLessThanOrEqual(target + 1e-9);
    expect(settled[0]).toBeLessThanOrEqual(Math.ceil(load / target / 0.95) + 1);
  });
});

it('meets a surprise at least as fast as target', () => {
  const loads = [...times(120, 10), ...times(30, 150)];
  expect(replay(loads, 'predictive').overloadedMinutes).toBeLessThanOrEqual(
    replay(loads, 'target').overloadedMinutes,
  );
});

it('does not leave a single instance nearly full', () => {
  const pass = passes({ settings: { policy: 'predictive', cpu: '70%' } });
  for (let minute = 0; minute < 60; minute++) pass({ tasks: [minute % 2 ? 0.3 : 0.45] });
  const counts = [0.6, 0.75, 0.85, 0.92].map((cpu) => pass({ tasks: [cpu] }).count);
  expect(counts).toEqual([1, 1, 1, 2]);
});

it('keeps more headroom for a load that it often misses', () => {
  const noisy = Array.from(
    { length: 600 },
    (_, minute) => 20 + (((minute * minute * 7919) % 17) - 8),
  );
  expect(replay(noisy, 'predictive').ordered.at(-1)).toBeGreaterThan(
    replay(times(600, 20), 'predictive').ordered.at(-1) + 3,
  );
});

it('makes few changes to a large app on a smooth load', () => {
  const loads = Array.from(
    { length: 1440 },
    (_, minute) => (400 + 200 * Math.sin(minute / 229)) * (1 + ((minute * 7919) % 13) / 600),
  );
  expect(replay(loads, 'predictive', '70%').actions).toBeLessThan(100);
});

it('stops ordering, and is stuck in time, when no new instance ever serves', () => {
  const pass = passes({ settings: { policy: 'predictive', max: 500 } });
  for (let minute = 0; minute < 60; minute++) pass({ tasks: times(20, minute % 2 ? 0.7 : 0.85) });
  let count = 20;
  const outcomes = Array.from({ length: 60 }, () => {
    const outcome = pass({ tasks: [...times(20, 1), ...times(count - 20, 'starting')] });
    count = outcome.count;
    return outcome;
  });
  const stuckAt = outcomes.findIndex(({ codes }) => codes.includes('stuck'));
  expect(stuckAt).toSatisfy((minute) => minute >= 15 && minute <= 22);
  expect(count).toBe(outcomes[stuckAt].count);
});

describe('keeps the safety rules', () => {
  const trained = () => {
    const pass = passes({ settings: { policy: 'predictive' } });
    expect(pass.repeat(60, { tasks: times(10, 0.8) }).at(-1)).toMatchObject({
      count: 10,
      codes: expect.arrayContaining(['forecast']),
    });
    return pass;
  };
  const counts = (tasks) =>
    trained()
      .repeat(40, { tasks })
      .map(({ count }) => count);
  it.each([
    ['with no data', times(10, null)],
    ['with thin data', [...times(6, 0.05), ...times(4, null)]],
    ['with idle but unhealthy tasks', times(10, { value: 0, healthy: false })],
  ])('%s', (_name, tasks) => expect(Math.min(...counts(tasks))).toBe(10));

  it('waits for the window, and then steps', () => {
    const idle = counts(times(10, 0.1));
    expect([idle.slice(0, 4), Math.min(...idle)]).toEqual([times(4, 10), 7]);
  });
});

it('works in production, from a small stored state', async () => {
  const cluster = await startCluster();
  await cluster.addApp('/web', { ...HTTP_APP, PACER_POLICY: 'Predictive' });
  const { passIn, table } = await inProcessPacer(cluster.env);
  for (let minute = 0; minute < 35; minute++) await passIn(60);
  expect((await passIn(60)).reasons.at(-1)).toEqual({
    code: 'forecast',
    text: "in 3m the http load should be 8 instances' worth, give or take 0",
  });
  expect(JSON.stringify((await Records.load(table())).get('/web').state).length).toBeLessThan(1024);
});

it("learns the app's start-up time from its own scale-outs", () => {
  let startup = timeStartup(undefined, {});
  for (let round = 0; round < 20; round++) {
    const orderedAt = round * 3_600_000;
    startup = timeStartup(startTiming(startup, 12, orderedAt), {
      instances: 12,
      serving: 10,
      now: orderedAt + 420_000,
    });
    startup = timeStartup(startup, { instances: 12, serving: 12, now: orderedAt + 480_000 });
  }
  expect(startup.takes / 60_000).toBeCloseTo(8, 1);
});
