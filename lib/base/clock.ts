// The pages' script uses this file too, so it imports nothing of Node's.

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** Instants are epoch milliseconds and durations are milliseconds, throughout. */
export type Clock = {
  now(): number;
  sleep(duration: number): Promise<void>;
  /** Starts a timer, such as a time limit, and returns the function that cancels it. */
  after(duration: number, onTime: () => void): () => void;
};

export const systemClock: Clock = {
  now: Date.now,
  sleep: (duration) => process.getBuiltinModule('node:timers/promises').setTimeout(duration),
  after(duration, onTime) {
    const timer = setTimeout(onTime, duration);
    return () => clearTimeout(timer);
  },
};

export const MINUTES_A_DAY = DAY / MINUTE;

/** Counts whole minutes from 1970. */
export const minuteOf = (at: number): number => Math.floor(at / MINUTE);

/** Days are counted in UTC. */
export const startOfDay = (at: number): number => Math.floor(at / DAY) * DAY;

/** A pass or two may be late or missing. A longer time without one is a gap in the passes. */
export const longestStep = (interval: number): number => 3 * interval;

/** Whether a stored time lies further in the future than two machines' clocks may differ. */
export const isAhead = (at: number, now: number): boolean => at > now + 2 * MINUTE;
