import { MINUTE } from '../../base/clock.js';
import { isPerTask, type Queue, type WaitGoal } from '../../signals/reading.js';
import { ceil } from '../load.js';
import { isCpu } from '../rules/one-core.js';
import type { DecisionInput } from '../types.js';

/** What one look at a queue shows. Loads are in instances, and work in instance-minutes. */

/** Kafka's lag is never 0 while messages flow, so a backlog counts from this share of the goal. */
const STANDING = 0.25;

export type QueueWithGoal = Queue & { goal: WaitGoal };

export const workPerMessage = ({ goal, concurrency }: QueueWithGoal): number =>
  goal.jobTime / MINUTE / concurrency;

/**
 * Messages in flight beyond what the serving instances work on were fetched ahead, and still wait.
 */
export function countsOf(
  { waiting, inFlight, concurrency }: Queue,
  serving: number,
): { waiting: number; busy: number } {
  const started = Math.min(inFlight, serving * concurrency);
  return { waiting: waiting + inFlight - started, busy: started / concurrency };
}

/** Whether the messages that wait would miss the goal with so many `workers`. */
export const isLate = (queue: QueueWithGoal, serving: number, workers = serving): boolean =>
  countsOf(queue, serving).waiting * workPerMessage(queue) > (workers * queue.goal.wait) / MINUTE;

/** Whether so many messages wait that every instance which can get one has one. */
export const hasBacklog = (queue: QueueWithGoal, serving: number, workers = serving): boolean =>
  isLate(queue, serving, STANDING * workers) &&
  (!queue.inFlightUnknown || queue.waiting > serving * queue.concurrency);

/**
 * A message that has failed stays in flight until its timeout, and looks like one that was fetched
 * ahead. Only the workers can tell the two apart. If none is waiting and they report room, this
 * is how many messages they can be holding.
 */
export function heldByWorkers(queue: Queue, input: DecisionInput): number | undefined {
  const { settings, readings, serving } = input;
  if (queue.waiting > 0 || queue.inFlight === 0) return undefined;
  // A worker that waits on I/O uses no CPU, so only what the tasks say of themselves counts.
  const reports = readings
    .filter(isPerTask)
    .filter((reading) => reading.followsLoad && !reading.fromMean && !isCpu(reading));
  if (reports.length === 0) return undefined;
  const busy = Math.max(
    ...reports.map(({ value, measured }) => (value ?? 0) * measured + serving - measured),
  );
  // Without `scale_in=idle`, nobody has said that the signal covers the jobs. It may be web traffic.
  if (settings.scale_in !== 'idle') return busy <= 0 ? serving * queue.concurrency : undefined;
  return busy <= serving - 1 ? ceil(Math.max(0, busy) * queue.concurrency) : undefined;
}
