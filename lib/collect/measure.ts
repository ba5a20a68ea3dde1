import type { Reading } from '../signals/reading.js';
import { TASK_SIGNALS, uses } from '../signals/registry.js';
import type { TaskMeasurement } from '../signals/signal.js';
import type { Usage } from '../store/footprint.js';
import type { CollectContext, MeasureOptions } from './context.js';
import type { ManagedApp } from './managed-apps.js';
import { measureAgentSignals } from './measure-agents.js';
import { measureExternalSignals } from './measure-external.js';
import { measureProbedSignals } from './measure-probed.js';
import { taskReading } from './task-reading.js';

export type MeasuredApp = ManagedApp & {
  readings: Reading[];
  /** What each warm task gave, by signal. */
  measurements: Record<string, TaskMeasurement>;
  usage?: Usage;
};

/** Reads every signal of every app, from the three kinds of source at once. */
export async function measure(
  context: CollectContext,
  apps: readonly ManagedApp[],
  options: MeasureOptions,
): Promise<MeasuredApp[]> {
  const now = context.clock.now();
  const [fromAgents, fromTasks, externalReadings] = await Promise.all([
    measureAgentSignals(context, apps, options),
    measureProbedSignals(context, apps, options.deadline),
    measureExternalSignals(context, apps, options),
  ]);
  return apps.map((app) => {
    const { measurements: ofAgents, usage } = fromAgents.get(app) ?? {};
    const measurements = { ...ofAgents, ...fromTasks.get(app) };
    const taskReadings = TASK_SIGNALS.flatMap((signal) => {
      const measurement = measurements[signal.name];
      return measurement && uses(app.settings, signal)
        ? [taskReading(app, signal, measurement.samples, now)]
        : [];
    });
    return { ...app, measurements, usage, readings: [...taskReadings, ...externalReadings(app)] };
  });
}
