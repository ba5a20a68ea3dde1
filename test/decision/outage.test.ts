import { expect, it } from 'vitest';
import { extendTrail, levelOf, levelsBetween } from '../../lib/decision/load-trail.js';
import { signalLoads } from '../../lib/decision/usual-load.js';

const MINUTE = 60_000;
const trailOf = (passes) =>
  passes.reduce(
    (trail, [minute, load]) => extendTrail(trail, [{ signal: 'cpu', load }], minute * MINUTE),
    undefined,
  );

it('keeps an hour, at one character a minute', () => {
  const trail = trailOf(Array.from({ length: 400 }, (_, pass) => [pass / 2, 1 + (pass % 50)]));
  expect(Buffer.byteLength(trail.levels.cpu)).toBe(60);
});

it.each([
  [
    'a missed pass and an unknown load',
    [
      [0, 1],
      [2, null],
      [3, 2],
    ],
    [1, 2],
  ],
  [
    'a clock a day ahead',
    [
      [0, 1],
      [1441, 9],
      [2, 2],
    ],
    [2],
  ],
  [
    'a clock ten minutes ahead',
    [
      [0, 1],
      [11, 9],
      [2, 2],
    ],
    [1, 2],
  ],
  [
    'a clock a day behind',
    [
      [1500, 1],
      [61, 9],
      [1502, 2],
    ],
    [2],
  ],
  [
    'a stop of a day',
    [
      [0, 9],
      [1441, 9],
      [1442, 1],
      [1443, 2],
    ],
    [9, 1, 2],
  ],
])('keeps the right loads through %s', (_name, passes, loads) => {
  expect(levelsBetween(trailOf(passes), 'cpu', 0, 2000 * MINUTE)).toEqual(loads.map(levelOf));
});

it('keeps no loads, and so gives no vote, for an app that scales on a queue', () => {
  const reading = {
    name: 'haproxy',
    scope: 'external',
    value: 5,
    load: 5,
    measured: 1,
    sources: 1,
  };
  const signalsOf = (...readings) =>
    signalLoads({ settings: { max: 9 }, readings, instances: 5, now: 0 }).map(
      ({ signal }) => signal,
    );
  expect(signalsOf(reading)).toEqual(['haproxy']);
  expect(signalsOf(reading, { ...reading, name: 'sqs', isQueue: true })).toEqual([]);
});
