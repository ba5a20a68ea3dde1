// One app's part of a report.

import { type RecordedPass, replayPasses, type SettingsPair } from '../../replay/recorded.js';
import { type Entry, InvalidSettings } from '../../settings/entry.js';
import { type AppSettings, KEYS } from '../../settings/keys.js';
import { resolveSettings } from '../../settings/resolve.js';
import { SIGNALS, scalesOnQueue, uses } from '../../signals/registry.js';
import type { AppRecord, Reservation } from '../../store/app-record.js';
import type { Passes } from '../../store/history.js';
import { withDurations } from '../../store/timeline.js';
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
  const passes = joinPeriods(history, now);
  const lastPeriod = history.periods.at(-1);
  const reservation = record?.reservation ?? lastPeriod;
  const { pair, own, whyNot } = settingsFor(record, overrides);
  const replay = pair && replayPasses(passes, pair);
  const hasLoad = replay?.some(({ load }) => load !== undefined);
  const obstacle = whyNot ?? (pair && obstacleTo(pair, hasLoad));
  const replayed = obstacle ? undefined : replay?.map(({ instances }) => instances);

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
      ...(obstacle ? [notReplayed(obstacle)] : []),
      ...(pair && replayed ? unrecordedSignals(pair) : []),
      ...notesOn({ ...evidence, settings: own, replay: replayed && replay }, now).filter(
        ({ code }) => reservation || code !== 'present-reservation',
      ),
    ],
  };
  return { review, course: { passes, replayed, reservation } };
}

function joinPeriods({ points, periods }: Passes, now: number): RecordedPass[] {
  const passes: RecordedPass[] = withDurations(points, now);
  let index = 0;
  for (const pass of passes) {
    while ((periods[index]?.until ?? Infinity) < pass.at) index++;
    const period = periods[index];
    pass.period = period && period.from <= pass.at ? period : undefined;
  }
  return passes;
}

const NO_SETTINGS = 'the store lacks its settings and reservation, which its next pass records';

/** Overrides that don't suit one app cost only that app its replay. */
function settingsFor(
  record: AppRecord | undefined,
  overrides: readonly Entry[],
): { own?: AppSettings; pair?: SettingsPair; whyNot?: string } {
  // A pause says nothing about the days before it, so the replay leaves it out.
  const entries = KEYS.filter((key) => key !== 'paused').flatMap((key): Entry[] => {
    const text = record?.settings?.[key];
    return text === undefined ? [] : [{ key, text, source: '' }];
  });
  let own: AppSettings | undefined;
  try {
    own = resolveSettings(entries)?.settings;
    if (!own) return { whyNot: record ? NO_SETTINGS : 'it is no longer managed' };
    const tried = resolveSettings([...entries, ...overrides])?.settings;
    return tried ? { own, pair: { own, tried } } : { own, whyNot: 'managed=false turns it off' };
  } catch (error) {
    if (error instanceof InvalidSettings) return { own, whyNot: error.message };
    throw error;
  }
}

function obstacleTo({ own }: SettingsPair, hasLoad: boolean | undefined): string | undefined {
  if (scalesOnQueue(own)) return "a queue's length depends on the count, so it can't be replayed";
  return hasLoad ? undefined : 'history has no load for its signals';
}

const unrecordedSignals = ({ own, tried }: SettingsPair): Remark[] =>
  SIGNALS.filter((signal) => uses(tried, signal) && !uses(own, signal)).map(({ name }) => ({
    code: 'unrecorded-signal',
    text: `It does not scale on ${name}, so history has nothing to try that target on.`,
  }));
