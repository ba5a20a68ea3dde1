/** Each way to change one scope's stored settings. Pure. */
import { DAY } from '../clock.js';
import type { Entry } from '../settings/entry.js';
import {
  describeNote,
  isInForce,
  type Note,
  type Stored,
  type StoredPause,
  type StoredValue,
} from '../settings/stored.js';

export type Edit = (stored: Stored) => Stored;

type Layer = Record<string, StoredValue>;

const layerOf = (entries: readonly Entry[], note: Note = {}): Layer =>
  Object.fromEntries(entries.map(({ key, text }) => [key, { text, ...note }]));

const without = (layer: Layer | undefined, keys: readonly string[]): Layer =>
  Object.fromEntries(Object.entries(layer ?? {}).filter(([key]) => !keys.includes(key)));

export const setting =
  (entries: readonly Entry[], note: Note): Edit =>
  (stored) =>
    note.until === undefined
      ? { ...stored, values: { ...stored.values, ...layerOf(entries, note) } }
      : { ...stored, timed: { ...stored.timed, ...layerOf(entries, note) } };

/** With no keys, all settings. A pause stays. */
export const unsetting =
  (keys: readonly string[]): Edit =>
  ({ values, timed, pause }) =>
    keys.length === 0 ? { pause } : { values: without(values, keys), timed: without(timed, keys), pause };

export const pausing =
  (pause: StoredPause): Edit =>
  (stored) => ({ ...stored, pause });

export const resuming: Edit = (stored) => {
  const lifted = (layer: Layer | undefined): Layer => without(layer, layer?.paused?.text === 'false' ? [] : ['paused']);
  return { values: lifted(stored.values), timed: lifted(stored.timed) };
};

/** A file replaces the lasting settings. Pauses and timed settings are someone's answer to an incident, and stay. */
export const replacing =
  (entries: readonly Entry[]): Edit =>
  (stored) => {
    const { paused } = stored.values ?? {};
    return { ...stored, values: { ...(paused && paused.text !== 'false' && { paused }), ...layerOf(entries) } };
  };

/** Drops what expired long ago. A recent expiry still matters to an app that it left above `max`. */
export function tidied({ values, timed = {}, pause }: Stored, now: number): Stored {
  const recent = Object.entries(timed).filter(([, value]) => isInForce(value, now - 7 * DAY));
  return { values, timed: Object.fromEntries(recent), pause: pause && isInForce(pause, now) ? pause : undefined };
}

export const describePause = (pause: StoredPause): string =>
  `paused${pause.direction === true ? '' : ` (${pause.direction} only)`}${describeNote(pause)}`;

/** A line for each difference that matters now. */
export function differences(before: Stored, after: Stored, now: number): string[] {
  const inLayer = (layer: 'values' | 'timed'): string[] =>
    [...new Set(Object.keys({ ...before[layer], ...after[layer] }))].sort().flatMap((key) => {
      const [old, fresh] = [before[layer]?.[key], after[layer]?.[key]].map((value) =>
        value && isInForce(value, now) ? value : undefined,
      );
      if (old?.text === fresh?.text && old?.until === fresh?.until) return [];
      if (!fresh) return [`- ${key}=${old?.text}${describeNote({ until: old?.until })}`];
      return [`${old ? '~' : '+'} ${key}=${fresh.text}${old ? ` (was ${old.text})` : ''}${describeNote(fresh)}`];
    });
  const [was, is] = [before.pause, after.pause].map((pause) =>
    pause && isInForce(pause, now) ? describePause(pause) : undefined,
  );
  return [...inLayer('values'), ...inLayer('timed'), ...(was === is ? [] : [is ? `+ ${is}` : '- paused'])];
}
