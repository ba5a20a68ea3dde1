import * as z from 'zod';
import { MINUTE } from '../../base/clock.js';
import { isExternal, type Reading } from '../../signals/reading.js';
import { ceil, floor } from '../load.js';
import type { LevelCode, Reason } from '../reasons.js';
import { hasLowCoverage } from '../rules/coverage.js';
import type { DownWindowState } from '../rules/down-window.js';
import type { DecisionInput, Need } from '../types.js';
import { arrivalsSchema, learnArrivals, reserveOf } from './arrivals.js';
import { countsOf, heldByWorkers, isLate, type QueueWithGoal, workPerMessage } from './backlog.js';
import type { Policy } from './policy.js';
import { startTiming, startupSchema, timeStartup } from './startup.js';
import { mostOfUse, usableWorkers } from './usable-workers.js';

/** The backlog to aim for, as a share of the one at which messages just meet the goal. */
const AIMED_BACKLOG = 0.5;
/**
 * A backlog is worked off over this many minutes, plus the goal. Any faster, and the count swings.
 */
const CATCH_UP = 5;
/** The count moves only once the desired count is this far off, in instances or as a share. */
const BAND = { instances: 0.7, share: 0.12 };
/** An empty queue with less load than this needs no instance. */
const NO_LOAD = 0.05;
/** A backlog that more workers don't help with is trouble after this long. */
const PATIENCE = 15 * MINUTE;

export const waitGoalState = z.object({
  queue: z.object({ startup: startupSchema, arrivals: arrivalsSchema }).optional(),
});
type WaitGoalState = DownWindowState & z.infer<typeof waitGoalState>;
type Learnt = NonNullable<WaitGoalState['queue']>;

function queueOf(reading: Reading): QueueWithGoal | undefined {
  const queue = isExternal(reading) ? reading.queue : undefined;
  return queue?.goal && { ...queue, goal: queue.goal };
}

/** The queue without the messages in flight that no worker holds. */
function withoutStranded(queue: QueueWithGoal, input: DecisionInput): QueueWithGoal {
  const held = heldByWorkers(queue, input) ?? Infinity;
  return held < queue.inFlight ? { ...queue, inFlight: held } : queue;
}

/**
 * Sizes a queue's workers for the work that arrives,
 * and for a backlog that would miss the wait goal.
 */
export const waitGoal: Policy<WaitGoalState, Reading> = {
  learn({ queue: before, window }, input) {
    const { readings, instances } = input;
    const isUnsound = (reading: Reading): boolean =>
      isExternal(reading) && hasLowCoverage(reading, instances);
    const reading = readings.find(queueOf);
    const queue = reading && queueOf(reading);
    // A sum that lacks a queue would look like a fall in load, and its return like a batch.
    if (!queue || isUnsound(reading)) {
      if (!before || !readings.some(isUnsound)) return {};
      return { queue: { ...before, startup: timeStartup(before.startup, input) } };
    }
    const startup = timeStartup(before?.startup, input);
    const asked = window?.needs.at(-1)?.count;
    const arrivals = learnArrivals(before?.arrivals, withoutStranded(queue, input), input, asked);
    return { queue: { startup, arrivals } };
  },

  need(present, input, state) {
    const queue = queueOf(present.reading);
    if (!queue) return present;
    const learnt = state.queue ?? {
      startup: timeStartup(undefined, input),
      arrivals: learnArrivals(undefined, withoutStranded(queue, input), input),
    };
    return needFor(present.reading, queue, learnt, input);
  },

  afterScaleOut: ({ queue }, count, now) =>
    queue ? { queue: { ...queue, startup: startTiming(queue.startup, count, now) } } : {},
};

/** The load that last arrived, if this policy sizes the app by this reading. */
export const arrivingLoad = (reading: Reading, { queue }: WaitGoalState): number | undefined =>
  queueOf(reading) && queue?.arrivals.latest;

