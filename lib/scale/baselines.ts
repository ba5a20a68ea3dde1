// Records each app's baseline before the pass gives any order, and keeps it current.

import { mapAtOnce } from '../base/lists.js';
import { launchedOf } from '../cluster/standing.js';
import { type Baseline, baselineItem, loadBaselines } from '../store/baselines.js';
import { earliestCount } from '../store/history.js';
import { type AppRecord, GONE_AFTER, type Records } from '../store/records.js';
import { StoreError } from '../store/store.js';
import { Table } from '../store/table.js';
import type { ObservedApp, ScaleContext } from './request.js';

export type Baselines = ReadonlyMap<string, Baseline | undefined>;

/** An upgrade finds every app without a baseline, and their histories can wait for later passes. */
const HISTORIES_IN_A_PASS = 200;
const HISTORIES_AT_ONCE = 10;

/**
 * Scaling does not wait for baselines. If they can't be read or written in time, a later pass takes
 * them from history.
 */
export async function keepBaselines(scaling: ScaleContext, records: Records): Promise<Baselines> {
  const { request, store, clock, config } = scaling;
  const table = new Table(store, clock, clock.now() + config.interval / 12);
  let stored: Baselines = new Map();
  try {
    stored = await loadBaselines(table);
    const changed = await changesTo(stored, scaling, records, table);
    if (!request.dryRun)
      await table.putMany([...changed].map(([id, one]) => baselineItem(id, one)));
    return new Map([...stored, ...changed]);
  } catch (error) {
    if (error instanceof StoreError) return stored;
    throw error;
  }
}

async function changesTo(
  stored: Baselines,
  { request }: ScaleContext,
  records: Records,
  table: Table,
): Promise<Map<string, Baseline>> {
  const now = request.times.startedAt;
  const changed = new Map<string, Baseline>();
  const replaced = new Set<string>();
  for (const [id, baseline] of stored) {
    if (!baseline) continue;
    const { missingSince, ...present } = baseline;
    const configuredAt = request.listed[id];
    if (configuredAt === undefined) {
      if (!missingSince) changed.set(id, { ...baseline, missingSince: now });
    } else if (missingSince && configuredAt - missingSince >= GONE_AFTER) replaced.add(id);
    else if (missingSince) changed.set(id, present);
  }

  const alreadyManaged: [string, AppRecord][] = [];
  for (const app of request.apps) {
    const previous = records.readable(app.id);
    const known = changed.get(app.id) ?? stored.get(app.id);
    if (known && !replaced.has(app.id)) {
      const next = afterPass(known, app, previous, now);
      if (next !== known) changed.set(app.id, next);
    } else if (known || !stored.has(app.id)) {
      if (previous && !known) alreadyManaged.push([app.id, previous]);
      else changed.set(app.id, firstBaseline(app, stored, now));
    }
  }

  const due = alreadyManaged.slice(0, HISTORIES_IN_A_PASS);
  await mapAtOnce(due, HISTORIES_AT_ONCE, async ([id, record]) => {
    const earliest = await earliestCount(table, id, record.points);
    const app = request.apps.find((one) => one.id === id) as ObservedApp;
    changed.set(
      id,
      earliest ? { ...earliest, source: 'history' } : firstBaseline(app, stored, now),
    );
  });
  return changed;
}

const presentCount = (app: ObservedApp, since: number, source: Baseline['source']): Baseline => ({
  count: app.instances,
  launched: launchedOf(app),
  since,
  source,
});

/** A new colour of a blue/green app starts at the count that Pacer gave the old one. */
function firstBaseline(app: ObservedApp, stored: Baselines, now: number): Baseline {
  const inherited = app.peer && stored.get(app.peer.id);
  return inherited && inherited.count > 0
    ? { ...inherited, source: 'other-colour' }
    : presentCount(app, now, 'first-pass');
}

function afterPass(
  baseline: Baseline,
  app: ObservedApp,
  previous: AppRecord | undefined,
  now: number,
): Baseline {
  const wasChanged = (previous?.state.instances ?? app.instances) !== app.instances;
  const wasInShadow = previous?.periods?.at(-1)?.shadow;
  // An app that was first seen suspended gets its baseline when its owner starts it.
  const hasJustStarted = baseline.count === 0 && !previous?.state.asleep;
  if (wasChanged && (wasInShadow || hasJustStarted)) return presentCount(app, now, 'owner');

  const launched = Math.min(baseline.count, launchedOf(app));
  return launched > baseline.launched ? { ...baseline, launched } : baseline;
}
