import { describe, expect, it } from 'vitest';
import { STARTING, summarize } from '../../lib/signals/reading.js';
import { closedLoop, MIDNIGHT } from '../support/closed-loop.js';

const DAY = 1440;
/** The minute in which each incident begins. */
const START = 90;

const NO_READING = { ...summarize('cpu', 0.8, 0, []), cores: 1 };

const VARIANTS = ['target', 'predictive'].flatMap((policy) =>
  [1, 2, 3].flatMap((startup) => [0, 0.04].map((noise) => ({ policy, startup, noise }))),
);

/** Runs each case under both policies, with start-ups of one to three minutes, and with noise. */
const runAll = (cases) =>
  cases.flatMap((one) =>
    VARIANTS.map(({ policy, ...variant }, seed) =>
      closedLoop({ ...one, ...variant, seed, settings: { policy, ...one.settings } }),
    ),
  );
const worst = (runs) => Math.max(...runs.map(({ overloaded }) => overloaded));
const during = (minute, from, length) => minute >= from && minute < from + length;

/** A demand that has each value from the minute that is its key. */
const steps = (values) => (minute) =>
  values[Object.keys(values).findLast((from) => Number(from) <= minute)];

const fall = (instances, share, length, more = {}) => ({
  instances,
  minutes: START + length + 30,
  demand: (minute) => instances * 0.8 * (during(minute, START, length) ? share : 1),
  ...more,
});
const falls = (instances, shares, lengths) =>
  shares.flatMap((share) => lengths.map((length) => fall(instances, share, length)));

const slide = (length, { to = 0.05, ...more } = {}) => ({
  instances: 20,
  minutes: START + length + 50,
  demand: (minute) =>
    16 *
    (during(minute, START, length + 20)
      ? Math.max(to, 1 - ((1 - to) * (minute - START)) / length)
      : 1),
  ...more,
});
const rollout = (length, to = 0.05) =>
  slide(length, {
    to,
    around: (minute) => ({
      lastConfigChangeAt: minute < START ? 1 : MIDNIGHT + START * 60_000,
      deployments: during(minute, START, length) ? ['new'] : [],
    }),
  });

const twice = (gap) => ({
  instances: 20,
  minutes: START + gap + 75,
  demand: (minute) => (during(minute, START, 30) || during(minute, START + gap, 45) ? 1.6 : 16),
});

const oneThread = (cpus, instances, more = {}) => ({
  cpus,
  threads: 1,
  instances,
  minutes: 480,
  demand: () => instances * 0.8,
  ...more,
});

describe('overloaded minutes', () => {
  it.each([
    ['20 instances fall to 0-30% for 15 or 45 minutes', falls(20, [0, 0.3], [15, 45]), 0],
    ['4 instances do the same', falls(4, [0, 0.3], [15, 45]), 0],
    ['a rollout of 10-30 minutes causes it', [10, 20, 30].map((length) => rollout(length)), 0],
    ['a rollout ends at 30%', [18, 22, 30].map((length) => rollout(length, 0.3)), 0],
    ['a balancer drains over ten minutes', [slide(10)], 3],
    ['it lasts 180 minutes', falls(20, [0, 0.3], [180]), 4],
    ['it recurs within four hours', [60, 120, 200].map(twice), 4],
    ['the load falls to 40%', falls(20, [0.4], [15, 45]), 3],
    ['the load falls to 50%', falls(20, [0.5], [15, 45]), 6],
    [
      '2-4 tasks have one thread',
      [2, 4].flatMap((cpus) => [2, 4].map((n) => oneThread(cpus, n))),
      13,
    ],
  ])('when %s', (_name, cases, most) => {
    expect(worst(runAll(cases))).toBeLessThanOrEqual(most);
  });

  it('when ten tasks have one thread, and they end at their need', () => {
    const runs = runAll([oneThread(2, 10), oneThread(4, 10)]);
    expect(worst(runs)).toBeLessThanOrEqual(9);
    expect(runs.filter(({ last }) => last < 10 || last > 11)).toEqual([]);
  });

  it('in a real tenfold spike, which is no trouble', () => {
    const spike = (instances) => fall(instances, 10, 60);
    const runs = runAll([spike(2), spike(15)]);
    expect(worst(runs)).toBeLessThanOrEqual(12);
    expect(runs.flatMap(({ marked }) => marked('overloaded'))).toEqual([]);
  });

  it('are back with collapse_hold=0s', () => {
    const run = closedLoop(fall(20, 0.1, 45, { settings: { collapse_hold: '0s' } }));
    expect([run.overloaded, run.withReason('collapsed')]).toEqual([12, []]);
  });
});

