import { setTimeout as sleep } from 'node:timers/promises';

/** Aborts on Ctrl-C, on a request to terminate, and when the terminal or the pipe's reader goes away. */
export function whenInterrupted(): AbortSignal {
  const controller = new AbortController();
  // `once`, so that a second Ctrl-C ends the process at once.
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(name, () => controller.abort());
  process.stdout.once('error', () => controller.abort());
  return controller.signal;
}

export const sleepUnless = (signal: AbortSignal, duration: number): Promise<void> =>
  sleep(Math.max(0, duration), undefined, { signal }).catch(() => {});

/** Runs `step` once each interval until interrupted. A step that has begun is finished. */
export async function eachInterval(
  interval: number,
  step: () => Promise<void>,
  stop = whenInterrupted(),
): Promise<void> {
  while (!stop.aborted) {
    const next = performance.now() + interval;
    await step();
    await sleepUnless(stop, next - performance.now());
  }
}
