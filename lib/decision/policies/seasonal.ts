import * as z from 'zod';
import { MINUTE, minuteOf } from '../../base/clock.js';
import type { DecisionInput } from '../types.js';
import { advance, type Forecast, type LoadSample, passesUntilDue } from './forecast.js';
import type { Policy } from './policy.js';
import { type PredictiveState, predict, predictive } from './predictive.js';
import { learnMisses, type Miss, missSchema, recurringAt, rounded, type Season } from './season.js';

/** A miss must be stored before the next hour's forecast needs it, up to 30 minutes early. */
const FILED_EVERY_MINUTES = 30;
/** The record stays small while a season can't be written, or an overload does not end. */
const MOST_KEPT = 120;

/** What one signal has shown since its season was last written. */
const unfiledSchema = z.object({
  /** The last minute that was scored. */
  last: z.number(),
  misses: z.array(missSchema),
  /**
   * The minutes of an overload that has not ended:
   * each with its plain forecast and its guessed load.
   */
  overloaded: z.array(z.tuple([z.int().min(0), z.number(), z.number()])),
});
type Unfiled = z.infer<typeof unfiledSchema>;

export const seasonalState = z.object({ unfiled: z.record(z.string(), unfiledSchema).optional() });
type SeasonalState = PredictiveState & z.infer<typeof seasonalState>;

/** An app's seasons, by signal. They are too large for its state, so they come with the input. */
export type Seasons = Readonly<Record<string, Season>>;

/** Like `predictive`, but it corrects the forecast by its past misses at that time of day. */
export const seasonal: Policy<SeasonalState> = {
  usesSeasons: true,

  learn(previous, input) {
    const unfiled = { ...previous.unfiled };
    const prediction = predict(previous.prediction, input, (before, sample, signal) => {
      const season = input.seasons?.[signal];
      let notes = withoutFiled(unfiled[signal], season, minuteOf(input.now));
      const ahead = passesUntilDue(sample.startup, input.interval) * input.interval;
      const recurringIn = (delay: number): number =>
        season ? recurringAt(season, minuteOf(input.now + delay), before?.error ?? 0) : 0;
      const recurring = recurringIn(ahead);
      const forecast = advance(before, sample, {
        recurring,
        onScored(plain, load) {
          notes = noteMiss(notes, plain, load, sample, input);
        },
      });
      unfiled[signal] = notes;
      // A rise that is too steep for one pass's step has to begin a pass earlier.
      const nextLoad = forecast.load - recurring + recurringIn(ahead + input.interval);
      return holdExpectedRise(forecast, nextLoad / (1 + input.settings.up_step));
    });
    return { prediction, unfiled };
  },

  need(present, input, state) {
    const need = predictive.need(present, input, state);
    const { name: signal, followsLoad } = present.reading;
    if (!followsLoad) return need;
    const season = input.seasons?.[signal];
    const error = errorOf(state, signal);
    return {
      ...need,
      reasons: [...need.reasons, { code: 'season', signal, season, now: input.now, error }],
    };
  },

  afterScaleOut: predictive.afterScaleOut,
};

const errorOf = ({ prediction }: SeasonalState, name: string): number =>
  prediction?.outlooks.find(({ signal }) => signal === name)?.forecast.error ?? 0;

/** Misses leave the state only once the stored season shows them, so a failed write loses none. */
function withoutFiled(
  unfiled: Unfiled | undefined,
  season: Season | undefined,
  minute: number,
): Unfiled {
  if (!unfiled) return { last: 0, misses: [], overloaded: [] };
  // A season that was written under a wrong clock would seem to hold every miss until then.
  const until = season && season.until <= minute + 1 ? season.until : 0;
  return { ...unfiled, misses: unfiled.misses.filter(([at]) => at > until) };
}

/** Notes one miss for each minute, whether passes come more often than that or less. */
function noteMiss(
  unfiled: Unfiled,
  plain: number,
  load: number,
  { now, saturated }: LoadSample,
  { interval }: DecisionInput,
): Unfiled {
  const last = minuteOf(now);
  if (last <= unfiled.last) return unfiled;
  const span = Math.ceil(interval / MINUTE);
  const followsOn = last - unfiled.last <= span + 1;
  const minutes: number[] = [];
  for (let at = followsOn ? unfiled.last + 1 : last - span + 1; at <= last; at++) minutes.push(at);

  if (saturated) {
    const guesses = minutes.map((at): Unfiled['overloaded'][number] => [
      at,
      rounded(plain, 4),
      rounded(load, 4),
    ]);
    return {
      ...unfiled,
      last,
      overloaded: [...unfiled.overloaded, ...guesses].slice(0, MOST_KEPT),
    };
  }
  // An overload hides its load. The first clear reading is the best sign of how high it was.
  const misses = [
    ...unfiled.misses,
    ...unfiled.overloaded.map(
      ([at, expected, guess]): Miss => [
        at,
        rounded(Math.max(guess, followsOn ? load : 0) - expected, 3),
      ],
    ),
    ...minutes.map((at): Miss => [at, rounded(load - plain, 3)]),
  ];
  return { last, misses: misses.slice(-MOST_KEPT), overloaded: [] };
}

/** Instances that were ordered for a rise must not be given up before it is due. */
function holdExpectedRise(forecast: Forecast, least: number): Forecast {
  let load = Math.max(forecast.load, least);
  for (const { expected, recurring = 0 } of forecast.pending) {
    if (recurring > forecast.error) load = Math.max(load, expected + recurring);
  }
  return { ...forecast, load };
}

/**
 * The seasons that are due to be written after this pass, with the state's misses added to them.
 * `stagger` delays an app's first write, so that apps don't all write in the same pass.
 */
export function seasonsToFile(
  state: SeasonalState,
  seasons: Seasons | undefined,
  stagger = 0,
): Seasons | undefined {
  let due: Seasons | undefined;
  for (const signal in state.unfiled) {
    const { misses } = state.unfiled[signal] as Unfiled;
    const season = seasons?.[signal];
    const enough = FILED_EVERY_MINUTES + (season ? 0 : stagger % FILED_EVERY_MINUTES);
    if (misses.length < enough || misses.at(-1)?.[0] === season?.until) continue;
    due = { ...due, [signal]: learnMisses(season, misses, errorOf(state, signal)) };
  }
  return due;
}
