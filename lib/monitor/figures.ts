import { sum } from '../base/lists.js';
import type { Availability } from '../cluster/availability.js';
import type { Snapshot } from '../cluster/metrics.js';
import type { AgentMetrics } from './agents.js';
import { statistic } from './kpis.js';

/** CloudWatch metrics by name. One that is unknown is undefined, never 0. */
export type Figures = Partial<Record<string, number>>;

export type SampledAgent = AgentMetrics & Partial<Availability>;

const inPercent = (share: number | undefined): number | undefined =>
  share === undefined ? undefined : share * 100;

export const masterFigures = (snapshot: Snapshot): Figures => ({
  AgentsActive: statistic(snapshot, 'activated_slaves'),
  AgentsInactive: statistic(snapshot, 'deactivated_slaves'),
  TasksRunning: statistic(snapshot, 'tasks_running'),
  TasksUnreachable: statistic(snapshot, 'unreachable_tasks'),
  CpusAllocatedPercent: inPercent(statistic(snapshot, 'cpus_percent')),
  MemoryAllocatedPercent: inPercent(statistic(snapshot, 'mem_percent')),
  DiskAllocatedPercent: inPercent(statistic(snapshot, 'disk_percent')),
});

/** Running totals, each under the name of the rate that is worked out from it. */
export const masterCounters = (snapshot: Snapshot): Figures => ({
  TasksFailedPerMinute: statistic(snapshot, 'failed_tasks'),
  TasksFinishedPerMinute: statistic(snapshot, 'finished_tasks'),
  TasksKilledPerMinute: statistic(snapshot, 'killed_tasks'),
  TasksLostPerMinute: statistic(snapshot, 'lost_tasks'),
});

/** What a new task of any role could use. */
function free(
  { metrics, takesTasks = true, idleReserved }: SampledAgent,
  resource: 'cpus' | 'mem',
): number | undefined {
  const [total, used] = [metrics[`slave/${resource}_total`], metrics[`slave/${resource}_used`]];
  if (total === undefined || used === undefined) return undefined;
  // Executors' overhead can take an agent's use past its total.
  return takesTasks ? Math.max(0, total - used - (idleReserved?.[resource] ?? 0)) : 0;
}

export const agentFigures = (agent: SampledAgent): Figures => ({
  AgentFreeCpus: free(agent, 'cpus'),
  AgentFreeMemoryMegabytes: free(agent, 'mem'),
  AgentLoad: agent.metrics['system/load_1min'],
});

export function aggregateFigures(agents: readonly SampledAgent[]): Figures {
  const AgentsUnreachable = agents.filter(({ error }) => error).length;
  if (AgentsUnreachable > 0 && AgentsUnreachable === agents.length) return { AgentsUnreachable };
  const unused = agents.map((agent) => ({
    cpus: free(agent, 'cpus') ?? 0,
    mem: free(agent, 'mem') ?? 0,
  }));
  // A task needs both CPU and memory on the same agent.
  const slots = unused.filter(({ cpus, mem }) => cpus > 0 && mem > 0);
  return {
    AgentsUnreachable,
    FreeCpus: sum(unused.map(({ cpus }) => cpus)),
    FreeMemoryMegabytes: sum(unused.map(({ mem }) => mem)),
    LargestSlotCpus: Math.max(0, ...slots.map(({ cpus }) => cpus)),
    LargestSlotMemoryMegabytes: Math.max(0, ...slots.map(({ mem }) => mem)),
  };
}
