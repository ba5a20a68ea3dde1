import * as z from 'zod';
import type { Agent } from './master.js';
import { readJson, type Service } from './service.js';

/** One task at one moment. A field that the agent did not report is absent, never 0. */
export type Statistics = {
  /** Epoch seconds on the agent's clock. */
  timestamp?: number;
  userSeconds?: number;
  systemSeconds?: number;
  rssBytes?: number;
};

const rowsSchema = z.array(z.unknown());

type Row = { executor_id?: unknown; statistics?: Record<string, unknown> | null } | null;

const figure = (value: unknown): number | undefined =>
  typeof value === 'number' && value >= 0 && value < Infinity ? value : undefined;

/** Mesos has only the `.json` name up to 0.24, and only the plain one from 1.8. */
function statisticsPaths({ version }: Agent): [string, string] {
  const path = '/monitor/statistics';
  return version && /^0\.(1\d|2[0-4])\./.test(version) ? [`${path}.json`, path] : [path, `${path}.json`];
}

/** The statistics of each of these tasks, in their order; null where the agent has no row. */
export async function readStatistics(
  call: Service,
  agent: Agent,
  taskIds: readonly string[],
  deadline: number,
): Promise<(Statistics | null)[]> {
  const [path, otherPath] = statisticsPaths(agent);
  const first = await call({ path, deadline });
  const answer = first.status === 404 ? await call({ path: otherPath, deadline }) : first;

  const rows = new Map((readJson(answer, rowsSchema) as Row[]).map((row) => [row?.executor_id, row?.statistics]));
  return taskIds.map((id) => {
    // A custom executor's id is the task's with a prefix.
    const row = rows.get(id) ?? rows.get(`marathon-${id}`);
    if (!row) return null;
    return {
      timestamp: figure(row.timestamp),
      userSeconds: figure(row.cpus_user_time_secs),
      systemSeconds: figure(row.cpus_system_time_secs),
      rssBytes: figure(row.mem_rss_bytes),
    };
  });
}
