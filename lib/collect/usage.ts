import { MIB } from '../base/limits.js';
import type { Task } from '../cluster/app.js';
import type { StatisticsOf } from '../signals/signal.js';
import type { Usage } from '../store/periods.js';

/** Sums up statistics that the pass has read anyway, for reports. No count depends on them. */
export function usageOf(tasks: readonly Task[], statisticsOf: StatisticsOf): Usage {
  const usage: Usage = {};
  for (const task of tasks) {
    const found = statisticsOf(task);
    if ('missing' in found) continue;
    const { rssBytes, periods, throttledPeriods } = found.statistics;
    if (rssBytes !== undefined) {
      usage.memoryPeak = Math.max(usage.memoryPeak ?? 0, Math.ceil(rssBytes / MIB));
    }
    if (periods !== undefined && throttledPeriods !== undefined) {
      usage.throttling ??= { tasks: 0, cfsPeriods: 0, cfsThrottled: 0 };
      // The sum of the start times tells one set of tasks from another, in any order.
      usage.throttling.tasks = (usage.throttling.tasks + task.startedAt) % 2 ** 32;
      usage.throttling.cfsPeriods += periods;
      usage.throttling.cfsThrottled += throttledPeriods;
    }
  }
  return usage;
}
