import * as z from 'zod';
import { MINUTE, SECOND } from '../../base/clock.js';
import { EPSILON } from '../load.js';

/** Gains are for one minute. They serve all apps; bench/README.md says how they were chosen. */
const GAIN = { quick: 0.44, slow: 0.09, settled: 0.02, error: 0.02 };
const LEARNING_RATE = 0.03;
/** Keeps the weights from chasing misses that are no larger than usual. */
const DAMPING = 1.6;
/** The load that a saturated reading is taken to hide, in typical errors. */
const HIDDEN = { atFirst: 0.8, eachMinute: 0.35 };
/** A load this many typical errors above its forecast is a surprise. */
const SURPRISE = 5;
/** After this many start-ups of saturation, the forecast is no longer used. */
const LASTING_SATURATION = 2;

const FORGOTTEN_AFTER = 30 * MINUTE;
/** Passes that come closer together than this share one forecast. */
const SPACING = 30 * SECOND;

/** A forecast that is not due yet, with the two inputs that it was made from. */
const pendingSchema = z.object({
  due: z.number(),
  expected: z.number(),
  /** What `seasonal` adds to `expected` for the time of day. */
  recurring: z.number().optional(),
  jump: z.number(),
  trend: z.number(),
});
type Pending = z.infer<typeof pendingSchema>;

/** What has been learnt of one signal. Loads are in instances at 100%. */
export const forecastSchema = z.object({
  at: z.number(),
  /** The load that is expected one start-up after `at`. */
  load: z.number(),
  /** The mean size of the forecast's own misses, and how many it has seen. */
  error: z.number(),
  misses: z.number(),
  /** Running averages of the load, over about 2, 10 and 50 minutes. */
  quick: z.number(),
  slow: z.number(),
  settled: z.number(),
  /** How much of a jump above the quick average lasts, and how much of a trend goes on. */
  jumpWeight: z.number(),
  trendWeight: z.number(),
  pending: z.array(pendingSchema),
  saturatedMinutes: z.number(),
  surprised: z.boolean(),
});
export type Forecast = z.infer<typeof forecastSchema>;

export type LoadSample = { now: number; load: number; saturated: boolean; startup: number };

/** How `seasonal` joins in: it adds to the next forecast, and hears how the plain ones did. */
export type Correction = { recurring: number; onScored(plain: number, load: number): void };

/** How many passes after it was made a forecast is scored. */
export const passesUntilDue = (startup: number, interval: number): number =>
  Math.floor((startup - SPACING) / interval) + 1;

const clamp = (value: number, least: number, most: number): number =>
  Math.min(most, Math.max(least, value));

export const isLastingSaturation = (minutes: number, startup: number): boolean =>
  minutes * MINUTE > LASTING_SATURATION * startup;

const begin = ({ now, load }: LoadSample): Forecast => ({
  at: now,
  load,
  error: 0,
  misses: 0,
  quick: load,
  slow: load,
  settled: load,
  jumpWeight: 0.3,
  trendWeight: 0,
  pending: [],
  saturatedMinutes: 0,
  surprised: false,
});

/**
 * Scores the forecasts that have come due, learns from their misses, and makes the next. It sees
 * only the past.
 */
export function advance(
  previous: Forecast | undefined,
  sample: LoadSample,
  correction?: Correction,
): Forecast {
  const { now, load: seen, saturated, startup } = sample;
  const before =
    previous && now >= previous.at && now - previous.at <= FORGOTTEN_AFTER
      ? previous
      : begin(sample);
  const minutes = (now - before.at) / MINUTE;
  let { error, misses, jumpWeight, trendWeight } = before;

  const saturatedMinutes = saturated ? before.saturatedMinutes + minutes : 0;
  const hidden = saturated
    ? error * (HIDDEN.atFirst + HIDDEN.eachMinute * Math.max(0, saturatedMinutes - 1))
    : 0;
  const load = seen + Math.min(seen, hidden);
  let surprised = saturated && before.surprised;

  const pending: Pending[] = [];
  for (const made of before.pending) {
    if (made.due >= now + SPACING) {
      pending.push(made);
      continue;
    }
    // A saturated load is guessed from the error, so learning from it would inflate the error.
    if (isLastingSaturation(saturatedMinutes, startup)) continue;
    const { jump, trend } = made;
    correction?.onScored(made.expected, load);
    const expected = Math.max(0, made.expected + (made.recurring ?? 0));
    const miss = load - expected;
    surprised ||= seen - expected > SURPRISE * error + EPSILON;
    // Normalised least mean squares.
    const step =
      (LEARNING_RATE * miss) / (jump * jump + trend * trend + DAMPING * error * error + 1e-6);
    jumpWeight = clamp(jumpWeight + step * jump, 0, 1.5);
    trendWeight = clamp(trendWeight + step * trend, -1, 2);
    error += (Math.abs(miss) - error) * Math.max(GAIN.error, 1 / ++misses);
  }

  const quick = before.quick + (load - before.quick) * Math.min(1, GAIN.quick * minutes);
  const slow = before.slow + (load - before.slow) * Math.min(1, GAIN.slow * minutes);
  const settled = before.settled + (load - before.settled) * Math.min(1, GAIN.settled * minutes);
  const expected = Math.max(0, quick + jumpWeight * (load - quick) + trendWeight * (quick - slow));
  const recurring = correction?.recurring;
  if (now + startup - (pending.at(-1)?.due ?? 0) >= SPACING) {
    pending.push({
      due: now + startup,
      expected,
      recurring,
      jump: load - quick,
      trend: quick - slow,
    });
  }

  return {
    at: now,
    load: Math.max(0, expected + (recurring ?? 0)),
    error,
    misses,
    quick,
    slow,
    settled,
    jumpWeight,
    trendWeight,
    pending,
    saturatedMinutes,
    surprised,
  };
}
