import { LIMITS } from '../base/limits.js';
import { BadValue, type Setting } from '../base/values.js';
import type { App, Task } from '../cluster/app.js';
import { findPort, taskAddress } from '../cluster/ports.js';
import { hasValue, type Sample } from './reading.js';
import type { AppShape, Misfit } from './signal.js';

/** What the signals that ask each task on its own port have in common. */

export type PortChoice = string | number;

export const portSetting: Setting<PortChoice> = {
  default: '0',
  parse(text) {
    if (/^\d{1,15}$/.test(text)) return Number(text);
    if (/^(?!\d+$)[a-z\d][\w.-]*$/i.test(text)) return text.toLowerCase();
    throw new BadValue("write a port's name, or its index from 0");
  },
};

export function parsePath(text: string): string {
  if (/^([a-z]+:)?\/\/|^[\w.-]*:\d+(\/|$)|[\p{Cc}\p{Cs}\\]/iu.test(text)) {
    throw new BadValue("write a path such as /status: probes go only to the task's own address");
  }
  const encoded = (text.startsWith('/') ? text : `/${text}`).replace(
    /[^!-~]+|#/gu,
    encodeURIComponent,
  );
  // The encoded form is stored and parsed again, so it must be within the limit too.
  if (encoded.length <= LIMITS.settingLength) return encoded;
  throw new BadValue(`once encoded, it is over the limit of ${LIMITS.settingLength} characters`);
}

export function findPortMisfit(key: string, port: PortChoice, app: AppShape): Misfit | undefined {
  if (!app.ports || findPort(app.ports, port)) return undefined;
  const choices = app.ports.map(({ name }, index) => (name ? `${index} (${name})` : index));
  if (choices.length === 0) return { key, why: 'needs a port, and the app declares none' };
  return { key, why: `is not a port's index or name: the app has ${choices.join(', ')}` };
}

/** The `host:port` at which a task listens on the chosen port. */
export function probeAddress(app: App, task: Task, choice: PortChoice): string | undefined {
  const port = findPort(app.ports, choice);
  return port && taskAddress(task, port);
}

export type ProbeResult = Sample | { silent: 'timeout' | keyof typeof DOUBTFUL_TIMEOUTS };

/** A wrong set-up causes these timeouts as readily as load does. */
const DOUBTFUL_TIMEOUTS = {
  'connect-timeout': { seen: 'connection timed out', hint: 'is a firewall in the way?' },
  'raw-timeout': { seen: 'no statistics in 10 s', hint: 'does that port speak HTTP?' },
};

/**
 * A task that is too busy to answer counts as full. A doubtful timeout counts as full
 * only if another task answered, since a firewall must not scale everything to `max`.
 */
export function interpretTimeouts(results: readonly ProbeResult[]): Sample[] {
  const someAnswered = results.some(hasValue);
  return results.map((result) => {
    if (!('silent' in result)) return result;
    if (result.silent === 'timeout') return { value: 1, assumed: 'no answer in 10 s' };
    const { seen, hint } = DOUBTFUL_TIMEOUTS[result.silent];
    return someAnswered
      ? { value: 1, assumed: seen }
      : { missing: `${seen}, and no task answered: ${hint}`, timedOut: true };
  });
}
