import { type Clock, HOUR, MINUTE } from '../base/clock.js';
import { Cluster } from '../cluster/cluster.js';
import { keepCapacity } from '../collect/capacity.js';
import { collect } from '../collect/collect.js';
import { type CollectContext, inProcess } from '../collect/context.js';
import type { Config } from '../config/config.js';
import { drain } from '../operate/edit/drain.js';
import { planDrain } from '../operate/look/drain-plan.js';
import type { Store } from '../store/store.js';
import { AGENTS, SLOW_APP } from './made-up-apps.js';
import { idOf, MadeUpCluster } from './made-up-cluster.js';

const HISTORY = 3 * HOUR;
const DRAIN_BEGAN = 4 * MINUTE;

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

  let isDraining = false;
  // The first pass in real time follows at once, and can't measure CPU against a fresh snapshot.
  while (behind > config.interval / 2 && !stop.aborted) {
    const next = clock.now() + config.interval;
    if (behind < DRAIN_BEGAN && !isDraining) isDraining = await drainOneAgent(context);
    const { report } = await collect(context, { dryRun: false });
    // Only the latest count of the agents is kept, so the earlier ones would be wasted.
    if (next > realClock.now() - config.interval / 2) await keepCapacity(context, report);
    behind = realClock.now() - next;
  }
  behind = 0;
  return context;
}

/** Does what `pacer drain` does, for the first agent with the slow app that can be emptied. */
async function drainOneAgent(context: CollectContext): Promise<boolean> {
  for (let agent = 1; agent <= AGENTS.length; agent++) {
    const plan = await planDrain(context, idOf(agent));
    if (plan.obstacles.length > 0 || !plan.moves.some(({ app }) => app === SLOW_APP)) continue;
    await drain(context, plan, false);
    return true;
  }
  return false;
}
