import { LIMITS } from '../base/limits.js';
import { oneOf, shareSetting } from '../base/values.js';
import { findPortMisfit, type PortChoice, parsePath, portSetting, probeAddress } from './probed.js';
import type { Sample } from './reading.js';
import type { ProbedSignal } from './signal.js';

type Values = {
  uwsgi?: number;
  uwsgi_path: string;
  uwsgi_port: PortChoice;
  uwsgi_protocol: 'http' | 'tcp';
};

/** The share of each task's uWSGI workers that are busy. */
export const uwsgi: ProbedSignal<Values> = {
  name: 'uwsgi',
  source: 'probe',
  unit: 'share',
  followsLoad: true,
  maxReplyBytes: LIMITS.uwsgiReplyBytes,
  settings: {
    uwsgi: shareSetting(1, 100),
    uwsgi_path: { parse: parsePath, default: '/status/uwsgi' },
    uwsgi_port: portSetting,
    uwsgi_protocol: { parse: oneOf('http', 'tcp'), default: 'http' },
  },
  findMisfit: (settings, app) => findPortMisfit('uwsgi_port', settings.uwsgi_port, app),

  probeFor({ app, settings }, task) {
    const address = probeAddress(app, task, settings.uwsgi_port);
    if (!address) return undefined;
    const origin = `${settings.uwsgi_protocol}://${address}`;
    return { signal: 'uwsgi', origin, path: settings.uwsgi_path };
  },

  readReply: uwsgiValue,
};

/** Before 2.0.5, uWSGI escaped nothing, and wrote a request's `"` as `'`. */
const ESCAPES_NOTHING = /^\{\s*"version":\s*"(1\.|2\.0(\.[0-4])?(?![.\d]))/;

/**
 * Makes valid JSON of uWSGI's statistics. They quote each running request's path and headers with
 * most control characters unescaped, and names of sockets and folders with bare backslashes.
 * No string that we read holds either, so both are dropped.
 */
export const repairStatistics = (text: string): string =>
  text.replace(ESCAPES_NOTHING.test(text) ? /[\\\p{Cc}]+/gu : /\\.|\p{Cc}+/gsu, '');

type Worker = { status?: unknown; cores?: unknown } | null;

const NOT_STATISTICS = { missing: 'reply is not uWSGI statistics' };

/**
 * The busy share of a uWSGI's workers, or of their threads where it lists several.
 * A `cheap` worker is spare capacity that starts on demand. A paused one is no capacity at all.
 */
export function uwsgiValue(body: unknown): Sample {
  // This is checked by hand, because a schema would list every fault of a huge, wrong reply, and
  // take seconds over it.
  const workers = (body as { workers?: unknown } | null)?.workers;
  if (!Array.isArray(workers)) return NOT_STATISTICS;

  let slots = 0;
  let busy = 0;
  for (const worker of workers as Worker[]) {
    const { status, cores = [] } = worker ?? {};
    if (typeof status !== 'string' || !Array.isArray(cores)) return NOT_STATISTICS;
    if (status === 'pause') continue;
    const threads = Math.max(1, cores.length);
    slots += threads;
    if (status.startsWith('sig')) busy += threads;
    else if (status === 'busy') {
      busy += Math.max(1, cores.filter((core) => core?.in_request).length);
    }
  }
  return slots > 0 ? { value: busy / slots } : { missing: 'uWSGI has no worker that can serve' };
}
