import { MINUTE } from '../base/clock.js';
import { chunks, sum } from '../base/lists.js';
import type { Cohort, Missing, Sample, TaskReading, TaskSample } from '../signals/reading.js';
import { hasValue, NEVER_HEALTHY, STARTING, summarize } from '../signals/reading.js';
import { measuresLoad, targetOf } from '../signals/registry.js';
import type { Signal } from '../signals/signal.js';
import type { ManagedApp } from './managed-apps.js';

/** A task that has not passed a health check in this time is more than just slow to start. */
const MAX_TIME_TO_HEALTHY = 10 * MINUTE;
const MAX_COHORTS = 12;

/** Sums up one signal of an app. `samples` are those of its warm tasks. */
export function taskReading(
  managed: ManagedApp,
  signal: Signal,
  samples: readonly Sample[],
  now: number,
): TaskReading {
  const { settings, warm } = managed;
  const warmSamples = warm.map(({ healthy, unchecked, startedAt }, index) => ({
    sample: samples[index] as Sample,
    warm: true,
    healthy,
    // A worker is idle between jobs, which is no sign that a balancer has dropped it.
    unchecked: settings.scale_in === 'idle' ? undefined : unchecked,
    startedAt,
  }));
  const tasks = [...warmSamples, ...startingSamples(managed, now)];
  const target = targetOf(signal, settings) as number;
  if (measuresLoad(signal)) {
    const reading = summarize(signal.name, target, settings.offset, tasks);
    if (signal.source === 'agent') reading.cores = signal.coresOf?.(managed.app);
    return reading;
  }
  return {
    ...summarize(signal.name, target, 0, tasks),
    followsLoad: false,
    dropped: undefined,
    cohorts: cohortsOf(warmSamples),
  };
}

const LARGEST_MEAN = 5;
const NOT_SERVING: Missing = { missing: 'the task is unhealthy' };
const NOT_A_SHARE: Missing = {
  missing: `it is above ${LARGEST_MEAN} and looks like a percentage: give 0.8 for 80%`,
};

/** Reads an external source's mean utilization as if each serving task had reported it. */
export function readingOfMean(
  managed: ManagedApp,
  signal: Signal,
  mean: Sample,
  now: number,
): TaskReading {
  const sample = hasValue(mean) && mean.value > LARGEST_MEAN ? NOT_A_SHARE : mean;
  const samples = managed.warm.map(({ healthy }) => (healthy ? sample : NOT_SERVING));
  const reading: TaskReading = { ...taskReading(managed, signal, samples, now), fromMean: true };
  return hasValue(sample) ? reading : { ...reading, gap: { kind: 'no-data', why: sample.missing } };
}

function startingSamples({ app, warm }: ManagedApp, now: number): TaskSample[] {
  const someNeverHealthy = app.tasks.some(
    (task) => task.servingSince === undefined && now - task.startedAt > MAX_TIME_TO_HEALTHY,
  );
  return Array(app.tasks.length - warm.length).fill({
    sample: someNeverHealthy ? NEVER_HEALTHY : STARTING,
    warm: false,
    healthy: false,
  });
}

/** Groups the tasks by age, so that a reading stays small however many tasks there are. */
function cohortsOf(tasks: readonly { sample: Sample; startedAt: number }[]): Cohort[] {
  const values = tasks
    .flatMap(({ sample, startedAt }) =>
      hasValue(sample) ? [{ value: sample.value, startedAt }] : [],
    )
    .sort((a, b) => a.startedAt - b.startedAt);
  return chunks(values, Math.max(1, Math.ceil(values.length / MAX_COHORTS))).map((cohort) => ({
    startedAt: cohort.at(-1)?.startedAt ?? 0,
    tasks: cohort.length,
    mean: sum(cohort.map(({ value }) => value)) / cohort.length,
  }));
}
