import * as z from 'zod';
import { longestStep, MINUTE, SECOND } from '../../base/clock.js';
import { waitingForOffers } from '../../cluster/standing.js';
import { mostInstances } from '../rules/bounds.js';
import { isPausedOut } from '../rules/pause.js';
import type { DecisionInput } from '../types.js';
import { countsOf, hasBacklog, isLate, type QueueWithGoal, workPerMessage } from './backlog.js';
import { runTrial, trialSchema, usableWorkers } from './usable-workers.js';

/**
 * What a queue's counts say of the work that arrives. Loads are in instances, and work in
 * instance-minutes.
 */

/** Gains are for one minute. They serve all apps. */
const GAIN = { load: 0.25, noise: 0.02, usual: 1 / 1440, reserve: 0.05, pace: 0.1, oldPace: 0.01 };
/** The reserve grows or shrinks until this share of the work is late. The goal allows 5%. */
const LATE_SHARE = 0.04;
const ERRORS_IN_RESERVE = { first: 1, most: 20 };
/** A busy minute has more messages to be late, so it counts for up to this many usual ones. */
const HEAVIEST_MINUTE = 3;
/** A load above this many times the average, plus this many instances, is a batch. */
const BATCH = { times: 4, plus: 4 };
/** Counts that are closer together differ mostly by chance. */
const SPACING = 45 * SECOND;
/** However short the interval is, a break of this length does not restart the average. */
const HARMLESS_BREAK = 5 * MINUTE;
/**
 * A backlog alone does not show how many workers are idle. Without one, the load is taken to fade,
 * faster with each minute, until a backlog shows where it is.
 */
const FADE = { perMinute: 0.004, most: 0.4 };
/** Below this pace the count may well miss most arrivals, as RabbitMQ's does dead-lettered ones. */
const SLOWEST_PACE = 0.25;

export const arrivalsSchema = z.object({
  /** The last counts that were learnt from. */
  at: z.number(),
  waiting: z.number().min(0),
  busy: z.number().min(0),
  serving: z.number().optional(),
  /**
   * The load that arrived before those counts, its recent average,
   * and its average over about a day.
   */
  latest: z.number().min(0),
  load: z.number().min(0),
  usual: z.number().min(0),
  minutes: z.number().min(0),
  /** The average's typical error. */
  noise: z.number().min(0),
  /** How many typical errors are kept in reserve. The name is part of the stored format. */
  spare: z.number().min(0),
  /** Set if the latest load was far above the average. */
  surged: z.boolean().optional(),
  /** A batch that is being worked off, and how many messages waited before it came. */
  batch: z.object({ work: z.number(), waitingBefore: z.number() }).optional(),
  /** Set while messages are late from a backlog that built up under a limit. */
  excused: z.boolean().optional(),
  /** For how many minutes there has been no backlog, where the source gives nothing else. */
  quiet: z.number().min(0).optional(),
  /** What a busy worker gets done, as a share of what the settings say, where arrivals are counted. */
  pace: z.number().min(0).optional(),
  trial: trialSchema.optional(),
});
export type Arrivals = z.infer<typeof arrivalsSchema>;

/** The instances that are kept for swings in the load. */
export const reserveOf = (arrivals: Arrivals): number => arrivals.spare * arrivals.noise;

/** Any limit shows in the app having fewer instances than the last pass asked for. */
const isHeldBack = (input: DecisionInput, asked: number): boolean =>
  input.instances < asked ||
  input.instances >= mostInstances(input) ||
  input.serving === 0 ||
  waitingForOffers(input) > 0 ||
  input.settings.shadow ||
  isPausedOut(input);

/** The load that the source has counted, at the pace that the settings give. */
const countedLoad = (queue: QueueWithGoal): number | undefined =>
  queue.arrivalRate === undefined
    ? undefined
    : queue.arrivalRate * (MINUTE / SECOND) * workPerMessage(queue);

/** The same at the pace that the workers have shown, if the count can be believed. */
function believedLoad(queue: QueueWithGoal, pace = 1): number | undefined {
  const counted = countedLoad(queue);
  return counted === undefined || pace < SLOWEST_PACE ? undefined : counted / pace;
}

/** The instances that are at work. Unless the source counts messages in flight, it is a guess. */
function busyOf(queue: QueueWithGoal, serving: number, before?: Arrivals): number {
  if (!queue.inFlightUnknown) return countsOf(queue, serving).busy;
  const fed = Math.min(serving, usableWorkers(before?.trial) ?? serving);
  if (hasBacklog(queue, serving)) return fed;
  const load = believedLoad(queue, before?.pace);
  if (load !== undefined) return Math.min(fed, load);
  // A long job may still be running, so the load fades no faster than jobs end.
  const fade = (FADE.perMinute * (before?.quiet ?? 0)) / Math.max(1, queue.goal.jobTime / MINUTE);
  return Math.min(fed, (before?.load ?? fed) * (1 - Math.min(FADE.most, fade)));
}

