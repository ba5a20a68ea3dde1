// Replays one app's history under the settings in its record, or says why that can't be done.

import { type Entry, InvalidSettings } from '../settings/entry.js';
import { type AppSettings, KEYS } from '../settings/keys.js';
import { resolveSettings } from '../settings/resolve.js';
import type { AppRecord } from '../store/app-record.js';
import type { Passes } from '../store/history.js';
import { withDurations } from '../store/timeline.js';
import { whyBacklog } from './backlog.js';
import {
  type RecordedPass,
  type ReplayedPass,
  replayPasses,
  type SettingsPair,
} from './recorded.js';

export type AppReplay = {
  passes: RecordedPass[];
  /** The app's own settings, and those with the overrides, as far as they resolve. */
  own?: AppSettings;
  pair?: SettingsPair;
  /** What each pass's signals asked for. That is known even where the counts are not. */
  replay?: ReplayedPass[];
  /** The count that Pacer would have left after each pass, or else why there is none. */
  replayed?: number[];
  whyNot?: string;
};

export function replayApp(
  history: Passes,
  record: AppRecord | undefined,
  overrides: readonly Entry[],
  now: number,
): AppReplay {
  const passes = joinPeriods(history, now);
  const { own, pair, whyNot } = settingsFor(record, overrides);
  if (!pair) return { passes, own, whyNot };
  let replay = replayPasses(passes, pair);
  const obstacle = obstacleTo(pair, replay);
  // A backlog says what an app needs only at the count that Pacer chose for it.
  if (whyBacklog(pair.own)) {
    replay = replay.map((one, at) =>
      passes[at]?.period?.shadow ? { ...one, load: undefined } : one,
    );
  }
  const replayed = obstacle ? undefined : replay.map(({ instances }) => instances);
  return { passes, own, pair, replay, replayed, whyNot: obstacle };
}

export function joinPeriods({ points, periods }: Passes, now: number): RecordedPass[] {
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
  // A pause or a timed setting says nothing about the days before it, so the replay leaves it out.
  const lasting = record?.lastingSettings ?? record?.settings;
  const entries = KEYS.filter((key) => key !== 'paused').flatMap((key): Entry[] => {
    const text = (key === 'shadow' ? record?.settings : lasting)?.[key];
    return text === undefined ? [] : [{ key, text, source: '' }];
  });
  let own: AppSettings | undefined;
  try {
    own = resolveSettings(entries)?.settings;
    if (!own && record?.lastingSettings) return { whyNot: 'it has only a timed max' };
    if (!own) return { whyNot: record ? NO_SETTINGS : 'it is no longer managed' };
    const tried = resolveSettings([...entries, ...overrides])?.settings;
    return tried ? { own, pair: { own, tried } } : { own, whyNot: 'managed=false turns it off' };
  } catch (error) {
    if (error instanceof InvalidSettings) return { own, whyNot: error.message };
    throw error;
  }
}

export function obstacleTo(
  { own }: SettingsPair,
  replay: readonly ReplayedPass[],
): string | undefined {
  const hasLoad = replay.some(({ load }) => load !== undefined);
  return whyBacklog(own) ?? (hasLoad ? undefined : 'history has no load for its signals');
}
