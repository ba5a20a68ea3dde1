import { describe, expect, it } from 'vitest';
import { decide } from '../../lib/decision/decide.js';
import { learnMisses, nextRise } from '../../lib/decision/policies/season.js';
import { seasonsToFile } from '../../lib/decision/policies/seasonal.js';
import { startTiming, timeStartup } from '../../lib/decision/policies/startup.js';
import { wordsFor } from '../../lib/decision/reason-text.js';
import { pacerPolicy, simulate } from '../../lib/replay/model.js';
import { MINUTE, settingsOf, situationOf, times } from '../support/deciding.js';

const DAY = 1440;

/** Noise within ±1 that does not recur. */
const noise = (minute) => (Math.sin(minute * 12.9898) * 43_758.5453) % 1;
const loadsOf = (days, extra) =>
  Array.from({ length: days * DAY }, (_, minute) => 10 + noise(minute) + extra(minute));
const hourly = (minute) => (minute % 60 < 5 ? 15 : 0);
const office = (minute) => (minute % DAY >= 540 && minute % DAY < 1020 ? 15 : 0);

/** Replays the loads, and returns a function that scores one day. */
function replay(loads, policy, startup = 3) {
  const { ordered, ready } = simulate(
    { start: 0, loads },
    { capacity: 1, startup, skip: 0, min: 2, max: 1000 },
    pacerPolicy(settingsOf({ max: 1000, policy, cpu: '75%' }), 0),
  );
  return (day) => {
    const scores = { cost: 0, unserved: 0 };
    for (let minute = day * DAY; minute < (day + 1) * DAY; minute++) {
      scores.cost += ordered[minute];
      scores.unserved += Math.max(0, loads[minute] - ready[minute]);
    }
    return scores;
  };
}
const both = (loads, startup) =>
  ['seasonal', 'predictive'].map((policy) => replay(loads, policy, startup));

it.each([
  ['an hourly burst', hourly, 3],
  ['office hours', office, 3],
  ['office hours', office, 10],
  ['office hours', office, 25],
])('is ready for %s (%#), which predictive meets late', (_, extra, startup) => {
  const [seasonal, predictive] = both(loadsOf(8, extra), startup).map((day) => day(7));
  expect(seasonal.unserved).toBeLessThan(0.1 * predictive.unserved);
  expect(seasonal.cost).toBeLessThan(1.05 * predictive.cost);
});

it('begins early for a rise that is too steep for one step', () => {
  const loads = Array.from({ length: 3 * DAY }, (_, minute) => (minute % 60 < 10 ? 30 : 10));
  expect(replay(loads, 'seasonal')(2).unserved).toBe(0);
});

it('costs what predictive does where nothing recurs', () => {
  const [seasonal, predictive] = both(loadsOf(4, () => 0)).map((day) => day(3));
  expect(seasonal.cost / predictive.cost).toBeCloseTo(1, 1);
});

it.each([60, -60])('follows a peak that a clock change moves by %d minutes', (shift) => {
  const [seasonal, predictive] = both(
    loadsOf(13, (minute) => office(minute < 6 * DAY ? minute : minute - shift)),
  );
  expect(seasonal(6).cost).toBeLessThan(1.15 * predictive(6).cost);
  for (const day of [7, 8, 9]) {
    expect(seasonal(day).cost).toBeLessThan(1.05 * predictive(day).cost);
    expect(seasonal(day).unserved).toBeLessThanOrEqual(predictive(day).unserved);
  }
  expect(seasonal(12).unserved).toBeLessThan(0.1 * predictive(12).unserved);
});

describe('learning', () => {
  /** Passes over four instances that are never scaled, with a burst from a quarter past each hour. */
  function watch({ seconds = 60, hours = 8, skips = () => false, writes = () => true }) {
    let [state, seasons] = [{}, {}];
    const interval = seconds * 1000;
    const end = hours * 60 * MINUTE;
    for (let now = 0; now < end; now += interval) {
      const minute = now / MINUTE;
      if (skips(minute)) continue;
      const tasks = times(4, minute % 60 >= 15 && minute % 60 < 25 ? 0.9 : 0.2);
      const settings = { policy: 'seasonal' };
      ({ state } = decide(situationOf({ tasks, settings, now, interval, seasons }), state));
      if (writes(minute)) seasons = { ...seasons, ...seasonsToFile(state, seasons) };
    }
    const { error } = state.prediction.outlooks[0].forecast;
    return {
      riseAt: (nextRise(seasons.cpu, end, error).at - end) / MINUTE,
      minutes: seasons.cpu.minutes + state.unfiled.cpu.misses.length,
    };
  }

  it.each([
    [20, 15],
    [60, 15],
    [300, 11],
  ])('takes each minute once, with passes %d s apart', (seconds, riseAt) => {
    const learnt = watch({ seconds });
    expect(learnt.riseAt).toBe(riseAt);
    expect(learnt.minutes).toBeGreaterThanOrEqual(475);
    expect(learnt.minutes).toBeLessThanOrEqual(480);
  });

  it('loses nothing while writes fail for an hour', () => {
    expect(watch({ writes: (minute) => minute < 100 || minute > 160 })).toEqual(watch({}));
  });

  it('goes on after a gap of days, and learns nothing of the gap', () => {
    const skips = (minute) => minute >= 480 && minute < 79 * 60;
    expect(watch({ hours: 80, skips })).toEqual({ riseAt: 15, minutes: 477 + 57 });
  });
});

it.each([
  [536, 'the next recurring rise in cpu load is expected at 09:00 UTC (in 4m), by'],
  [541, 'a recurring rise in cpu load is expected now, by'],
  [660, 'the next recurring rise in cpu load is expected at 09:00 UTC (in 22h), by'],
])('says in minute %d of the day when the rise at 09:00 is due', (minute, words) => {
  const missAt = (at) => (at % DAY >= 540 && at % DAY < 543 ? 15 : 0);
  const misses = Array.from({ length: 7 * DAY }, (_, at) => [at, missAt(at)]);
  const season = learnMisses(undefined, misses, 0.5);
  const now = (7 * DAY + minute) * MINUTE + 1000;
  expect(wordsFor({ code: 'season', signal: 'cpu', season, now, error: 0.5 })).toContain(words);
});

it('times a start-up of 30 minutes, but not a long wait for offers', () => {
  const timing = startTiming({ takes: 20 * MINUTE }, 12, 0);
  const at = (minutes, more) => ({ instances: 12, serving: 12, now: minutes * MINUTE, ...more });
  expect(timeStartup(timing, at(30))).toEqual({ takes: 23 * MINUTE });
  expect(timeStartup(timing, at(31))).toEqual({ takes: 20 * MINUTE });
  const waiting = { queue: 'offers', waiting: 2 };
  expect(timeStartup(timing, at(16, { serving: 10, ...waiting }))).toEqual({ takes: 20 * MINUTE });
});
