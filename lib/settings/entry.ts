import { UsageError } from '../base/errors.js';
import { LIMITS } from '../base/limits.js';
import { withPlainSpaces } from '../base/pasted.js';
import { nearestWord, printable, quote, shorten } from '../base/text.js';
import { BadValue, clean, formatNumber } from '../base/values.js';
import { KEYS, type Key, SETTINGS } from './keys.js';

/**
 * A bad setting. On the command line it is a usage error. In a label or a file, it is caught and
 * reported for that app or line.
 */
export class InvalidSettings extends UsageError {
  constructor(
    message: string,
    /** When several settings conflict, this is the one whose line is reported. */
    readonly key?: Key,
  ) {
    super(message);
  }
}

/** One setting as someone wrote it. */
export type Entry = {
  key: Key;
  text: string;
  /** `label`, `default`, or words that say where it is stored. */
  source: string;
  /** Set if it is stored for a pattern, and so was not written for this app alone. */
  fromPattern?: true;
  /** Set if it is stored with an expiry. */
  isTimed?: true;
};

export const labelOf = (key: string): string => `PACER_${key.toUpperCase()}`;

/** Quotes an entry as the user wrote it: `PACER_MAX="20"` for a label, otherwise `max="20"`. */
export function cite({ key, text, source }: Entry): string {
  if (source === 'label') return `${labelOf(key)}=${quote(text)}`;
  return `${key}=${quote(text)}${source ? ` (${source})` : ''}`;
}

const normalize = (name: string): string =>
  clean(name)
    .toLowerCase()
    .replace(/[\s._-]+/g, '_');

/** People type `downWindow` for `down_window`, so underscores don't count. */
const lettersOf = (name: string): string => name.replaceAll('_', '');
const KEYS_BY_LETTERS = new Map(KEYS.map((key) => [lettersOf(key), key]));

export const isPacerLabel = (name: string): boolean => normalize(name).startsWith('pacer_');

/**
 * Finds the key that a label or a typed name stands for. For an unknown name, the error suggests a
 * key, formatted by `spell`.
 */
export function keyOf(name: string, text: string, spell: (key: string) => string = String): Key {
  const typed = normalize(name).replace(/^pacer_/, '');
  const key = KEYS_BY_LETTERS.get(lettersOf(typed));
  if (key) return key;
  const nearest = nearestWord(typed, KEYS);
  const fix = nearest
    ? `did you mean ${spell(nearest)}?`
    : `the settings are ${KEYS.map(spell).join(', ')}`;
  throw new InvalidSettings(
    `${printable(shorten(name, 80))}${text && `=${quote(text)}`} is not a setting: ${fix}`,
  );
}

const cleanText = ({ text }: Entry): string => withPlainSpaces(clean(text));

export function parseEntry(entry: Entry): unknown {
  try {
    if (entry.text.length > LIMITS.settingLength) {
      throw new BadValue(`it is over the limit of ${LIMITS.settingLength} characters`);
    }
    const text = cleanText(entry);
    if (text === '') throw new BadValue('it is empty: give it a value or remove it');
    return SETTINGS[entry.key].parse(text);
  } catch (error) {
    throw error instanceof BadValue
      ? new InvalidSettings(`${cite(entry)} is wrong: ${error.message}`)
      : error;
  }
}

/**
 * Adds an entry. Two spellings of one key with different values are an error, because we can't know
 * which one was meant.
 */
export function addEntry<Kind extends Entry>(entries: Kind[], entry: Kind): void {
  const duplicate = entries.find(({ key }) => key === entry.key);
  if (!duplicate) entries.push(entry);
  else if (JSON.stringify(parseEntry(duplicate)) !== JSON.stringify(parseEntry(entry))) {
    throw new InvalidSettings(`${cite(duplicate)} and ${cite(entry)} disagree: remove one`);
  }
}

export function entriesOfLabels(labels: Record<string, string>): Entry[] {
  const entries: Entry[] = [];
  for (const [name, text] of Object.entries(labels)) {
    if (isPacerLabel(name)) {
      addEntry(entries, { key: keyOf(name, text, labelOf), text, source: 'label' });
    }
  }
  return entries;
}

/** Parses `key=value` arguments. */
export function entriesOfPairs(pairs: readonly string[]): Entry[] {
  const entries: Entry[] = [];
  for (const pair of pairs) {
    const [name = '', text] = pair.split(/=(.*)/s);
    if (text === undefined) {
      throw new InvalidSettings(
        `${quote(pair)} is not key=value: put a value that has spaces in quotes`,
      );
    }
    addEntry(entries, { key: keyOf(name, text), text, source: '' });
  }
  return entries;
}

/**
 * The one spelling of a value that is stored and shown, so that `0.7` and `70 %` don't differ.
 * Throws InvalidSettings.
 */
export function canonical(entry: Entry): string {
  const value = parseEntry(entry);
  const { format } = SETTINGS[entry.key];
  if (format) return format(value);
  if (typeof value === 'object') return cleanText(entry);
  return typeof value === 'number' ? formatNumber(value) : String(value);
}
