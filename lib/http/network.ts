import { readFileSync } from 'node:fs';
import pLimit, { type LimitFunction } from 'p-limit';
import { SECOND, systemClock } from '../base/clock.js';
import { LIMITS } from '../base/limits.js';
import { proxyFor } from '../base/proxy.js';
import { Budget } from './budget.js';
import { exchange } from './exchange.js';
import { NameCache } from './lookup.js';
import { NetworkError, type Reply, type Request, type Send } from './request.js';
import { StallTimer } from './stalls.js';
import { type Http, type Listener, openHttp, overProxy, overTcp } from './transports.js';

const CONNECT_TIMEOUT = 5 * SECOND;
/** If a stall or a DNS lookup took longer than this, the peer did not get a fair chance. */
const MAX_OWN_DELAY = CONNECT_TIMEOUT / 2;

export type Network = {
  send: Send;
  /** Closes the connections that were kept for reuse. Later requests open new ones. */
  dropConnections(): void;
  close(): Promise<void>;
};

export function openNetwork(clock = systemClock, names = new NameCache()): Network {
  const connectOptions = { timeout: CONNECT_TIMEOUT, lookup: names.lookup };
  const byCa = new Map<string | undefined, Http>();
  function httpTrusting(ca: string | undefined): Http {
    const http = byCa.get(ca) ?? openHttp(connectOptions, ca);
    byCa.set(ca, http);
    return http;
  }

  const descriptors = descriptorLimit();
  const share = (part: number): LimitFunction => pLimit(Math.ceil(descriptors * part));
  const sockets = {
    central: share(1 / 16),
    source: share(3 / 32),
    agent: share(5 / 16),
    task: share(3 / 8),
  };
  const { central, agent, task } = LIMITS.bufferedBytes;
  const shared = new Budget(central);
  const budgets = {
    central: shared,
    source: shared,
    agent: new Budget(agent),
    task: new Budget(task),
  };
  function start(request: Request, listener: Listener): void {
    const proxy = request.isOutside && proxyFor(new URL(request.origin));
    if (proxy) overProxy(proxy, request, listener);
    else if (request.origin.startsWith('tcp:')) overTcp(connectOptions, request, listener);
    else httpTrusting(request.ca).start(request, listener);
  }

  const stalls = new StallTimer();

  /**
   * A task that times out counts as fully loaded. So a timeout gets another classification when the
   * task is not to blame: when this process stalled, or when DNS was slow.
   */
  function ask(request: Request): Promise<Reply> {
    const stalledBefore = stalls.total();
    return exchange(request, start, budgets[request.peer], clock).catch((error: NetworkError) => {
      const { failure } = error;
      if (failure !== 'timeout' && failure !== 'connect-timeout') throw error;
      if (request.peer === 'task' && stalls.total() - stalledBefore > MAX_OWN_DELAY) {
        throw new NetworkError(
          'cut-short',
          'Pacer itself was held up, and may have missed the answer',
        );
      }
      const { hostname } = new URL(request.origin);
      if (failure === 'connect-timeout' && names.wasPending(hostname, Date.now() - MAX_OWN_DELAY)) {
        throw new NetworkError('unreachable', 'host name lookup timed out');
      }
      throw error;
    });
  }

  return {
    send: (request) => sockets[request.peer](ask, request),
    dropConnections() {
      for (const http of byCa.values()) http.dropConnections();
    },
    async close() {
      stalls.close();
      await Promise.all([...byCa.values()].map((http) => http.close()));
    },
  };
}

/** How many files this process may open. If the system doesn't say, we assume Lambda's 1,024. */
function descriptorLimit(): number {
  try {
    const limit = /Max open files\s+(\d+)/.exec(readFileSync('/proc/self/limits', 'utf8'))?.[1];
    return Math.min(16_384, Number(limit ?? 1024));
  } catch {
    return 1024;
  }
}
