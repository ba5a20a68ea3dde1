import { MINUTE } from '../base/clock.js';
import { dateAndMinute } from '../base/format.js';
import { sum } from '../base/lists.js';
import { SATURATION } from '../decision/load.js';
import type { WouldRun } from '../operate/look/would-run.js';
import { cheapestFixed } from '../replay/model.js';
import { type Change, type History, launchedAt, type Point } from '../store/history.js';
import { withDurations } from '../store/timeline.js';
import type { LoadByMinute } from './chart.js';
import type { Page } from './page.js';

export type DrawnHistory = History & { wouldRun?: WouldRun };

const LOWER_BOUND_NOTE =
  'Load that an app never saw cannot be measured, so the unserved share is a lower bound, and a minute at 98% of capacity counts as overloaded.';
const EXTERNAL_SIGNAL_NOTE =
  "An external signal's load is in instances at its target, and never counts as an overload.";

/** An external signal does not tell how full the instances were. */
const certainLoad = ({ load, atTarget }: Point): number => (atTarget ? 0 : (load ?? 0));

/** Whether this many instances are full under the point's load. Both rows of scores go by this. */
const fills = (point: Point, count: number): boolean =>
  certainLoad(point) > 0 && certainLoad(point) >= SATURATION * count;

const isFull = (point: Point): boolean => fills(point, point.serving);

export function changeLabel(change: Change): string {
  if (change.kind === 'would-scale') return `would-scale ${change.from} → ${change.to}`;
  if ('to' in change) return `${change.from} → ${change.to}`;
  if (change.kind === 'left') return 'Handed back';
  if (change.kind === 'moving') return 'Moving';
  return change.kind === 'settings' ? 'Settings' : 'Deployment';
}

export const changeText = (change: Change): string =>
  change.kind === 'settings' && change.by ? `${change.text} (by ${change.by})` : change.text;

/** The pass with the highest load. */
const peakOf = (passes: readonly Point[]): Point | undefined =>
  passes.reduce((a, b) => ((b.load ?? -1) >= (a?.load ?? -1) ? b : a), passes[0]);

/** A minute may have many passes, and a peak or an overload in any of them must show. */
function byMinute(points: readonly Point[]): { start: number; minutes: Point[][] } {
  const start = Math.floor((points[0]?.at ?? 0) / MINUTE) * MINUTE;
  const minuteOf = (at: number): number => Math.floor((at - start) / MINUTE);
  const minutes = Array.from({ length: minuteOf(points.at(-1)?.at ?? 0) + 1 }, (): Point[] => []);
  for (const point of withDurations(points, points.at(-1)?.at ?? 0)) {
    const first = minuteOf(point.at);
    const end = Math.max(first + 1, minuteOf(point.at + point.lasts));
    for (const passes of minutes.slice(first, end)) passes.push(point);
  }
  return { start, minutes };
}

export function historyChart({ points, changes, wouldRun }: DrawnHistory): LoadByMinute {
  const { start, minutes } = byMinute(points);
  return {
    start,
    load: minutes.map((passes) => peakOf(passes)?.load ?? null),
    ordered: minutes.map((passes) => passes.at(-1)?.instances ?? null),
    serving: minutes.map((passes) => (passes.find(isFull) ?? peakOf(passes))?.serving ?? null),
    wouldRun: wouldRun && minutes.map((passes) => wouldRun.get(passes.at(-1)?.at ?? 0) ?? null),
    overloaded: [...minutes.keys()].filter((minute) => minutes[minute]?.some(isFull)),
    changes: changes.map((change) => [
      Math.floor((change.at - start) / MINUTE),
      `${changeLabel(change)}: ${changeText(change)}`,
    ]),
    skip: 0,
  };
}

/** The same page as a replay's, drawn from what really happened. */
export function historyPage(id: string, { points, changes }: History): Page {
  const { start, minutes } = byMinute(points);
  // The figures end with the last pass, since nothing is known of the time after it.
  const scored = minutes.slice(0, Math.max(1, minutes.length - 1));
  const known = scored.flatMap((passes) => passes.slice(-1));
  const minutesWith = (test: (point: Point) => boolean): number =>
    scored.filter((passes) => passes.some(test)).length;
  const loads = known.map(({ load }) => load ?? 0);
  const actual = {
    unservedShare:
      sum(known.map((point) => Math.max(0, certainLoad(point) - point.serving))) /
      (sum(loads) || 1),
    overloadedMinutes: minutesWith(isFull),
    instanceMinutes: sum(known.map(launchedAt)),
    actions: changes.filter(({ kind }) => kind === 'scaled').length,
  };
  const fixed = cheapestFixed(
    { start, loads },
    { capacity: 1, startup: 1, skip: 0, min: 1, max: Infinity },
    actual.unservedShare,
  );

  return {
    title: id,
    subtitle: `What happened from ${dateAndMinute(start)} to ${dateAndMinute(points.at(-1)?.at ?? 0)} UTC`,
    scores: [
      { name: 'What happened', ...actual },
      {
        name: `Fixed at ${fixed.count}`,
        ...fixed,
        overloadedMinutes: minutesWith((point) => fills(point, fixed.count)),
      },
    ],
    footnote: known.some(({ atTarget }) => atTarget)
      ? `${LOWER_BOUND_NOTE} ${EXTERNAL_SIGNAL_NOTE}`
      : LOWER_BOUND_NOTE,
    chart: historyChart({ points, changes }),
  };
}
