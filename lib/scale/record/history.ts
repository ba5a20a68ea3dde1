import { DAY, HOUR, MINUTE } from '../../base/clock.js';
import { launchedOf } from '../../cluster/standing.js';
import { lowLoad, netTarget } from '../../decision/load.js';
import { arrivingLoad } from '../../decision/policies/wait-goal.js';
import { type AppReport, whyText } from '../../decision/report.js';
import type { AppState } from '../../decision/state.js';
import { hasNoValue, isExternal, type Reading } from '../../signals/reading.js';
import { hashOf } from '../../signals/snapshots.js';
import { type Change, changeItem, type Point, pointsItem } from '../../store/history.js';
import type { ItemToWrite } from '../../store/item.js';
import type { AppRecord } from '../../store/records.js';
import type { ExecutedApp } from '../decide-all.js';
import { addToPeriods } from './periods.js';

const ITEM_SPAN = 15 * MINUTE;
/** A record keeps its latest points after filing them, since they show which signal leads. */
const KEPT_AFTER_FILING = 5 * MINUTE;
const MAX_POINTS_PER_ITEM = 30;

const loadIn = (reading: Reading, state: AppState): number =>
  isExternal(reading) ? (arrivingLoad(reading, state) ?? reading.load) : lowLoad(reading);

/** The reading that asks for most, among those that measure load. */
function leadingReading(readings: readonly Reading[], state: AppState): Reading | undefined {
  // A sum that lacks a source would look like a fall in load.
  const isPartial = (reading: Reading): boolean =>
    reading.partial !== undefined ||
    (isExternal(reading) && reading.measured > 0 && reading.measured < reading.sources);
  if (readings.some(isPartial)) return undefined;

  const candidates = readings.filter(
    (reading) => (isExternal(reading) || reading.followsLoad) && !hasNoValue(reading),
  );
  const need = (reading: Reading): number =>
    loadIn(reading, state) / (isExternal(reading) ? 1 : netTarget(reading));
  return candidates.sort((a, b) => need(b) - need(a))[0];
}

const rounded = (load: number): number => Math.round(load * 1e4) / 1e4;

function pointOf({ app, report, previous, state }: ExecutedApp, at: number): Point {
  // If the leading signal has no value, the next one's lower load would look like a fall.
  const usual = previous?.points?.findLast(({ signal }) => signal)?.signal;
  const usualIsMissing = app.readings.some(
    (reading) => reading.name === usual && hasNoValue(reading),
  );
  const leading = usualIsMissing ? undefined : leadingReading(app.readings, state);
  const instances = report.outcome === 'scaled' ? report.to : app.instances;
  // What this pass has just ordered counts as launched, until the next one sees otherwise.
  const launched = launchedOf(app) + Math.max(0, instances - app.instances);
  return {
    at,
    load: leading ? rounded(loadIn(leading, state)) : null,
    instances,
    serving: app.serving,
    atTarget: leading && isExternal(leading) ? true : undefined,
    signal: leading?.name,
    waiting: Math.max(0, instances - launched) || undefined,
  };
}

export type HistoryUpdate = Pick<AppRecord, 'points' | 'filedUntil' | 'periods'> & {
  items: ItemToWrite[];
};

/**
 * Adds this pass to an app's history. Points gather in its record, and are filed a quarter of an
 * hour at a time.
 */
export function addToHistory(result: ExecutedApp, at: number): HistoryUpdate {
  const { app, previous } = result;
  const earlier = previous?.points?.filter((point) => point.at < at) ?? [];
  const filedUntil = previous?.filedUntil ?? 0;
  const unfiled = earlier.filter((point) => point.at > filedUntil);
  const points = [...earlier, pointOf(result, at)];
  const periods = previous?.periods?.filter(({ from }) => from < at) ?? [];
  const items = changesOf(result, at).map((change) => changeItem(app.id, change));

  // Each app has its own offset, so that they don't all file in the same pass.
  const offset = hashOf(app.id) % DAY;
  const spanOf = (time: number): number => Math.floor((time + offset) / ITEM_SPAN);
  const isNewSpan = spanOf(at) !== spanOf(earlier.at(-1)?.at ?? at);
  const last = unfiled.at(-1);
  if (!last || (!isNewSpan && unfiled.length < MAX_POINTS_PER_ITEM)) {
    return { points, filedUntil, periods: addToPeriods(periods, result, at), items };
  }
  return {
    points: points
      .filter((point) => point.at >= at - KEPT_AFTER_FILING)
      .slice(-MAX_POINTS_PER_ITEM),
    filedUntil: last.at,
    periods: addToPeriods([], result, at),
    items: [...items, pointsItem(app.id, unfiled, periods)],
  };
}

/** Files the points that are only in the record of an app that has gone. */
export function remainingHistory({
  report,
  points = [],
  filedUntil = 0,
  periods,
}: AppRecord): ItemToWrite[] {
  const unfiled = points.filter(({ at }) => at > filedUntil);
  return unfiled.length > 0 ? [pointsItem(report.id, unfiled, periods)] : [];
}

/** Marathon dates a new definition or a restart, but only the latest since the last pass. */
function deployOf({ app, previous }: ExecutedApp, at: number): Change[] {
  const [before, latest] = [previous?.state.lastConfigChangeAt, app.lastConfigChangeAt];
  if (!previous || before === undefined || latest === undefined || latest === before) return [];
  const isOwn =
    previous.report.outcome === 'scaled' && latest === Date.parse(previous.state.version ?? '');
  const text = isOwn
    ? "Marathon made a restart of Pacer's order"
    : `someone deployed or restarted it, as version ${new Date(latest).toISOString()}`;
  // Marathon's clock may be wrong, but the deploy came between the two passes.
  return [{ at: Math.min(at - 2, Math.max(previous.at + 1, latest)), kind: 'deployed', text }];
}

function changesOf(result: ExecutedApp, at: number): Change[] {
  const { app, previous, landed, report } = result;
  const changes = deployOf(result, at);
  const from = previous?.state.instances;
  if (landed) {
    const text = `${landed.ifLanded?.why}; a later pass found that the order had landed`;
    changes.push({ at: landed.at, kind: 'scaled', from: landed.from, to: landed.to, text });
  } else if (from !== undefined && from !== app.instances) {
    changes.push({
      at: at - 1,
      kind: 'scaled-by-others',
      from,
      to: app.instances,
      text: 'someone else changed the count',
    });
  }
  const { outcome } = report;
  if (outcome === 'scaled' || (outcome === 'would-scale' && !repeats(report, previous, at))) {
    changes.push({ at, kind: outcome, from: report.from, to: report.to, text: whyText(report) });
  }
  return changes;
}

/**
 * An app in shadow never gets its order, so every pass would give it again.
 * History takes it once an hour.
 */
function repeats(report: AppReport, previous: AppRecord | undefined, at: number): boolean {
  if (previous?.report.outcome !== report.outcome) return false;
  const hourOf = (time: number): number => Math.floor((time + hashOf(report.id)) / HOUR);
  const { from, to } = previous.report;
  return from === report.from && to === report.to && hourOf(previous.at) === hourOf(at);
}
