// One app's part of a report.

import { replayApp } from '../../replay/app.js';
import type { RecordedPass, SettingsPair } from '../../replay/recorded.js';
import { baselineAt, isSuspendedAt, type Setup, setupOf, tallyOf } from '../../replay/tally.js';
import { SIGNALS, uses } from '../../signals/registry.js';
import type { Reservation } from '../../store/app-record.js';
import type { Baseline } from '../../store/baselines.js';
import type { Passes } from '../../store/history.js';
import type { Tally } from '../../store/totals.js';
import { type Advice, adviceOn } from './advice.js';
import { type Prices, type Uses, usesOf } from './figures.js';
import { byWorth } from './ranking.js';
import { notesOn, notReplayed, type Remark } from './remarks.js';
import type { Source } from './source.js';

export type AppFigures = Uses & {
  team: string;
  shadow: boolean;
  /** The hours that its history covers. */
  hours: number;
  baselineInstances: number | null;
  peakInstances: number;
  hoursAtMax: number | null;
};

export type AppReview = AppFigures & { id: string; advice: Advice[]; notes: Remark[] };

export const figuresOf = (
  tally: Tally,
  setup: Setup & { shadow: boolean },
  prices: Prices,
): AppFigures => ({
  team: setup.team,
  shadow: setup.shadow,
  hours: tally.one.instanceHours,
  baselineInstances: setup.baselineCount ?? null,
  peakInstances: tally.peakInstances,
  hoursAtMax: tally.hoursAtMax,
  ...usesOf(tally, setup, prices),
});

/** What the report's chart takes from an app. It is too large to keep for every app. */
export type Course = {
  passes: RecordedPass[];
  replayed?: number[];
  baselineAt(pass: RecordedPass): number;
  reservation?: Reservation;
};

/** The history must have a point. */
export function reviewApp(
  id: string,
  history: Passes,
  { records, baselines, overrides, prices, until }: Source,
): { review: AppReview; course: Course } {
  const record = records.get(id);
  const { passes, own, pair, replay, replayed, whyNot } = replayApp(
    history,
    record,
    overrides,
    until,
  );
  const lastPeriod = history.periods.at(-1);
  const reservation = record?.reservation ?? lastPeriod;
  const shadow = own?.shadow ?? lastPeriod?.shadow ?? record?.report.outcome === 'would-scale';
  const setup = { ...setupOf(id, record ?? { baseline: baselines.get(id)?.count }), shadow };
  const figures = figuresOf(tallyOf(passes, replayed, record), setup, prices);

  const { hours } = figures;
  const evidence = { passes, periods: history.periods, hours, settings: pair?.tried, replay };
  const review = {
    id,
    ...figures,
    advice: adviceOn({ ...evidence, record, prices }).sort(byWorth),
    notes: [
      ...baselineNotes(baselines.get(id), setup.baselineSetting),
      ...(whyNot ? [notReplayed(whyNot)] : []),
      ...(pair && replayed ? unrecordedSignals(pair) : []),
      ...notesOn({ ...evidence, settings: own, replay: replayed && replay }, until).filter(
        ({ code }) => reservation || code !== 'present-reservation',
      ),
    ],
  };
  const correctedAt = (pass: RecordedPass): number =>
    (isSuspendedAt(pass) ? 0 : setup.baselineSetting) ?? baselineAt(pass, record?.baseline);
  return { review, course: { passes, replayed, reservation, baselineAt: correctedAt } };
}

/** Says where the baseline is not surely the count that the app had before Pacer. */
export function baselineNotes(recorded: Baseline | undefined, setting?: number): Remark[] {
  if (setting !== undefined) return [];
  if (!recorded) {
    const text = 'It has no baseline yet, so it counts as saving nothing. A pass will record one.';
    return [{ code: 'no-baseline', text }];
  }
  if (recorded.source !== 'history') return [];
  const text =
    'Pacer managed it before baselines were kept, so its baseline is its earliest recorded count. If it had another before Pacer, set baseline=N.';
  return [{ code: 'baseline-from-history', text }];
}

const unrecordedSignals = ({ own, tried }: SettingsPair): Remark[] =>
  SIGNALS.filter((signal) => uses(tried, signal) && !uses(own, signal)).map(({ name }) => ({
    code: 'unrecorded-signal',
    text: `It does not scale on ${name}, so history has nothing to try that target on.`,
  }));
