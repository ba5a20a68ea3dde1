import { setImmediate as settle } from 'node:timers/promises';

/** Time passes only when everything is waiting for it. */
export function virtualClock(start) {
  let now = start;
  const timers = [];
  return {
    now: () => now,
    sleep: (duration) =>
      new Promise((wake) => {
        const at = now + Math.max(0, duration);
        timers.splice(timers.findLastIndex((timer) => timer.at <= at) + 1, 0, { at, wake });
      }),
    async runUntil(isOver) {
      for (await settle(); !isOver() && timers.length > 0; await settle()) {
        now = timers[0].at;
        while (timers[0]?.at === now) timers.shift().wake();
      }
    },
  };
}

export const never = () => new Promise(() => {});
