import { type Clock, HOUR } from '../base/clock.js';
import { Cluster } from '../cluster/cluster.js';
import { collect } from '../collect/collect.js';
import { type CollectContext, inProcess } from '../collect/context.js';
import type { Config } from '../config/config.js';
import type { Store } from '../store/store.js';
import { MadeUpCluster } from './made-up-cluster.js';

const HISTORY = 3 * HOUR;

/**
 * Fills the store by running real passes over the made-up cluster, on a clock that starts some
 * hours ago and skips from pass to pass. Returns the context with which passes go on in real time.
 */
export async function makeUpHistory(
  config: Config,
  store: Store,
  realClock: Clock,
  stop: AbortSignal,
): Promise<CollectContext> {
  let behind = HISTORY;
  const clock: Clock = { ...realClock, now: () => realClock.now() - behind };
  const { send } = new MadeUpCluster(clock, realClock.now());
  const cluster = new Cluster(config, send, clock);
  const context = inProcess({ config, clock, send, cluster }, store);

  // The first pass in real time follows at once, and can't measure CPU against a fresh snapshot.
  while (behind > config.interval / 2 && !stop.aborted) {
    const next = clock.now() + config.interval;
    await collect(context, { dryRun: false });
    behind = realClock.now() - next;
  }
  behind = 0;
  return context;
}
