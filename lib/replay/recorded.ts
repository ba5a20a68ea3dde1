// Runs an app's recorded load through the decision, pass by pass, at the passes' own times.

import { MINUTE } from '../base/clock.js';
import { ceil, SATURATION } from '../decision/load.js';
import type { AppSettings } from '../settings/keys.js';
import type { AmountKind, Reading } from '../signals/reading.js';
import { measuresLoad, SIGNALS, targetOf, unitOf, uses } from '../signals/registry.js';
import type { Period } from '../store/periods.js';
import type { TimedPoint } from '../store/timeline.js';
import { decider, evenReading } from './model.js';

/** One pass of one app, with its period if that was kept. */
export type RecordedPass = TimedPoint & { period?: Period };

/** The app's own settings, and those to replay with. */
export type SettingsPair = { own: AppSettings; tried: AppSettings };

/** What a pass's signals ask for before any bound or window, as a fraction of instances. */
export type Needs = { load?: number; memory?: number };

export type ReplayedPass = Needs & { instances: number };

/** With the default `warmup`, this gives the three minutes that `pacer replay` assumes. */
const LAUNCH_TIME = 2 * MINUTE;

type LoadSignal = AmountKind & {
  name: string;
  target: number;
  offset: number;
  atTarget: boolean;
  isCpu: boolean;
};

/** Whether the instances were so full that more load may have gone unseen. */
export const isSaturatedAt = (
  { load, serving, atTarget }: Pick<TimedPoint, 'load' | 'serving' | 'atTarget'>,
  offset: number,
): boolean => !atTarget && load !== null && serving > 0 && load / serving + offset >= SATURATION;

function loadSignalsOf(settings: AppSettings): LoadSignal[] {
  const signals = SIGNALS.filter((signal) => uses(settings, signal) && measuresLoad(signal));
  return signals.map((signal) => ({
    name: signal.name,
    target: targetOf(signal, settings) as number,
    offset: settings.offset,
    atTarget: unitOf(signal, settings) === 'amount',
    isTraffic: signal.source === 'external' && signal.isTraffic,
    isCpu: signal.source === 'agent' && signal.coresOf !== undefined,
  }));
}

/** A pass's load under the tried settings, and the signal that it belongs to. */
type Load = { signal: LoadSignal; load: number };

/**
 * History has CPU use as a share of `cpus`, or of the cores that Pacer then knew a task could use.
 * This factor makes it a share of the cores that are known now.
 */
function toUsableCores(period: Period | undefined, usable: number | undefined): number {
  if (!period?.cpus) return 1;
  return (period.cores ?? period.cpus) / Math.min(period.cpus, usable ?? Infinity);
}

function loadReader(
  { own, tried }: SettingsPair,
  usableCores?: number,
): (pass: RecordedPass) => Load | undefined {
  const [ownSignals, triedSignals] = [loadSignalsOf(own), loadSignalsOf(tried)];
  return ({ load, serving, atTarget = false, signal: recorded, period }) => {
    // Older points don't name their signal.
    const name = recorded ?? ownSignals.find((one) => one.atTarget === atTarget)?.name;
    const isIt = (one: LoadSignal): boolean => one.name === name && one.atTarget === atTarget;
    const signal = triedSignals.find(isIt);
    if (load === null || !signal) return undefined;
    // History holds a load divided by its target, or with the offset taken off.
    const { target } = ownSignals.find(isIt) ?? signal;
    if (atTarget) return { signal, load: (load * target) / signal.target };
    const factor = signal.isCpu ? toUsableCores(period, usableCores) : 1;
    const use = (load + serving * own.offset) * factor;
    return { signal, load: Math.max(0, use - serving * tried.offset) };
  };
}

const needOf = ({ signal, load }: Load): number =>
  signal.atTarget ? load : load / (signal.target - signal.offset);

/**
 * History has only the signal that led in each pass. Put in one signal's terms, the loads make one
 * unbroken series, in which the rules can see a fall or a trend.
 */
function inTermsOf(signal: LoadSignal | undefined, found: Load): Load {
  if (!signal || signal === found.signal || signal.atTarget || found.signal.atTarget) return found;
  return { signal, load: needOf(found) * (signal.target - signal.offset) };
}

function readingOf({ signal, load }: Load, ready: number, instances: number): Reading {
  const { name, target, offset, atTarget, isTraffic } = signal;
  if (atTarget) {
    const value = load * target;
    return {
      scope: 'external',
      unit: 'amount',
      name,
      target,
      value,
      load,
      sources: 1,
      measured: 1,
      isTraffic,
    };
  }
  // Only a target of about 100% or more says that a task can go beyond that.
  const most = target < SATURATION ? 1 : Infinity;
  return evenReading(signal, Math.min(most, load / ready / (1 - offset)), ready, instances);
}

/** The count that Pacer would have left after each pass. It starts from the recorded count. */
export function replayPasses(passes: readonly RecordedPass[], pair: SettingsPair): ReplayedPass[] {
  const { own, tried } = pair;
  const loadOf = loadReader(pair, tried.cpu_cores ?? passes.at(-1)?.period?.cores);
  const decideOn = decider();
  const startup = tried.warmup + LAUNCH_TIME;
  /** The counts from before each of the orders that are still starting. */
  let starting: { readyAt: number; from: number }[] = [];
  let count: number | undefined;
  let interval = MINUTE;
  let firstSignal: LoadSignal | undefined;

  return passes.map((pass): ReplayedPass => {
    const { at: now, period } = pass;
    const found = loadOf(pass);
    if (found && !found.signal.atTarget) firstSignal ??= found.signal;
    // Someone had stopped the app, and Pacer would not have started it.
    if (pass.instances === 0 && (!found || (own.min > 0 && !own.schedule))) {
      count = undefined;
      return { instances: 0 };
    }
    const instances = count ?? pass.instances;
    starting = starting.filter(({ readyAt }) => readyAt > now);
    const ready = starting.reduce((least, { from }) => Math.min(least, from), instances);
    // Memory is taken to spread over the instances, so it acts as a floor.
    const memory = tried.memory && period?.memoryLoad && period.memoryLoad / tried.memory;
    const min = Math.min(tried.max, Math.max(tried.min, ceil(memory ?? 0)));

    if (found && (ready > 0 || found.signal.atTarget)) {
      const settings = min === tried.min ? tried : { ...tried, min };
      const reading = readingOf(inTermsOf(firstSignal, found), ready, instances);
      count = decideOn({ settings, instances, ready, reading, now, interval }).count;
    } else {
      count = Math.min(tried.max, Math.max(min, instances, Math.sign(found?.load ?? 0)));
    }
    // Passes come a little early or late, which must not cost a whole further pass.
    if (count > instances) starting.push({ readyAt: now + startup - MINUTE / 2, from: instances });
    interval = Math.max(MINUTE, pass.lasts);
    return { instances: count, load: found && needOf(found), memory };
  });
}
