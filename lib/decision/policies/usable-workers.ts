import * as z from 'zod';
import { MINUTE } from '../../base/clock.js';
import { ceil } from '../load.js';
import { countsOf, hasBacklog, isLate, type QueueWithGoal, workPerMessage } from './backlog.js';

/**
 * A queue feeds only as many workers as it has partitions or message groups. Few busy workers or a
 * low throughput don't prove that, since the settings may overrate a worker. So each scale-out under
 * a backlog is a trial, and workers are of no use if the queue does no better with them.
 */

/**
 * Workers are of use if they add this share of what each earlier one did. A backlog alone does not
 * show what that was, so there the share is of what the settings say, and allows for slow workers.
 */
const USEFUL = { measured: 0.2, byBacklog: 0.06 };
/** A difference within this many standard errors may be chance. */
const ERRORS = { ofMeans: 4, toConfirm: 2.5, ofOnePass: 5 };
/** The minutes that a verdict needs. A second trial looks longer, to see smaller gains. */
const EVIDENCE = { many: 3, again: 8 };
/** There is no verdict while the workers may well have added this share of a full gain. */
const RULED_OUT = { measured: 0.5, byBacklog: 0.22 };
const MEMORY_IN_MINUTES = 40;
const FIRST_PASS_WEIGHT = 0.1;
const VARIANCE_GAIN = 0.05;
/** With fewer workers than this, a backlog often comes within the goal by chance alone. */
const NOISY_BELOW = 10;
const LONGEST_DIP = 30 * MINUTE;
const LONGEST_SKIP = 3 * MINUTE;
/** A limit is tried again after this long, and after twice as long each time that it holds. */
const FIRST_RETRY = 15 * MINUTE;
const MOST_DOUBLINGS = 4;
/** A wide trial adds this many workers. One without a verdict for so many minutes has failed. */
const WIDE_TRIAL = 12;
const LONGEST_UNCLEAR = 10;

/** How well the queue did, in instances, with so many serving, over so many minutes. */
const meanSchema = z.object({ progress: z.number(), serving: z.number(), minutes: z.number() });
type Mean = z.infer<typeof meanSchema>;

export const trialSchema = z.object({
  at: z.number(),
  since: z.number(),
  /** Set if progress is the backlog's fall, for want of anything better. A change of load blurs it. */
  byBacklog: z.boolean(),
  /** This many workers are taken to be of use. */
  from: z.number(),
  /** The last pass, and the passes with up to one worker more than `from`, and with more still. */
  last: meanSchema,
  few: meanSchema,
  many: meanSchema.optional(),
  /** Where the first of a row of successful trials began, in case they succeeded by chance. */
  origin: meanSchema.optional(),
  /** Set if the last success overturned a failure, so that it has to be confirmed. */
  doubted: z.boolean().optional(),
  /** The variance of one minute's progress. */
  variance: z.number(),
  /** How many trials in a row have shown that more are of no use, and when the last one did. */
  failures: z.number(),
  failedAt: z.number().optional(),
  growth: z.number(),
  /** For how many minutes this trial has had more workers. `many` includes the failed ones before it. */
  tried: z.number().optional(),
  /** For how many minutes a verdict has been due, but could not be given. */
  unclear: z.number().optional(),
});
export type Trial = z.infer<typeof trialSchema>;

/** What happened since the last look, in instances. `done` is known if arrivals are counted. */
export type Stretch = {
  now: number;
  minutes: number;
  serving: number;
  growth: number;
  done?: number;
};

/** How many workers the queue has been shown to feed, if there is such a limit. */
export const usableWorkers = (trial?: Trial): number | undefined =>
  trial?.failedAt === undefined ? undefined : trial.from;

const isAllBusy = (queue: QueueWithGoal, serving: number): boolean =>
  !queue.inFlightUnknown && countsOf(queue, serving).busy > serving - 1;

/** The most instances to have now. One beyond a limit shows when the queue can feed more. */
export function mostOfUse(
  trial: Trial | undefined,
  queue: QueueWithGoal,
  serving: number,
  ordered: number,
): number {
  if (!trial) return Infinity;
  const { from, failures, failedAt, growth, many, unclear = 0 } = trial;
  if (failedAt !== undefined) return from + 1;
  if (isAllBusy(queue, serving) && !queue.inGroups) return Infinity;
  if (trial.doubted && !isConfirmed(trial)) return Math.max(ordered, from);
  // Until the new workers are seen to help, add enough to tell, and enough to stop the growth.
  const isBatch = !many && trial.few.minutes < 2;
  const forGrowth = failures > 0 || isBatch ? 0 : Math.max(0, Math.round(growth));
  // A wider trial shows smaller gains, such as those of workers that are slower than they should be.
  const wide = unclear > 0 || (queue.inFlightUnknown && failures > 0) ? WIDE_TRIAL : 0;
  return Math.max(ordered, from + Math.max(from + 2 + forGrowth, wide));
}

