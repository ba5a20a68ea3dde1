import { describe, expect, it } from 'vitest';
import { runQueue } from '../../bench/queue-model.js';
import { decide } from '../../lib/decision/decide.js';
import { arrivingLoad } from '../../lib/decision/policies/wait-goal.js';
import { wordsFor } from '../../lib/decision/reason-text.js';
import { appStateSchema } from '../../lib/decision/state.js';
import { summarize, summarizeExternal } from '../../lib/signals/reading.js';
import { targetOf } from '../../lib/signals/registry.js';
import { sampleFor, sqs } from '../../lib/signals/sqs.js';
import { MINUTE, NOON, settingsOf, situationOf, times } from '../support/deciding.js';

const run = ({ jobTime = 10, pairs = [], ...model }) =>
  runQueue({
    startup: 2,
    jobTime,
    pairs: ['min=0', 'sqs_wait=60s', `sqs_job_time=${jobTime}s`, ...pairs],
    ...model,
  });

describe('a wait goal, on a modelled queue', () => {
  it.each([
    ['passes a minute apart', {}],
    ['passes 15 s apart', { interval: 15 }],
    ['passes 5 minutes apart', { interval: 300 }],
    ['8 messages an instance', { pairs: ['sqs_concurrency=8'] }],
    ['workers that fetch 10 messages ahead', { prefetch: 10 }],
    ['a start-up of 10 minutes', { startup: 10 }],
  ])('holds a flat load of 20 steady with %s', (_name, model) => {
    const { counts, p95, cost, actionsADay } = run({ loads: times(720, 20), skip: 120, ...model });
    expect(Math.min(...counts.slice(120))).toBeGreaterThanOrEqual(16);
    expect(Math.max(...counts.slice(120))).toBeLessThanOrEqual(28);
    expect(cost / 600).toBeLessThan(24);
    expect(p95).toBeLessThanOrEqual(60);
    expect(actionsADay).toBeLessThan(150);
  });

  it('does not leave one worker with a fifth more work than it can do', () => {
    const loads = [...times(60, 0.5), ...times(30, 1.2)];
    const { counts } = run({ loads, pairs: ['sqs_concurrency=20'] });
    expect([counts[59], counts[69]]).toEqual([1, 2]);
  });

  it('grows once a growing backlog misses the goal, though the average load still lags', () => {
    const loads = [...times(60, 0.3), ...times(30, 1.4)];
    const { counts } = run({ loads, pairs: ['sqs_concurrency=200'] });
    expect(counts.slice(59, 64)).toEqual([1, 1, 1, 1, 2]);
  });

  it('wakes one instance for one message, and sleeps again', () => {
    const { counts } = run({ loads: times(30, 0), batchAt: (minute) => Number(minute === 5) });
    expect(counts.slice(5, 7)).toEqual([0, 1]);
    expect(Math.max(...counts)).toBe(1);
    expect(counts[20]).toBe(0);
  });

  it('reaches zero within half an hour of the last message', () => {
    const { counts } = run({ loads: [...times(120, 20), ...times(31, 0)] });
    expect(counts[120]).toBeGreaterThan(17);
    expect(counts[150]).toBe(0);
  });

  it('takes an hourly batch for little more than its work and the down window', () => {
    const batchAt = (minute) => (minute % 60 === 0 ? 1200 : 0);
    const { counts, cost, p95 } = run({ loads: times(720, 2), skip: 120, batchAt });
    const work = 2 * 600 + 10 * 200;
    expect(cost / work).toBeLessThan(3.5);
    expect(counts[719]).toBeLessThanOrEqual(4);
    expect(p95).toBeLessThan(600);
  });
});

/** A run's counts, and each minute's decision and its words. */
function watch(model) {
  const decisions = [];
  const result = run({ ...model, onPass: (decision) => decisions.push(decision) });
  const textAt = (minute) => decisions[minute].reasons.map(wordsFor).join('; ');
  return { ...result, decisions, textAt };
}
const mean = (counts) => counts.reduce((sum, count) => sum + count) / counts.length;
const reserveIn = ({ reasons }) => reasons[0].work.reserve;

