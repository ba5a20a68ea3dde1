import { SECOND } from '../clock.js';

/** The instants by which each part of a pass ends. */
export type Timetable = { startedAt: number; readBy: number; actBy: number; storeBy: number };

/** A very short interval must not fail a pass over a store that is merely warming up. */
const LEAST_STORE_TIME = 10 * SECOND;

export const timetable = (startedAt: number, interval: number): Timetable => ({
  startedAt,
  readBy: startedAt + interval / 2,
  actBy: startedAt + (interval * 5) / 6,
  storeBy: startedAt + Math.max(LEAST_STORE_TIME, (interval * 19) / 20),
});
