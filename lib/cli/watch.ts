import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, UsageError } from '../base/errors.js';
import { noteSourceLines } from './bugs.js';
import { complain, whenOutputIsLost } from './output.js';

/**
 * Aborts on Ctrl-C, on a request to terminate, and when the terminal or the pipe's reader goes
 * away. With `onHangUp`, SIGHUP calls that instead.
 */
export function whenInterrupted(onHangUp?: () => void): AbortSignal {
  const controller = new AbortController();
  const abort = (): void => controller.abort();
  // Each handler runs once, so that a second Ctrl-C ends the process immediately.
  process.once('SIGINT', abort).once('SIGTERM', abort);
  if (onHangUp) process.on('SIGHUP', onHangUp);
  else process.once('SIGHUP', abort);
  whenOutputIsLost.addEventListener('abort', abort);
  return controller.signal;
}

export async function untilAborted(signal: AbortSignal): Promise<void> {
  if (!signal.aborted) await once(signal, 'abort');
}

/** Sleeps, but returns early when `signal` aborts. */
export const sleepUnless = (signal: AbortSignal, duration: number): Promise<void> =>
  sleep(Math.max(0, duration), undefined, { signal }).catch(() => {});

/**
 * Runs `step` once each interval until interrupted. A step that has begun is finished, and one
 * that fails is reported.
 */
export async function eachInterval(
  interval: number,
  step: () => Promise<unknown>,
  stop = whenInterrupted(),
): Promise<void> {
  while (!stop.aborted) {
    const next = performance.now() + interval;
    await step().catch((error) => {
      if (error instanceof UsageError) throw error;
      complain(messageOf(error));
      noteSourceLines(error);
    });
    await sleepUnless(stop, next - performance.now());
  }
}

/**
 * `step` says whether all went well, which decides the exit code of a single run. When watching,
 * a failed step is simply followed by the next.
 */
export async function onceOrWatching(
  watch: boolean | undefined,
  interval: number,
  step: () => Promise<boolean>,
): Promise<void> {
  if (watch) await eachInterval(interval, step);
  else if (!(await step())) process.exitCode = 1;
}
