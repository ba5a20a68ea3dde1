import { SECOND } from '../base/clock.js';
import { messageOf } from '../base/errors.js';
import { tryJson } from '../base/json.js';
import { NetworkError, type Send } from '../http/request.js';
import type { ProbeResult } from '../signals/probed.js';
import { hasValue } from '../signals/reading.js';
import { PROBED_SIGNALS } from '../signals/registry.js';
import type { Probe } from '../signals/signal.js';
import { repairStatistics, uwsgi } from '../signals/uwsgi.js';

const TASK_TIMEOUT = 10 * SECOND;
/** A full task may answer with these, and that is when its value matters most. */
const LOAD_SHEDDING = [429, 503];

/**
 * Never rejects, and never repeats what the task sent,
 * since a uWSGI reply holds live requests' cookies.
 */
export async function probeTask(send: Send, probe: Probe, deadline: number): Promise<ProbeResult> {
  const { origin, path } = probe;
  const signal = PROBED_SIGNALS.find(({ name }) => name === probe.signal);
  if (!signal) return { missing: `no signal ${probe.signal} is known` };
  try {
    const headers = { accept: 'application/json', 'user-agent': 'pacer' };
    const { status, text } = await send({
      origin,
      path,
      headers,
      timeout: TASK_TIMEOUT,
      deadline,
      maxBytes: signal.maxReplyBytes,
      repair: signal.name === uwsgi.name ? repairStatistics : undefined,
      peer: 'task',
    });
    const refused = { missing: `answered ${status}` };
    const shedsLoad = LOAD_SHEDDING.includes(status);
    if (!shedsLoad && (status < 200 || status >= 300)) return refused;
    const body = tryJson(text);
    const sample =
      body === undefined ? { missing: 'reply is not JSON' } : signal.readReply(body, probe);
    return shedsLoad && !hasValue(sample) ? refused : sample;
  } catch (error) {
    const failure = error instanceof NetworkError ? error.failure : undefined;
    if (failure !== 'timeout' && failure !== 'connect-timeout') {
      return { missing: messageOf(error) };
    }
    return { silent: failure === 'timeout' && origin.startsWith('tcp:') ? 'raw-timeout' : failure };
  }
}
