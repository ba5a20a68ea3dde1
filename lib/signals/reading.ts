import { decimal, percent } from '../base/format.js';
import { sum } from '../base/lists.js';

/** Why a sample has no value. With `too-soon`, the last snapshot is too young to give a rate. */
export type GapKind =
  | 'no-data'
  | 'first-sample'
  | 'too-soon'
  | 'unconfirmed'
  | 'starting'
  | 'never-healthy'
  | 'collection-disabled';

/** A queue's messages, and how many of them one instance works on at once. */
export type Queue = {
  waiting: number;
  inFlight: number;
  /**
   * Set if the source gives only a backlog. `inFlight` is then 0, and `waiting` may include the
   * messages that are being worked on, as Kafka's lag does, or may not.
   */
  inFlightUnknown?: true;
  /** Set if each group of messages goes to one worker at a time, so that some may get none. */
  inGroups?: true;
  /** The messages that have lately arrived each second, if the source counts them. */
  arrivalRate?: number;
  concurrency: number;
  goal?: WaitGoal;
};

/** How long 95% of messages may wait, and how long one takes on average. */
export type WaitGoal = { wait: number; jobTime: number };

export type Value = {
  value: number;
  /** Why a task that did not answer is counted as full. */
  assumed?: string;
  /** The source's warning that the value rests on part of the data. */
  partial?: string;
  /** Why the value is believed only if the next pass sees it too. */
  unconfirmed?: string;
  /** What else was asked for and is missing. The value itself is whole. */
  lacks?: string;
  /** Set if the value is a queue's length. */
  queue?: Queue;
};
export type Missing = { missing: string; kind?: GapKind; timedOut?: true };

/** What one task or one external source gave. A value is never NaN, infinite or negative. */
export type Sample = Value | Missing;

export type TaskSample = { sample: Sample; warm: boolean; healthy: boolean; unchecked?: true };

/** Tasks that started at about the same time, and the mean of their values. */
export type Cohort = { startedAt: number; tasks: number; mean: number };

/**
 * A share is a part of what one instance can do, 1 being all of it. An amount is the whole app's.
 */
export type Unit = 'share' | 'amount';

type CommonReading = {
  name: string;
  /** The target as the user set it. */
  target: number;
  /** How many tasks or sources gave a value. */
  measured: number;
  /** The commonest reason that a task or a source gave none. */
  gap?: { kind: GapKind; why: string };
  /** A source's warning that the value rests on part of the data. */
  partial?: string;
};

/** One signal of one app, summed up over its tasks. */
export type TaskReading = CommonReading & {
  scope: 'task';
  unit: 'share';
  /** False for a signal that more instances may not lower, such as memory. */
  followsLoad: boolean;
  /** What a task shows when it has no work. */
  offset: number;
  /** The mean of the tasks' values, with `offset` still in it. */
  value: number | null;
  /** The sum of the tasks' values without `offset`, which is the load in instances at 100%. */
  load: number;
  /** The highest of the tasks' values. */
  highest?: number;
  /** For CPU use, how many cores make a value of 1. */
  cores?: number;
  /** Set if `cores` is all that a task can use, and not the app's `cpus`. */
  atMostCores?: true;
  /** Why the value is believed only if the next pass sees it too. */
  unconfirmed?: string;
  /** How many tasks are running. */
  tasks: number;
  /** The load that would bring each measured, unhealthy task up to the target. */
  unhealthyShortfall: number;
  /** The mean of the healthy tasks' values, if some measured tasks are unhealthy. */
  healthyMean?: number;
  /**
   * How many tasks without a health result are so idle that a balancer has probably dropped them.
   */
  dropped?: number;
  /** How many warm, healthy tasks gave no value. */
  unmeasuredHealthy: number;
  /** How many of the measured tasks did not answer, and are counted as full. */
  assumed: number;
  /**
   * Set if no task answered and most refused. The few that hang then prove nothing,
   * since the path may be wrong.
   */
  doubtful?: true;
  /** Set if an external source gave the mean, and the tasks were not asked. */
  fromMean?: true;
  /** The tasks by age, for a signal that does not follow load. */
  cohorts?: Cohort[];
};

/** One signal of one app, summed up over its external sources. Its target is per instance. */
export type ExternalReading = CommonReading & {
  scope: 'external';
  unit: 'amount';
  /** The sum of the sources' values. */
  value: number | null;
  /** The value divided by the target, which is the load in instances at target. */
  load: number;
  /** How many sources were asked. */
  sources: number;
  /** Set if the sources are queues. It is the sum of those that answered. */
  queue?: Queue;
} & AmountKind;

/** What an external signal's amount is known to be. With neither flag, it may be either. */
export type AmountKind = {
  /** Waiting work, which falls to nothing whenever the app catches up. */
  isQueue?: boolean;
  /** Requests as they arrive. */
  isTraffic?: boolean;
};

export type Reading = TaskReading | ExternalReading;

export const isExternal = (reading: Reading): reading is ExternalReading =>
  reading.scope === 'external';

export const isPerTask = (reading: Reading): reading is TaskReading => reading.scope === 'task';

export const hasValue = <Other extends object>(sample: Value | Other): sample is Value =>
  'value' in sample;

/** Whether at least one value came from a task's answer, and was not assumed. */
export const hasRealAnswer = (reading: Pick<TaskReading, 'measured' | 'assumed'>): boolean =>
  reading.measured > reading.assumed;

/** Whether the reading has no value, or none that can be trusted. */
export const hasNoValue = (reading: Reading): boolean =>
  reading.value === null || (isPerTask(reading) && reading.doubtful === true);

export const formatValue = (unit: Unit, value: number): string =>
  unit === 'share' ? percent(value) : decimal(value);