describe('a wait goal under a limit', () => {
  const during = (limits) => (minute) => (minute >= 60 && minute < 420 ? limits : {});
  const lacksRoom = { count: 8, reason: { code: 'cluster-full', fullAgents: 1 } };
  it.each([
    ['a ceiling', { pairs: ['schedule=01:00-07:00 UTC max=8'] }],
    ['a full cluster', { limitsAt: during({ allotment: { ceiling: lacksRoom } }) }],
  ])('runs about 11 for work for 10, two hours after six hours under %s of 8', (_name, limit) => {
    const { counts, decisions } = watch({ loads: times(600, 10), ...limit });
    expect(counts[400]).toBe(8);
    expect(mean(counts.slice(540))).toBeGreaterThan(10);
    expect(mean(counts.slice(540))).toBeLessThan(12.5);
    expect(reserveIn(decisions[540])).toBeLessThan(2);
  });
});

describe('a queue that feeds only some workers', () => {
  const oneGroup = { jobTime: 6, partitionsAt: () => 1, loads: times(180, 0.5) };
  const batchAt = (minute) => (minute === 60 ? 300 : 0);

  it('keeps one worker and a spare for a burst in one message group, and says why', () => {
    const { counts, textAt } = watch({ ...oneGroup, batchAt, source: 'fifo' });
    expect(Math.max(...counts)).toBeLessThanOrEqual(6);
    expect(counts.slice(78, 100)).toEqual(times(22, 2));
    expect(textAt(80)).toMatch(/work arrives for 0\.\d+ instances.*workers beyond 1 get no work/);
    expect(textAt(80)).toMatch(/overloaded for \d+m.*needs more partitions or message groups/);
    expect(counts[179]).toBeLessThanOrEqual(2);
  });

  it('comes back to those two when nothing told of the groups beforehand', () => {
    expect(run({ ...oneGroup, batchAt }).counts.slice(80, 100)).toEqual(times(20, 2));
  });

  const threePartitions = {
    partitionsAt: () => 3,
    max: 24,
    loads: [...times(60, 2), ...times(240, 5)],
  };
  it.each(['fifo', 'lag and rate', 'lag', 'list'])(
    'does not run to max with three partitions, by %s',
    (source) => {
      const { counts, decisions } = watch({ ...threePartitions, source });
      expect(Math.max(...counts)).toBeLessThan(24);
      expect(mean(counts.slice(120))).toBeLessThan(10);
      expect(Math.min(...counts.slice(70))).toBeGreaterThanOrEqual(3);
      expect(reserveIn(decisions[299])).toBeLessThan(3);
    },
  );

  it.each([3.3, 5])('does not get there by chance, with a lag alone and work for %s', (load) => {
    const loads = [...times(60, 2), ...times(300, load)];
    for (let index = 0; index < 6; index++) {
      const seed = 88_675_123 + index * 15_485_863;
      const { counts } = run({ ...threePartitions, loads, seed, source: 'lag' });
      expect(Math.max(...counts)).toBeLessThan(22);
    }
  });

  it.each(['fifo', 'lag and rate', 'lag'])('grows again with more partitions, by %s', (source) => {
    const partitionsAt = (minute) => (minute < 120 ? 3 : 24);
    const { counts, decisions } = watch({ ...threePartitions, partitionsAt, source });
    expect(Math.max(...counts.slice(120, 160))).toBeGreaterThan(15);
    expect(decisions[299].reasons[0].work.waiting).toBeLessThan(50);
  });

  describe.each(['sqs', 'fifo', 'sqs and rate', 'lag and rate', 'lag', 'list'])('%s', (source) => {
    const rise = [...times(60, 3), ...times(60, 20)];
    const minutesTo20 = ({ counts }) => counts.slice(60).findIndex((count) => count >= 20);

    it('is not seen in a sudden rise', () => {
      expect(minutesTo20(run({ source, loads: rise }))).toBeOneOf([2, 3, 4, 5]);
    });

    it('is not seen in a steady rise', () => {
      const loads = [...times(60, 3), ...times(60, 0).map((_, minute) => 3 + minute)];
      const { counts, p95 } = run({ source, loads });
      expect(counts[119]).toBeGreaterThan(55);
      expect(p95).toBeLessThan(240);
    });

    it('is not seen in workers that are three times slower than the settings say', () => {
      const pairs = ['sqs_wait=60s', 'sqs_job_time=10s'];
      const result = runQueue({ source, loads: rise, jobTime: 30, startup: 2, pairs });
      expect(minutesTo20(result)).toBeGreaterThan(0);
      expect(minutesTo20(result)).toBeLessThan(25);
    });
  });
});

