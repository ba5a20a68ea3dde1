import { SECOND } from '../../base/clock.js';
import { MIB } from '../../base/limits.js';
import type { Statistics } from '../../cluster/agent.js';
import { type App, isReadable, type ListedTask } from '../../cluster/app.js';
import type { Connection } from '../../cluster/cluster.js';
import { isAPod } from '../../cluster/pods.js';
import { noSuchApp } from '../../collect/managed-apps.js';
import { readEndpoints } from '../../collect/read.js';
import { type Reader, readTaskStatistics } from '../../collect/task-statistics.js';
import { cpuSnapshotOf, cpuUse } from '../../signals/cpu.js';
import { hasValue } from '../../signals/reading.js';
import type { TaskStatistics } from '../../signals/signal.js';
import { ANY_AGE } from '../../signals/snapshots.js';

const TIME_TO_READ = 20 * SECOND;

/** Every task at one moment. */
export type Moment = Map<string, { app: App; task: ListedTask; row: TaskStatistics; at: number }>;

/** Null is unknown. Rates come from the task's two rows, and all else from the later one alone. */
export type TaskUsage = {
  id: string;
  app: string;
  agent: string;
  state: string | null;
  ageSeconds: number | null;
  cpus: number;
  /** Cores in use. */
  cpuRate: number | null;
  userSeconds: number | null;
  systemSeconds: number | null;
  /** The share of scheduler periods in which it was throttled. */
  throttledShare: number | null;
  throttledSeconds: number | null;
  rssBytes: number | null;
  memBytes: number;
  diskBytes: number | null;
  threads: number | null;
  /** Why there are no statistics. */
  missing?: string;
};

/** An agent serves two statistics requests a second, shared by all its callers. */
const BETWEEN_SAMPLES = 3 * SECOND;

/**
 * `first` has no rates yet. Each `next` waits a few seconds,
 * and gives the use since the sample before.
 */
export type Sampling = { first: TaskUsage[]; next(): Promise<TaskUsage[]> };

/** `only` is an app's id, or a group's. */
export async function startSampling(
  connection: Connection,
  only: string | undefined,
): Promise<Sampling> {
  const reader: Reader = { ...connection, read: (job) => readEndpoints(connection, job) };
  let previous = await takeMoment(reader, only);
  return {
    first: usageBetween(new Map(), previous),
    async next() {
      if (!connection.config.collectionDisabled) await connection.clock.sleep(BETWEEN_SAMPLES);
      const current = await takeMoment(reader, only);
      const tasks = usageBetween(previous, current);
      previous = current;
      return tasks;
    },
  };
}

export async function takeMoment(reader: Reader, only: string | undefined): Promise<Moment> {
  const deadline = reader.clock.now() + TIME_TO_READ;
  const listed = (await reader.cluster.marathon().listApps(deadline)).filter(isReadable);
  const apps = listed.filter(
    ({ id }) => !only || only === '/' || id === only || id.startsWith(`${only}/`),
  );
  const ids = listed.map(({ id }) => id);
  if (only && apps.length === 0) {
    const podIds = await reader.cluster.marathon().podIds(deadline);
    throw new Error(podIds.includes(only) ? isAPod(only) : noSuchApp(only, ids));
  }

  const running = apps.flatMap(({ tasks }) => tasks);
  const statisticsOf = await readTaskStatistics(reader, running, deadline);
  const at = reader.clock.now();
  const moment: Moment = new Map();
  for (const app of apps) {
    for (const task of app.tasks) {
      moment.set(task.id, {
        app,
        task: { ...task, state: 'TASK_RUNNING' },
        row: statisticsOf(task),
        at,
      });
    }
    for (const task of app.notRunning) {
      moment.set(task.id, { app, task, row: { missing: 'it is not running' }, at });
    }
  }
  return moment;
}

export function usageBetween(before: Moment, after: Moment): TaskUsage[] {
  return [...new Map([...before, ...after])].map(([id, { app, task, at }]) => {
    const present = after.has(id);
    const row = after.get(id)?.row ?? { missing: 'it vanished between two samples' };
    const earlier = before.get(id)?.row ?? { missing: 'it is new' };
    const statistics = 'missing' in row ? {} : row.statistics;
    return {
      id,
      app: app.id,
      agent: task.host,
      state: present ? task.state : null,
      ageSeconds:
        present && task.startedAt !== undefined
          ? Math.max(0, Math.round((at - task.startedAt) / SECOND))
          : null,
      cpus: app.cpus,
      cpuRate: cpuRate(earlier, row),
      userSeconds: statistics.userSeconds ?? null,
      systemSeconds: statistics.systemSeconds ?? null,
      throttledShare: 'missing' in earlier ? null : throttledShare(earlier.statistics, statistics),
      throttledSeconds: statistics.throttledSeconds ?? null,
      rssBytes: statistics.rssBytes ?? null,
      memBytes: app.mem * MIB,
      diskBytes: statistics.diskBytes ?? null,
      threads: statistics.threads ?? null,
      ...('missing' in row && { missing: row.missing }),
    };
  });
}

function cpuRate(earlier: TaskStatistics, later: TaskStatistics): number | null {
  const [previous, current] = [cpuSnapshotOf(earlier), cpuSnapshotOf(later)];
  if ('missing' in previous || 'missing' in current) return null;
  const { sample } = cpuUse(previous, current, 1, ANY_AGE);
  return hasValue(sample) ? sample.value : null;
}

function throttledShare(earlier: Statistics, later: Statistics): number | null {
  const rise = (field: keyof Statistics): number =>
    (later[field] ?? Number.NaN) - (earlier[field] ?? Number.NaN);
  const [periods, throttled] = [rise('periods'), rise('throttledPeriods')];
  return periods >= 0 && throttled >= 0 ? throttled / Math.max(1, periods) : null;
}
