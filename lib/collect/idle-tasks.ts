import { sum } from '../base/lists.js';
import { plural } from '../base/text.js';
import { EPSILON } from '../decision/load.js';
import type { IdleTasks } from '../decision/types.js';
import { hasValue, isExternal, type Queue, type Reading } from '../signals/reading.js';
import { signalsOfIdleness } from '../signals/registry.js';
import type { MeasuredApp } from './measure.js';

/** Finds the idle tasks of an app with `scale_in=idle`. A task without a value is not idle. */
export function findIdleTasks(
  { app, settings, warm, measurements, readings }: MeasuredApp,
  now: number,
): IdleTasks {
  const signals = signalsOfIdleness(settings);
  const isByCpu = signals.some(({ source }) => source === 'agent');
  const measured = warm.flatMap(({ id, healthy }, index) => {
    const values = signals.flatMap(({ name }) => {
      const sample = measurements[name]?.samples[index];
      return sample && hasValue(sample) ? sample.value : [];
    });
    const isIdle = Math.max(...values) <= (isByCpu ? settings.idle_cpu + EPSILON : 0);
    return values.length === signals.length ? { id, healthy, isIdle } : [];
  });
  const tasks = measured.filter(({ isIdle }) => isIdle).map(({ id, healthy }) => ({ id, healthy }));
  const whyNone =
    isByCpu && tasks.length > 0
      ? whyCpuMisleads(readings, measured.length - tasks.length)
      : undefined;
  return {
    tasks: whyNone ? [] : tasks,
    whyNone,
    seenAt: now,
    hasGroups: app.placement().constraints.some(({ operator }) => operator === 'GROUP_BY'),
  };
}

/**
 * A worker that waits on I/O uses little CPU, but it still holds a message. So every message that
 * may be held must be accounted for by a task that was seen to use CPU.
 */
function whyCpuMisleads(readings: readonly Reading[], busyTasks: number): string | undefined {
  const queues: Queue[] = [];
  for (const { isQueue, queue, measured, sources, partial } of readings.filter(isExternal)) {
    if (!isQueue) continue;
    if (!queue || measured < sources || partial) {
      return 'the messages in flight are unknown, so low CPU use proves nothing';
    }
    if (mayBeHeld(queue) > 0) queues.push(queue);
  }
  const held = sum(queues.map(mayBeHeld));
  const isSure = queues.every(({ inFlightUnknown }) => !inFlightUnknown);
  const messages = `${isSure ? '' : 'up to '}${plural(held, 'message')} in flight`;
  if (queues.some(({ concurrency }) => concurrency > 1)) {
    return `${messages}, and with a concurrency above 1, CPU use can't show which tasks hold none`;
  }
  return held > busyTasks ? `${messages}, more than the tasks seen to use CPU` : undefined;
}

/** A bare backlog, such as Kafka's lag, may include the messages that are being worked on. */
const mayBeHeld = ({ waiting, inFlight, inFlightUnknown }: Queue): number =>
  inFlightUnknown ? Math.ceil(waiting) : inFlight;
