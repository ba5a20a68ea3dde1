import * as z from 'zod';
import { isExternal, type TaskReading } from '../../signals/reading.js';
import { ceil, EPSILON, highLoad, isOverTarget, isSaturated, lowLoad, netTarget } from '../load.js';
import type { Reason } from '../reasons.js';
import { MIN_COVERAGE } from '../rules/coverage.js';
import type { DecisionInput, Need } from '../types.js';
import {
  advance,
  type Forecast,
  forecastSchema,
  isLastingSaturation,
  type LoadSample,
} from './forecast.js';
import type { Policy } from './policy.js';
import { startTiming, startupSchema, timeStartup } from './startup.js';

/** Half an hour at the default interval. Until then the app is scaled as under `target`. */
const MIN_MISSES = 30;
/** Headroom, in typical errors, at a target of 50%. It shrinks to nothing at 100%. */
const CAUTION = 13;
/** The count moves only once the desired count is this far off, in instances and typical errors. */
const BAND = { out: 0.7, outErrors: 0.6, back: 1 };
/** The band is at least this share of the count, so a large app isn't scaled by one at a time. */
const MIN_BAND = { out: 0.03, back: 0.05 };
/** A small app's band is wider than its headroom, so at this much use it grows regardless. */
const NEARLY_FULL = { share: 0.9, upToInstances: 3 };

export const predictiveState = z.object({
  prediction: z
    .object({
      startup: startupSchema,
      outlooks: z.array(z.object({ signal: z.string(), forecast: forecastSchema })),
    })
    .optional(),
});
export type PredictiveState = z.infer<typeof predictiveState>;
type Prediction = NonNullable<PredictiveState['prediction']>;

/** Sizes the app for the load that is expected one start-up from now, with headroom for misses. */
export const predictive: Policy<PredictiveState> = {
  learn: ({ prediction }, input) => ({
    prediction: predict(prediction, input, (before, sample) => advance(before, sample)),
  }),
  need: (present, input, { prediction }) =>
    prediction ? predictiveNeed(present, input, prediction) : present,
  afterScaleOut: ({ prediction }, count, now) => ({
    prediction: prediction && {
      ...prediction,
      startup: startTiming(prediction.startup, count, now),
    },
  }),
};

/** Most serving tasks must have given a value, or the forecast would learn from a guess. */
const isSound = ({ value, measured, unmeasuredHealthy, partial }: TaskReading): boolean =>
  value !== null && !partial && measured >= MIN_COVERAGE * (measured + unmeasuredHealthy);

/** Times the start-up, and makes the `next` forecast of each signal that has a sound reading. */
export function predict(
  previous: Prediction | undefined,
  input: DecisionInput,
  next: (before: Forecast | undefined, sample: LoadSample, signal: string) => Forecast,
): Prediction {
  const { now, readings } = input;
  const startup = timeStartup(previous?.startup, input);
  const outlooks: Prediction['outlooks'] = [];
  for (const reading of readings) {
    const before = previous?.outlooks.find(({ signal }) => signal === reading.name);
    // An external signal may be a backlog, which the count itself changes, so it is not forecast.
    if (isExternal(reading) || !reading.followsLoad || !isSound(reading)) {
      if (before) outlooks.push(before);
      continue;
    }
    const sample = {
      now,
      load: lowLoad(reading),
      saturated: isSaturated(reading),
      startup: startup.takes,
    };
    outlooks.push({ signal: reading.name, forecast: next(before?.forecast, sample, reading.name) });
  }
  return { startup, outlooks };
}

/**
 * Enough to be at target if the forecast is right,
 * and not overloaded if it misses by more than usual.
 */
function desiredCount({ load, error }: Forecast, reading: TaskReading): number {
  const { target, offset } = reading;
  const headroom = CAUTION * Math.max(0, 1 / target - 1) * error;
  return Math.max(load / netTarget(reading), (load + headroom) / (Math.max(1, target) - offset));
}

/** The present need stands wherever the forecast can't be trusted. */
function predictiveNeed(
  present: Need<TaskReading>,
  input: DecisionInput,
  { outlooks, startup }: Prediction,
): Need<TaskReading> {
  const { reading } = present;
  const { instances, now } = input;
  const outlook = outlooks.find(({ signal }) => signal === reading.name);
  if (!outlook || outlook.forecast.at !== now || outlook.forecast.misses < MIN_MISSES) {
    return present;
  }

  const { forecast } = outlook;
  // Nothing has been learnt for a while, and the instances on their way may never arrive.
  if (isLastingSaturation(forecast.saturatedMinutes, startup.takes)) return present;
  const count = countFor(forecast, reading, input);
  const mustYield = forecast.surprised || present.stuck || present.replacesLost;
  if (mustYield && present.count > Math.max(count, instances)) return present;

  const reasons: Reason[] = [
    {
      code: isOverTarget(reading, instances) ? 'above-target' : 'below-target',
      reading,
      need: count,
    },
    {
      code: 'forecast',
      signal: reading.name,
      load: forecast.load,
      error: forecast.error,
      ahead: startup.takes,
    },
  ];
  return { reading, count, reasons };
}

function countFor(
  forecast: Forecast,
  reading: TaskReading,
  { instances, settings: { tolerance } }: DecisionInput,
): number {
  const { error, settled } = forecast;
  const desired = desiredCount(forecast, reading);
  const target = netTarget(reading);
  // The band must not leave a steady load above the target.
  const staysOverTarget = Math.min(settled, lowLoad(reading)) / target > instances + EPSILON;
  const isNearlyFull =
    instances <= NEARLY_FULL.upToInstances &&
    (reading.value ?? 0) >= NEARLY_FULL.share &&
    lowLoad(reading) / target > instances * (1 + tolerance);
  const out = Math.max(BAND.out + BAND.outErrors * error, MIN_BAND.out * instances);
  const back = Math.max(BAND.back, MIN_BAND.back * instances);
  if (staysOverTarget || isNearlyFull || desired - instances > out) {
    return Math.max(instances + 1, ceil(desired));
  }
  if (instances - desired < back - EPSILON) return instances;
  // A forecast is no certainty, so it never takes the app below what the present reading needs.
  return Math.min(
    instances,
    Math.max(1, ceil(desired), ceil(highLoad(reading, instances) / target)),
  );
}