describe('a collapse', () => {
  const minutesFrom = (first, length) => Array.from({ length }, (_, index) => first + index);

  it('holds from its first pass, is trouble from its fifth, and is believed after an hour', () => {
    const run = closedLoop(
      fall(20, 0.1, 180, { settings: { down_window: '0s' }, throughStore: true }),
    );
    expect(run.withReason('collapsed')).toEqual(minutesFrom(START, 64));
    expect(run.marked('collapsed')).toEqual(minutesFrom(START + 4, 60));
    expect([63, 64, 179].map((after) => run.passes[START + after].count)).toEqual([20, 14, 2]);
    expect(run.passes[START + 10].text()).toContain(
      'the cpu load collapsed at 01:30 UTC, as when a dependency hangs: no scale-in until 02:34 UTC',
    );
  });

  it('is held for as long as collapse_hold says, and only once', () => {
    const run = closedLoop(fall(20, 0.1, 60, { settings: { collapse_hold: '5m' } }));
    expect(run.marked('collapsed')).toEqual(minutesFrom(START + 4, 5));
  });

  it('is not ended by a first reading that shows only part of the return', () => {
    const { demand, ...rest } = fall(20, 0.1, 20);
    const run = closedLoop({ ...rest, demand: (at) => (at === START + 20 ? 9 : demand(at)) });
    expect(run.passes.filter(({ count }) => count !== 20)).toEqual([]);
  });

  it('is held for request traffic from outside, but not for what may be a backlog', () => {
    const lowest = (external) =>
      Math.min(...closedLoop(fall(20, 0.1, 30, { external })).passes.map(({ count }) => count));
    expect(lowest({ name: 'haproxy', isTraffic: true })).toBe(20);
    expect(lowest({ name: 'prometheus' })).toBe(2);
    expect(lowest({ name: 'sqs', isQueue: true })).toBe(2);
  });

  it.each([
    ['sits at a ceiling that its load fits under', { settings: { schedule: 'daily UTC max=20' } }],
    ['is over a low target at its max', { settings: { max: 20, cpu: '40%' } }],
    ['gets more cpus in the middle of it', { cpusAt: (at) => (at < START + 20 ? 1 : 1.1) }],
    [
      'had one idle minute between passes without data',
      {
        demand: (at) => (at === 27 || during(at, START, 45) ? 1.6 : 16),
        around: (at) => during(at, 20, 15) && at !== 27 && { readings: [NO_READING] },
      },
    ],
  ])('is held for an app that %s', (_name, app) => {
    const run = closedLoop(fall(20, 0.1, 45, app));
    expect([run.overloaded, run.marked('collapsed').length]).toEqual([0, 41]);
  });

  it('is not seen in the idle use that goes with the tasks of an oversized app', () => {
    const demand = (at, serving) => 0.3 + 0.1 * (at < 60 ? 40 : serving);
    const around = (at) => ({
      lastConfigChangeAt: at < 50 ? 1 : MIDNIGHT + 50 * 60_000,
      deployments: at < 60 ? ['slow'] : [],
    });
    const run = closedLoop({ instances: 40, minutes: 120, demand, around });
    expect([run.last, run.withReason('collapsed')]).toEqual([1, []]);
  });

  it('lets a stale count be restored, though the readings are low', () => {
    const redeployed = { instances: 4, placed: 4, lastConfigChangeAt: 2 };
    const around = (at) => (at === START + 20 ? redeployed : { lastConfigChangeAt: 1 });
    expect(closedLoop(fall(20, 0.1, 45, { around })).passes[START + 20].count).toBe(20);
  });

  it('is no trouble where min keeps the count anyway', () => {
    expect(closedLoop(fall(20, 0.1, 30, { settings: { min: 20 } })).marked('collapsed')).toEqual(
      [],
    );
  });

  it('is held in the day for an app that idles at night', () => {
    const hang = 2 * DAY + 14 * 60;
    const demand = (at) => (during(at % DAY, 480, 600) && !during(at, hang, 30) ? 16 : 1);
    const run = closedLoop({ instances: 2, minutes: hang + 60, demand });
    expect(run.passes.slice(hang).filter(({ overloaded }) => overloaded)).toEqual([]);
  });
});

