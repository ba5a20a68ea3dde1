// Runs an app's recorded load through the decision, pass by pass, at the passes' own times.

import { MINUTE } from '../base/clock.js';
import { ceil, SATURATION } from '../decision/load.js';
import { mostInstances } from '../decision/rules/bounds.js';
import { scheduledCeiling, scheduledFloor } from '../decision/rules/schedule.js';
import type { AppSettings } from '../settings/keys.js';
import type { AmountKind, Reading } from '../signals/reading.js';
import { measuresLoad, SIGNALS, targetOf, unitOf, uses } from '../signals/registry.js';
import { launchedAt } from '../store/history.js';
import type { Period } from '../store/periods.js';
import type { TimedPoint } from '../store/timeline.js';
import { decider, evenReading } from './model.js';

/** One pass of one app, with its period if that was kept. */
export type RecordedPass = TimedPoint & { period?: Period };

/** The app's own settings, and those to replay with. */
export type SettingsPair = { own: AppSettings; tried: AppSettings };

/** What a pass's signals ask for before any bound or window, as a fraction of instances. */
export type Needs = { load?: number; memory?: number };

export type ReplayedPass = Needs & {
  instances: number;
  /** Whether the running tasks were full. Only a load that is a share of them can tell. */
  overloaded?: boolean;
};

/** With the default `warmup`, this gives the three minutes that `pacer replay` assumes. */
const LAUNCH_TIME = 2 * MINUTE;
/** Passes come a little early or late, which must not cost a whole further pass. */
const SLACK = MINUTE / 2;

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
    const term = period?.terms?.[signal.name];
    if (atTarget) {
      const target = term ?? (ownSignals.find(isIt) ?? signal).target;
      return { signal, load: (load * target) / signal.target };
    }
    const factor = signal.isCpu ? toUsableCores(period, usableCores) : 1;
    const use = (load + serving * (term ?? own.offset)) * factor;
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

function readingOf(
  { signal, load }: Load,
  { ready, running, instances }: Record<'ready' | 'running' | 'instances', number>,
): Reading {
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
  return evenReading(signal, Math.min(most, load / running / (1 - offset)), ready, instances);
}

/**
 * A pass measures only warm tasks, and those that are still warming have taken some of their load.
 * They show as serving one `warmup` later. They may have taken less than a full share, so the load
 * then is the most that is believed.
 */
function withWarmingTasks(
  passes: readonly RecordedPass[],
  warmup: number,
  inFull?: boolean,
): RecordedPass[] {
  let later = 0;
  return passes.map((pass, index) => {
    while (
      later < passes.length - 1 &&
      (passes[later] as RecordedPass).at < pass.at + warmup - SLACK
    )
      later++;
    const { load, serving, atTarget, signal } = pass;
    const warm = passes[later] as RecordedPass;
    const running = Math.min(warm.serving, launchedAt(passes[index - 1] ?? pass));
    if (!load || atTarget || serving === 0 || running <= serving || warm.signal !== signal)
      return pass;
    const most = inFull ? Infinity : Math.max(load, warm.load ?? 0);
    return { ...pass, load: Math.min(most, (load * running) / serving) };
  });
}

/** How long the app's new tasks usually took to run, if its history has any. */
export function launchTimeIn(passes: readonly RecordedPass[], warmup: number): number | undefined {
  const times: number[] = [];
  let order: RecordedPass | undefined;
  for (const [index, pass] of passes.entries()) {
    if (order && (pass.waiting || pass.instances < order.instances)) order = undefined;
    if (order && pass.serving >= order.instances) {
      times.push(Math.max(0, pass.at - order.at - warmup));
      order = undefined;
    }
    const before = passes[index - 1]?.instances ?? Infinity;
    if (pass.instances > before && pass.serving <= before) order ??= pass;
  }
  return times.sort((a, b) => a - b)[times.length >> 1];
}

/** Instances that have waited since the pass before show that no more would have launched. */
function roomAt(pass: RecordedPass, before: RecordedPass = pass): number {
  const isStuck = pass.waiting && before.waiting && launchedAt(pass) <= launchedAt(before);
  return isStuck ? launchedAt(pass) : Infinity;
}

