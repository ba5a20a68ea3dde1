// Files each app's daily totals, from its detailed history.

import { HOUR, startOfDay } from '../../base/clock.js';
import { mapAtOnce } from '../../base/lists.js';
import { unfiledTotals } from '../../replay/tally.js';
import type { AppRecord } from '../../store/records.js';
import { StoreError } from '../../store/store.js';
import { Table } from '../../store/table.js';
import { fullerTotals, totalItem } from '../../store/totals.js';
import type { ScaleContext } from '../request.js';

/** The apps take turns, so that no pass is much slower than another. */
const ALL_FILED_WITHIN = 6 * HOUR;
const FEWEST_IN_A_PASS = 2;
/** The record of an app that is no longer managed is soon dropped, so those can't wait as long. */
const ABSENT_IN_A_PASS = 200;
const APPS_AT_ONCE = 4;

/**
 * Files the days that have ended for some of the `present` apps, and the last day too for `absent`
 * ones. It gives the records that have changed. What fails, or finds no time, is left to a later pass.
 */
export async function fileTotals(
  { request: { times }, store, clock, config: { interval } }: ScaleContext,
  present: readonly AppRecord[],
  absent: readonly AppRecord[],
): Promise<AppRecord[]> {
  const now = times.startedAt;
  const today = startOfDay(now);
  const share = Math.max(
    FEWEST_IN_A_PASS,
    Math.ceil((present.length * interval) / ALL_FILED_WITHIN),
  );
  // A day that was filed before the app had its baseline would show no saving, for good.
  const waiting = present.filter(
    ({ totalledUntil = 0, baseline, report }) =>
      totalledUntil < today && (baseline !== undefined || report.outcome === 'failed'),
  );
  // The turn moves on with each pass, so that an app whose history can't be read holds up no other.
  const turn = (Math.floor(now / interval) * share) % waiting.length;
  const due = [
    ...[...waiting.slice(turn), ...waiting.slice(0, turn)]
      .slice(0, share)
      .map((record) => ({ record, until: today })),
    ...absent
      .filter(({ at, totalledUntil = 0 }) => totalledUntil <= at)
      .slice(0, ABSENT_IN_A_PASS)
      .map((record) => ({ record, until: record.at + 1 })),
  ];

  const deadline = Math.min(times.actBy, clock.now() + interval / 12);
  const table = new Table(store, clock, times.answerBy);
  const filed: AppRecord[] = [];
  await mapAtOnce(due, APPS_AT_ONCE, async ({ record, until }) => {
    if (clock.now() >= deadline) return;
    try {
      const totals = [...(await unfiledTotals(table, record, now))].filter(([day]) => day < until);
      // After a wrong clock or a lost record, filed days come up again, and some may have partly expired.
      const { id } = record.report;
      const fuller = await fullerTotals(table, id, totals);
      await table.putMany(fuller.map(([day, total]) => totalItem(id, day, total)));
      filed.push({ ...record, totalledUntil: until });
    } catch (error) {
      if (!(error instanceof StoreError)) throw error;
    }
  });
  return filed;
}
