// Records each app's baseline before the pass gives any order, and keeps it current.

import { isDeepStrictEqual } from 'node:util';
import { mapAtOnce } from '../base/lists.js';
import { launchedOf } from '../cluster/standing.js';
import { landedUnrecorded } from '../orders/ledger.js';
import { type Baseline, baselineItem, loadBaselines } from '../store/baselines.js';
import { earliestCount } from '../store/history.js';
import { loadOrders } from '../store/orders.js';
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
  const time = config.interval / 12;
  const table = new Table(store, clock, clock.now() + time);
  // Reading histories gets half the time, so that a slow store still stores what was found.
  const reading = new Table(store, clock, clock.now() + time / 2);
  let stored: Baselines = new Map();
  try {
    stored = await loadBaselines(table);
    const changed = await changesTo(stored, scaling, records, { table, reading });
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
  { table, reading }: { table: Table; reading: Table },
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

  const orders = await loadOrders(
    table,
    request.apps
      .filter((app) => movedOnGoingLive(app, records.readable(app.id)))
      .map(({ id }) => id),
  );
  const alreadyManaged: [ObservedApp, AppRecord][] = [];
  for (const app of request.apps) {
    const previous = records.readable(app.id);
    const known = changed.get(app.id) ?? stored.get(app.id);
    if (known && !replaced.has(app.id)) {
      const isOwnOrder = landedUnrecorded(app, previous, orders.get(app.id)) !== undefined;
      const next = afterPass(known, app, isOwnOrder ? undefined : previous, now);
      if (!isDeepStrictEqual(next, known)) changed.set(app.id, next);
    } else if (known || !stored.has(app.id)) {
      if (previous && !known) alreadyManaged.push([app, previous]);
      else changed.set(app.id, seenNow(firstBaseline(app, stored, now), app));
    }
  }

  const due = alreadyManaged.slice(0, HISTORIES_IN_A_PASS);
  await mapAtOnce(due, HISTORIES_AT_ONCE, async ([app, record]) => {
    try {
      const found = await fromHistory(reading, app, record, now);
      changed.set(app.id, seenNow(found ?? firstBaseline(app, stored, now), app));
    } catch (error) {
      if (!(error instanceof StoreError)) throw error;
    }
  });
  return changed;
}

/** That is either its owner's change, or the order of a first live pass that then died. */
const movedOnGoingLive = (app: ObservedApp, previous: AppRecord | undefined): boolean =>
  wasInShadow(previous) && !app.settings.shadow && previous?.state.instances !== app.instances;

const wasInShadow = (previous?: AppRecord): boolean => previous?.periods?.at(-1)?.shadow === true;

async function fromHistory(
  table: Table,
  app: ObservedApp,
  { points }: AppRecord,
  now: number,
): Promise<Baseline | undefined> {
  const earliest = await earliestCount(table, app.id, points);
  if (!earliest) return undefined;
  const mayBeOwners = app.settings.shadow && earliest.count !== app.instances;
  return mayBeOwners && (await loadOrders(table, [app.id])).size === 0
    ? presentCount(app, now, 'owner')
    : { ...earliest, source: 'history' };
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

const seenNow = ({ inShadowAt: _, ...baseline }: Baseline, app: ObservedApp): Baseline =>
  app.settings.shadow ? { ...baseline, inShadowAt: app.instances } : baseline;

function afterPass(
  baseline: Baseline,
  app: ObservedApp,
  previous: AppRecord | undefined,
  now: number,
): Baseline {
  const recorded = previous?.state.instances ?? app.instances;
  const movedInShadow =
    wasInShadow(previous) && (baseline.inShadowAt ?? recorded) !== app.instances;
  // An app that was first seen suspended gets its baseline when its owner starts it.
  const hasJustStarted =
    baseline.count === 0 && !previous?.state.asleep && recorded !== app.instances;
  if (movedInShadow || hasJustStarted) return seenNow(presentCount(app, now, 'owner'), app);

  const launched = Math.max(baseline.launched, Math.min(baseline.count, launchedOf(app)));
  return seenNow({ ...baseline, launched }, app);
}
