import { SECOND } from './clock.js';

/** The instants by which each part of a pass ends. */
export type Timetable = {
  startedAt: number;
  readBy: number;
  /** No order starts later than this. */
  actBy: number;
  /**
   * An order that was sent gets longer,
   * since its answer is the only proof of whose deployment it is.
   */
  answerBy: number;
  storeBy: number;
};

/** A very short interval must not fail a pass over a store that is merely warming up. */
const MIN_STORE_TIME = 10 * SECOND;

export const timetable = (startedAt: number, interval: number): Timetable => ({
  startedAt,
  readBy: startedAt + interval / 2,
  actBy: startedAt + (interval * 5) / 6,
  answerBy: startedAt + (interval * 14) / 15,
  storeBy: startedAt + Math.max(MIN_STORE_TIME, (interval * 59) / 60),
});
