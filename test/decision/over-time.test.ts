import { describe, expect, it } from 'vitest';
import { recordNeed } from '../../lib/decision/rules/down-window.js';
import { summarize } from '../../lib/signals/reading.js';
import { passes, times } from '../support/deciding.js';

const counts = (outcomes) => outcomes.map(({ count }) => count);
const idle = { tasks: times(10, 0.6) };

describe('the down window', () => {
  it('must have been watched in full', () =>
    expect(counts(passes().repeat(6, idle))).toEqual([10, 10, 10, 10, 10, 8]));

  it('goes to the highest need in it', () => {
    const pass = passes();
    pass.repeat(3, idle);
    pass({ tasks: times(10, 0.7) });
    expect(pass.repeat(2, idle)[1]).toEqual({ count: 9, codes: ['below-target', 'down-window'] });
  });

  it('stays small over a long, slow fall, and forgets no peak', () => {
    let window;
    const settings = { down_window: 86_400_000 };
    for (let minute = 0; minute < 500; minute++) {
      window = recordNeed(window, 1000 - minute, { now: minute * 60_000, settings });
    }
    expect([window.needs.length, window.needs[0].count]).toEqual([60, 1000]);
  });

  it('starts again when the count changed and changed back unseen', () => {
    const pass = passes();
    pass.repeat(5, { ...idle, version: 'v1' });
    expect(counts(pass.repeat(6, { ...idle, version: 'v3' }))).toEqual([10, 10, 10, 10, 10, 8]);
  });

  it('goes by time, not by the number of passes', () => {
    const pass = passes();
    expect(
      counts([1, 1, 1, 1, 1, 1, 119, 119, 56, 1].map((seconds) => pass(idle, seconds))),
    ).toEqual([...times(9, 10), 8]);
  });

  it.each([
    ['a gap of over three intervals', (pass) => pass(idle, 181)],
    ['a count changed by someone else', (pass) => pass({ tasks: times(11, 0.8) }) && pass(idle)],
  ])('starts again after %s', (_name, interrupt) => {
    const pass = passes();
    pass.repeat(5, idle);
    expect(interrupt(pass).count).toBe(10);
    expect(counts(pass.repeat(5, idle))).toEqual([10, 10, 10, 10, 8]);
  });

  it.each([
    ['a busy pass', 0.8],
    ['a pass without data', null],
  ])('waits its full length from the first low reading after %s', (_name, value) => {
    const pass = passes();
    pass.repeat(5, idle);
    pass({ tasks: times(10, value) });
    expect(counts(pass.repeat(6, idle))).toEqual([10, 10, 10, 10, 10, 8]);
  });

  it('is not held up by a pass that came too soon to have a CPU value', () => {
    const pass = passes();
    pass.repeat(5, idle);
    const tooSoon = summarize(
      'cpu',
      0.8,
      0,
      times(10, { sample: { missing: '', kind: 'too-soon' }, warm: true, healthy: true }),
    );
    expect(pass({ ...idle, readings: [tooSoon] }, 2)).toEqual({
      count: 10,
      codes: ['first-sample'],
    });
    expect(pass(idle).count).toBe(8);
  });
});

it('stops growing once the load is at target', () => {
  const pass = passes();
  expect(pass({ tasks: times(10, 0.97) }).count).toBe(13);
  expect(counts(pass.repeat(6, { tasks: times(13, 0.8) }))).toEqual(times(6, 13));
});

describe('lasting saturation', () => {
  it('doubles what serves', () => {
    const pass = passes();
    expect(counts([pass({ tasks: times(10, 1) }), pass({ tasks: times(13, 1) })])).toEqual([
      13, 26,
    ]);
  });
  it('does not double after a pass that was not saturated', () => {
    const pass = passes();
    expect(
      counts([
        pass({ tasks: times(10, 1) }),
        pass({ tasks: times(13, 0.8) }),
        pass({ tasks: times(13, 1) }),
      ]),
    ).toEqual([13, 13, 17]);
  });
  it('does not double when no task answered', () => {
    const pass = passes();
    const hung = { value: 1, assumed: 'no answer' };
    expect(counts([pass({ tasks: times(10, hung) }), pass({ tasks: times(13, hung) })])).toEqual([
      13, 17,
    ]);
  });
});

describe('instances that never arrive', () => {
  const crashing = (serving, instances) => ({ tasks: times(serving, 0.96), instances });

  it('are given up on after 15 minutes, and not again until more tasks serve', () => {
    const pass = passes();
    const first = pass.repeat(16, crashing(5, 10));
    expect(counts(first)).toEqual([...times(15, 10), 12]);
    expect(first[15].codes).toEqual(['above-target', 'stuck', 'overloaded']);
    expect(counts(pass.repeat(30, crashing(5, 12)))).toEqual(times(30, 12));
    expect(pass(crashing(6, 12)).count).toBe(15);
  });
});

describe('memory that does not fall', () => {
  const memory = (count, value, olderMean) => ({
    signals: { cpu: times(count, 0.1), memory: times(count, value) },
    olderMean,
  });
  const start = () => {
    const pass = passes({ settings: { memory: '70%' } });
    expect(pass(memory(10, 0.9)).count).toBe(13);
    return pass;
  };

  it('asks for no more', () =>
    expect(start()(memory(13, 0.9, 0.86))).toEqual({
      count: 13,
      codes: ['above-target', 'no-effect'],
    }));
  it('is judged by the older tasks', () => expect(start()(memory(13, 0.8, 0.9)).count).toBe(13));
  it('asks again once it has fallen by a twentieth', () =>
    expect(start()(memory(13, 0.85, 0.855)).count).toBe(16));
  it('is lifted by saturation once', () => {
    const pass = start();
    expect(counts([pass(memory(13, 0.99)), pass(memory(19, 0.99))])).toEqual([19, 19]);
  });
});

describe('a redeploy with a stale count', () => {
  const redeployed = (tasks, more) => ({
    tasks,
    lastConfigChangeAt: 9000,
    lastScalingAt: 9000,
    ...more,
  });
  const start = () => {
    const pass = passes({ lastConfigChangeAt: 1000, lastScalingAt: 1000 });
    pass({ tasks: times(20, 0.8) });
    return pass;
  };

  it('is undone once its deployment ends', () => {
    const pass = start();
    expect(
      counts(pass.repeat(8, redeployed(times(2, 'starting'), { deployments: ['theirs'] }))),
    ).toEqual(times(8, 2));
    expect(pass(redeployed(times(2, 'starting')))).toEqual({
      count: 20,
      codes: ['starting', 'restored'],
    });
  });
  it('stays while the app copes, and is undone if load comes within the window', () => {
    const pass = start();
    expect(counts([pass(redeployed([0.7, 0.7])), pass(redeployed([0.9, 0.9]))])).toEqual([2, 20]);
  });
  it('is forgotten after the window', () => {
    const pass = start();
    pass.repeat(7, redeployed([0.7, 0.7]));
    expect(pass(redeployed([0.9, 0.9])).count).toBe(3);
  });
  it('is left alone after a gap in passes', () =>
    expect(start()(redeployed([null, null]), 181).count).toBe(2));
  it('never undoes a plain scale', () => {
    expect(start()({ tasks: [null, null], lastScalingAt: 9000 }).count).toBe(2);
    expect(start()(redeployed([null, null], { lastScalingAt: 30_000 })).count).toBe(2);
  });
});
