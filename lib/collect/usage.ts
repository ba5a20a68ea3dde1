// Sums up what an app's tasks use, for a report's advice. No count depends on it.

import { MINUTE, SECOND } from '../base/clock.js';
import { MIB } from '../base/limits.js';
import { sum } from '../base/lists.js';
import type { App, Task } from '../cluster/app.js';
import { cpuSnapshotOf } from '../signals/cpu.js';
import { memoryUse } from '../signals/memory.js';
import type { StatisticsOf } from '../signals/signal.js';
import type { CpuTime, Usage } from '../store/footprint.js';
import type { Throttling } from '../store/periods.js';
import type { ManagedApp } from './managed-apps.js';

/** A task that is seen at this age or less was seen starting. */
const YOUNG = 2 * MINUTE;

export const usageOf = ({ app, warm }: ManagedApp, statisticsOf: StatisticsOf): Usage => ({
  ...memoryOf(app, statisticsOf),
  memoryKill: app.memoryKill,
  cpuTime: cpuTimeOf(warm, statisticsOf),
  throttling: throttlingOf(warm, statisticsOf),
});

/** Every running task counts, since many need most while they start. */
function memoryOf(app: App, statisticsOf: StatisticsOf): Usage {
  const isBeingReplaced = ({ startedAt }: Task): boolean =>
    app.deployments.length > 0 && startedAt < (app.lastConfigChangeAt ?? 0);
  const usage: Usage = {};
  let seen = 0;
  for (const task of app.tasks.filter((one) => !isBeingReplaced(one))) {
    const found = statisticsOf(task);
    if ('missing' in found || 'missing' in memoryUse(found, app.mem)) continue;
    const used = Math.ceil((found.statistics.rssBytes ?? 0) / MIB);
    usage.memoryPeak = Math.max(usage.memoryPeak ?? 0, used);
    if (found.readAt - task.startedAt <= YOUNG) usage.sawStart = true;
    seen++;
  }
  if (seen > 0 && seen === app.tasks.length) usage.isWhole = true;
  return usage;
}

/** The sum of the start times tells one set of tasks from another, in any order. */
const fingerprintOf = (tasks: readonly Task[]): number =>
  tasks.reduce((total, { startedAt }) => (total + startedAt) % 2 ** 32, 0);

/** A counter for each task would cost a write to the store in every pass, so two stand for all. */
function cpuTimeOf(tasks: readonly Task[], statisticsOf: StatisticsOf): CpuTime | undefined {
  const counters = tasks
    .map((task) => cpuSnapshotOf(statisticsOf(task)))
    .filter((counter) => 'total' in counter);
  if (counters.length === 0 || counters.length < tasks.length) return undefined;
  const rounded = (seconds: number): number => Number(seconds.toFixed(2));
  const meanOf = (seconds: number[]): number => rounded(sum(seconds) / seconds.length);
  return {
    tasks: fingerprintOf(tasks),
    at: meanOf(counters.map(({ agentTime, takenAt }) => agentTime ?? takenAt / SECOND)),
    mean: meanOf(counters.map(({ total }) => total)),
    most: rounded(counters.reduce((most, { total }) => Math.max(most, total), 0)),
  };
}

function throttlingOf(tasks: readonly Task[], statisticsOf: StatisticsOf): Throttling | undefined {
  const counted = tasks.flatMap((task) => {
    const found = statisticsOf(task);
    if ('missing' in found) return [];
    const { periods, throttledPeriods } = found.statistics;
    if (periods === undefined || throttledPeriods === undefined) return [];
    return [{ task, periods, throttledPeriods }];
  });
  if (counted.length === 0) return undefined;
  return {
    tasks: fingerprintOf(counted.map(({ task }) => task)),
    cfsPeriods: sum(counted.map(({ periods }) => periods)),
    cfsThrottled: sum(counted.map(({ throttledPeriods }) => throttledPeriods)),
  };
}
