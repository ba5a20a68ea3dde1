import { SECOND } from '../base/clock.js';
import { messageOf } from '../base/errors.js';
import { groupBy } from '../base/lists.js';
import { parseAgentResources } from '../cluster/agent-resources.js';
import type { Task } from '../cluster/app.js';
import type { Connection } from '../cluster/cluster.js';
import type { Agent } from '../cluster/master.js';
import { totalsOf } from '../room/room.js';
import type { Missing } from '../signals/reading.js';
import type { StatisticsOf, TaskStatistics } from '../signals/signal.js';
import type { CollectContext } from './context.js';
import type { AgentRead, AgentResult } from './read.js';

export type Reader = Connection & Pick<CollectContext, 'read' | 'onRoom'>;

const DISABLED: Missing = {
  missing: 'task resource collection is disabled',
  kind: 'collection-disabled',
};
const UNLISTED: Missing = { missing: 'the Mesos master does not list its agent' };
const NO_STATISTICS: Missing = { missing: 'its agent has no statistics for it' };

/** Agents that no signal needs may be out of reach for good, so a pass waits little for them. */
const WAIT_FOR_ADVICE = { most: 3 * SECOND, shareOfTimeLeft: 0.1 };

/**
 * Asks each of these tasks' agents once. Every request for task statistics starts here.
 * The tasks in `forAdvice` are read too, if their agents are asked anyway or answer soon.
 */
export async function readTaskStatistics(
  context: Reader,
  tasks: readonly Task[],
  deadline: number,
  forAdvice: readonly Task[] = [],
): Promise<StatisticsOf> {
  if (context.config.collectionDisabled) return () => DISABLED;
  if (tasks.length + forAdvice.length === 0 && !context.onRoom) return () => NO_STATISTICS;
  const { most, shareOfTimeLeft } = WAIT_FOR_ADVICE;
  const now = context.clock.now();
  const soon = now + Math.min(most, Math.floor((deadline - now) * shareOfTimeLeft));

  let agents: Agent[];
  try {
    const by = tasks.length > 0 ? deadline : soon;
    const list = await (await context.cluster.master(by)).listAgents(by);
    agents = list.agents;
    context.onRoom?.(totalsOf(list.slaves.flatMap((json) => parseAgentResources(json) ?? [])));
  } catch (error) {
    const noMaster = { missing: messageOf(error) };
    return () => noMaster;
  }

  const neededIds = new Set(tasks.map(({ id }) => id));
  const plan = groupBy(planReads(agents, [...new Set([...tasks, ...forAdvice])]), ({ taskIds }) =>
    taskIds.some((id) => neededIds.has(id)),
  );
  const [needed = [], others = []] = [plan.get(true), plan.get(false)];
  const replies = await Promise.all([
    context.read({ agents: needed, probes: [], deadline }),
    context.read({ agents: others, probes: [], deadline: soon, forAdvice: true }),
  ]);
  const results = replies.flatMap((reply) => reply.agents);

  const byTask = new Map<string, TaskStatistics>();
  [...needed, ...others].forEach(({ taskIds }, agentIndex) => {
    const result = results[agentIndex] as AgentResult;
    for (const [index, id] of taskIds.entries()) {
      const [known, found] = [byTask.get(id), statisticsAt(result, index)];
      // Of several agents on a host, the one that has the task counts, or else one that failed.
      if (!known || known === NO_STATISTICS || 'statistics' in found) byTask.set(id, found);
    }
  });
  return (task) => byTask.get(task.id) ?? UNLISTED;
}

/** An old Marathon names only a task's host, so every agent on that host is asked about it. */
function planReads(agents: readonly Agent[], tasks: readonly Task[]): AgentRead[] {
  const byAgent = groupBy(tasks, ({ agentId }) => agentId);
  const byHost = groupBy(byAgent.get('') ?? [], ({ host }) => host.toLowerCase());
  return agents
    .map((agent) => {
      const names = new Set([agent.hostname.toLowerCase(), agent.address.replace(/:\d+$/, '')]);
      const onHost = [...names].flatMap((name) => byHost.get(name) ?? []);
      return { agent, taskIds: [...(byAgent.get(agent.id) ?? []), ...onHost].map(({ id }) => id) };
    })
    .filter(({ taskIds }) => taskIds.length > 0);
}

function statisticsAt(result: AgentResult, index: number): TaskStatistics {
  if ('fault' in result) return { missing: result.fault };
  const statistics = result.statistics[index];
  return statistics ? { statistics, readAt: result.readAt } : NO_STATISTICS;
}
