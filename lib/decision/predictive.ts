import { MINUTE } from '../clock.js';
import { isOutside, type Reading } from '../signals/reading.js';
import { advance, type Forecast } from './forecast.js';
import { ceil, EPSILON, highLoad, isOverTarget, isSaturated, lowLoad, type Need, netTarget } from './need.js';
import type { Reason } from './reasons.js';
import { type Startup, timeStartup } from './startup.js';
import type { Situation } from './types.js';

/** About half an hour. Until then the app is scaled as under `target`. */
const LEAST_MISSES = 30;
/** Headroom, in typical errors, at a target of 50%. It shrinks to nothing at 100%. */
const CAUTION = 13;
/** The share of the gap by which the wish follows a falling forecast each minute. */
const RELEASE = 0.8;
/** How far the wish may be from the count before it moves: instances, plus typical errors. */
const BAND = { out: 0.7, outErrors: 0.6, back: 1, backErrors: 0.25 };
/** Saturation that lasts this many start-ups is beyond the forecast. */
const LASTING_SATURATION = 2;

/** `wish` is the count that the forecast asks for, before rounding. */
type Outlook = { signal: Reading['name']; forecast: Forecast; wish: number };

export type Prediction = { startup: Startup; outlooks: Outlook[] };

/** Memory does not follow load, and an outside signal may be a backlog, which the count itself changes. */
const isForecast = (reading: Reading): boolean => reading.name !== 'memory' && !isOutside(reading);

/** Most serving tasks must have given a value, or the forecast would learn from a guess. */
const isSound = ({ value, measured, silent }: Reading): boolean =>
  value !== null && measured >= 0.7 * (measured + silent);

export function predict(previous: Prediction | undefined, situation: Situation): Prediction {
  const { now, readings } = situation;
  const startup = timeStartup(previous?.startup, situation);
  const outlooks: Outlook[] = [];
  for (const reading of readings) {
    const before = previous?.outlooks.find(({ signal }) => signal === reading.name);
    if (!isForecast(reading) || !isSound(reading)) {
      if (before) outlooks.push(before);
      continue;
    }
    const forecast = advance(before?.forecast, {
      now,
      load: lowLoad(reading),
      saturated: isSaturated(reading),
      startup: startup.takes,
    });
    const asked = wishFor(forecast, reading);
    const held = before
      ? before.wish + (asked - before.wish) * Math.min(1, (RELEASE * (now - before.forecast.at)) / MINUTE)
      : 0;
    outlooks.push({ signal: reading.name, forecast, wish: Math.max(asked, held) });
  }
  return { startup, outlooks };
}

/** Enough to be at target if the forecast is right, and not overloaded if it misses by more than usual. */
function wishFor({ load, error }: Forecast, reading: Reading): number {
  const { target, offset } = reading;
  const headroom = CAUTION * Math.max(0, 1 / target - 1) * error;
  return Math.max(load / netTarget(reading), (load + headroom) / (Math.max(1, target) - offset));
}

/** `plain` is the need under `target`, with its corrections. It stands wherever the forecast can't be trusted. */
export function predictiveNeed(plain: Need, { instances, now }: Situation, { outlooks, startup }: Prediction): Need {
  const { reading } = plain;
  const outlook = outlooks.find(({ signal }) => signal === reading.name);
  if (!outlook || outlook.forecast.at !== now || outlook.forecast.misses < LEAST_MISSES) return plain;

  const { forecast } = outlook;
  const count = countFor(outlook, reading, instances);
  const isOutrun = forecast.surprised || forecast.saturatedMinutes * MINUTE > LASTING_SATURATION * startup.takes;
  const mustYield = isOutrun || plain.reasons.some(({ code }) => code === 'stuck');
  if (mustYield && plain.count > Math.max(count, instances)) return plain;

  const reasons: Reason[] = [
    { code: isOverTarget(reading, instances) ? 'above-target' : 'below-target', reading, need: count },
    { code: 'forecast', signal: reading.name, load: forecast.load, error: forecast.error, ahead: startup.takes },
  ];
  return { reading, count, reasons };
}

function countFor({ forecast: { error, settled }, wish }: Outlook, reading: Reading, instances: number): number {
  const target = netTarget(reading);
  // The band must not leave a steady load above the target.
  const staysOverTarget = Math.min(settled, lowLoad(reading)) / target > instances + EPSILON;
  if (staysOverTarget || wish - instances > BAND.out + BAND.outErrors * error)
    return Math.max(instances + 1, ceil(wish));
  if (instances - wish < BAND.back + BAND.backErrors * error - EPSILON) return instances;
  // A forecast is no certainty, so it never takes the app below what the present reading needs.
  return Math.min(instances, Math.max(1, ceil(wish), ceil(highLoad(reading, instances) / target)));
}
