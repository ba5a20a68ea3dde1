import { setImmediate as nextTurn } from 'node:timers/promises';
import { onTestFinished } from 'vitest';
import { SECOND, systemClock } from '../../lib/base/clock.js';

let skipped = 0;
let timerSpeed = 1;

/**
 * The clock that Pacer and the model cluster share in a test. It is the real one, except that it
 * jumps over a long sleep, such as the wait for a second look. A short sleep polls for something
 * real, such as another process's lock.
 */
export const clock = {
  now: () => Date.now() + skipped,
  async sleep(duration) {
    if (duration < SECOND) return systemClock.sleep(duration);
    const until = clock.now() + duration;
    // Sleeps that begin together end together.
    await nextTurn();
    skipped += Math.max(0, until - clock.now());
  },
  after: (duration, onTime) => systemClock.after(duration / timerSpeed, onTime),
};

export const timeSkipped = () => skipped;

export function resetClock() {
  skipped = 0;
}

/** For a test of something that hangs: each time limit is over `speed` times as soon. */
export function hurryTimeouts(speed = 5) {
  timerSpeed = speed;
  onTestFinished(() => {
    timerSpeed = 1;
  });
}