it.each(['sqs', 'sqs and rate', 'lag and rate', 'lag'])(
  'finds no limit once a batch is done, by %s',
  (source) => {
    const batchAt = (minute) => (minute === 30 ? 600 : 0);
    const { decisions } = watch({ source, batchAt, loads: [...times(30, 3), ...times(200, 20)] });
    expect(decisions.filter(({ reasons }) => reasons[0].work.usable)).toEqual([]);
  },
);

describe.each(['lag', 'list', 'lag and rate', 'list and rate'])('a wait goal by %s', (source) => {
  it('holds a flat load of 20', () => {
    const { p95, cost } = run({ source, loads: times(720, 20), skip: 120 });
    expect(p95).toBeLessThanOrEqual(60);
    expect(cost / 600).toBeLessThan(25);
  });

  it('sleeps once the messages stop, and wakes for one', () => {
    const batchAt = (minute) => Number(minute === 200);
    const { counts } = run({ source, loads: [...times(60, 20), ...times(142, 0)], batchAt });
    expect(counts.slice(199)).toEqual([0, 0, 1]);
  });
});

/** Passes with given counts. A queue is `[waiting, inFlight]`, or `null` if it fails. */
function workers(typed = {}, stored = {}) {
  const settings = { min: 0, sqs_queue: 'a', sqs_wait: '60s', sqs_job_time: '10s', ...typed };
  const parsed = settingsOf({ max: 50, ...settings });
  let [state, now] = [stored, NOON];
  return (instances, queues, { after = MINUTE, others = [], ...rest } = {}) => {
    now += after;
    const samples = queues.map((counts) => {
      if (!counts) return { missing: 'no answer' };
      const [waiting, inFlight, more] = counts;
      return sampleFor(
        { value: waiting + inFlight, queue: { waiting, inFlight, ...more } },
        parsed,
      );
    });
    const reading = summarizeExternal('sqs', targetOf(sqs, parsed), samples);
    const seen = {
      signals: {},
      extraReadings: [reading, ...others],
      instances,
      serving: instances,
    };
    const decision = decide(situationOf({ settings, ...seen, now, ...rest }), state);
    const stored = JSON.stringify(appStateSchema.encode(decision.stateIfOrdered));
    state = appStateSchema.parse(JSON.parse(stored));
    const text = decision.reasons.map(wordsFor).join('; ');
    return { count: decision.count, text, load: arrivingLoad(reading, state) };
  };
}

