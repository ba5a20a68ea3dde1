import * as z from 'zod';
import { MINUTE, MINUTES_A_DAY, minuteOf } from '../../base/clock.js';

const MINUTES_AN_HOUR = 60;
const HALF_HOUR = 30;

/** How far one miss moves the mean for its time of the hour or the day. All apps share these. */
const GAIN = { hourly: 0.08, halfHourly: 0.02, daily: 0.3 };
/** The half-hourly layer caps a miss at this many typical errors, leaving steps to the daily one. */
const CLIP = 3;
/** A minute's weight rises from 0 to 1 as the repeating share of its error goes from 10% to 90%. */
const TRUST = { from: 0.1, to: 0.9 };

/** For each minute of a cycle, the mean of the misses and their root mean square. */
const cycleSchema = (length: number) =>
  z.object({ mean: z.array(z.number()).length(length), size: z.array(z.number()).length(length) });
type Cycle = z.infer<ReturnType<typeof cycleSchema>>;

/**
 * How one signal's plain forecast misses, by the clock in UTC and in instances at 100%.
 * It has three layers, and each learns the part of a miss that the layers before it don't explain.
 */
export const seasonSchema = z.object({
  /** The last minute that has been learnt, counted from 1970, and how many have been. */
  until: z.number(),
  minutes: z.number().min(0),
  hourly: cycleSchema(MINUTES_AN_HOUR),
  halfHourly: z.array(z.number()).length(MINUTES_A_DAY / HALF_HOUR),
  daily: cycleSchema(MINUTES_A_DAY),
});
export type Season = z.infer<typeof seasonSchema>;

/** A minute, counted from 1970, and how far its load was above the plain forecast. */
export const missSchema = z.tuple([z.int().min(0), z.number()]);
export type Miss = z.infer<typeof missSchema>;

/** Rounds to the decimals that give `scale` this many significant digits, to save space. */
export function rounded(value: number, digits: number, scale = value): number {
  const factor = 10 ** Math.min(4, digits - 1 - Math.floor(Math.log10(Math.abs(scale))));
  return Math.round(value * factor) / factor + 0;
}

const zeros = (length: number): number[] => Array<number>(length).fill(0);
const emptyCycle = (length: number): Cycle => ({ mean: zeros(length), size: zeros(length) });
const copyOf = ({ mean, size }: Cycle): Cycle => ({ mean: mean.slice(), size: size.slice() });

const EMPTY: Season = {
  until: 0,
  minutes: 0,
  hourly: emptyCycle(MINUTES_AN_HOUR),
  halfHourly: zeros(MINUTES_A_DAY / HALF_HOUR),
  daily: emptyCycle(MINUTES_A_DAY),
};

const halfHourOf = (minute: number): number => Math.floor((minute % MINUTES_A_DAY) / HALF_HOUR);

/** A minute's mean miss, weighted by how far it stands out from noise. */
function trustedMean(cycle: Cycle, minute: number, error: number): number {
  const index = minute % cycle.mean.length;
  const mean = cycle.mean[index] ?? 0;
  if (mean === 0) return 0;
  const explained = mean ** 2 / ((cycle.size[index] ?? 0) ** 2 + error ** 2);
  return mean * Math.min(1, Math.max(0, (explained - TRUST.from) / (TRUST.to - TRUST.from)));
}

/** What to add to the plain forecast for this minute. `error` is the forecast's typical miss. */
export const recurringAt = (season: Season, minute: number, error: number): number =>
  trustedMean(season.hourly, minute, error) +
  (season.halfHourly[halfHourOf(minute)] ?? 0) +
  trustedMean(season.daily, minute, error);

function learnMinute(
  cycle: Cycle,
  minute: number,
  miss: number,
  gain: number,
  digits: number,
): void {
  const index = minute % cycle.mean.length;
  const mean = cycle.mean[index] ?? 0;
  const size = Math.sqrt((1 - gain) * (cycle.size[index] ?? 0) ** 2 + gain * miss ** 2);
  cycle.mean[index] = rounded(mean + gain * (miss - mean), digits, size);
  cycle.size[index] = rounded(size, digits);
}

/** Returns the season after these misses, and leaves the given one as it is. */
export function learnMisses(
  previous: Season | undefined,
  misses: readonly Miss[],
  error: number,
): Season {
  const before = previous ?? EMPTY;
  const season = {
    ...before,
    hourly: copyOf(before.hourly),
    halfHourly: before.halfHourly.slice(),
    daily: copyOf(before.daily),
  };
  const { hourly, halfHourly, daily } = season;
  for (const [minute, miss] of misses) {
    const half = halfHourOf(minute);
    const level = halfHourly[half] ?? 0;
    const afterHourly = miss - trustedMean(hourly, minute, error);
    const afterHalfHourly = afterHourly - level;
    // The gain starts at a half and falls with each cycle, so that a new season learns quickly.
    const gain = (least: number, length: number): number =>
      Math.max(least, 1 / (2 + Math.floor(season.minutes / length)));

    learnMinute(hourly, minute, miss, gain(GAIN.hourly, MINUTES_AN_HOUR), 3);
    const clipped = Math.min(CLIP * error, Math.max(-CLIP * error, afterHalfHourly));
    halfHourly[half] = rounded(level + GAIN.halfHourly * clipped, 3);
    learnMinute(daily, minute, afterHalfHourly, gain(GAIN.daily, MINUTES_A_DAY), 2);
    season.until = minute;
    season.minutes++;
  }
  return season;
}

/** A smaller rise, in typical errors or in instances, is not worth a mention. */
const NOTABLE = { errors: 2, instances: 0.5 };

/**
 * The first notable rise in the 24 hours from this minute on: when it begins, and how high it gets.
 */
export function nextRise(
  season: Season,
  now: number,
  error: number,
): { at: number; by: number } | undefined {
  const notable = Math.max(NOTABLE.errors * error, NOTABLE.instances);
  let rise: { at: number; by: number } | undefined;
  for (let minute = minuteOf(now); minute < minuteOf(now) + MINUTES_A_DAY; minute++) {
    const by = recurringAt(season, minute, error);
    if (by >= notable) rise = { at: rise?.at ?? minute * MINUTE, by: Math.max(by, rise?.by ?? 0) };
    else if (rise) break;
  }
  return rise;
}
