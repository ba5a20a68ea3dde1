// `pacer report`: what the apps used, against their baseline and against a replay.
// It reads only the store.

import { DAY, MINUTE } from '../../base/clock.js';
import { dateOf, timeSpan } from '../../base/format.js';
import { byText, mapAtOnce } from '../../base/lists.js';
import { nearestWord } from '../../base/text.js';
import { isAPod, type PodReservation } from '../../cluster/pods.js';
import type { Entry } from '../../settings/entry.js';
import { isPattern, matches } from '../../settings/pattern.js';
import { loadBaselines } from '../../store/baselines.js';
import { HISTORY_KEPT, loadPasses } from '../../store/history.js';
import { loadPods } from '../../store/pods.js';
import { Records } from '../../store/records.js';
import { type Context, Table } from '../../store/table.js';
import { storeStatus } from '../look/status.js';
import { type OperatorSession, openSession } from '../session.js';
import { type AgentUse, reviewAgents } from './agents.js';
import { type AppReview, reviewApp } from './app.js';
import { type Reviews, reviewDays } from './days.js';
import { type Prices, type TeamReview, teamsOf, totalsOf, type Uses } from './figures.js';
import { describePods } from './pods.js';
import { addToSeries, type CpuSeries, condensed, emptySeries } from './series.js';
import { APPS_AT_ONCE, type Source } from './source.js';

/** From the start of one UTC day to the start of another. Either end may be open. */
export type Days = { from?: number; until?: number };

export type ReportOptions = {
  /** An app's id or a pattern. In a `span`, only an id finds an app that has gone. */
  scope?: string;
  /** How far back from now, unless `days` are given. */
  span: number;
  days?: Days;
  byTeam?: boolean;
  overrides: readonly Entry[];
  prices: Prices;
  agentPrice?: number;
  onProgress?(done: number, total: number): void;
};

export type FleetReport = {
  /** The first pass or day that counts, and the end of the report. */
  from: number;
  to: number;
  /** The `key=value` settings that the replay tried. */
  tried: string[];
  /** The largest first. */
  apps: AppReview[];
  teams?: TeamReview[];
  /** As a pass last saw them, whatever time the report covers. */
  pods: PodReservation[];
  /** All apps share the pool, so a report of some of them leaves it out. */
  agents?: AgentUse;
  totals: Uses;
  series: CpuSeries;
};

const TIME_FOR_A_READ = 2 * MINUTE;

export async function readReport(context: Context, options: ReportOptions): Promise<FleetReport> {
  const { scope = '*', span, days, byTeam, overrides, prices, onProgress } = options;
  const { store, clock } = context;
  const session = await openSession(context);
  const { now } = session;
  const all = (await Records.load(session.table)).all();
  const source: Source = {
    scope,
    since: days ? (days.from ?? 0) : now - Math.min(span, HISTORY_KEPT),
    until: Math.min(now, days?.until ?? now),
    now,
    overrides,
    prices,
    records: new Map(all.map((record) => [record.report.id, record])),
    baselines: await loadBaselines(session.table),
    table: () => new Table(store, clock, clock.now() + TIME_FOR_A_READ),
    onProgress,
  };
  if (source.since >= now) throw new Error(`${dateOf(source.since)} has not begun yet, in UTC`);
  const needsHistory = !days || overrides.length > 0;
  if (needsHistory && source.since < now - HISTORY_KEPT) {
    const first = dateOf(now - HISTORY_KEPT + DAY);
    throw new Error(`settings can be tried only on the detailed history, which begins on ${first}`);
  }

  const { apps, from, series } = await (needsHistory ? reviewHistory : reviewDays)(source);
  const pods = (await loadPods(source.table())).filter(({ id }) => matches(scope, id));
  if (apps.length === 0 && pods[0]?.id === scope) {
    throw new Error(`${isAPod(scope)}. ${describePods(pods)}`);
  }
  if (apps.length === 0) throw new Error(whyEmpty(session, options, [...source.records.keys()]));
  apps.sort((a, b) => (b.used.cpuHours ?? 0) - (a.used.cpuHours ?? 0) || byText(a.id, b.id));
  return {
    from,
    to: source.until,
    tried: overrides.map(({ key, text }) => `${key}=${text}`),
    apps,
    teams: byTeam ? teamsOf(apps) : undefined,
    pods,
    agents: scope === '*' ? await reviewAgents(source, options.agentPrice) : undefined,
    totals: totalsOf(apps),
    series,
  };
}

async function reviewHistory(source: Source): Promise<Reviews> {
  const { scope, since, until, records, onProgress } = source;
  const ids = isPattern(scope) ? [...records.keys()].filter((id) => matches(scope, id)) : [scope];
  const series = emptySeries(since, until);
  const apps: AppReview[] = [];
  let from = until;
  let done = 0;
  await mapAtOnce(ids, APPS_AT_ONCE, async (id) => {
    const all = await loadPasses(source.table(), id, since, records.get(id));
    const history = {
      points: all.points.filter(({ at }) => at <= until),
      periods: all.periods.filter((period) => period.from <= until),
    };
    if (history.points[0]) {
      const { review, course } = reviewApp(id, history, source);
      apps.push(review);
      addToSeries(series, course);
      from = Math.min(from, history.points[0].at);
    }
    onProgress?.(++done, ids.length);
  });
  return { apps, from, series: condensed(series, from) };
}

function whyEmpty(
  session: OperatorSession,
  { scope, span, days }: ReportOptions,
  known: string[],
): string {
  const { store, lastPassAt } = storeStatus(session);
  const when = days ? 'on those days' : `in the last ${timeSpan(span)}`;
  const lack = `${store} has no history${scope ? ` of ${scope}` : ''} ${when}`;
  if (!lastPassAt) return `${lack}, and has seen no pass`;
  const isOfFleet = !days && isPattern(scope ?? '*');
  if (isOfFleet && !known.some((id) => matches(scope ?? '*', id))) {
    return `${lack} among the managed apps. For those that have left or gone, give --month or --from`;
  }
  const nearest = scope && !known.includes(scope) && nearestWord(scope, known);
  return nearest ? `${lack}: did you mean ${nearest}?` : lack;
}
