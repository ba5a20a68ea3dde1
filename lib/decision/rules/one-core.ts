import * as z from 'zod';
import { DAY, HOUR, MINUTE } from '../../base/clock.js';
import type { AppSettings } from '../../settings/keys.js';
import { isPerTask, type Reading, type TaskReading } from '../../signals/reading.js';
import { ceil, EPSILON, PINNED } from '../load.js';
import { amend, type DecisionInput, type Proposal } from '../types.js';
import { mostInstances } from './bounds.js';
import { type DownWindowState, isUnbroken } from './down-window.js';

/**
 * A task with one thread never shows more than one core, however overloaded it is. With `cpus` of 2
 * it looks half idle. So when tasks sit at one core, Pacer watches whether that is their limit.
 */

/** Helper threads, such as a garbage collector's, add a little to the one that works. */
const MOST_WHILE_PINNED = 1.1;
const MANY_THREADS_ABOVE = 1.25;
const MANY_THREADS_FOR = 7 * DAY;

/** Tasks that could use more would do so when they are this many fewer. */
const FEWER_TASKS = 0.8;
/** If this many more tasks do this much more work, the work was there and had been waiting. */
const MORE_TASKS = 1.25;
const MORE_WORK = 1.1;
const TRIAL = { after: 10 * MINUTE, atMostEvery: HOUR, waitsFor: 15 * MINUTE };

/** It replaces a target so high that a task at its limit would not be over it. */
const REACHABLE_TARGET = 0.8;

const threadsSchema = z.object({
  /** Since when the mean has been one core, with how many tasks, and the most they used in all. */
  pinned: z.object({ since: z.number(), serving: z.number(), total: z.number() }).optional(),
  /** When more tasks were last ordered as a trial. */
  trialAt: z.number().optional(),
  isOne: z.boolean().optional(),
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

type CpuReading = TaskReading & { cores: number };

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
  if (reading.value === null || reading.unmeasuredHealthy > 0) return known;

  const mean = (reading.healthyMean ?? reading.value) * reading.cores;
  if (mean > MANY_THREADS_ABOVE) return { manyAt: now };
  return known.isOne || known.manyAt !== undefined ? known : watchPinned(known, mean, input);
}

function watchPinned(
  { pinned, trialAt }: Threads,
  mean: number,
  { serving, instances, now }: DecisionInput,
): Threads {
  if (mean > MOST_WHILE_PINNED || serving === 0) return { trialAt };
  const isPinned = mean >= PINNED - EPSILON;
  const total = mean * serving;
  const afresh = { trialAt, pinned: isPinned ? { since: now, serving, total } : undefined };
  if (!pinned) return afresh;

  if (serving >= MORE_TASKS * pinned.serving) {
    return total >= MORE_WORK * pinned.total ? { isOne: true } : afresh;
  }
  if (serving > pinned.serving) {
    // The mean falls as a trial's tasks arrive, and the trial is judged when they all have.
    return isPinned || serving < instances ? { trialAt, pinned } : afresh;
  }
  if (!isPinned) return afresh;
  if (serving <= FEWER_TASKS * pinned.serving + EPSILON) return { isOne: true };
  return { trialAt, pinned: { ...pinned, total: Math.max(total, pinned.total) } };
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

/** The count that tries whether more tasks do more work, while such a trial is due or under way. */
function trialCount(input: DecisionInput, { pinned, trialAt }: Threads): number | undefined {
  if (!pinned) return undefined;
  const { now } = input;
  const sinceTrial = now - (trialAt ?? -Infinity);
  const isDue = now - pinned.since >= TRIAL.after && sinceTrial >= TRIAL.atMostEvery;
  const isUnderWay = now - pinned.since > sinceTrial && sinceTrial < TRIAL.waitsFor;
  const count = ceil(MORE_TASKS * pinned.serving);
  return (isDue || isUnderWay) && count <= mostInstances(input) ? count : undefined;
}

/** Orders a trial, or says what the watching has shown. */
export function allowForOneThread(
  proposal: Proposal,
  input: DecisionInput,
  { threads = {} }: OneCoreState,
): Proposal {
  if (threads.isOne) {
    return amend(proposal, proposal.count, { code: 'one-core', cpus: input.reserved.cpus });
  }
  const trial = trialCount(input, threads) ?? 0;
  return trial > proposal.count ? amend(proposal, trial, { code: 'one-core', trial }) : proposal;
}

export const threadsAfterScaleOut = (
  { threads }: OneCoreState,
  input: DecisionInput,
): Threads | undefined =>
  threads && trialCount(input, threads) ? { ...threads, trialAt: input.now } : threads;
