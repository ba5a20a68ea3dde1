import * as z from 'zod';
import { DAY, HOUR, MINUTE } from '../../base/clock.js';
import type { AppSettings } from '../../settings/keys.js';
import { isPerTask, type Reading, type TaskReading } from '../../signals/reading.js';
import { ceil, EPSILON, PINNED } from '../load.js';
import { amend, type DecisionInput, type Proposal, remark } from '../types.js';
import { mostInstances } from './bounds.js';
import { type DownWindowState, isUnbroken } from './down-window.js';

/**
 * A task with one thread never shows more than one core, however overloaded it is. With `cpus` of 2
 * it looks half idle. So when tasks sit at one core, Pacer watches whether that is their limit.
 */

/** Helper threads, such as a garbage collector's, add a little to the one that works. */
const MOST_WHILE_PINNED = 1.1;
const MANY_THREADS_ABOVE = 1.25;
/** A compiler or a garbage collector can use more for a moment, so it has to last. */
const MANY_THREADS_AFTER = 4 * MINUTE;
const MANY_THREADS_FOR = 7 * DAY;

/** If tasks still sit at one core once the count has fallen to this share, that is their limit. */
const FEWER_TASKS = 0.8;
/** If this many more tasks do this much more work, the work was there and had been waiting. */
const MORE_TASKS = 1.25;
const MORE_WORK = 1.1;
const TRIAL = { after: 10 * MINUTE, atMostEvery: HOUR, waitsFor: 15 * MINUTE };

/** This replaces a target that is so high that a task at its limit would not be over it. */
const REACHABLE_TARGET = 0.8;

const threadsSchema = z.object({
  /** Since when the mean has been one core, with how many tasks, and the most they used in all. */
  pinned: z.object({ since: z.number(), serving: z.number(), total: z.number() }).optional(),
  /** When more tasks were last ordered as a trial. */
  trialAt: z.number().optional(),
  isOne: z.boolean().optional(),
  /** Since when the mean has been more than one thread can use. */
  aboveSince: z.number().optional(),
  /** When the tasks last showed that they have many threads. */
  manyAt: z.number().optional(),
});
type Threads = z.infer<typeof threadsSchema>;

export const oneCoreState = z.object({
  threads: threadsSchema.optional(),
  /** How many cores the last pass read as 100%. */
  cores: z.number().optional(),
});
type OneCoreState = DownWindowState & z.infer<typeof oneCoreState>;

export type CpuReading = TaskReading & { cores: number };

export const isCpu = (reading: Reading): reading is CpuReading =>
  isPerTask(reading) && reading.cores !== undefined;

/** Whether a task that can use only this many cores could never cause a scale-out. */
const isOutOfReach = ({ target, cores }: CpuReading, usable: number, tolerance: number): boolean =>
  target * (1 + tolerance) * cores > usable + EPSILON;

/** Takes the readings as they were measured. */
export function trackThreads(input: DecisionInput, previous: OneCoreState): Threads | undefined {
  const { readings, settings, now, lastConfigChangeAt } = input;
  const reading = readings.find(isCpu);
  const isInDoubt =
    reading && settings.cpu_cores === undefined && isOutOfReach(reading, 1, settings.tolerance);
  if (!isInDoubt) return undefined;

  const known = { ...previous.threads };
  if (!isUnbroken(previous, input)) known.pinned = undefined;
  // A new release may have fewer threads than the last.
  const wasRedeployed = lastConfigChangeAt !== previous.lastConfigChangeAt;
  if (wasRedeployed || now - (known.manyAt ?? now) > MANY_THREADS_FOR) known.manyAt = undefined;
  if (reading.value === null) return known;

  const mean = (reading.healthyMean ?? reading.value) * reading.cores;
  const { isOne, trialAt, manyAt, aboveSince } = known;
  if (mean > MANY_THREADS_ABOVE) {
    if (aboveSince === undefined) return { isOne, trialAt, manyAt, aboveSince: now };
    return { trialAt, aboveSince, manyAt: now - aboveSince >= MANY_THREADS_AFTER ? now : manyAt };
  }
  if (isOne) return { isOne };
  // A task that is starting or stopping may carry load that nobody measures.
  const isSettled = reading.measured >= input.placed && input.deployments.length === 0;
  if (!isSettled) return { ...known, aboveSince: undefined };
  const pinned = watchPinned(known, mean, input);
  return pinned === 'one thread' ? { isOne: true } : { trialAt, manyAt, pinned };
}

