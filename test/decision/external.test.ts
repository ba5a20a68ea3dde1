import { describe, expect, it } from 'vitest';
import { requestRate } from '../../lib/signals/haproxy.js';
import { parseBackends } from '../../lib/signals/haproxy-stats.js';
import { summarizeExternal } from '../../lib/signals/reading.js';
import { snapshotAges } from '../../lib/signals/snapshots.js';
import { decideOnce, passes, settingsOf, times } from '../support/deciding.js';
import { describeWith, sharedText } from '../support/needs.js';

function withSources(values, instances, cpu?) {
  const reading = summarizeExternal(
    'haproxy',
    100,
    values.map((value) => (value === null ? { missing: 'down' } : { value })),
  );
  const settings = { min: 0, haproxy: 100, ...(cpu && { cpu: '80%' }) };
  return decideOnce({ settings, instances, signals: cpu ? { cpu } : {}, extraReadings: [reading] });
}

it('a raised min wakes an app that fell asleep', () => {
  const pass = passes({
    instances: 0,
    signals: {},
    extraReadings: [summarizeExternal('haproxy', 100, [{ value: 0 }])],
  });
  expect([0, 5].map((min) => pass({ settings: { min, haproxy: 100 } }).count)).toEqual([0, 5]);
});

describe('an external signal with a target of 100', () => {
  it.each([
    ['asks for its value over the target', [[700, 550], 10], 13, ['above-target']],
    ['is never saturated', [[1050], 10], 10, ['within-tolerance']],
    ['wakes an app for any work at all', [[0.01], 0, []], 1, ['above-target']],
    ['lets an app sleep', [[0], 0, []], 0, ['within-tolerance']],
    ['leaves an app asleep without data', [[null], 0], 0, ['no-data']],
    ['takes the last, idle instance', [[0], 1, [0.3]], 0, ['below-target']],
    [
      'keeps the last instance while a task signal is blind',
      [[0], 1, [null]],
      1,
      ['below-target', 'no-data'],
    ],
    ['keeps instances that a task signal needs', [[0], 2, times(2, 0.8)], 2, ['within-tolerance']],
    ['grows on a partial sum', [[1250, null], 10], 13, ['above-target', 'no-data']],
    [
      'does not shrink on a partial sum',
      [[100, 100, 100, null], 10],
      10,
      ['below-target', 'no-data', 'thin-data'],
    ],
  ])('%s', (_name, given, count, codes) => expect(withSources(...given)).toEqual({ count, codes }));

  it.each([
    [215, 10],
    [290, 11],
  ])('applies the tolerance to the two reachable instances of ten, at %s', (value, count) => {
    const decision = decideOnce({
      settings: { haproxy: 100 },
      instances: 10,
      lost: 8,
      signals: {},
      extraReadings: [summarizeExternal('haproxy', 100, [{ value }])],
    });
    expect(decision.count).toBe(count);
  });

  it.each([
    [{ sqs: 10, sqs_queue: 'https://sqs.invalid/1/jobs' }, 'not its URL or ARN'],
    [{ sqs: 10 }, 'needs sqs_queue'],
    [{ prometheus_query: 'up' }, 'needs a target'],
    [{ haproxy: '1,000' }, 'write 1000 or 1.000'],
  ])('refuses %j', (settings, message) =>
    expect(() => settingsOf({ max: 5, ...settings })).toThrow(message),
  );
});

it.each([
  ['the rise of the counter', { total: 1600, uptime: 110 }, 10],
  ['the new count since a reload', { total: 200, uptime: 20 }, 10],
  ['the same when that has passed the old count', { total: 1500, uptime: 50 }, 30],
  ['nothing moments after a reload', { total: 0, uptime: 1 }, undefined],
  ['nothing after a reload at an unknown time', { total: 200 }, undefined],
])('a request rate is %s', (_name, current, value) => {
  const previous = { total: 1000, uptime: 50, takenAt: 0 };
  expect(
    requestRate(previous, { ...current, takenAt: 60_000 }, snapshotAges(60_000)).sample.value,
  ).toBe(value);
});

describeWith(['../shared'], 'a recorded HAProxy', () => {
  it('is read by column name', () => {
    expect(parseBackends(sharedText('captures/haproxy-stats.csv'))).toEqual([
      { name: 'admin', requests: 0, uptime: 1_422_928 },
      { name: 'app-domain-com', requests: 3_693_012, uptime: 1_422_928 },
      { name: 'Trans-Service', requests: 0, uptime: undefined },
    ]);
  });
});
