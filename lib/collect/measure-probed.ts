import { interleave } from '../base/lists.js';
import { interpretTimeouts, type ProbeResult } from '../signals/probed.js';
import type { Missing } from '../signals/reading.js';
import { PROBED_SIGNALS, uses } from '../signals/registry.js';
import type { Probe, TaskMeasurement } from '../signals/signal.js';
import type { CollectContext } from './context.js';
import type { ManagedApp } from './managed-apps.js';

export const NO_ADDRESS: Missing = { missing: 'Marathon gives no address for that port' };

/** Asks each warm task for the signals that it serves itself. */
export async function measureProbedSignals(
  context: CollectContext,
  apps: readonly ManagedApp[],
  deadline: number,
): Promise<Map<ManagedApp, Record<string, TaskMeasurement>>> {
  const groups = apps.flatMap((app) =>
    PROBED_SIGNALS.filter((signal) => uses(app.settings, signal)).map((signal) => ({
      app,
      signal,
      probes: app.warm.map((task) => signal.probeFor(app, task)),
    })),
  );
  // Apps take turns, so that one with thousands of hung tasks can't use up everyone's time.
  const probes = interleave(
    groups.map((group) => group.probes.filter((probe) => probe !== undefined)),
  );
  const results =
    probes.length > 0 ? (await context.read({ agents: [], probes, deadline })).probes : [];
  const resultOf = new Map<Probe | undefined, ProbeResult | undefined>(
    probes.map((probe, index) => [probe, results[index]]),
  );

  const measurements = new Map<ManagedApp, Record<string, TaskMeasurement>>();
  for (const { app, signal, probes } of groups) {
    const samples = interpretTimeouts(probes.map((probe) => resultOf.get(probe) ?? NO_ADDRESS));
    measurements.set(app, { ...measurements.get(app), [signal.name]: { samples } });
  }
  return measurements;
}
