// What one app's recorded load comes to under its present settings, and under changed ones.

import { MINUTE } from '../../base/clock.js';
import { sum } from '../../base/lists.js';
import { obstacleTo } from '../../replay/app.js';
import { replayWithBounds } from '../../replay/bounds.js';
import {
  isSaturatedAt,
  type RecordedPass,
  type ReplayedPass,
  type SettingsPair,
} from '../../replay/recorded.js';
import { amountOf } from '../../replay/tally.js';
import type { AppSettings, Key } from '../../settings/keys.js';
import { measuresLoad, SIGNALS, targetOf, unitOf, uses } from '../../signals/registry.js';
import type { Reservation } from '../../store/app-record.js';
import { launchedAt } from '../../store/history.js';
import { type Prices, priced } from '../report/figures.js';

export const MEASURES = [
  'instanceHours',
  'cpuHours',
  'gibHours',
  'cost',
  'overloadedMinutes',
] as const;
export type Measure = (typeof MEASURES)[number];
export type Figures = Record<Measure, number | null>;

/** A figure that can't be said is null. It has a range if that much is known. */
export type Estimate = Figures & { ranges: Partial<Record<Measure, [low: number, high: number]>> };

export type Comparison = { now: Estimate; withFiles: Estimate; whyNot: string[] };

export type Recording = { passes: RecordedPass[]; reservation?: Reservation; prices: Prices };

/** A figure is given only if what history hides can't move it by more than this share. */
const PRECISION = 0.05;

export const figuresFrom = (figureOf: (measure: Measure) => number | null): Figures =>
  Object.fromEntries(MEASURES.map((measure) => [measure, figureOf(measure)])) as Figures;

const NOTHING: Estimate = { ...figuresFrom(() => null), ranges: {} };
type Answer = { estimate: Estimate; whyNot: string[] };
const unknown = (why: string): Answer => ({ estimate: NOTHING, whyNot: [why] });

/** An app has no settings on the side where Pacer does not manage it. */
export function compareOn(
  recording: Recording,
  before: AppSettings | undefined,
  after: AppSettings | undefined,
  instances: number,
): Comparison {
  if (!before || recording.passes.length === 0) {
    const advice = before ? '' : ', which a week with shadow=true would';
    return { now: NOTHING, withFiles: NOTHING, whyNot: [`no pass has recorded its load${advice}`] };
  }
  // Shadow is a rehearsal, so an app that stays in it is compared as if it were live.
  const wasLeftAlone = before.paused === true || (before.shadow && !after?.shadow);
  const now = wasLeftAlone
    ? asRecorded(recording, before)
    : replayed(recording, { own: before, tried: before });
  const withFiles =
    !after || after.paused === true || (after.shadow && !before.shadow)
      ? unknown(
          `Pacer would not scale it, so it stays at the count that it then has, now ${instances}`,
        )
      : replayed(recording, { own: before, tried: after });
  return {
    now: now.estimate,
    withFiles: withFiles.estimate,
    whyNot: [...new Set([...now.whyNot, ...withFiles.whyNot])],
  };
}

const NO_OVERLOAD = 'its signal is an amount, which does not show when the instances are full';

function figuresOf(
  { passes, reservation, prices }: Recording,
  course: readonly ReplayedPass[],
): Figures {
  const use = priced(
    amountOf(passes, (_, index) => course[index]?.instances ?? 0, reservation),
    prices,
  );
  const overloaded = passes.filter((_, index) => course[index]?.overloaded);
  const canTell = !passes.some(({ atTarget }) => atTarget);
  return {
    ...use,
    overloadedMinutes: canTell
      ? Math.round(sum(overloaded.map(({ lasts }) => lasts)) / MINUTE)
      : null,
  };
}

function asRecorded(recording: Recording, { offset }: AppSettings): Answer {
  const course = recording.passes.map((pass) => ({
    instances: launchedAt(pass),
    overloaded: isSaturatedAt(pass, offset),
  }));
  const figures = figuresOf(recording, course);
  return {
    estimate: { ...figures, ranges: {} },
    whyNot: figures.overloadedMinutes === null ? [NO_OVERLOAD] : [],
  };
}

function replayed(recording: Recording, pair: SettingsPair): Answer {
  const misfit = whyHistoryMisfits(pair);
  if (misfit) return unknown(misfit);
  const { likely, extremes, doubts } = replayWithBounds(recording.passes, pair);
  const obstacle = obstacleTo(pair, likely);
  if (obstacle) return unknown(obstacle);

  const estimate: Estimate = { ...figuresOf(recording, likely), ranges: {} };
  const whyNot = estimate.overloadedMinutes === null ? [NO_OVERLOAD] : [];
  const others = extremes.map((course) => figuresOf(recording, course));
  for (const measure of MEASURES) {
    const figure = estimate[measure];
    if (figure === null) continue;
    const all = [figure, ...others.map((other) => other[measure] as number)];
    if (all.every((other) => Math.abs(other - figure) <= PRECISION * other)) continue;
    estimate[measure] = null;
    estimate.ranges[measure] = [Math.min(...all), Math.max(...all)];
    whyNot.push(...doubts);
  }
  return { estimate, whyNot };
}

/** Why the load that was recorded under `own` can't stand for what `tried` would go by. */
function whyHistoryMisfits({ own, tried }: SettingsPair): string | undefined {
  for (const signal of SIGNALS.filter((one) => uses(tried, one))) {
    if (!uses(own, signal) || unitOf(signal, own) !== unitOf(signal, tried)) {
      return `history has no ${signal.name} to try that target on`;
    }
    // The replay converts a load to another target, and to other cores.
    const source = (Object.keys(signal.settings) as Key[]).find(
      (key) =>
        key !== signal.name && key !== 'cpu_cores' && String(own[key]) !== String(tried[key]),
    );
    if (source) return `its load was recorded with another ${source}`;
  }
  const loadSignals = SIGNALS.filter((one) => uses(own, one) && measuresLoad(one));
  if (
    loadSignals.length > 1 &&
    loadSignals.some((one) => targetOf(one, own) !== targetOf(one, tried))
  ) {
    return 'history has only the signal that led in each pass, and now another might lead';
  }
  return tried.scale_in === 'idle' ? 'history does not show when its tasks were idle' : undefined;
}