/** Returns the trial after this stretch. There is none without a backlog that calls for workers. */
export function runTrial(
  before: Trial | undefined,
  queue: QueueWithGoal,
  { now, minutes, serving, growth, done }: Stretch,
): Trial | undefined {
  const proven = Math.min(serving, before?.origin?.serving ?? before?.from ?? serving);
  // A backlog that dips by chance must not end the trial, or the next would start from its count.
  const mayBeChance = before && queue.inFlightUnknown && proven < NOISY_BELOW;
  const goesOn = mayBeChance || before?.failedAt !== undefined;
  const isBehind = goesOn || growth > 0 || isLate(queue, serving, proven);
  if (serving === 0 || !isBehind) return undefined;
  if (!hasBacklog(queue, serving, proven)) {
    const isUndecided = mayBeChance && before.failedAt === undefined && serving > before.from + 1;
    return isUndecided && Math.abs(now - before.at) < LONGEST_DIP ? before : undefined;
  }

  const byBacklog = before?.byBacklog ?? (queue.inFlightUnknown === true && done === undefined);
  const measured = queue.inFlightUnknown ? done : countsOf(queue, serving).busy;
  const progress = byBacklog ? -growth : measured;
  // A pass that lacks the count is skipped. If it stays away, the next trial does without.
  if (progress === undefined) return before && now - before.at < LONGEST_SKIP ? before : undefined;

  const last = { progress, serving, minutes };
  // Until more is known, messages are taken to come and go at random.
  const flow = byBacklog ? serving : Math.max(1, Math.min(serving, progress));
  const variance = queue.inFlightUnknown ? 2 * flow * workPerMessage(queue) : 0;
  const seen = { at: now, last, growth };
  const fresh = { ...seen, since: now, byBacklog, from: serving, few: last, variance, failures: 0 };
  if (!before) {
    // A rate trails the rise that starts a backlog, so the first pass understates what was done.
    const isByRate = queue.inFlightUnknown && !byBacklog;
    return isByRate ? { ...fresh, few: { ...last, minutes: minutes * FIRST_PASS_WEIGHT } } : fresh;
  }
  const isFew = serving <= before.from + 1;
  const from = isFew ? Math.min(before.from, serving) : serving;
  const restarted = { ...fresh, from, origin: before.origin };
  const hasShrunk =
    before.failedAt === undefined && serving < Math.min(before.from, before.last.serving);
  if (hasShrunk || hasChanged(before, last)) return restarted;

  const trial = { ...withPass(before, last), ...seen };
  const { few, many, origin } = trial;
  // A count that follows a rising load leaves the backlog as it was too, but keeps it within the goal.
  const mayJudge = isLate(queue, serving, byBacklog ? serving : proven);
  if (origin && mayJudge && few.minutes >= EVIDENCE.again && !isConfirmed(trial)) {
    const isOverdue = trial.doubted && few.minutes > EVIDENCE.again + LONGEST_UNCLEAR;
    if (isOverdue || isOfNoUse(trial, origin, few)) return failed(trial, origin, few, queue);
  }
  if (!many) return trial;
  const { gain, margin } = compare(trial, few, many);
  if (gain > margin && queue.inFlightUnknown) {
    // The gain may show only after going back, and then those workers are wanted again.
    const useful = Math.max(from, Math.round(many.serving));
    return {
      ...restarted,
      from: useful,
      variance: trial.variance,
      origin: origin ?? few,
      doubted: trial.failures > 0,
    };
  }
  if (Math.abs(gain) > margin || isAllBusy(queue, serving)) {
    return { ...restarted, origin: origin ?? (isFew ? undefined : few) };
  }
  if (trial.failedAt === undefined) {
    if (!mayJudge || (trial.tried ?? 0) < minutesNeeded(trial)) return trial;
    const unclear = (trial.unclear ?? 0) + minutes;
    const hasFailed = unclear > LONGEST_UNCLEAR || isOfNoUse(trial, few, many);
    return hasFailed ? failed(trial, few, many, queue) : { ...trial, unclear };
  }
  // Where busy workers can be seen, the spare one does the job of a new trial.
  const wait = FIRST_RETRY * 2 ** Math.min(MOST_DOUBLINGS, trial.failures - 1);
  const isDue = queue.inFlightUnknown && isFew && Math.abs(now - trial.failedAt) >= wait;
  return isDue ? { ...trial, tried: 0, failedAt: undefined } : trial;
}

