import type { Connection } from '../cluster/cluster.js';
import { type Reading, type Sample, summarizeExternal } from '../signals/reading.js';
import { EXTERNAL_SIGNALS, targetOf, unitOf, uses } from '../signals/registry.js';
import type { ExternalSignal } from '../signals/signal.js';
import { ANY_AGE, lacksSnapshots, SECOND_LOOK_AFTER, snapshotAges } from '../signals/snapshots.js';
import type { MeasureOptions } from './context.js';
import type { ManagedApp } from './managed-apps.js';
import { readingOfMean } from './task-reading.js';

/** Measures every external signal, and returns a way to look up one app's readings. */
export async function measureExternalSignals(
  connection: Connection,
  managed: readonly ManagedApp[],
  options: MeasureOptions,
): Promise<(app: ManagedApp) => Reading[]> {
  const bySignal = await Promise.all(
    EXTERNAL_SIGNALS.map(async (signal) => {
      const apps = managed.filter(({ settings }) => uses(settings, signal));
      const samples = apps.length > 0 ? await sample(connection, signal, apps, options) : [];
      const now = connection.clock.now();
      return new Map(apps.map((app, at) => [app, readingOf(app, signal, samples[at] ?? [], now)]));
    }),
  );
  return (app) => bySignal.flatMap((readings) => readings.get(app) ?? []);
}

function readingOf(
  app: ManagedApp,
  signal: ExternalSignal,
  samples: readonly Sample[],
  now: number,
): Reading {
  const [first] = samples;
  if (first && unitOf(signal, app.settings) === 'share') {
    return readingOfMean(app, signal, first, now);
  }
  const { name, isTraffic } = signal;
  const reading = summarizeExternal(name, targetOf(signal, app.settings) as number, samples);
  return { ...reading, isQueue: signal.isQueue?.(app.settings) || undefined, isTraffic };
}

async function sample(
  connection: Connection,
  signal: ExternalSignal,
  apps: readonly ManagedApp[],
  { deadline, dryRun, snapshots }: MeasureOptions,
): Promise<Sample[][]> {
  const { config, clock } = connection;
  const context = { ...connection, deadline, snapshots, ages: snapshotAges(config.interval) };
  const first = await signal.measure(apps, context);
  if (!dryRun || !first.some(lacksSnapshots)) return first;

  // A dry run stores no snapshot, so it looks again and compares its own two looks.
  await clock.sleep(SECOND_LOOK_AFTER);
  const later = clock.now() + config.interval / 2;
  const second = await signal.measure(apps, { ...context, deadline: later, ages: ANY_AGE });
  return first.map((samples, index) => (lacksSnapshots(samples) && second[index]) || samples);
}
