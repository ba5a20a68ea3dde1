// One app's part of a report.

import { replayApp } from '../../replay/app.js';
import type { RecordedPass, SettingsPair } from '../../replay/recorded.js';
import type { Entry } from '../../settings/entry.js';
import { SIGNALS, uses } from '../../signals/registry.js';
import type { AppRecord, Reservation } from '../../store/app-record.js';
import type { Passes } from '../../store/history.js';
import { hoursWhen, type Prices, UNKNOWN, type Uses, useOf } from './figures.js';
import { adviceOn, notesOn, notReplayed, type Remark } from './remarks.js';

export type AppReview = Uses & {
  id: string;
  shadow: boolean;
  /** The hours that its history covers. */
  hours: number;
  peakInstances: number;
  hoursAtMax: number | null;
  advice: Remark[];
  notes: Remark[];
};

/** What the report's chart takes from an app. It is too large to keep for every app. */
export type Course = { passes: RecordedPass[]; replayed?: number[]; reservation?: Reservation };

export type ReviewOptions = { overrides: readonly Entry[]; prices: Prices; now: number };

/** The history must have a point. */
export function reviewApp(
  id: string,
  history: Passes,
  record: AppRecord | undefined,
  { overrides, prices, now }: ReviewOptions,
): { review: AppReview; course: Course } {
  const { passes, own, pair, replay, replayed, whyNot } = replayApp(
    history,
    record,
    overrides,
    now,
  );
  const lastPeriod = history.periods.at(-1);
  const reservation = record?.reservation ?? lastPeriod;

  const hours = hoursWhen(passes, () => true);
  const peakInstances = passes.reduce((most, { instances }) => Math.max(most, instances), 0);
  const presentMax = own?.max ?? lastPeriod?.max;
  const evidence = { passes, periods: history.periods, hours, settings: pair?.tried, replay };
  const review = {
    id,
    shadow: own?.shadow ?? lastPeriod?.shadow ?? record?.report.outcome === 'would-scale',
    hours,
    peakInstances,
    used: useOf(passes, ({ instances }) => instances, reservation, prices),
    peak: useOf(passes, () => peakInstances, reservation, prices),
    replayed: replayed
      ? useOf(passes, (_, index) => replayed[index] as number, reservation, prices)
      : UNKNOWN,
    hoursAtMax:
      presentMax === undefined
        ? null
        : hoursWhen(passes, ({ instances, period }) => instances >= (period?.max ?? presentMax)),
    advice: adviceOn({ ...evidence, keepsData: record?.keepsData }),
    notes: [
      ...(whyNot ? [notReplayed(whyNot)] : []),
      ...(pair && replayed ? unrecordedSignals(pair) : []),
      ...notesOn({ ...evidence, settings: own, replay: replayed && replay }, now).filter(
        ({ code }) => reservation || code !== 'present-reservation',
      ),
    ],
  };
  return { review, course: { passes, replayed, reservation } };
}

const unrecordedSignals = ({ own, tried }: SettingsPair): Remark[] =>
  SIGNALS.filter((signal) => uses(tried, signal) && !uses(own, signal)).map(({ name }) => ({
    code: 'unrecorded-signal',
    text: `It does not scale on ${name}, so history has nothing to try that target on.`,
  }));