/** Whether progress has moved when it should not have: at the same count, or above a limit. */
function hasChanged(trial: Trial, { progress, serving, minutes }: Mean): boolean {
  const { few, many = few, last, variance, failedAt, from } = trial;
  const known = serving <= from + 1 ? few : many;
  const added = failedAt === undefined ? Math.max(last.serving, serving) - known.serving : 0;
  const error = Math.sqrt(variance / minutes + variance / known.minutes);
  const allowed = ERRORS.ofOnePass * error + Math.abs(added) + USEFUL.measured * from;
  return Math.abs(progress - known.progress) > allowed;
}

function withPass(trial: Trial, pass: Mean): Trial {
  const { from, few, many, last, failedAt } = trial;
  const square = ((pass.progress - last.progress) ** 2 * pass.minutes) / 2;
  const isComparable = pass.serving === last.serving;
  const variance = trial.variance + (isComparable ? (square - trial.variance) * VARIANCE_GAIN : 0);
  if (pass.serving <= from + 1) return { ...trial, variance, few: extended(few, pass) };
  const isGoingBack = failedAt !== undefined && pass.serving < (many?.serving ?? 0);
  const tried = (trial.tried ?? 0) + pass.minutes;
  return { ...trial, variance, tried, many: isGoingBack ? many : extended(many, pass) };
}

function extended(mean: Mean | undefined, pass: Mean): Mean {
  if (!mean) return pass;
  const minutes = mean.minutes + pass.minutes;
  const share = pass.minutes / minutes;
  return {
    progress: mean.progress + (pass.progress - mean.progress) * share,
    serving: mean.serving + (pass.serving - mean.serving) * share,
    minutes: Math.min(MEMORY_IN_MINUTES, minutes),
  };
}

/** How many workers were added, how many workers' worth that gained, and how much may be chance. */
function compare(
  { byBacklog, variance }: Trial,
  few: Mean,
  many: Mean,
  errors = ERRORS.ofMeans,
): { added: number; gain: number; error: number; margin: number } {
  // Where it can be measured, a worker is worth what it has done, however slow that is.
  const worth = byBacklog ? 1 : Math.max(0.01, few.progress / few.serving);
  const error = Math.sqrt(variance / few.minutes + variance / many.minutes) / worth;
  const added = many.serving - few.serving;
  const useful = added * (byBacklog ? USEFUL.byBacklog : USEFUL.measured);
  const gain = (many.progress - few.progress) / worth;
  return { added, gain, error, margin: Math.max(useful, errors * error) };
}

/** One of many trials succeeds by chance, so the passes since must show the whole gain again. */
function isConfirmed(trial: Trial): boolean {
  if (!trial.origin) return true;
  const { gain, margin } = compare(trial, trial.origin, trial.few, ERRORS.toConfirm);
  return Math.abs(gain) > margin;
}

const minutesNeeded = ({ failures }: Trial): number =>
  failures > 0 ? EVIDENCE.again : EVIDENCE.many;

function isOfNoUse(trial: Trial, few: Mean, many: Mean): boolean {
  const { added, gain, error, margin } = compare(trial, few, many);
  return (
    added > 1 &&
    Math.abs(gain) <= margin &&
    Math.max(0, gain) + error <= RULED_OUT[trial.byBacklog ? 'byBacklog' : 'measured'] * added
  );
}

function failed(trial: Trial, few: Mean, many: Mean, queue: QueueWithGoal): Trial {
  const earlier = few === trial.few ? trial.from : Math.round(few.serving);
  const from = queue.inFlightUnknown
    ? earlier + Math.floor(Math.max(0, compare(trial, few, many).gain))
    : Math.max(1, ceil(many.progress));
  // Going back tests the verdict: with those workers the queue must do as well as it does now.
  // Noisy counts keep their earlier passes instead, so that a small gain shows over several trials.
  const expected = { progress: many.progress, serving: from, minutes: EVIDENCE.many };
  const failures = trial.failures + 1;
  return {
    ...trial,
    from,
    few: queue.inFlightUnknown && few === trial.few ? few : expected,
    many,
    origin: undefined,
    doubted: undefined,
    unclear: undefined,
    failures,
    failedAt: trial.at,
  };
}