function watchPinned(
  { pinned }: Threads,
  mean: number,
  input: DecisionInput,
): Threads['pinned'] | 'one thread' {
  const { serving, now } = input;
  if (mean > MOST_WHILE_PINNED || serving === 0) return undefined;
  const isPinned = mean >= PINNED - EPSILON;
  const total = mean * serving;
  const afresh = isPinned ? { since: now, serving, total } : undefined;
  if (!pinned) return afresh;

  if (serving >= (trialSize(pinned.serving, input) ?? Infinity)) {
    // A load that rises passes through one core too, but it does not stay there.
    const wasHeldBack =
      now - pinned.since >= TRIAL.after && total >= MORE_WORK * pinned.total - EPSILON;
    return wasHeldBack ? 'one thread' : afresh;
  }
  if (!isPinned) return undefined;
  if (serving <= FEWER_TASKS * pinned.serving + EPSILON) return 'one thread';
  return serving > pinned.serving ? pinned : { ...pinned, total: Math.max(total, pinned.total) };
}

/** Undefined if the bounds leave too little room for a trial to show anything. */
function trialSize(serving: number, input: DecisionInput): number | undefined {
  const count = Math.min(ceil(MORE_TASKS * serving), mostInstances(input));
  return count >= MORE_WORK * serving - EPSILON ? count : undefined;
}

/** The readings, with CPU use as a share of the cores that a task can really use. */
export function readCpu(
  readings: Reading[],
  { cpu_cores, tolerance }: AppSettings,
  { threads }: OneCoreState,
): Reading[] {
  const usable = cpu_cores ?? (threads?.isOne ? 1 : undefined);
  if (usable === undefined) return readings;
  return readings.map((reading) =>
    isCpu(reading) && (usable < reading.cores || isOutOfReach(reading, usable, tolerance))
      ? asShareOf(usable, reading)
      : reading,
  );
}

function asShareOf(cores: number, reading: CpuReading): CpuReading {
  const { value, load, measured, offset, target, highest, healthyMean } = reading;
  const factor = reading.cores / cores;
  const idle = measured * offset;
  return {
    ...reading,
    cores,
    atMostCores: true,
    target: target < PINNED || offset >= REACHABLE_TARGET ? target : REACHABLE_TARGET,
    value: value && value * factor,
    load: Math.max(0, (load + idle) * factor - idle),
    highest: highest && highest * factor,
    healthyMean: healthyMean && healthyMean * factor,
  };
}

/** Whether the tasks have sat at one core for so long that it may well be their limit. */
const isSuspect = ({ pinned, manyAt }: Threads, now: number): boolean =>
  pinned !== undefined && manyAt === undefined && now - pinned.since >= TRIAL.after;

/** The count that tries whether more tasks do more work, while such a trial is due or under way. */
function trialCount(input: DecisionInput, threads: Threads): number | undefined {
  const { pinned, trialAt = -Infinity } = threads;
  if (!pinned || !isSuspect(threads, input.now)) return undefined;
  const sinceTrial = input.now - trialAt;
  const isUnderWay = trialAt > pinned.since && sinceTrial < TRIAL.waitsFor;
  return isUnderWay || sinceTrial >= TRIAL.atMostEvery
    ? trialSize(pinned.serving, input)
    : undefined;
}

/** Orders a trial, or says what the watching has shown. */
export function allowForOneThread(
  proposal: Proposal,
  input: DecisionInput,
  { threads = {} }: OneCoreState,
): Proposal {
  if (threads.isOne) {
    return remark(proposal, { code: 'one-core', cpus: input.reserved.cpus });
  }
  const { now, serving, settings } = input;
  if (isSuspect(threads, now) && MORE_WORK * serving > settings.max + EPSILON) {
    return remark(proposal, { code: 'one-core', max: settings.max, lasting: true });
  }
  const trial = trialCount(input, threads) ?? 0;
  return trial > proposal.count ? amend(proposal, trial, { code: 'one-core', trial }) : proposal;
}

export const threadsAfterScaleOut = (
  { threads }: OneCoreState,
  input: DecisionInput,
): Threads | undefined =>
  threads && trialCount(input, threads) ? { ...threads, trialAt: input.now } : threads;