function needFor(
  reading: Reading,
  whole: QueueWithGoal,
  learnt: Learnt,
  input: DecisionInput,
): Need {
  const { instances, lost, serving } = input;
  const { load, batch, trial } = learnt.arrivals;
  const queue = withoutStranded(whole, input);
  const stranded = whole.inFlight - queue.inFlight;
  const reachable = Math.max(0, instances - lost);
  // Stranded messages come back, so they keep one instance, and new ones could not get at them.
  const wanted = Math.max(Math.sign(stranded), countFor(queue, learnt, reachable, input));
  const most = stranded > 0 ? Math.max(1, reachable) : mostOfUse(trial, queue, serving, reachable);
  const working = Math.min(wanted, most);
  const count = working > 0 ? working + lost : 0;
  const { waiting } = countsOf(queue, serving);
  const usable = usableWorkers(trial);
  const work = {
    goal: queue.goal,
    load,
    reserve: reserveOf(learnt.arrivals),
    started: queue.waiting + queue.inFlight - waiting,
    waiting,
    inBatch: batch !== undefined,
    stranded,
    usable,
    onTrial: wanted > most && stranded === 0 && usable === undefined,
  };
  const reasons: Reason[] = [{ code: levelOf(count, instances), reading, need: count, work }];
  if (reading.gap?.kind === 'no-data') reasons.push({ code: 'no-data', reading });
  // No count can meet the goal, so someone has to look at the queue.
  const lasted = input.now - (trial?.since ?? input.now);
  if (trial?.failures && lasted >= PATIENCE && isLate(queue, serving)) {
    reasons.push({ code: 'overloaded', lasted, serving, instances, cause: 'not-fed' });
  }
  return { reading, count, reasons };
}

function levelOf(count: number, instances: number): LevelCode {
  if (count === instances) return 'within-tolerance';
  return count > instances ? 'above-target' : 'below-target';
}

function countFor(
  queue: QueueWithGoal,
  { arrivals, startup }: Learnt,
  ordered: number,
  { serving, interval }: DecisionInput,
): number {
  const { goal, concurrency } = queue;
  const { load, latest, batch, busy, quiet } = arrivals;
  const messages = queue.waiting + queue.inFlight;
  if (messages === 0 && load < NO_LOAD) return 0;

  // These times are in minutes.
  const [wait, starting] = [goal.wait / MINUTE, startup.takes / MINUTE];
  const pass = Math.max(1, interval / MINUTE);
  const { waiting } = countsOf(queue, serving);
  const perMessage = workPerMessage(queue);
  // The backlog as it will be once an instance that is ordered now can serve.
  const growth = waiting > 0 ? starting * (load - (serving + ordered) / 2) : 0;
  const backlog = Math.max(0, waiting * perMessage + growth);
  const catchUp =
    (backlog - AIMED_BACKLOG * load * wait) / (Math.max(CATCH_UP, 2 * pass, starting) + wait);
  const desiredCount = load + reserveOf(arrivals) + catchUp;
  // The band must not leave too few workers with a queue that already misses the goal. The average
  // takes minutes to reach a new load, so the latest one counts too.
  const fallsBehind = Math.max(load, latest) > ordered && waiting * perMessage > wait * ordered;
  const band = Math.max(BAND.instances, BAND.share * ordered);
  const isNearEnough = !fallsBehind && Math.abs(desiredCount - ordered) <= band;

  const forAllMessages = ceil(messages / concurrency);
  // A batch must be done within the goal. Work that is done before new instances serve needs none.
  const forBatch =
    batch && waiting > batch.waitingBefore
      ? ceil(load + Math.min(batch.work / Math.max(pass, wait - starting - pass), backlog / pass))
      : 0;
  // A message can't wait for a job that takes longer than the goal,
  // so each needs a place of its own.
  const fewest = goal.jobTime > goal.wait ? forAllMessages : Math.min(forAllMessages, forBatch);
  // Instances beyond the number of messages that are expected would have nothing to do.
  const coming = floor((load * (starting + pass)) / perMessage);
  const unseen = queue.inFlightUnknown ? busy : 0;
  const useful = ceil((messages + coming) / concurrency + unseen);
  // Without a backlog the load is only a guess, which is no ground to grow.
  const most = quiet === undefined ? useful : Math.min(useful, ordered);
  return Math.max(1, fewest, Math.min(most, isNearEnough ? ordered : ceil(desiredCount)));
}
