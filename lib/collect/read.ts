import { messageOf } from '../base/errors.js';
import { readStatistics, type Statistics } from '../cluster/agent.js';
import type { Connection } from '../cluster/cluster.js';
import type { Agent } from '../cluster/master.js';
import type { ProbeResult } from '../signals/probed.js';
import type { Probe } from '../signals/signal.js';
import { probeTask } from './probe.js';

export type AgentRead = { agent: Agent; taskIds: string[] };
export type AgentResult = { readAt: number; statistics: (Statistics | null)[] } | { fault: string };

/** No count depends on a job that is `forAdvice`, so its failure is nobody's alarm. */
export type ReadJob = { agents: AgentRead[]; probes: Probe[]; deadline: number; forAdvice?: true };

/** In the job's order. */
export type ReadResults = { agents: AgentResult[]; probes: ProbeResult[] };

/** Reads everything at once. An endpoint's failure is its result, so this never rejects. */
export async function readEndpoints(context: Connection, job: ReadJob): Promise<ReadResults> {
  const { cluster, clock, send } = context;
  const readAgent = ({ agent, taskIds }: AgentRead): Promise<AgentResult> =>
    readStatistics(cluster.agent(agent), agent, taskIds, job.deadline).then(
      (statistics) => ({ readAt: clock.now(), statistics }),
      (error) => ({ fault: messageOf(error) }),
    );
  const [agents, probes] = await Promise.all([
    Promise.all(job.agents.map(readAgent)),
    Promise.all(job.probes.map((probe) => probeTask(send, probe, job.deadline))),
  ]);
  return { agents, probes };
}