/** `asked` is the count that the last pass wanted, before any limit. */
export function learnArrivals(
  before: Arrivals | undefined,
  queue: QueueWithGoal,
  input: DecisionInput,
  asked = 0,
): Arrivals {
  const { now, interval, serving } = input;
  const { waiting } = countsOf(queue, serving);
  const busy = busyOf(queue, serving, before);
  const counted = countedLoad(queue);
  const counts = { at: now, waiting, busy, serving };
  const isQuiet = queue.inFlightUnknown && !hasBacklog(queue, serving);
  const longestGap = Math.max(longestStep(interval), HARMLESS_BREAK);
  if (!before || now < before.at || now - before.at > longestGap) {
    // One look shows no growth, so without a count the busy instances are all that is known.
    const pace = before?.pace;
    const believed = believedLoad(queue, pace);
    const load = believed ?? busy;
    const quiet = isQuiet && believed === undefined ? 0 : undefined;
    const fresh = {
      usual: load,
      minutes: 0,
      noise: Math.sqrt(load),
      spare: ERRORS_IN_RESERVE.first,
    };
    const { usual, minutes, noise, spare } = before ?? fresh;
    return { ...counts, latest: load, load, usual, minutes, noise, spare, pace, quiet };
  }
  if (now - before.at < SPACING) return before;

  const elapsed = (now - before.at) / MINUTE;
  const toward = (from: number, to: number, gain: number): number =>
    from + (to - from) * (1 - (1 - gain) ** elapsed);
  const growth = ((waiting - before.waiting) * workPerMessage(queue)) / elapsed;
  // Instances that have begun to serve since found work at once, unless others were without.
  const wasFull = before.waiting > 0 && before.busy >= (before.serving ?? 0);
  const meanBusy = (busy + (wasFull ? serving : before.busy)) / 2;
  const done = counted === undefined ? undefined : Math.max(0, counted - growth);
  const trial = runTrial(before.trial, queue, { now, minutes: elapsed, serving, growth, done });

  let { pace } = before;
  if (done !== undefined) {
    const isMeasured = meanBusy >= 1 && (!queue.inFlightUnknown || (wasFull && !isQuiet));
    pace = isMeasured
      ? toward(before.pace ?? 1, done / meanBusy, GAIN.pace)
      : toward(before.pace ?? 1, 1, GAIN.oldPace);
  }
  // A rate trails a sudden batch, which the backlog shows at once.
  const believed = believedLoad(queue, pace);
  const arrived = believed === undefined ? meanBusy + growth : Math.max(believed, growth);
  const latest = Math.max(0, arrived);
  const quiet = isQuiet && believed === undefined ? (before.quiet ?? 0) + elapsed : undefined;
  const late = isLate(queue, serving);
  // Lateness that a limit causes must not raise the reserve, which would take days to fall again.
  const excused =
    (late && (before.excused || trial?.many !== undefined || isHeldBack(input, asked))) ||
    undefined;
  const seen = { ...counts, latest, excused, quiet, pace, trial };

  const surged = latest > BATCH.times * before.load + BATCH.plus || undefined;
  const batch = before.batch && waiting > before.batch.waitingBefore ? before.batch : undefined;
  if (surged && !before.surged) {
    // Averaging a batch would keep instances long after it is done. A surge that goes on is learnt.
    const work = (latest - before.load) * elapsed;
    const waitingBefore = batch?.waitingBefore ?? before.waiting;
    return { ...before, ...seen, surged, batch: { work, waitingBefore } };
  }

  const minutes = before.minutes + elapsed;
  const usual = toward(before.usual, latest, Math.max(GAIN.usual, 1 / (minutes + 1)));
  const weight = usual > 0 ? Math.min(HEAVIEST_MINUTE, latest / usual) : 0;
  const isExcused = excused || (late && batch !== undefined);
  const change = isExcused ? 0 : GAIN.reserve * (Number(late) - LATE_SHARE) * weight * elapsed;
  return {
    ...seen,
    load: Math.max(0, toward(before.load, arrived, GAIN.load)),
    usual,
    minutes,
    noise: toward(before.noise, Math.abs(latest - before.load), GAIN.noise),
    spare: Math.min(ERRORS_IN_RESERVE.most, Math.max(0, before.spare + change)),
    surged,
    batch,
  };
}
