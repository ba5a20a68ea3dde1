import { cite, type Entry, InvalidSettings, labelOf, parseEntry } from './entry.js';
import { type AppSettings, DEFAULT_CPU_TARGET, DEFAULTS, type Key, SIGNALS, TASK_SIGNALS } from './keys.js';

export type Resolved = {
  settings: AppSettings;
  /** The entry that won, for each key that has a value. */
  entries: Partial<Record<Key, Entry>>;
};

const defaultEntry = (key: string, text: string): Entry => ({ key: key as Key, text, source: 'default' });
const DEFAULT_ENTRIES = Object.fromEntries(
  Object.entries(DEFAULTS).map(([key, text]) => [key, defaultEntry(key, text)]),
);
const DEFAULT_VALUES = Object.fromEntries(
  Object.values(DEFAULT_ENTRIES).map((entry) => [entry.key, parseEntry(entry)]),
);

/** Later entries win. Gives nothing for an app that is not managed, and throws InvalidSettings. */
export function resolveSettings(written: readonly Entry[]): Resolved | undefined {
  const given: Resolved['entries'] = Object.fromEntries(written.map((entry) => [entry.key, entry]));
  if (!given.max) {
    const label = written.find(({ source }) => source === 'label');
    if (label) throw new InvalidSettings(`${cite(label)} does nothing without ${labelOf('max')}: add that label`);
    return undefined;
  }
  if (!SIGNALS.some((signal) => signal !== 'memory' && given[signal])) {
    given.cpu = defaultEntry('cpu', DEFAULT_CPU_TARGET);
  }

  const values = Object.fromEntries(Object.values(given).map((entry) => [entry.key, parseEntry(entry)]));
  const resolved = {
    settings: { ...DEFAULT_VALUES, ...values } as AppSettings,
    entries: { ...DEFAULT_ENTRIES, ...given },
  };
  const conflict = findConflict(resolved);
  if (conflict) throw new InvalidSettings(conflict);
  return resolved;
}

export const citeKey = ({ entries }: Resolved, key: Key): string => (entries[key] ? cite(entries[key]) : key);

function findConflict(resolved: Resolved): string | undefined {
  const { settings } = resolved;
  const name = (key: Key): string => citeKey(resolved, key);

  if (settings.min > settings.max) return `${name('min')} is above ${name('max')}: lower min or raise max`;
  if (settings.min === 0) {
    return `${name('min')} needs an outside signal, or nothing could wake the app: set min to 1 or more`;
  }
  const swallowed = TASK_SIGNALS.find(
    (signal) => signal !== 'memory' && settings[signal] !== undefined && settings[signal] <= settings.offset,
  );
  if (swallowed) return `${name('offset')} must be below the target ${name(swallowed)}`;
  return undefined;
}
