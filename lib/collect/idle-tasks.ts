import { plural } from '../base/text.js';
import { EPSILON } from '../decision/load.js';
import type { IdleTasks } from '../decision/types.js';
import { hasValue, isExternal, type Reading } from '../signals/reading.js';
import { signalsOfIdleness } from '../signals/registry.js';
import type { MeasuredApp } from './measure.js';

/** Finds the idle tasks of an app with `scale_in=idle`. A task without a value is not idle. */
export function findIdleTasks(
  { app, settings, warm, measurements, readings }: MeasuredApp,
  now: number,
): IdleTasks {
  const signals = signalsOfIdleness(settings);
  const isByCpu = signals.some(({ source }) => source === 'agent');
  const isIdle = (index: number): boolean =>
    signals.every(({ name }) => {
      const sample = measurements[name]?.samples[index];
      return (
        sample !== undefined &&
        hasValue(sample) &&
        sample.value <= (isByCpu ? settings.idle_cpu + EPSILON : 0)
      );
    });
  const tasks = warm
    .filter((_, index) => isIdle(index))
    .map(({ id, healthy }) => ({ id, healthy }));
  const whyNone =
    isByCpu && tasks.length > 0
      ? whyCpuMisleads(readings, app.tasks.length - tasks.length)
      : undefined;
  return {
    tasks: whyNone ? [] : tasks,
    whyNone,
    seenAt: now,
    hasGroups: app.placement().constraints.some(({ operator }) => operator === 'GROUP_BY'),
  };
}

/** A worker that waits on I/O uses little CPU, but it still holds a message. */
function whyCpuMisleads(readings: readonly Reading[], otherTasks: number): string | undefined {
  const queues = readings.filter(isExternal).filter(({ isQueue }) => isQueue);
  for (const { queue, measured, sources } of queues) {
    if (!queue || measured < sources) {
      return 'the messages in flight are unknown, so low CPU use proves nothing';
    }
    if (queue.inFlight > otherTasks * queue.concurrency) {
      return `${plural(queue.inFlight, 'message')} in flight, more than the tasks that use CPU can hold`;
    }
  }
  return undefined;
}