describe('no trouble is marked in eight days of', () => {
  const wave = (at) => (1 - Math.cos((2 * Math.PI * at) / DAY)) / 2;
  const night = { schedule: '20:00-07:00 UTC max=1' };
  it.each([
    ['spikes', { demand: (at) => (at % 400 > 360 ? 40 : 4) }],
    ['evenings', { demand: (at) => 2 + 18 * wave(at) }],
    ['a nightly job', { demand: (at) => (during(at % DAY, 120, 150) ? 16 : 1) }],
    ['office hours', { demand: (at) => (during(at % DAY, 480, 600) ? 16 : 1) }],
    [
      'a queue',
      { demand: (at) => (at % 600 < 400 ? 16 : 0), external: { name: 'sqs', isQueue: true } },
    ],
    ['a ceiling', { demand: () => 8, settings: night }],
  ])('%s', (_name, app) => {
    for (const policy of ['target', 'predictive']) {
      const settings = { policy, ...app.settings };
      const { passes } = closedLoop({
        instances: 5,
        minutes: 8 * DAY,
        noise: 0.04,
        ...app,
        settings,
      });
      expect(passes.flatMap(({ troubles }) => troubles)).toEqual([]);
    }
  });
});

describe('going back', () => {
  it('goes straight to the count from before a fall, once', () => {
    const isBusy = (at) => at < START || at === 300 || at === 400;
    const run = closedLoop({
      instances: 20,
      minutes: 420,
      demand: (at) => (isBusy(at) ? 16 : 1.6),
    });
    expect([300, 400].map((at) => run.passes[at].count)).toEqual([20, 3]);
    expect(run.passes[300].text()).toContain(
      'the load is back after a sharp fall: going back to 20',
    );
  });

  it('does not wait for a small scale-out that a partial reading caused', () => {
    const demand = steps({ 0: 16, [START]: 1.5, 300: 1.9, 301: 16 });
    const { passes } = closedLoop({ instances: 20, minutes: 302, demand });
    expect(passes.slice(299).map(({ count }) => count)).toEqual([2, 3, 20]);
  });

  it('forgets a fall after a day', () => {
    expect(closedLoop(fall(20, 0.1, DAY + 10)).withReason('restored')).toEqual([]);
  });

  it('forgets a fall once the load has been back for 45 minutes', () => {
    const demand = steps({ 0: 16, [START]: 6.4, 150: 9, 300: 16 });
    const run = closedLoop({ instances: 20, minutes: 320, startup: 1, demand });
    expect(run.withReason('restored').filter((at) => at >= 300)).toEqual([]);
  });

  it.each([
    ['at once', 0, [420]],
    ['50 minutes later', 50, [470]],
    ['70 minutes later', 70, []],
  ])('after a ceiling, when the load comes %s', (_name, delay, minutes) => {
    const run = closedLoop({
      instances: 20,
      minutes: 520,
      settings: { schedule: '01:00-07:00 UTC max=2' },
      demand: (at) => (at < 60 || at >= 420 + delay ? 16 : 1.5),
    });
    expect(run.withReason('restored')).toEqual(minutes);
  });
});

