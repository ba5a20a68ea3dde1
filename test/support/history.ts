// Fills a store with days of history, in the items that passes would have written.
import { systemClock } from '../../lib/base/clock.js';
import { chunks } from '../../lib/base/lists.js';
import { readConfig } from '../../lib/config/config.js';
import { baselineItem } from '../../lib/store/baselines.js';
import { lastPassItem } from '../../lib/store/cluster-state.js';
import { pointsItem } from '../../lib/store/history.js';
import { openStore } from '../../lib/store/open.js';
import { Records } from '../../lib/store/records.js';
import { Table } from '../../lib/store/table.js';

const MINUTE = 60_000;

/**
 * Each app has `passes` passes, `interval` apart, and `pointAt` gives each one's point or nothing.
 * `period` adds to each item's period; if it is null, the items are as format 1 first wrote them.
 */
export async function seedHistory(env, apps) {
  const store = await openStore(readConfig(env), 'write');
  const table = new Table(store, systemClock, Date.now() + 3_600_000);
  const now = Date.now();
  const records = [];
  for (const app of apps) {
    const { id, passes, interval = MINUTE, pointAt, period = {} } = app;
    const { settings = { max: '20', min: '2', cpu: '80%' } } = app;
    const { reservation = { cpus: 0.5, mem: 1024 } } = app;
    const points = Array.from({ length: passes }, (_, pass) => {
      const point = pointAt(pass);
      const at = now - (passes - pass) * interval;
      return point && { at, serving: point.instances, signal: 'cpu', ...point };
    }).filter(Boolean);
    const items = chunks(points, Math.ceil((15 * MINUTE) / interval)).map((some) => {
      const [from, until] = [some[0].at, some.at(-1).at];
      const conditions = { ...reservation, max: Number(settings.max), ...period };
      return pointsItem(id, some, period ? [{ from, until, ...conditions }] : undefined);
    });
    const { baseline = points[0]?.instances } = app;
    const first = { count: baseline, launched: baseline, since: now, source: 'first-pass' };
    await table.putMany([...items, baselineItem(id, first)]);
    const report = { id, from: 1, to: 1, outcome: 'held', signals: [], reasons: [] };
    records.push({
      at: now,
      report,
      state: {},
      settings,
      reservation,
      baseline,
      footprint: app.footprint,
    });
  }
  await table.putMany([
    ...(await Records.load(table)).itemsWith(records, now),
    lastPassItem({ at: now, interval: MINUTE, wholeAt: now }),
  ]);
  await store.close();
}

/** A day's load between `low` and `high`, with some noise that is the same in every run. */
export const dailyLoad = (minute, low, high) =>
  (low + ((high - low) * (1 - Math.cos((2 * Math.PI * minute) / 1440))) / 2) *
  (1 + 0.04 * Math.sin(minute ** 2));
