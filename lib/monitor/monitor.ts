import { SECOND } from '../base/clock.js';
import { messageOf } from '../base/errors.js';
import { type Connection, MasterNotLookedUp } from '../cluster/cluster.js';
import type { Overview } from '../cluster/master.js';
import type { Snapshot } from '../cluster/metrics.js';
import { deniesAccess } from '../http/service.js';
import { type Counters, replaceCounters } from '../store/master-counters.js';
import { type Context, Table } from '../store/table.js';
import { readAgents } from './agents.js';
import {
  aggregateFigures,
  type Figures,
  masterCounters,
  masterFigures,
  type SampledAgent,
} from './figures.js';
import { statistic } from './kpis.js';
import { ratesPerMinute } from './rates.js';

const TIME_FOR_MASTER = 20 * SECOND;
const TIME_FOR_ALL = 45 * SECOND;

export type ClusterSample = {
  figures: Figures;
  agents: SampledAgent[];
  noLeader?: string;
  storeError?: string;
};

/**
 * One minute's view of the cluster. A missing leader is a finding,
 * but being unable to ask is a failure.
 */
export async function sampleCluster(context: Context): Promise<ClusterSample> {
  const { cluster, clock } = context;
  const start = clock.now();
  const overview = await askLeader(context);
  if (typeof overview === 'string') {
    return { figures: { LeaderElected: 0 }, agents: [], noLeader: overview };
  }

  const [read, rates] = await Promise.all([
    readAgents(cluster, overview.agents, start + TIME_FOR_ALL),
    advanceCounters(context, overview.leader, overview.snapshot, start + TIME_FOR_ALL).catch(
      messageOf,
    ),
  ]);
  const agents = read.map((agent) => ({ ...agent, ...overview.availability.get(agent.id) }));
  const figures = {
    LeaderElected: 1,
    ...masterFigures(overview.snapshot),
    ...aggregateFigures(agents),
  };
  return typeof rates === 'string'
    ? { figures, agents, storeError: rates }
    : { figures: { ...figures, ...rates }, agents };
}

/** Gives the leading master's overview, or why there is no leader. Rejects if it can't ask. */
export async function askLeader({ cluster, clock }: Connection): Promise<Overview | string> {
  const deadline = clock.now() + TIME_FOR_MASTER;
  await cluster.keyring.logIn(deadline);
  return cluster
    .master(deadline)
    .then((master) => master.overview(deadline))
    .catch(whyNoLeader);
}

/** Throws on an error that says nothing about whether a master leads. */
function whyNoLeader(error: unknown): string {
  if (error instanceof MasterNotLookedUp || deniesAccess(error)) throw error;
  return messageOf(error);
}

async function advanceCounters(
  { store, clock }: Context,
  leader: string,
  snapshot: Snapshot,
  deadline: number,
): Promise<Figures> {
  const table = new Table(store, clock, deadline);
  const current: Counters = {
    at: clock.now(),
    leader,
    uptimeSeconds: statistic(snapshot, 'uptime'),
    values: masterCounters(snapshot),
  };
  return ratesPerMinute(await replaceCounters(table, current), current);
}
