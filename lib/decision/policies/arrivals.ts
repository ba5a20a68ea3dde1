import * as z from 'zod';
import { longestStep, MINUTE, SECOND } from '../../base/clock.js';
import { waitingForOffers } from '../../cluster/standing.js';
import type { Queue, WaitGoal } from '../../signals/reading.js';
import { isPausedOut } from '../rules/pause.js';
import type { DecisionInput } from '../types.js';

/**
 * What a queue's counts say of the work that arrives. Loads are in instances, and work in
 * instance-minutes.
 */

/** Gains are for one minute. They serve all apps. */
const GAIN = { load: 0.25, noise: 0.02, usual: 1 / 1440, reserve: 0.05 };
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

export const arrivalsSchema = z.object({
  /** The last counts that were learnt from. */
  at: z.number(),
  waiting: z.number().min(0),
  busy: z.number().min(0),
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
});
export type Arrivals = z.infer<typeof arrivalsSchema>;

/** The instances that are kept for swings in the load. */
export const reserveOf = (arrivals: Arrivals): number => arrivals.spare * arrivals.noise;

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

/** Lateness that a limit causes must not raise the reserve, which would take days to fall again. */
const isHeldBack = (input: DecisionInput): boolean =>
  input.instances >= input.settings.max ||
  input.serving === 0 ||
  waitingForOffers(input) > 0 ||
  input.settings.shadow ||
  isPausedOut(input);

export function learnArrivals(
  before: Arrivals | undefined,
  queue: QueueWithGoal,
  input: DecisionInput,
): Arrivals {
  const { now, interval, serving } = input;
  const { waiting, busy } = countsOf(queue, serving);
  const counts = { at: now, waiting, busy };
  const longestGap = Math.max(longestStep(interval), HARMLESS_BREAK);
  if (!before || now < before.at || now - before.at > longestGap) {
    // One look shows no growth, so the busy instances are all that is known of the load.
    const fresh = {
      usual: busy,
      minutes: 0,
      noise: Math.sqrt(busy),
      spare: ERRORS_IN_RESERVE.first,
    };
    const { usual, minutes, noise, spare } = before ?? fresh;
    return { ...counts, latest: busy, load: busy, usual, minutes, noise, spare };
  }
  if (now - before.at < SPACING) return before;

  const elapsed = (now - before.at) / MINUTE;
  const perMessage = workPerMessage(queue);
  const meanBusy = (busy + (before.waiting > 0 ? serving : before.busy)) / 2;
  const arrived = meanBusy + ((waiting - before.waiting) * perMessage) / elapsed;
  const latest = Math.max(0, arrived);
  const surged = latest > BATCH.times * before.load + BATCH.plus || undefined;
  const batch = before.batch && waiting > before.batch.waitingBefore ? before.batch : undefined;
  if (surged && !before.surged) {
    // Averaging a batch would keep instances long after it is done. A surge that goes on is learnt.
    const work = (latest - before.load) * elapsed;
    const waitingBefore = batch?.waitingBefore ?? before.waiting;
    return { ...before, ...counts, latest, surged, batch: { work, waitingBefore } };
  }

  const toward = (from: number, to: number, gain: number): number =>
    from + (to - from) * (1 - (1 - gain) ** elapsed);
  const minutes = before.minutes + elapsed;
  const usual = toward(before.usual, latest, Math.max(GAIN.usual, 1 / (minutes + 1)));
  const isLate = waiting * perMessage > (serving * queue.goal.wait) / MINUTE;
  const weight = usual > 0 ? Math.min(HEAVIEST_MINUTE, latest / usual) : 0;
  const isExcused = isLate && (batch !== undefined || isHeldBack(input));
  const change = isExcused ? 0 : GAIN.reserve * (Number(isLate) - LATE_SHARE) * weight * elapsed;
  return {
    ...counts,
    latest,
    load: Math.max(0, toward(before.load, arrived, GAIN.load)),
    usual,
    minutes,
    noise: toward(before.noise, Math.abs(latest - before.load), GAIN.noise),
    spare: Math.min(ERRORS_IN_RESERVE.most, Math.max(0, before.spare + change)),
    surged,
    batch,
  };
}
