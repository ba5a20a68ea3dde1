import * as z from 'zod';
import { getEither, readJson, type Service } from '../http/service.js';
import type { Agent } from './master.js';
import { mesosTraits } from './traits.js';

/**
 * One task's resource usage at one moment. A field that the agent did not report is absent, never
 * 0.
 */
export type Statistics = {
  /** Epoch seconds on the agent's clock. */
  timestamp?: number;
  userSeconds?: number;
  systemSeconds?: number;
  rssBytes?: number;
  diskBytes?: number;
  threads?: number;
  periods?: number;
  throttledPeriods?: number;
  throttledSeconds?: number;
};

const rowsSchema = z.array(z.unknown());

type ExecutorJson = { executor_id?: unknown; statistics?: Record<string, unknown> | null } | null;

const nonNegative = (value: unknown): number | undefined =>
  typeof value === 'number' && value >= 0 && value < Infinity ? value : undefined;

/** Mesos has only the `.json` name up to 0.24, and only the plain one from 1.8. */
function statisticsPaths({ version }: Agent): [string, string] {
  const path = '/monitor/statistics';
  return mesosTraits(version).hasOnlyJsonPaths ? [`${path}.json`, path] : [path, `${path}.json`];
}

/**
 * Reads these tasks' statistics, in the same order. A task that the agent doesn't list gets null.
 */
export async function readStatistics(
  call: Service,
  agent: Agent,
  taskIds: readonly string[],
  deadline: number,
): Promise<(Statistics | null)[]> {
  const answer = await getEither(call, ...statisticsPaths(agent), deadline);
  const rows = new Map(
    (readJson(answer, rowsSchema) as ExecutorJson[]).map((row) => [
      row?.executor_id,
      row?.statistics,
    ]),
  );
  return taskIds.map((id) => {
    // A custom executor's id is the task's with a prefix.
    const row = rows.get(id) ?? rows.get(`marathon-${id}`);
    if (!row) return null;
    return {
      timestamp: nonNegative(row.timestamp),
      userSeconds: nonNegative(row.cpus_user_time_secs),
      systemSeconds: nonNegative(row.cpus_system_time_secs),
      rssBytes: nonNegative(row.mem_rss_bytes),
      diskBytes: nonNegative(row.disk_used_bytes),
      threads: nonNegative(row.threads),
      periods: nonNegative(row.cpus_nr_periods),
      throttledPeriods: nonNegative(row.cpus_nr_throttled),
      throttledSeconds: nonNegative(row.cpus_throttled_time_secs),
    };
  });
}
