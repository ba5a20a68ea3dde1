import { startCluster } from '../support/cluster.js';

export const METRICS = {
  'slave/cpus_percent': 0.25,
  'slave/cpus_total': 4,
  'slave/gpus_used': 1,
  'slave/tasks_failed': 21,
  'slave/uptime_secs': 12.5,
  'system/mem_total_bytes': 8_239_603_712,
  'containerizer/fetcher/task_fetches_failed': 0,
};

export async function twoAgents(metrics = METRICS) {
  const cluster = await startCluster({ agents: 2 });
  for (const agent of cluster.agents) agent.metrics = metrics;
  return cluster;
}
