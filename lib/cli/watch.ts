import { once } from 'node:events';
import { messageOf, UsageError } from '../base/errors.js';
import { sourceLines } from '../base/source-lines.js';
import type { Shell } from './shell.js';

/**
 * Aborts on Ctrl-C, on a request to terminate, and when the terminal or the pipe's reader goes
 * away. With `onHangUp`, SIGHUP calls that instead.
 */
export function whenInterrupted(shell: Shell, onHangUp?: () => void): AbortSignal {
  const controller = new AbortController();
  const abort = (): void => controller.abort();
  // Each handler runs once, so that a second Ctrl-C ends the process immediately.
  shell.signals.once('SIGINT', abort).once('SIGTERM', abort);
  if (onHangUp) shell.signals.on('SIGHUP', onHangUp);
  else shell.signals.once('SIGHUP', abort);
  shell.whenOutputIsLost.addEventListener('abort', abort);
  return controller.signal;
}

export async function untilAborted(signal: AbortSignal): Promise<void> {
  if (!signal.aborted) await once(signal, 'abort');
}

/** Sleeps, but returns early when `signal` aborts. */
export async function sleepUnless({ clock }: Shell, signal: AbortSignal, duration: number) {
  const slept = new AbortController();
  const cancel = clock.after(Math.max(0, duration), () => slept.abort());
  if (!signal.aborted) await once(signal, 'abort', { signal: slept.signal }).catch(() => {});
  cancel();
}

/**
 * Runs `step` once each interval until interrupted. A step that has begun is finished, and one
 * that fails is reported.
 */
export async function eachInterval(
  shell: Shell,
  interval: number,
  step: () => Promise<unknown>,
  stop = whenInterrupted(shell),
): Promise<void> {
  while (!stop.aborted) {
    const next = performance.now() + interval;
    await step().catch((error) => {
      if (error instanceof UsageError) throw error;
      shell.complain(messageOf(error));
      shell.stderr.write(sourceLines(error));
    });
    await sleepUnless(shell, stop, next - performance.now());
  }
}

/**
 * `step` says whether all went well, which decides the exit code of a single run. When watching,
 * a failed step is simply followed by the next.
 */
export async function onceOrWatching(
  shell: Shell,
  watch: boolean | undefined,
  interval: number,
  step: () => Promise<boolean>,
): Promise<void> {
  if (watch) await eachInterval(shell, interval, step);
  else if (!(await step())) shell.exitCode = 1;
}