/** 1 means at target. An app at zero is judged as if it had one instance. */
export function shareOfTarget(
  { unit, value, target }: Pick<Reading, 'unit' | 'value' | 'target'>,
  instances: number,
): number | undefined {
  if (value === null) return undefined;
  return value / target / (unit === 'amount' ? Math.max(1, instances) : 1);
}

export const STARTING: Missing = { missing: 'still starting', kind: 'starting' };

export const NEVER_HEALTHY: Missing = {
  missing: 'no health check passed in ten minutes',
  kind: 'never-healthy',
};

const DROPPED_BELOW = 1 / 4;

/**
 * A task without a health result counts as unhealthy if it has far less load than the healthy ones.
 */
function findDropped(tasks: readonly TaskSample[], offset: number): Set<TaskSample> {
  const loadOf = ({ sample }: TaskSample): number =>
    hasValue(sample) ? Math.max(0, sample.value - offset) : 0;
  const healthy = tasks.filter((task) => task.healthy && hasValue(task.sample));
  const proven = healthy.filter(({ unchecked }) => !unchecked);
  const usual = proven.length > 0 ? proven : healthy;
  const least = (DROPPED_BELOW * sum(usual.map(loadOf))) / usual.length;
  return new Set(healthy.filter((task) => task.unchecked && loadOf(task) < least));
}

export function summarize(
  name: string,
  target: number,
  offset: number,
  tasks: readonly TaskSample[],
): TaskReading {
  const sums = { measured: 0, load: 0, unhealthyShortfall: 0, unmeasuredHealthy: 0, assumed: 0 };
  const gaps: Missing[] = [];
  const dropped = findDropped(tasks, offset);
  const ofHealthy = { total: 0, count: 0 };
  let total = 0;
  let highest: number | undefined;
  let partial: string | undefined;
  let unconfirmed: string | undefined;
  for (const task of tasks) {
    const { sample, warm } = task;
    const healthy = task.healthy && !dropped.has(task);
    if (!hasValue(sample)) {
      gaps.push(sample);
      if (warm && healthy) sums.unmeasuredHealthy++;
      continue;
    }
    const load = Math.max(0, sample.value - offset);
    total += sample.value;
    sums.measured++;
    sums.load += load;
    if (sample.assumed) sums.assumed++;
    highest = Math.max(highest ?? 0, sample.value);
    partial ??= sample.partial;
    unconfirmed ??= sample.unconfirmed;
    if (healthy) {
      ofHealthy.total += sample.value;
      ofHealthy.count++;
    } else {
      sums.unhealthyShortfall += Math.max(0, target - offset - load);
    }
  }
  const timedOut = sums.assumed + gaps.filter((gap) => gap.timedOut).length;
  const mostRefused = 2 * timedOut < sums.measured + sums.unmeasuredHealthy;
  const isMixed = ofHealthy.count > 0 && ofHealthy.count < sums.measured;
  const isDoubtful = sums.assumed > 0 && !hasRealAnswer(sums) && mostRefused;
  return {
    scope: 'task',
    unit: 'share',
    followsLoad: true,
    name,
    target,
    offset,
    value: sums.measured > 0 ? total / sums.measured : null,
    tasks: tasks.length,
    ...sums,
    healthyMean: isMixed ? ofHealthy.total / ofHealthy.count : undefined,
    dropped: dropped.size || undefined,
    highest,
    partial,
    unconfirmed,
    doubtful: isDoubtful || undefined,
    gap: commonestGap(gaps),
  };
}

export function summarizeExternal(
  name: string,
  target: number,
  sources: readonly Sample[],
): ExternalReading {
  const answers = sources.filter(hasValue);
  const total = sum(answers.map(({ value }) => value));
  const partial = answers.find((answer) => answer.partial)?.partial;
  const gap = commonestGap(sources.filter((source): source is Missing => !hasValue(source)));
  // If some sources are missing, they may have all the work, so a total of zero is not believed.
  const saysNothing = total === 0 && (answers.length === 0 || gap || partial);
  const why = saysNothing ? partial : answers.find((answer) => answer.lacks)?.lacks;
  return {
    scope: 'external',
    unit: 'amount',
    name,
    target,
    value: saysNothing ? null : total,
    load: total / target,
    sources: sources.length,
    measured: answers.length,
    partial: saysNothing ? undefined : partial,
    gap: gap ?? (why ? { kind: 'no-data', why } : undefined),
    queue: sumOfQueues(answers.flatMap(({ queue }) => queue ?? [])),
  };
}

function sumOfQueues(queues: readonly Queue[]): Queue | undefined {
  const [first] = queues;
  const rates = queues.flatMap(({ arrivalRate }) => arrivalRate ?? []);
  return (
    first && {
      ...first,
      waiting: sum(queues.map(({ waiting }) => waiting)),
      inFlight: sum(queues.map(({ inFlight }) => inFlight)),
      // A sum that lacks one queue's rate would look like a fall in load.
      arrivalRate: rates.length === queues.length ? sum(rates) : undefined,
    }
  );
}

function commonestGap(gaps: readonly Missing[]): Reading['gap'] {
  // A fault is more worth reporting than tasks that are merely new.
  const faults = gaps.filter(({ kind }) => kind !== 'starting');
  const counts = new Map<string, number>();
  let best: Missing | undefined;
  for (const gap of faults.length > 0 ? faults : gaps) {
    const count = (counts.get(gap.missing) ?? 0) + 1;
    counts.set(gap.missing, count);
    if (!best || count > (counts.get(best.missing) ?? 0)) best = gap;
  }
  return best && { kind: best.kind ?? 'no-data', why: best.missing };
}
