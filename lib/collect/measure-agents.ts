import type { Task } from '../cluster/app.js';
import { AGENT_TIMEOUT } from '../cluster/cluster.js';
import { AGENT_SIGNALS, measures } from '../signals/registry.js';
import type { AgentContext, AgentSignal, TaskMeasurement } from '../signals/signal.js';
import {
  ANY_AGE,
  hashOf,
  lacksSnapshots,
  SECOND_LOOK_AFTER,
  snapshotAges,
} from '../signals/snapshots.js';
import type { Usage } from '../store/footprint.js';
import type { CollectContext, MeasureOptions } from './context.js';
import type { ManagedApp } from './managed-apps.js';
import { readTaskStatistics } from './task-statistics.js';
import { usageOf } from './usage.js';

type Measurements = Record<string, TaskMeasurement>;
type FromAgents = { measurements: Measurements; usage: Usage };

/** Measures the signals that come from the agents' statistics, asking each agent once. */
export async function measureAgentSignals(
  context: CollectContext,
  managed: readonly ManagedApp[],
  { deadline, dryRun, snapshots }: MeasureOptions,
): Promise<Map<ManagedApp, FromAgents>> {
  const signalsOf = ({ settings }: ManagedApp): AgentSignal[] =>
    AGENT_SIGNALS.filter((signal) => measures(settings, signal));
  const tasks = managed.flatMap((app) => (signalsOf(app).length > 0 ? app.warm : []));
  // A dry run records nothing, so it has no use for the tasks that only advice is about.
  const others = dryRun ? [] : managed.flatMap(({ app }) => app.tasks);
  const first: AgentContext = {
    statisticsOf: await readTaskStatistics(context, tasks, deadline, others),
    snapshots,
    ages: snapshotAges(context.config.interval),
  };

  const results = new Map<ManagedApp, FromAgents>();
  const lacking: Lacking[] = [];
  for (const app of managed) {
    const measurements: Measurements = {};
    for (const signal of signalsOf(app)) {
      const measurement = signal.measure(app, first);
      measurements[signal.name] = measurement;
      if (dryRun && lacksSnapshots(measurement.samples)) lacking.push({ app, signal, measurement });
    }
    results.set(app, { measurements, usage: usageOf(app, first.statisticsOf) });
  }
  if (lacking.length > 0) await takeSecondLook(context, first, lacking);
  return results;
}

/** A measurement that found no usable snapshot. */
type Lacking = { app: ManagedApp; signal: AgentSignal; measurement: TaskMeasurement };

/** A dry run stores no snapshot, so it reads the agents again and compares its own two looks. */
async function takeSecondLook(
  context: CollectContext,
  first: AgentContext,
  lacking: readonly Lacking[],
): Promise<void> {
  // An agent that failed the first time would only cost another timeout, so it is left out.
  const answered = new Set<Task>();
  for (const { app, measurement } of lacking) {
    app.warm.forEach((task, index) => {
      const current = measurement.counters?.[index]?.current;
      if (!current) return;
      answered.add(task);
      first.snapshots.set(hashOf(task.id), current);
    });
  }

  await context.clock.sleep(SECOND_LOOK_AFTER);
  const deadline = context.clock.now() + 2 * AGENT_TIMEOUT;
  const statisticsOf = await readTaskStatistics(context, [...answered], deadline);
  const second: AgentContext = {
    statisticsOf: (task) => (answered.has(task) ? statisticsOf(task) : first.statisticsOf(task)),
    snapshots: first.snapshots,
    ages: ANY_AGE,
  };
  for (const { app, signal, measurement } of lacking) {
    Object.assign(measurement, signal.measure(app, second));
  }
}
