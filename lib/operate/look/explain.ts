import { DAY } from '../../base/clock.js';
import { messageOf } from '../../base/errors.js';
import { collect } from '../../collect/collect.js';
import type { CollectContext } from '../../collect/context.js';
import type { MeasuredApp } from '../../collect/measure.js';
import { highLoad, lowLoad } from '../../decision/load.js';
import type { AppReport } from '../../decision/report.js';
import type { Step } from '../../scale/request.js';
import { findDoubts } from '../../settings/fit.js';
import { KEYS } from '../../settings/keys.js';
import { isPerTask, type Sample, STARTING } from '../../signals/reading.js';
import { SIGNALS, uses } from '../../signals/registry.js';
import type { CounterSnapshot } from '../../signals/snapshots.js';
import type { Change } from '../../store/history.js';
import { openSession } from '../session.js';
import { readPast } from './past.js';
import { type StoreStatus, storeStatus } from './status.js';

const RECENT = 7 * DAY;
const MAX_CHANGES = 10;

type CpuSnapshot = { cpuSeconds: number; agentTime?: number; takenAt: number };

export type TaskExplanation = {
  id: string;
  host: string;
  state: string;
  samples: Record<string, Sample>;
  cpuSnapshots?: { previous: CpuSnapshot | null; current: CpuSnapshot | null };
};

export type Explanation = StoreStatus & {
  id: string;
  lastDecision: (AppReport & { at: string }) | null;
  /** A fresh dry run. Null, with an `error`, if that failed. */
  dryRun: AppReport | null;
  error?: string;
  settings: { key: string; value: string; source: string }[];
  /** About settings that are valid, but probably not what was meant. */
  warnings: string[];
  tasks: TaskExplanation[];
  /** The bounds on each task signal's load, in instances at 100%. */
  loads: { signal: string; low: number; high: number }[];
  steps: Step[];
  /** How many more tasks fit, in sentences. */
  room: string[];
  changes: Change[];
};

export async function explain(context: CollectContext, id: string): Promise<Explanation> {
  const session = await openSession(context);
  // What is stored is worth showing even when Marathon is down.
  const [{ record, changes }, pass] = await Promise.all([
    readPast(session, id, session.now - RECENT),
    collect(context, { dryRun: true, apps: [id], explain: true }).catch(messageOf),
  ]);
  const fresh = typeof pass === 'string' ? undefined : pass;
  const [measured] = fresh?.measured ?? [];
  return {
    id,
    ...storeStatus(session),
    lastDecision: record ? { at: new Date(record.at).toISOString(), ...record.report } : null,
    dryRun: fresh?.report.apps[0] ?? null,
    error: typeof pass === 'string' ? pass : pass.report.error,
    settings: measured ? settingsOf(measured) : [],
    warnings: findDoubts(Object.values(measured?.entries ?? {})).map(({ message }) => message),
    tasks: measured ? tasksOf(measured) : [],
    loads: (measured?.readings ?? [])
      .filter(isPerTask)
      .filter(({ value }) => value !== null)
      .map((reading) => ({
        signal: reading.name,
        low: lowLoad(reading),
        high: highLoad(reading, measured?.app.instances ?? 0),
      })),
    steps: fresh?.steps?.[id] ?? [],
    room: fresh?.roomLines?.[id] ?? [],
    changes: changes.slice(-MAX_CHANGES),
  };
}

function settingsOf({ entries, settings }: MeasuredApp): Explanation['settings'] {
  // A default for a signal that is not in use is only noise.
  const isIdle = (key: string): boolean =>
    SIGNALS.some((signal) => key in signal.settings && !uses(settings, signal));
  return KEYS.flatMap((key) => {
    const entry = entries[key];
    return entry && !(entry.source === 'default' && isIdle(key))
      ? [{ key, value: entry.text.trim(), source: entry.source }]
      : [];
  });
}

function cpuSnapshot(counter: CounterSnapshot | undefined): CpuSnapshot | null {
  if (!counter) return null;
  return { cpuSeconds: counter.total, agentTime: counter.agentTime, takenAt: counter.takenAt };
}

function tasksOf({ app, warm, measurements }: MeasuredApp): TaskExplanation[] {
  const signals = Object.keys(measurements);
  const counters = Object.values(measurements).find(({ counters }) => counters)?.counters;
  const indexes = new Map(warm.map((task, index) => [task, index]));
  const running = app.tasks.map((task): TaskExplanation => {
    const index = indexes.get(task) ?? -1;
    const pair = counters?.[index];
    const health = task.healthy ? 'healthy' : 'unhealthy';
    return {
      id: task.id,
      host: task.host,
      state: index === -1 ? 'starting' : health,
      samples: Object.fromEntries(
        signals.map((signal) => [signal, measurements[signal]?.samples[index] ?? STARTING]),
      ),
      cpuSnapshots: pair && {
        previous: cpuSnapshot(pair.previous),
        current: cpuSnapshot(pair.current),
      },
    };
  });
  const notRunning = Object.fromEntries(
    signals.map((signal) => [signal, { missing: 'it is not running' }]),
  );
  return [
    ...running,
    ...app.notRunning.map(({ id, host, state }) => ({
      id,
      host,
      state: state.replace('TASK_', '').toLowerCase(),
      samples: notRunning,
    })),
  ];
}
