// The ways to change one scope's stored settings, as pure functions.

import { DAY } from '../../base/clock.js';
import type { Entry } from '../../settings/entry.js';
import {
  describeLater,
  describeNote,
  type Note,
  pausesIn,
  type Stored,
  type StoredPause,
  type StoredValue,
  stackOf,
  valueAt,
} from '../../settings/stored.js';

export type Edit = (stored: Stored) => Stored;

type Layer = Record<string, StoredValue>;

const layerOf = (entries: readonly Entry[], note: Omit<StoredValue, 'text'> = {}): Layer =>
  Object.fromEntries(entries.map(({ key, text }) => [key, { text, ...note }]));

const without = (layer: Layer | undefined, keys: readonly string[]): Layer =>
  Object.fromEntries(Object.entries(layer ?? {}).filter(([key]) => !keys.includes(key)));

export const setValues =
  (entries: readonly Entry[], note: Note): Edit =>
  (stored) => {
    const { until } = note;
    if (until === undefined) {
      return {
        ...stored,
        values: { ...stored.values, ...layerOf(entries, { ...note, byHand: true }) },
      };
    }
    const timed = { ...stored.timed };
    for (const { key, text } of entries) {
      timed[key] = { text, ...note, over: valueAt(timed[key], until) };
    }
    return { ...stored, timed };
  };

/** With no keys, it removes all settings. It never removes a pause. */
export const unsetValues =
  (keys: readonly string[]): Edit =>
  ({ values, timed, ...rest }) =>
    keys.length === 0
      ? rest
      : { values: without(values, keys), timed: without(timed, keys), ...rest };

const covers = ({ direction, until = Infinity }: StoredPause, other: StoredPause): boolean =>
  (direction === true || direction === other.direction) && until >= (other.until ?? Infinity);

/** Only `resume` and its own expiry end a pause: a shorter or narrower one leaves it in place. */
export const pauseScope =
  (pause: StoredPause): Edit =>
  (stored) => ({
    ...stored,
    pause,
    earlierPauses: pausesIn(stored, 0).filter((earlier) => !covers(pause, earlier)),
  });

export const resumeScope: Edit = ({ pause, earlierPauses, ...stored }) => {
  const lifted = (layer: Layer | undefined): Layer =>
    without(layer, stackOf(layer?.paused).every(({ text }) => text === 'false') ? [] : ['paused']);
  return { ...stored, values: lifted(stored.values), timed: lifted(stored.timed) };
};

/**
 * Replaces the lasting settings with a file's. Pauses and timed settings stay, since someone may
 * have made them to deal with an incident.
 */
export const replaceValues =
  (entries: readonly Entry[]): Edit =>
  (stored) => {
    const { paused } = stored.values ?? {};
    return {
      ...stored,
      values: { ...layerOf(entries), ...(paused?.byHand && paused.text !== 'false' && { paused }) },
    };
  };

/**
 * Drops what expired long ago. A recent expiry still matters to an app that it left above `max`.
 */
export function dropExpired({ timed = {}, ...rest }: Stored, now: number): Stored {
  const recent = Object.entries(timed).filter(([, value]) => valueAt(value, now - 7 * DAY));
  const pauses = pausesIn(rest, now);
  return {
    ...rest,
    timed: Object.fromEntries(recent),
    pause: pauses.at(-1),
    earlierPauses: pauses.slice(0, -1),
  };
}

export const describePause = (pause: StoredPause): string =>
  `paused${pause.direction === true ? '' : ` (${pause.direction} only)`}${describeNote(pause)}`;

/** A line for each difference that is in force now: `+` is added, `-` removed and `~` changed. */
export function differences(before: Stored, after: Stored, now: number): string[] {
  const pausesBefore = pausesIn(before, now).map(describePause);
  const pausesAfter = pausesIn(after, now).map(describePause);
  return [
    ...layerDifferences(before.values, after.values, now),
    ...layerDifferences(before.timed, after.timed, now),
    ...pausesBefore.filter((pause) => !pausesAfter.includes(pause)).map((pause) => `- ${pause}`),
    ...pausesAfter.filter((pause) => !pausesBefore.includes(pause)).map((pause) => `+ ${pause}`),
    ...leaveDifferences(before, after),
  ];
}

function leaveDifferences(before: Stored, { leave, takenBackAt }: Stored): string[] {
  if (takenBackAt !== before.takenBackAt) return ['- leave'];
  return leave && leave.at !== before.leave?.at ? [`+ leave${describeNote(leave)}`] : [];
}

function layerDifferences(
  before: Layer | undefined,
  after: Layer | undefined,
  now: number,
): string[] {
  const keys = Object.keys({ ...before, ...after }).sort();
  return keys.flatMap((key) => {
    const old = valueAt(before?.[key], now);
    const current = valueAt(after?.[key], now);
    if (old?.text === current?.text && old?.until === current?.until) return [];
    if (!current) {
      return [`- ${key}=${old?.text}${describeNote({ until: old?.until })}${describeLater(old)}`];
    }
    const notes = describeNote(current) + describeLater(current);
    if (!old) return [`+ ${key}=${current.text}${notes}`];
    return [`~ ${key}=${current.text} (was ${old.text})${notes}`];
  });
}
