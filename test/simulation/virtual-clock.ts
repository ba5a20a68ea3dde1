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
  const virtualTimers = {
    setTimeout: (wake, duration) => after(duration, wake),
    clearTimeout: (timer) => timers.includes(timer) && timers.splice(timers.indexOf(timer), 1),
  };
  return {
    now: () => now,
    sleep: (duration) => new Promise((wake) => after(duration, wake)),
    after(duration, wake) {
      const timer = after(duration, wake);
      return () => virtualTimers.clearTimeout(timer);
    },
    /** Meanwhile, `setTimeout` follows this clock too. */
    async runUntil(isOver, start = () => {}) {
      const { setTimeout, clearTimeout } = globalThis;
      Object.assign(globalThis, virtualTimers);
      start();
      for (await settle(); !isOver() && timers.length > 0; await settle()) {
        now = timers[0].at;
        while (timers[0]?.at === now) timers.shift().wake();
      }
      Object.assign(globalThis, { setTimeout, clearTimeout });
    },
  };
}

export const never = () => new Promise(() => {});
