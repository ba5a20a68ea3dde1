import { SECOND } from '../../base/clock.js';
import type { Connection } from '../../cluster/cluster.js';
import type { Agent } from '../../cluster/master.js';
import { type AgentMetrics, readAgents } from '../../monitor/agents.js';
import { type Kpi, type Level, readKpis } from '../../monitor/kpis.js';

const TIME_TO_READ = 30 * SECOND;

export async function readMasterKpis({ cluster, clock }: Connection, level: Level): Promise<Kpi[]> {
  const deadline = clock.now() + TIME_TO_READ;
  return readKpis(await cluster.master(deadline), level, deadline);
}

/** Reads the named agents, or else all that the master lists. */
export async function readAgentMetrics(
  connection: Connection,
  named: Agent[] | undefined,
): Promise<AgentMetrics[]> {
  const deadline = connection.clock.now() + TIME_TO_READ;
  const agents = await chooseAgents(connection, named, deadline);
  return readAgents(connection.cluster, agents, deadline);
}

async function chooseAgents(
  { cluster, config }: Connection,
  named: Agent[] | undefined,
  deadline: number,
): Promise<Agent[]> {
  if (named && !config.dcos) return named;
  const master = await cluster.master(deadline);
  const listed = await master.agents(deadline);
  if (!named) return listed;
  // DC/OS's Admin Router knows an agent only by its id, which we get from the master.
  return named.map((agent) => listed.find(({ address }) => address === agent.address) ?? agent);
}
