import { describe, expect, it } from 'vitest';
import { scheduledFloor, scheduleEdges } from '../../lib/decision/rules/schedule.js';
import { parseSchedule } from '../../lib/settings/schedule.js';
import { decideOnce, settingsOf } from '../support/deciding.js';

describe.each([
  [
    'mon-fri 08:00-20:00 Europe/Berlin min=10',
    {
      '03-02T06:59': 0,
      '03-02T07:00': 10,
      '03-02T18:59': 10,
      '03-02T19:00': 0,
      '03-07T12:00': 0,
      '03-30T06:00': 10,
    },
  ],
  [
    'fri 22:00-06:00 America/New_York min=4',
    { '03-06T05:00': 0, '03-07T03:00': 4, '03-07T10:59': 4, '03-07T11:00': 0, '03-08T04:00': 0 },
  ],
  [
    'fri-mon Asia/Kolkata min=2',
    { '03-05T18:29': 0, '03-05T18:30': 2, '03-09T18:29': 2, '03-09T18:30': 0 },
  ],
  [
    '2026-11-27..2026-11-30 UTC min=50',
    { '11-26T23:59': 0, '11-27T00:00': 50, '11-30T23:59': 50, '12-01T00:00': 0 },
  ],
  [
    '2026-11-27 18:00 to 2026-11-28 02:00 UTC min=5',
    { '11-27T17:59': 0, '11-27T18:00': 5, '11-28T01:59': 5, '11-28T02:00': 0 },
  ],
  [
    '2026-12-30 22:00-02:00 UTC min=5',
    { '12-30T01:00': 0, '12-30T22:00': 5, '12-31T01:59': 5, '12-31T22:00': 0 },
  ],
  ['daily UTC min=2; 12:00-24:00 UTC min=7', { '03-02T11:59': 2, '03-02T23:59': 7 }],
  // 02:30 does not happen on 29 March, and 02:00 to 03:00 happens twice on 25 October.
  [
    'sun 02:30-04:00 Europe/Berlin min=3',
    { '03-29T00:59': 0, '03-29T01:00': 3, '03-29T01:59': 3, '03-29T02:00': 0 },
  ],
  [
    'sun 02:00-03:00 Europe/Berlin min=3',
    { '10-24T23:59': 0, '10-25T00:00': 3, '10-25T01:59': 3, '10-25T02:00': 0 },
  ],
])('%s', (text, floors) => {
  it.each(Object.entries(floors))('at %s UTC is %i', (time, floor) => {
    expect(scheduledFloor(parseSchedule(text), Date.parse(`2026-${time}Z`))).toBe(floor);
  });
});

it.each([
  ' Monday – Friday  8:00 - 20:00 europe/berlin MIN = 10 ;',
  'weekdays 08:00-20:00 min=10 Europe/Berlin',
  'mon, tue,wed-fri 08:00-20:00 Europe/Berlin min=10',
])('reads %j as the clean form', (text) =>
  expect(parseSchedule(text)).toEqual(parseSchedule('mon-fri 08:00-20:00 Europe/Berlin min=10')),
);

it.each([
  ['mon 08:00-20:00 min=3', 'needs a time zone'],
  ['mon Europe/Berln min=3', '"Europe/Berln" is not an IANA time zone'],
  ['mon CET min=3', '"cet" is not days'],
  ['mon UTC', 'needs a count'],
  ['08:00-08:00 UTC min=3', 'ambiguous'],
  ['08:00-25:00 UTC min=3', 'not a time of day'],
  ['2026-02-30 UTC min=3', 'not a date'],
  ['2026-03-02..2026-03-01 UTC min=3', 'ends before it starts'],
  ['mon UTC min=3 tue UTC min=4', 'join several floors with ;'],
  ['mon UTC min=21', 'has a floor above PACER_MAX="20"'],
])('refuses %j', (schedule, message) =>
  expect(() => settingsOf({ max: 20, schedule })).toThrow(message),
);

it('raises an app to its floor at once, without data', () => {
  expect(decideOnce({ tasks: [null], settings: { schedule: 'mon UTC min=30' } })).toEqual({
    count: 30,
    codes: ['no-data', 'schedule'],
  });
});

it.each([
  ['20:00-07:00 Europe/Berlin max=0', ['03-28T19:00', '03-29T05:00', '03-29T18:00']],
  ['sun Asia/Kolkata min=2', ['03-28T18:30', '03-29T18:30', '03-30T18:30']],
  ['2026-11-27T18:30..2026-11-28T02:00 UTC min=5', ['11-27T00:00', '11-27T18:30', '11-28T00:00']],
])('finds the edges of %s', (text, times) => {
  const edges = scheduleEdges(parseSchedule(text), Date.parse('2026-03-28T12:00Z'));
  expect(edges.slice(0, 3)).toEqual(times.map((time) => Date.parse(`2026-${time}Z`)));
});
