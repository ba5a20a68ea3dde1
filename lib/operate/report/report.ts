// `pacer report`: what the apps used, against their peak and against a replay.
// It reads only the store.

import { MINUTE } from '../../base/clock.js';
import { timeSpan } from '../../base/format.js';
import { byText, mapAtOnce } from '../../base/lists.js';
import { nearestWord } from '../../base/text.js';
import type { Entry } from '../../settings/entry.js';
import { isPattern, matches } from '../../settings/pattern.js';
import { HISTORY_KEPT, loadPasses } from '../../store/history.js';
import { Records } from '../../store/records.js';
import { type Context, Table } from '../../store/table.js';
import { storeStatus } from '../look/status.js';
import { type OperatorSession, openSession } from '../session.js';
import { type AppReview, reviewApp } from './app.js';
import { type Prices, totalsOf, type Uses } from './figures.js';
import { addToSeries, type CpuSeries, condensed, emptySeries } from './series.js';

export type ReportOptions = {
  /** An app's id or a pattern. Only an id finds an app that has gone. */
  scope?: string;
  span: number;
  overrides: readonly Entry[];
  prices: Prices;
  onProgress?(done: number, total: number): void;
};

export type FleetReport = {
  /** The first pass that counts, and the time of the report. */
  from: number;
  to: number;
  /** The `key=value` settings that the replay tried. */
  tried: string[];
  /** The largest first. */
  apps: AppReview[];
  totals: Uses;
  series: CpuSeries;
};

/** Only so many histories are in memory at a time, however large the fleet is. */
const APPS_AT_ONCE = 4;
const TIME_FOR_AN_APP = 2 * MINUTE;

export async function readReport(context: Context, options: ReportOptions): Promise<FleetReport> {
  const { scope = '*', span, overrides, prices, onProgress } = options;
  const session = await openSession(context);
  const { now } = session;
  const since = now - Math.min(span, HISTORY_KEPT);
  const all = (await Records.load(session.table)).all();
  const records = new Map(all.map((record) => [record.report.id, record]));
  const known = [...records.keys()];
  const ids = isPattern(scope) ? known.filter((id) => matches(scope, id)) : [scope];

  const series = emptySeries(since, now);
  const apps: AppReview[] = [];
  let from = now;
  let done = 0;
  await mapAtOnce(ids, APPS_AT_ONCE, async (id) => {
    const table = new Table(context.store, context.clock, context.clock.now() + TIME_FOR_AN_APP);
    const history = await loadPasses(table, id, since, records.get(id));
    if (history.points[0]) {
      const { review, course } = reviewApp(id, history, records.get(id), {
        overrides,
        prices,
        now,
      });
      apps.push(review);
      addToSeries(series, review, course);
      from = Math.min(from, history.points[0].at);
    }
    onProgress?.(++done, ids.length);
  });
  if (apps.length === 0) throw new Error(whyEmpty(session, options, known));

  apps.sort((a, b) => (b.used.cpuHours ?? 0) - (a.used.cpuHours ?? 0) || byText(a.id, b.id));
  return {
    from,
    to: now,
    tried: overrides.map(({ key, text }) => `${key}=${text}`),
    apps,
    totals: totalsOf(apps),
    series: condensed(series, from),
  };
}

function whyEmpty(
  session: OperatorSession,
  { scope, span }: ReportOptions,
  known: string[],
): string {
  const { store, lastPassAt } = storeStatus(session);
  const lack = `${store} has no history${scope ? ` of ${scope}` : ''} in the last ${timeSpan(span)}`;
  if (!lastPassAt) return `${lack}, and has seen no pass`;
  const nearest = scope && !known.includes(scope) && nearestWord(scope, known);
  return nearest ? `${lack}: did you mean ${nearest}?` : lack;
}
