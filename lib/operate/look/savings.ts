// What apps saved in the last week, from their daily totals alone, so that a page can afford it.

import { DAY, startOfDay } from '../../base/clock.js';
import { addTallies } from '../../replay/tally.js';
import type { Table } from '../../store/table.js';
import { type DayTotal, loadTotals } from '../../store/totals.js';
import { totalsOf, type Uses, usesOf } from '../report/figures.js';
import type { Fleet } from './fleet.js';

const DAYS = 7;
/** A read is kept for longer the more it cost: an hour for a week of 5,000 apps. */
const KEPT_MS_PER_TOTAL = 100;

/** Each app's sum over the days from `from` to `until`, set up as on the last of them. */
export type Week = { from: number; until: number; apps: Map<string, DayTotal> };

export type Saving = Uses & Pick<Week, 'from' | 'until'>;

/** Returns a function that reads the last seven days whose totals have all been filed. */
export function weekReader(): (table: Table, fleet: Fleet) => Promise<Week> {
  let kept: { week: Week; at: number; keptFor: number } | undefined;
  return async (table, { now, apps }) => {
    const today = startOfDay(now);
    // Filing a day takes some hours. An app that has never been filed is new, and holds up nothing.
    const isFiling = apps.some(({ totalledUntil = today }) => totalledUntil < today);
    const until = isFiling ? today - DAY : today;
    if (kept?.week.until === until && Math.abs(now - kept.at) < kept.keptFor) return kept.week;

    const week: Week = { from: until, until, apps: new Map() };
    let count = 0;
    for (let day = until - DAY; day >= until - DAYS * DAY; day -= DAY) {
      for (const [id, total] of await loadTotals(table, day)) {
        const later = week.apps.get(id);
        week.apps.set(id, later ? { ...later, ...addTallies(later, total) } : total);
        week.from = day;
        count++;
      }
    }
    kept = { week, at: now, keptFor: count * KEPT_MS_PER_TOTAL };
    return week;
  };
}

/**
 * What the wanted apps saved, or nothing if they have no totals. As in `pacer report`, an app that
 * is still managed counts under its present team and baseline, and one that has gone still counts.
 */
export function savingOf(
  { from, until, apps }: Week,
  fleet: Fleet,
  isWanted: (app: { id: string; team: string }) => boolean,
): Saving | undefined {
  const managed = new Map(fleet.apps.map((app) => [app.id, app]));
  const uses = [...apps].flatMap(([id, total]) => {
    const app = managed.get(id);
    if (!isWanted({ id, team: (app ?? total).team })) return [];
    const setting = app ? app.settings?.baseline : total.baselineSetting;
    const baselineSetting = setting === undefined ? undefined : Number(setting);
    return usesOf(total, { shadow: total.shadow, baselineSetting }, {});
  });
  return uses.length > 0 ? { from, until, ...totalsOf(uses) } : undefined;
}
