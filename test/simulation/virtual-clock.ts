import { setImmediate as settle } from 'node:timers/promises';

/** Time passes only when everything is waiting for it. */
export function virtualClock(start) {
  let now = start;
  const timers = [];
  function after(duration, wake) {
    const timer = { at: now + Math.max(0, duration), wake };
    timers.splice(timers.findLastIndex(({ at }) => at <= timer.at) + 1, 0, timer);
    return timer;
  }
  return {
    now: () => now,
    sleep: (duration) => new Promise((wake) => after(duration, wake)),
    after(duration, wake) {
      const timer = after(duration, wake);
      return () => void (timers.includes(timer) && timers.splice(timers.indexOf(timer), 1));
    },
    async runUntil(isOver, start = () => {}) {
      start();
      for (await settle(); !isOver() && timers.length > 0; await settle()) {
        now = timers[0].at;
        while (timers[0]?.at === now) timers.shift().wake();
      }
    },
  };
}

export const never = () => new Promise(() => {});
