import { describe, expect, it } from 'vitest';
import { decideOnce, NOON, times } from '../support/deciding.js';

const check = (_name, given, count, codes) => expect(decideOnce(given)).toEqual({ count, codes });
const sick = (value) => ({ value, healthy: false });
const hung = { value: 1, assumed: 'no answer' };

describe('the need, at a target of 80%', () => {
  it.each([
    ['rounds up', { tasks: times(10, 0.97) }, 13, ['above-target']],
    ['is not moved by float noise', { tasks: times(10, 0.96) }, 12, ['above-target']],
    ['stays at the edge of the tolerance', { tasks: times(10, 0.88) }, 10, ['within-tolerance']],
    [
      'stays at a hair over target, on a first run too',
      { tasks: times(10, 0.81) },
      10,
      ['within-tolerance'],
    ],
    ['falls with the load', { tasks: times(10, 0.6) }, 8, ['below-target']],
    ['grows an app of one', { tasks: [1] }, 2, ['above-target', 'saturated']],
    ['grows an app of two', { tasks: [1, 1] }, 3, ['above-target', 'saturated']],
    ['does not shrink into overload', { tasks: [0.59, 0.59] }, 2, ['below-target']],
    ['never reaches zero on a task signal', { tasks: [0] }, 1, ['below-target']],
    [
      'ignores the tolerance when saturated',
      { tasks: times(10, 1), settings: { cpu: '95%' } },
      11,
      ['above-target', 'saturated'],
    ],
    [
      'takes the offset off both sides',
      { tasks: times(10, 0.95), settings: { offset: '30%' } },
      13,
      ['above-target'],
    ],
    [
      'leaves out a task whose counter fell',
      { tasks: [...times(9, 0.8), null] },
      10,
      ['within-tolerance'],
    ],
    [
      'counts a silent task at the mean when growing',
      { tasks: [...times(9, 1), null] },
      13,
      ['above-target', 'saturated'],
    ],
    [
      'counts a silent task at target when shrinking',
      { tasks: [...times(8, 0.55), null, null] },
      8,
      ['below-target'],
    ],
    [
      'counts an unhealthy task at target when shrinking',
      { tasks: [...times(7, 0.5), ...times(3, sick(0))] },
      8,
      ['below-target'],
    ],
    [
      'does not order starting capacity twice',
      { tasks: [...times(10, 0.97), ...times(3, 'starting')] },
      13,
      ['above-target', 'starting'],
    ],
    [
      'grows when nine time out and one is idle',
      { tasks: [...times(9, hung), 0.1] },
      12,
      ['above-target'],
    ],
    ['holds with no value at all', { tasks: times(10, null) }, 10, ['no-data']],
    [
      'holds on one value in ten',
      { tasks: [0.1, ...times(9, null)] },
      10,
      ['below-target', 'thin-data'],
    ],
    [
      'holds at 60% coverage',
      { tasks: [...times(6, 0.1), ...times(4, null)] },
      10,
      ['below-target', 'thin-data'],
    ],
    [
      'shrinks at 70% coverage',
      { tasks: [...times(7, 0.6), ...times(3, null)] },
      9,
      ['below-target'],
    ],
    [
      'is the largest of the signals',
      { signals: { cpu: times(10, 0.1), http: times(10, 0.6) }, settings: { cpu: 80, http: 50 } },
      12,
      ['above-target'],
    ],
    [
      'does not shrink while one signal is blind',
      { signals: { cpu: times(10, 0.1), http: times(10, null) }, settings: { cpu: 80, http: 50 } },
      10,
      ['below-target', 'no-data'],
    ],
  ])('%s', check);
});

describe('limits', () => {
  it.each([
    ['at most doubles', { tasks: times(10, 2) }, 20, ['above-target', 'saturated', 'step-limit']],
    ['may always add four', { tasks: [5] }, 5, ['above-target', 'saturated', 'step-limit']],
    [
      'removes at most 30%, rounded down',
      { tasks: times(9, 0) },
      7,
      ['below-target', 'step-limit'],
    ],
    ['may always remove one', { tasks: [0, 0, 0] }, 2, ['below-target', 'step-limit']],
    [
      'stops at max',
      { tasks: times(10, 0.97), settings: { max: 11 } },
      11,
      ['above-target', 'at-max'],
    ],
    [
      'goes to max at once, without data',
      { tasks: times(10, null), settings: { max: 3 } },
      3,
      ['no-data', 'at-max'],
    ],
    [
      'goes to min at once, without data',
      { tasks: [null], settings: { min: 20 } },
      20,
      ['no-data', 'at-min'],
    ],
    [
      'a pause beats min',
      { tasks: [0.8], settings: { min: 5, paused: true } },
      1,
      ['within-tolerance', 'at-min', 'paused', 'below-min'],
    ],
    [
      'a pause of scale-in beats max',
      { tasks: times(4, 0.8), settings: { max: 2, paused: 'in' } },
      4,
      ['within-tolerance', 'at-max', 'paused'],
    ],
    [
      'a pause of scale-in lets the app grow',
      { tasks: times(10, 0.97), settings: { paused: 'in' } },
      13,
      ['above-target'],
    ],
    ['leaves a suspended app alone', { tasks: [], settings: { min: 2 } }, 0, ['suspended']],
  ])('%s', check);
});

describe('whether it is safe to act', () => {
  const busy = { tasks: times(10, 0.97) };
  const own = { ownDeployment: { id: 'ours', scaleOut: true }, deployments: ['ours'] };
  const waiting = (forOffers) => ({
    placed: 9,
    waiting: 1,
    queue: forOffers ? 'offers' : 'back-off',
  });
  it.each([
    [
      "waits for someone else's deployment",
      { ...busy, deployments: ['theirs'] },
      10,
      ['above-target', 'deploying'],
    ],
    ['raises over its own scale-out', { ...busy, ...own }, 13, ['above-target']],
    [
      'does not raise over its own scale-in',
      { ...busy, ...own, ownDeployment: { id: 'ours', at: NOON - 60_000 } },
      10,
      ['above-target', 'deploying'],
    ],
    [
      'raises over its own scale-in that is slow to end',
      { ...busy, ...own, ownDeployment: { id: 'ours', at: NOON - 120_000 } },
      13,
      ['above-target'],
    ],
    [
      'does not force when another runs too',
      { ...busy, ...own, deployments: ['ours', 'theirs'] },
      10,
      ['above-target', 'deploying'],
    ],
    [
      'does not force when the queue is unknown',
      { ...busy, ...own, placed: 9, queue: 'unknown' },
      10,
      ['above-target', 'deploying', 'marathon-error'],
    ],
    [
      'does not raise on a full cluster',
      { ...busy, ...waiting(true) },
      10,
      ['above-target', 'cluster-full'],
    ],
    ['raises in crash back-off', { ...busy, ...waiting(false) }, 13, ['above-target']],
    [
      'does not lower, even to max, past an unlaunched instance',
      { tasks: times(10, 0.8), placed: 9, settings: { max: 5 } },
      10,
      ['within-tolerance', 'at-max', 'deploying'],
    ],
    [
      'holds a blue/green pair',
      { ...busy, peer: { id: '/green', running: true } },
      10,
      ['above-target', 'deploying'],
    ],
  ])('%s', check);
});