/** Whether someone had stopped the app, so that Pacer would not have started it. */
function isStopped(pass: RecordedPass, own: AppSettings, wasStopped: boolean): boolean {
  if (pass.instances > 0) return false;
  // Older periods don't say who took the app to zero.
  if (pass.period?.terms) return pass.period.suspended === true;
  if (own.min === 0) return pass.load === null;
  return wasStopped || scheduledCeiling(own.schedule, pass.at) > 0;
}

/** What a replay can be told beside the history, to see how much its result depends on it. */
export type Assumptions = {
  launchTime?: number;
  /** Tasks that were still warming took as much load as the warm ones. */
  warmingInFull?: boolean;
  /** The load, in instances, of each pass whose true load is hidden. */
  hiddenLoad?: (index: number) => number | undefined;
};

/** The launched count that Pacer would have left after each pass. It starts from the recorded one. */
export function replayPasses(
  recorded: readonly RecordedPass[],
  pair: SettingsPair,
  {
    launchTime = launchTimeIn(recorded, pair.own.warmup) ?? LAUNCH_TIME,
    warmingInFull,
    hiddenLoad,
  }: Assumptions = {},
): ReplayedPass[] {
  const { own, tried } = pair;
  const passes = withWarmingTasks(recorded, own.warmup, warmingInFull);
  const loadOf = loadReader(pair, tried.cpu_cores ?? passes.at(-1)?.period?.cores);
  const decideOn = decider();
  /** The counts from before each of the orders that are still starting. */
  let starting: { runsAt: number; from: number }[] = [];
  let count: number | undefined;
  let interval = MINUTE;
  let stopped = false;
  let firstSignal: LoadSignal | undefined;
  let [lastSignal] = loadSignalsOf(tried);

  return passes.map((pass, index): ReplayedPass => {
    const { at: now, period } = pass;
    let found = loadOf(pass);
    lastSignal = found?.signal ?? lastSignal;
    const assumed = hiddenLoad?.(index);
    if (assumed !== undefined && lastSignal) found = { signal: lastSignal, load: assumed };
    if (found && !found.signal.atTarget) firstSignal ??= found.signal;
    stopped = isStopped(pass, own, stopped);
    if (stopped) {
      count = undefined;
      return { instances: 0 };
    }
    const room = roomAt(pass, passes[index - 1]);
    const instances = Math.min(room, count ?? launchedAt(pass));
    starting = starting.filter(({ runsAt }) => runsAt + tried.warmup > now);
    const ready = starting.reduce((least, { from }) => Math.min(least, from), instances);
    const running = Math.min(
      instances,
      ...starting.filter(({ runsAt }) => runsAt > now).map(({ from }) => from),
    );
    // Memory is taken to spread over the instances, so it acts as a floor.
    const memory = tried.memory && period?.memoryLoad && period.memoryLoad / tried.memory;
    const min = Math.min(tried.max, Math.max(tried.min, ceil(memory ?? 0)));
    const settings = min === tried.min ? tried : { ...tried, min };

    if (found && (ready > 0 || found.signal.atTarget)) {
      const reading = readingOf(inTermsOf(firstSignal, found), { ready, running, instances });
      count = decideOn({ settings, instances, ready, reading, now, interval }).count;
    } else {
      const least = Math.max(min, scheduledFloor(tried.schedule, now), Math.sign(found?.load ?? 0));
      count = Math.min(mostInstances({ settings, now }), Math.max(least, instances));
    }
    count = Math.min(room, count);
    if (count > instances) starting.push({ runsAt: now + launchTime - SLACK, from: instances });
    interval = Math.max(MINUTE, pass.lasts);
    const overloaded =
      found && !found.signal.atTarget ? isOverloaded(found, running, pass, tried) : undefined;
    return { instances: count, load: found && needOf(found), memory, overloaded };
  });
}

/** An app that sleeps is overloaded by any load above what idle tasks show. */
function isOverloaded(
  { load, signal: { offset, target } }: Load,
  running: number,
  { serving }: RecordedPass,
  { idle_cpu }: AppSettings,
): boolean {
  if (running === 0) return load > idle_cpu * serving;
  return load / running + offset >= SATURATION * (target < SATURATION ? 1 : Math.floor(target) + 1);
}
