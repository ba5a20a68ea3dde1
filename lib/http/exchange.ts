import { gunzipSync } from 'node:zlib';
import { type Clock, SECOND } from '../base/clock.js';
import { codeOf, messageOf } from '../base/errors.js';
import { LIMITS, MIB } from '../base/limits.js';
import type { Budget, PendingReply } from './budget.js';
import { jsonExcess } from './json-bounds.js';
import { NetworkError, overLimit, type Reply, type Request } from './request.js';
import type { Listener } from './transports.js';

/** A chunk's memory beyond its own bytes. It matters when a reply arrives a byte at a time. */
const CHUNK_OVERHEAD = 128;

const CAUSES: Record<string, string> = {
  ECONNREFUSED: 'connection refused',
  ECONNRESET: 'connection reset',
  UND_ERR_SOCKET: 'connection closed early',
  ENOTFOUND: 'unknown host name',
  EAI_AGAIN: 'host name lookup failed',
  EHOSTUNREACH: 'no route to host',
  ENETUNREACH: 'no route to host',
};

const utf8 = new TextDecoder();

/** Sends one request and reads its reply, within the request's limits of time and size. */
export function exchange(
  request: Request,
  start: (request: Request, listener: Listener) => void,
  budget: Budget,
  clock: Clock,
): Promise<Reply> {
  return new Promise((resolve, reject) => {
    const timeLeft = request.deadline - clock.now();
    if (timeLeft <= 0) return reject(cutShort());

    const head: Omit<Reply, 'text'> = { status: 200 };
    const chunks: Buffer[] = [];
    let size = 0;
    let isGzip = false;
    let disconnect: (() => void) | undefined;
    let pendingReply: PendingReply | undefined;
    let settled = false;

    const settle = (outcome: Reply | NetworkError): void => {
      if (settled) return;
      settled = true;
      cancelTimer();
      chunks.length = 0;
      if (pendingReply) budget.release(pendingReply);
      if (outcome instanceof NetworkError) {
        reject(outcome);
        disconnect?.();
      } else {
        resolve(outcome);
      }
    };
    const onTimeout = (): void => {
      const timeoutError =
        timeLeft < request.timeout ? cutShort() : timedOut(request, disconnect !== undefined);
      // An error status counts as an answer, even if its body never ends.
      settle(head.status < 300 ? timeoutError : { ...head, text: '' });
      disconnect?.();
    };
    const cancelTimer = clock.after(Math.min(timeLeft, request.timeout), onTimeout);

    const listener: Listener = {
      connected(abort) {
        disconnect = abort;
        if (settled) abort();
      },
      headers(status, location, encoding = '') {
        Object.assign(head, { status, location });
        isGzip = request.gzip === true && /^(x-)?gzip$/i.test(encoding);
      },
      data(chunk) {
        if (settled) return;
        chunks.push(chunk);
        size += chunk.length;
        const cost = size + chunks.length * CHUNK_OVERHEAD;
        if (size > request.maxBytes) {
          settle(overLimit(request.maxBytes));
        } else if (cost > LIMITS.smallReplyBytes) {
          pendingReply ??= { refuse: () => settle(overBudget(budget)) };
          budget.hold(pendingReply, cost);
        }
      },
      end() {
        const body = Buffer.concat(chunks);
        const bytes = isGzip && body.length > 0 ? inflate(body, request.maxBytes) : body;
        if (bytes instanceof NetworkError) return settle(bytes);
        const received = utf8.decode(bytes);
        const text = request.repair?.(received) ?? received;
        const needsCheck =
          size > LIMITS.uncheckedReplyBytes &&
          (request.peer === 'agent' || request.peer === 'task');
        const excess = needsCheck && jsonExcess(text);
        settle(excess ? new NetworkError('too-large', excess) : { ...head, text });
      },
      error: (error) => settle(classify(error, disconnect !== undefined)),
    };
    try {
      start(request, listener);
    } catch (error) {
      listener.error(error as Error);
    }
  });
}

function inflate(body: Buffer, maxBytes: number): Buffer | NetworkError {
  try {
    return gunzipSync(body, { maxOutputLength: maxBytes });
  } catch (error) {
    if (codeOf(error) === 'ERR_BUFFER_TOO_LARGE') return overLimit(maxBytes);
    const fault = codeOf(error) === 'Z_BUF_ERROR' ? 'cut short' : `corrupt (${messageOf(error)})`;
    return new NetworkError('broken', `gzip reply is ${fault}`);
  }
}

const cutShort = (): NetworkError => new NetworkError('cut-short', 'no answer before the deadline');

const overBudget = ({ bytes }: Budget): NetworkError =>
  new NetworkError(
    'too-large',
    `reply is the largest of several that together are over the limit of ${bytes / MIB} MiB`,
  );

const connectTimeout = (): NetworkError =>
  new NetworkError('connect-timeout', 'connection timed out');

const timedOut = ({ timeout }: Request, connected: boolean): NetworkError =>
  connected ? new NetworkError('timeout', `no answer in ${timeout / SECOND} s`) : connectTimeout();

function classify(error: Error, connected: boolean): NetworkError {
  if (error instanceof NetworkError) return error;
  const code = codeOf(error) ?? '';
  if (!connected && (code === 'UND_ERR_CONNECT_TIMEOUT' || code === 'ETIMEDOUT')) {
    return connectTimeout();
  }
  const cause =
    error.name === 'HTTPParserError'
      ? 'reply is not HTTP'
      : (CAUSES[code] ?? (error.message || code));
  const fix = /SELF_SIGNED|UNABLE_TO_(VERIFY|GET_ISSUER)/.test(code)
    ? ' (for a private CA, put it in PACER_CREDENTIALS)'
    : '';
  return new NetworkError(connected ? 'broken' : 'unreachable', cause + fix);
}
