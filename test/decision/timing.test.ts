import { describe, expect, it } from 'vitest';
import { summarizeExternal } from '../../lib/signals/reading.js';
import { decideOnce, NOON, passes, settingsOf, times } from '../support/deciding.js';

const counts = (outcomes) => outcomes.map(({ count }) => count);

describe('up_window', () => {
  const at = (value, count = 10) => ({ tasks: times(count, value) });
  const start = () => passes({ settings: { up_window: '3m' } });

  it('waits, and then goes to the lowest need', () => {
    const pass = start();
    const outcomes = [1.6, 0.96, 1.2, 1.2].map((value) => pass(at(value)));
    expect(counts(outcomes)).toEqual([10, 10, 10, 12]);
    expect(outcomes[0].codes).toContain('up-window');
  });

  it('still waits after a scale-out that only min asked for', () => {
    const pass = passes({ settings: { up_window: '3m', min: '11' } });
    expect(counts([pass(at(0.5)), pass(at(1.6, 11))])).toEqual([11, 11]);
  });

  it('starts again after a pass that needs no more', () => {
    const pass = start();
    expect(
      counts([0.96, 0.96, 0.8, 0.96, 0.96, 0.96, 0.96].map((value) => pass(at(value)))),
    ).toEqual([...times(6, 10), 12]);
  });

  it('neither counts nor breaks for a pass without a value', () => {
    const pass = start();
    expect(counts([0.96, 0.96, null, null, 0.96, 0.96].map((value) => pass(at(value))))).toEqual([
      ...times(5, 10),
      12,
    ]);
  });

  it('is not repeated while the load keeps rising, and is once it has settled', () => {
    const pass = start();
    pass.repeat(4, at(0.96));
    expect(pass({ tasks: [...times(10, 0.96), 'starting', 'starting'] }).count).toBe(12);
    expect(pass(at(0.93, 12)).count).toBe(14);
    pass(at(0.8, 14));
    expect(pass(at(0.96, 14)).count).toBe(14);
  });
});

describe('fallback', () => {
  const queue = (sample, instances) => ({
    signals: {},
    instances,
    extraReadings: [summarizeExternal('sqs', 10, [sample])],
  });
  const LOST = { missing: 'down' };
  const start = (more = {}) =>
    passes({ settings: { min: 0, sqs: 10, sqs_queue: 'q', fallback: 8, ...more } });

  it.each([
    [{}, 8],
    [{ max: 6 }, 6],
    [{ schedule: 'UTC max=3' }, 3],
  ])('wakes an app after five minutes without a value, with %o to %d', (more, count) => {
    const outcomes = start(more).repeat(6, queue(LOST, 0));
    expect(counts(outcomes)).toEqual([0, 0, 0, 0, 0, count]);
    expect(outcomes[5].codes).toContain('fallback');
  });

  it('waits again after a value, and lowers nothing', () => {
    const pass = start();
    pass.repeat(4, queue(LOST, 2));
    pass(queue({ value: 20 }, 2));
    expect(counts(pass.repeat(5, queue(LOST, 2)))).toEqual(times(5, 2));
    expect(pass(queue(LOST, 12)).count).toBe(12);
  });
});

describe('a ceiling', () => {
  it.each([
    ['UTC max=6; daily UTC max=4', 4],
    ['UTC max=1', 1],
    ['UTC max=1; UTC min=7', 7],
    ['13:00-14:00 UTC max=1', 13],
  ])('%s gives a busy app with min=3 a count of %d', (schedule, count) => {
    expect(decideOnce({ tasks: times(10, 1), settings: { min: 3, schedule } }).count).toBe(count);
  });

  it('may not be under the floor of its own entry', () => {
    expect(() => settingsOf({ max: 9, schedule: 'UTC min=5 max=2' })).toThrow(
      'min=5 is above max=2',
    );
  });

  const settings = { min: 2, schedule: '12:00-12:02 UTC max=0' };

  it('of 0 puts an app to sleep quietly, even while instances wait, and it returns to min', () => {
    const pass = passes({ settings });
    const waiting = { waiting: 3, queue: 'offers' };
    expect(pass({ tasks: times(2, 0.9), instances: 5, placed: 2, ...waiting }).count).toBe(0);
    expect(pass({ tasks: [] })).toEqual({ count: 0, codes: ['schedule'] });
    expect(pass({ tasks: [] })).toEqual({ count: 2, codes: ['at-min'] });
  });

  it.each([
    [NOON + 30_000, 2],
    [NOON - 30_000, 0],
  ])('tells a sleeping app from a suspended one without any state', (lastScalingAt, count) => {
    expect(decideOnce({ tasks: [], settings, lastScalingAt, now: NOON + 3_600_000 }).count).toBe(
      count,
    );
  });
});