describe('one core', () => {
  it('advises cpus=1, and reads cpu as a share of one core', () => {
    const { passes } = closedLoop(oneThread(2, 10, { throughStore: true }));
    expect(passes.at(-1).text()).toBe(
      'cpu is at 80% of 1 core, target 80%: near enough; the tasks use one core at most, so cpu is read as a share of one: cpus=1 would serve as much as cpus=2',
    );
  });

  it.each([
    [1, 10],
    [2, 5],
  ])('is not looked for with cpu_cores=%d', (cpu_cores, count) => {
    const run = closedLoop(oneThread(4, 10, { threads: cpu_cores, settings: { cpu_cores } }));
    expect([run.overloaded, run.last, run.withReason('one-core')]).toEqual([0, count, []]);
  });

  it('is found under a target that one core can never reach', () => {
    const run = closedLoop(oneThread(1, 10, { settings: { cpu: '150%' } }));
    expect(run.last).toBe(10);
  });

  it('costs an app with many threads that sits at one core a trial an hour', () => {
    const run = closedLoop({
      cpus: 2,
      instances: 4,
      minutes: 480,
      demand: () => 4,
      settings: { min: 4 },
    });
    const trials = run.passes.filter(({ count }, at) => count > (run.passes[at - 1]?.count ?? 4));
    expect(trials.map(({ count }) => count)).toEqual(Array(8).fill(5));
    expect(run.instanceMinutes / (4 * 480)).toBeLessThan(1.05);
  });

  it('is not tried on an app that has used more than one core', () => {
    const demand = (at) => (at < 5 ? 6 : 4);
    const run = closedLoop({ cpus: 2, instances: 4, minutes: 200, demand, settings: { min: 4 } });
    expect(run.withReason('one-core')).toEqual([]);
  });

  it.each([
    ['one pass', 1],
    ['ten minutes', 10],
  ])('is kept or found again after a burst of %s', (_name, length) => {
    const isBurst = (at) => during(at, 100, length);
    const demand = (at, serving) => (isBurst(at) ? 1.3 * serving : 8);
    const run = closedLoop(oneThread(2, 10, { demand, threadsAt: (at) => (isBurst(at) ? 2 : 1) }));
    expect(run.last).toBeGreaterThanOrEqual(10);
    expect(run.overloaded).toBeLessThan(20);
  });

  it('is not concluded from a task that warms up after a restart', () => {
    const tasks = [
      ...Array(3).fill({ sample: { value: 0.5 }, warm: true, healthy: true }),
      { sample: STARTING },
    ];
    const restarting = { serving: 3, readings: [{ ...summarize('cpu', 0.5, 0, tasks), cores: 2 }] };
    const around = (at) => at === 5 && restarting;
    const app = { cpus: 2, instances: 4, minutes: 9, demand: () => 4, settings: { cpu: '50%' } };
    expect(closedLoop({ ...app, around }).withReason('one-core')).toEqual([]);
  });

  it.each([
    [12, 12],
    [10, 10],
  ])('is trouble for ten tasks that are overloaded under max=%d', (max, count) => {
    const run = closedLoop(oneThread(2, 10, { demand: () => 20, settings: { min: 10, max } }));
    expect([run.last, run.passes.at(-1).troubles]).toEqual([count, ['over-target-at-max']]);
  });

  it('is given up when the tasks use more', () => {
    // The load falls just as the app shrinks, which looks like one thread.
    const demand = steps({ 0: 10, 6: 7, 100: 16 });
    const run = closedLoop({ cpus: 2, instances: 10, minutes: 140, demand });
    expect([run.withReason('one-core').at(-1), run.last]).toEqual([100, 10]);
  });
});

describe('scale-out without effect', () => {
  it('grows to max, names the likely causes, and stays trouble for ten minutes', () => {
    const demand = (at) => (at < 60 ? 1e6 : 12);
    const run = closedLoop({ instances: 2, minutes: 80, demand, settings: { max: 16 } });
    expect(run.passes[59].text()).toContain(
      'max is 16, and all of them are busy: if the load is not real, the likely causes are spinning, a dead dependency, idle use, or a job in every task',
    );
    expect(run.marked('over-target-at-max').at(-1)).toBe(69);
    expect(run.marked('overloaded')).toEqual([]);
  });
});

describe('an overload that no order ends', () => {
  const overloaded = (more) => closedLoop({ instances: 4, minutes: 60, demand: () => 8, ...more });
  const stuck = { around: () => ({ deployments: ['stuck'] }) };
  it.each([
    ["behind the owner's deployment", stuck, 'a deployment that Pacer did not start has not ended'],
    ['whose new tasks never start', { startup: 600 }, 'the others are not starting to serve'],
    ['on a queue', { ...stuck, external: { name: 'sqs', isQueue: true } }, 'a deployment'],
    ['that is short of saturation', { ...stuck, demand: () => 3.7 }, 'a deployment'],
  ])('%s is trouble after 15 minutes', (_name, app, cause) => {
    const run = overloaded(app);
    expect(run.marked('overloaded')).toEqual(Array.from({ length: 45 }, (_, at) => 15 + at));
    expect(run.passes[15].text()).toMatch(new RegExp(`overloaded for 15m with 4 of .*: ${cause}`));
  });

  it('is trouble at once under a pause, and so is a count below min', () => {
    const run = overloaded({ settings: { paused: true, min: 6 } });
    expect([run.last, run.passes[0].troubles]).toEqual([4, ['overloaded', 'below-min']]);
  });

  it('is no trouble in shadow', () => {
    const around = () => ({ instances: 4, placed: 4 });
    expect(
      overloaded({ startup: 600, around, settings: { shadow: true } }).marked('overloaded'),
    ).toEqual([]);
  });
});

it('takes one step an interval, however many passes fall in it', () => {
  const counts = (seconds, demand) =>
    closedLoop({
      instances: 40,
      minutes: 4,
      startup: 1,
      demand: () => demand,
      external: { name: 'prometheus' },
      settings: { down_window: '0s', max: 1000 },
      around: (pass) => ({ now: MIDNIGHT + pass * seconds * 1000 }),
    }).passes.map(({ count }) => count);
  expect(counts(30, 1)).toEqual([28, 28, 20, 20]);
  expect(counts(30, 800)).toEqual([80, 80, 160, 160]);
  expect(counts(55, 1)).toEqual([28, 20, 14, 10]);
});
