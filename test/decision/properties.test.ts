import fc from 'fast-check';
import { expect, it } from 'vitest';
import { decideOnce, passes, times } from '../support/deciding.js';

const holds = (...property) =>
  fc.assert(fc.property(...property), { seed: 20_260_302, numRuns: 2000 });

const percent = (min, max) => fc.integer({ min, max }).map((value) => `${value}%`);
const value = fc.integer({ min: 0, max: 200 }).map((hundredths) => hundredths / 100);
const task = fc.oneof(
  { weight: 8, arbitrary: value },
  fc.constant(null),
  fc.constant('starting'),
  fc.record({ value, healthy: fc.constant(false) }),
);
const settings = fc
  .record({
    min: fc.integer({ min: 1, max: 12 }),
    span: fc.nat(40),
    cpu: percent(30, 120),
    offset: percent(0, 25),
    tolerance: percent(0, 30),
    up_step: percent(10, 500),
    down_step: percent(10, 100),
    paused: fc.constantFrom(false, false, false, true, 'in', 'out'),
  })
  .map(({ span, ...rest }) => ({ ...rest, max: rest.min + span }));

/** Scaled as a whole, so that idle and overloaded apps are as likely as middling ones. */
const app = fc
  .record({
    settings,
    tasks: fc.array(task, { minLength: 1, maxLength: 30, size: 'max' }),
    level: fc.constantFrom(0.2, 0.6, 1, 1.5),
    absent: fc.nat(2),
  })
  .map(({ settings, tasks, level, absent }) => ({
    settings,
    tasks: tasks.map((one) => (typeof one === 'number' ? one * level : one)),
    instances: tasks.length + absent,
  }));

const distance = (count, { min, max }) => Math.max(0, min - count, count - max);

it('an order never leaves min..max or moves further from it', () =>
  holds(app, fc.array(fc.array(task, { maxLength: 30 }), { maxLength: 8 }), (first, later) => {
    const pass = passes({ settings: { ...first.settings, down_window: '1m' } });
    let { instances } = first;
    for (const tasks of [first.tasks, ...later]) {
      const { count } = pass({ tasks, instances });
      expect(Number.isInteger(count)).toBe(true);
      if (count !== instances) expect(distance(count, first.settings)).toBe(0);
      instances = count;
    }
  }));

it('more load never gives fewer instances', () =>
  holds(app, fc.array(value, { minLength: 30, maxLength: 30 }), (given, extra) => {
    const tasks = given.tasks.map((one, index) =>
      typeof one === 'number' ? one + extra[index] / 4 : one,
    );
    expect(decideOnce({ ...given, tasks }).count).toBeGreaterThanOrEqual(decideOnce(given).count);
  }));

it("losing a healthy task's value that was at or under target never gives fewer", () =>
  holds(app, fc.nat(), (given, pick) => {
    const target = Number.parseInt(given.settings.cpu, 10) / 100;
    const candidates = [...given.tasks.keys()].filter(
      (index) => typeof given.tasks[index] === 'number' && given.tasks[index] <= target,
    );
    fc.pre(candidates.length > 0);
    const tasks = given.tasks.with(candidates[pick % candidates.length], null);
    expect(decideOnce({ ...given, tasks }).count).toBeGreaterThanOrEqual(decideOnce(given).count);
  }));

it('repeating a pass that no step limited orders nothing more', () =>
  holds(app, (given) => {
    const pass = passes({ settings: { ...given.settings, down_window: '0s' } });
    const first = pass({
      tasks: given.tasks,
      instances: given.instances,
      placed: given.tasks.length,
    });
    fc.pre(!first.codes.includes('step-limit'));
    const tasks = [
      ...given.tasks,
      ...times(Math.max(0, first.count - given.instances), 'starting'),
    ];
    expect(pass({ tasks, instances: first.count, placed: tasks.length }, 1).count).toBe(
      first.count,
    );
  }));
