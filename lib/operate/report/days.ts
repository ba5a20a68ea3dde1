// A report over whole days. It reads the daily totals, so it reaches further back than history
// does, and covers apps that have gone.

import { DAY, startOfDay } from '../../base/clock.js';
import { mapAtOnce } from '../../base/lists.js';
import { addTallies, setupOf, unfiledTotals } from '../../replay/tally.js';
import { matches } from '../../settings/pattern.js';
import { type DayTotal, loadTotals, type Tally, TOTALS_KEPT } from '../../store/totals.js';
import { type AppReview, baselineNotes, figuresOf } from './app.js';
import { baselineIn } from './figures.js';
import type { CpuSeries } from './series.js';
import { APPS_AT_ONCE, type Source } from './source.js';

/** `from` is the start of what the store had. */
export type Reviews = { apps: AppReview[]; from: number; series: CpuSeries };

/** An app's days so far, and how it was set up on the latest of them. */
type AppDays = { latest: DayTotal; tally: Tally };

export async function reviewDays(source: Source): Promise<Reviews> {
  const { scope, records, baselines, now, until, prices } = source;
  const firstDay = startOfDay(Math.max(source.since, now - TOTALS_KEPT));
  const unfiled = await unfiledDays(source);
  const found = new Map<string, AppDays>();
  const days: {
    at: number;
    used: number | null;
    baseline: number | null;
    replayed: number | null;
  }[] = [];

  // The newest day comes first, since its team and its `baseline` hold for an app that has gone.
  for (let day = startOfDay(until - 1); day >= firstDay; day -= DAY) {
    const totals = new Map([
      ...(await loadTotals(source.table(), day)),
      ...(unfiled.get(day) ?? []),
    ]);
    const cpus = { used: 0, baseline: 0, replayed: 0 };
    let hours = 0;
    for (const [id, total] of totals) {
      if (!matches(scope, id)) continue;
      const later = found.get(id);
      const latest = later?.latest ?? asSetUpNow(id, total, source);
      found.set(id, { latest, tally: later ? addTallies(later.tally, total) : total });
      cpus.used += total.used.cpuHours ?? 0;
      cpus.baseline += baselineIn(total, latest.baselineSetting).cpuHours ?? 0;
      cpus.replayed += (total.replayed ?? total.used).cpuHours ?? 0;
      hours = Math.max(hours, total.one.instanceHours);
    }
    const mean = (cpuHours: number): number | null =>
      hours > 0 ? Number((cpuHours / hours).toFixed(2)) : null;
    days.unshift({
      at: day,
      used: mean(cpus.used),
      baseline: mean(cpus.baseline),
      replayed: mean(cpus.replayed),
    });
  }

  const shown = days.slice(days.findIndex(({ used }) => used !== null));
  const from = shown[0]?.at ?? firstDay;
  const apps = [...found].map(([id, { latest, tally }]): AppReview => {
    const notes = records.has(id) ? baselineNotes(baselines.get(id), latest.baselineSetting) : [];
    return { id, ...figuresOf(tally, latest, prices), advice: [], notes };
  });
  const series = {
    start: from,
    step: DAY,
    used: shown.map(({ used }) => used),
    baseline: shown.map(({ baseline }) => baseline),
    replayed: shown.map(({ replayed }) => replayed),
  };
  return { apps, from, series };
}

/** An app that is still managed is reported under its present team and baseline. */
function asSetUpNow(id: string, total: DayTotal, { records }: Source): DayTotal {
  const record = records.get(id);
  if (!record) return total;
  return { ...total, ...setupOf(id, record) };
}

/** Today has no totals yet, and yesterday's take some hours. Those come from history, by day and app. */
async function unfiledDays(source: Source): Promise<Map<number, Map<string, DayTotal>>> {
  const { scope, records, now, until, onProgress } = source;
  const behind = [...records.values()].filter(
    ({ report, at, totalledUntil = 0 }) =>
      matches(scope, report.id) && totalledUntil <= at && totalledUntil < until,
  );
  const days = new Map<number, Map<string, DayTotal>>();
  let done = 0;
  await mapAtOnce(behind, APPS_AT_ONCE, async (record) => {
    for (const [day, total] of await unfiledTotals(source.table(), record, now)) {
      days.set(day, (days.get(day) ?? new Map()).set(record.report.id, total));
    }
    onProgress?.(++done, behind.length);
  });
  return days;
}