describe('a wait goal, pass by pass', () => {
  it('gives an hour-long job one instance throughout, and a second job another', () => {
    const pass = workers({ sqs_job_time: '1h' });
    pass(0, [[0, 0]]);
    const counts = [pass(0, [[1, 0]]), pass(1, [[1, 0]], { serving: 0 })];
    for (let minute = 0; minute < 60; minute++) counts.push(pass(1, [[0, 1]]));
    expect(counts.map(({ count }) => count)).toEqual(times(62, 1));
    expect(pass(1, [[1, 1]]).count).toBe(2);
  });

  it('says what arrives, what waits and what the goal is', () => {
    const pass = workers();
    pass(9, [[0, 9]]);
    // In two minutes 9 instances were busy, and the backlog grew by 8 instance-minutes.
    const { load, text } = pass(9, [[48, 9]], { after: 2 * MINUTE });
    expect(load).toBe(13);
    expect(text).toMatch(
      /^sqs work arrives for 10.8 instances, plus [\d.]+ in reserve, with 9 jobs running and 48 messages waiting at 10s each and a wait goal of 1m: \d+ instances needed$/,
    );
  });

  it.each([
    ['a gap', 60 * MINUTE],
    ['a clock that went back', -60 * MINUTE],
  ])('takes no growth from %s', (_name, after) => {
    const pass = workers();
    pass(10, [[3000, 10]]);
    expect(pass(10, [[0, 9]], { after })).toMatchObject({ load: 9, count: 12 });
  });

  it('learns nothing from a sum that lacks a queue, and does not shrink on it', () => {
    const pass = workers({ sqs_queue: 'a,b', down_window: '0s' });
    pass(20, [
      [0, 2],
      [60, 18],
    ]);
    const partial = pass(20, [[0, 2], null]);
    expect(partial.count).toBeGreaterThanOrEqual(20);
    expect(partial.text).toMatch(/work arrives for 20 instances.*lacks a source/);
    expect(pass(20, [null, null]).count).toBe(20);
    expect(
      pass(20, [
        [0, 2],
        [60, 18],
      ]).load,
    ).toBe(20);
  });

  it('takes the load from a count of arrivals, and outlives a pass without it', () => {
    const pass = workers();
    const counted = [[0, 0, { inFlightUnknown: true, arrivalRate: 1.2 }]];
    expect(pass(30, counted).load).toBe(12);
    expect(pass(30, counted).load).toBe(12);
    expect(pass(30, [[0, 0, { inFlightUnknown: true }]]).load).toBe(12);
  });

  it('neither grows nor shrinks on one look at an empty backlog, which hides running jobs', () => {
    const pass = workers({ down_window: '0s' });
    expect(pass(20, [[0, 0, { inFlightUnknown: true }]]).count).toBe(20);
  });

  it('stops believing a count that misses the arrivals', () => {
    const pass = workers();
    const passes = times(30, 0).map(() => pass(10, [[0, 9, { arrivalRate: 0 }]]));
    expect(passes.at(-1).load).toBe(9);
  });

  it.each([
    ['scale_in=idle', { scale_in: 'idle' }],
    ['a plain scale-in', {}],
  ])('does not grow for failed messages that no worker reports, with %s', (_name, typed) => {
    const pass = workers({ http: '100%', http_path: '/load', ...typed });
    let last = { count: 1 };
    for (let minute = 0; minute < 30; minute++) {
      const signals = { http: times(last.count, 0) };
      last = pass(last.count, [[0, minute < 5 ? 0 : 50]], { signals, cannotWake: 'a test' });
      expect(last.count).toBe(1);
    }
    expect(last.text).toMatch(/messages in flight that no worker reports/);
    // A worker that is busy may have fetched them all.
    expect(pass(1, [[0, 50]], { signals: { http: [1] } }).count).toBeGreaterThan(1);
  });

  it('goes on from the state that release 0.1 stored', () => {
    const arrivals = { at: NOON, waiting: 6, busy: 9, latest: 9, load: 9, usual: 9, minutes: 500 };
    const queue = { startup: { takes: 180_000 }, arrivals: { ...arrivals, noise: 1, spare: 1 } };
    const pass = workers({}, appStateSchema.parse({ queue }));
    expect(pass(10, [[12, 10]]).load).toBe(11);
  });

  it('does not take idle CPUs for a report that no message is held', () => {
    const pass = workers({ cpu: '80%', scale_in: 'idle' });
    const idle = { sample: { value: 0 }, warm: true, healthy: true };
    const cpu = { ...summarize('cpu', 0.8, 0, [idle]), cores: 1 };
    expect(pass(1, [[0, 50]], { others: [cpu] }).count).toBeGreaterThan(1);
  });

  it('replaces unreachable instances', () => {
    const whole = workers()(10, [[30, 10]]).count;
    expect(workers()(13, [[30, 10]], { serving: 10, lost: 3 }).count).toBe(whole + 3);
  });

  it('builds up no reserve while max causes the wait', () => {
    const pass = workers({ max: 10 });
    for (let minute = 0; minute < 300; minute++) pass(10, [[600, 10]]);
    expect(pass(10, [[600 + 60, 10]]).text).toMatch(/plus 0\.\d+ in reserve/);
  });
});

it.each([
  [{ sqs: 5, sqs_wait: '1m', sqs_job_time: '1s' }, /SQS_WAIT.*can't be used with.*PACER_SQS/i],
  [{ sqs: 5, sqs_job_time: '1s' }, /SQS_JOB_TIME.*can't be used with/i],
  [{ sqs_wait: '1m', min: 0 }, 'needs sqs_job_time'],
  [{ sqs_job_time: '1s' }, 'needs sqs_wait'],
  [{ sqs_wait: '1m', sqs_job_time: '0s' }, 'above 0'],
  [{ sqs_wait: '60', sqs_job_time: '1s' }, 'needs a unit'],
  [{ sqs: 5, sqs_concurrency: 0 }, 'whole number from 1'],
  [{}, 'or sqs_wait and sqs_job_time'],
])('refuses %o', (typed, error) => {
  expect(() => settingsOf({ max: 9, sqs_queue: 'jobs', ...typed })).toThrow(error);
});
