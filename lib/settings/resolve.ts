import { LIMITS } from '../base/limits.js';
import {
  EXTERNAL_SIGNALS,
  measuresLoad,
  SIGNALS,
  targetOf,
  unitOf,
  uses,
} from '../signals/registry.js';
import type { Signal } from '../signals/signal.js';
import { cite, type Entry, InvalidSettings, labelOf, parseEntry } from './entry.js';
import { type AppSettings, DEFAULT_TARGET, type Key, SETTINGS } from './keys.js';

export type Resolved = {
  settings: AppSettings;
  /** The entry that won, for each key that has a value. */
  entries: Partial<Record<Key, Entry>>;
  /** What was written without an expiry. It is absent if nothing has one. */
  lasting?: Entry[];
  /** Whether a label, or a setting for the app's own id, gives it a `max`. */
  hasOwnMax: boolean;
};

const defaultEntry = (key: string, text: string): Entry => ({
  key: key as Key,
  text,
  source: 'default',
});
const DEFAULT_ENTRIES = Object.fromEntries(
  Object.entries(SETTINGS).flatMap(([key, setting]) =>
    setting.default === undefined ? [] : [[key, defaultEntry(key, setting.default)] as const],
  ),
);
const DEFAULT_VALUES = Object.fromEntries(
  Object.values(DEFAULT_ENTRIES).map((entry) => [entry.key, parseEntry(entry)]),
);

/** The setting that turns the signal on, if one is given. */
const targetKeyIn = (given: object, { name, otherTarget }: Signal): string | undefined =>
  [name, ...(otherTarget?.keys ?? [])].find((key) => key in given);

/** The `managed=false` that is in force, if any. Throws InvalidSettings. */
export function findOptOut(written: readonly Entry[]): Entry | undefined {
  const entry = written.findLast(({ key }) => key === 'managed');
  return entry && parseEntry(entry) === false ? entry : undefined;
}

/** The value in force of a setting that is true or false. Throws InvalidSettings. */
export function flagIn(written: readonly Entry[], flag: 'move' | 'per_agent'): boolean | undefined {
  const entry = written.findLast(({ key }) => key === flag);
  return entry && (parseEntry(entry) as boolean);
}

/** These say how a count follows load, so they mean nothing for one that follows the agents. */
const BY_LOAD = new Set([
  ...['max', 'min', 'schedule', 'policy', 'fallback', 'scale_in'],
  ...SIGNALS.flatMap(({ settings }) => Object.keys(settings)),
]);

/** A pattern may cover such an app with others, so only its own settings can be at fault. */
function asPerAgent(written: readonly Entry[]): Entry[] {
  const own = written.find(({ key, fromPattern }) => BY_LOAD.has(key) && !fromPattern);
  if (own) {
    const why =
      "can't be used with per_agent, whose count follows the agents: remove one of the two";
    throw new InvalidSettings(`${cite(own)} ${why}`, own.key);
  }
  const { fromPattern } = written.findLast(({ key }) => key === 'per_agent') ?? {};
  const max = { ...defaultEntry('max', String(LIMITS.instances)), fromPattern };
  return [max, ...written.filter(({ key }) => !BY_LOAD.has(key))];
}

/** The settings that also apply to an app that has only `move=true`. */
export const BEAR_ON_A_MOVE: readonly Key[] = [
  'paused',
  'shadow',
  'scale_in',
  'idle_cpu',
  'warmup',
];

/** Later entries win. Gives nothing for an app that is not managed, and throws InvalidSettings. */
export function resolveSettings(all: readonly Entry[]): Resolved | undefined {
  if (findOptOut(all)) return undefined;
  const isPerAgent = flagIn(all, 'per_agent');
  const written = isPerAgent ? asPerAgent(all) : all;
  const given: Resolved['entries'] = Object.fromEntries(written.map((entry) => [entry.key, entry]));
  if (!given.max) {
    // Pacer can move the tasks of an app that it does not scale.
    const isMoved = flagIn(written, 'move');
    const hasUse = (key: Key): boolean =>
      key === 'move' || key === 'per_agent' || (isMoved === true && BEAR_ON_A_MOVE.includes(key));
    const label = written.find(({ key, source }) => source === 'label' && !hasUse(key));
    if (label) {
      throw new InvalidSettings(
        `${cite(label)} does nothing without ${labelOf('max')}: add that label`,
      );
    }
    return undefined;
  }

  const hasTarget = SIGNALS.some((signal) => targetKeyIn(given, signal) && measuresLoad(signal));
  if (!hasTarget && !isPerAgent) {
    given[DEFAULT_TARGET.key] = defaultEntry(DEFAULT_TARGET.key, DEFAULT_TARGET.text);
  }

  const values = Object.fromEntries(
    Object.values(given).map((entry) => [entry.key, parseEntry(entry)]),
  );
  const resolved = {
    settings: { ...DEFAULT_VALUES, ...values } as AppSettings,
    entries: { ...DEFAULT_ENTRIES, ...given },
    ...(written.some(({ isTimed }) => isTimed) && {
      lasting: written.filter(({ isTimed }) => !isTimed),
    }),
    hasOwnMax: written.some(({ key, fromPattern }) => key === 'max' && !fromPattern),
  };
  if (given.min?.isTimed) {
    resolved.settings.timedUpTo = resolved.settings[given.max?.isTimed ? 'max' : 'min'];
  }
  checkConsistent(resolved);
  return resolved;
}

function citeKey({ entries }: Resolved, key: string): string {
  const entry = entries[key as Key];
  return entry ? cite(entry) : key;
}

/** An error that points at one setting. */
export const faultIn = (resolved: Resolved, key: string, why: string): InvalidSettings =>
  new InvalidSettings(`${citeKey(resolved, key)} ${why}`, key as Key);

function checkConsistent(resolved: Resolved): void {
  const { settings } = resolved;
  const max = (): string => citeKey(resolved, 'max');

  if (settings.min > settings.max) {
    throw faultIn(resolved, 'min', `is above ${max()}: lower min or raise max`);
  }
  if (settings.schedule?.some(({ min = 0 }) => min > settings.max)) {
    throw faultIn(resolved, 'schedule', `has a floor above ${max()}: lower the floor or raise max`);
  }
  for (const signal of SIGNALS) checkOtherTarget(resolved, signal);
  // What is learnt about arrivals is kept for one queue.
  const [goal, second] = SIGNALS.flatMap(
    ({ otherTarget }) => otherTarget?.keys.find((key) => key in settings) ?? [],
  );
  if (goal && second) {
    const why = `can't be used with ${citeKey(resolved, goal)}, since an app has one wait goal: give one of the two a plain target`;
    throw faultIn(resolved, second, why);
  }
  if (settings.min === 0 && !EXTERNAL_SIGNALS.some((signal) => uses(settings, signal))) {
    const names = EXTERNAL_SIGNALS.map(({ name }) => name);
    const choices = `${names.slice(0, -1).join(', ')} or ${names.at(-1)}`;
    const why = `needs an external signal to wake the app: add ${choices}, or set min to 1`;
    throw faultIn(resolved, 'min', why);
  }
  for (const signal of SIGNALS) checkRequired(resolved, signal);
  for (const signal of SIGNALS) {
    const hasOffset = measuresLoad(signal) && unitOf(signal, settings) === 'share';
    if (hasOffset && (targetOf(signal, settings) ?? Infinity) <= settings.offset) {
      throw faultIn(
        resolved,
        'offset',
        `must be below the target ${citeKey(resolved, signal.name)}`,
      );
    }
  }
}

function checkOtherTarget(resolved: Resolved, { name, otherTarget }: Signal): void {
  const { settings } = resolved;
  const given = [...(otherTarget?.keys ?? []), ...(otherTarget?.options ?? [])].find(
    (key) => key in settings,
  );
  if (!given) return;
  if (name in settings) {
    throw faultIn(
      resolved,
      given,
      `can't be used with ${citeKey(resolved, name)}: remove one of the two`,
    );
  }
  const missing = otherTarget?.keys.find((key) => !(key in settings));
  if (missing) throw faultIn(resolved, given, `needs ${missing} (${labelOf(missing)}) too`);
}

function checkRequired(resolved: Resolved, signal: Signal): void {
  const { settings } = resolved;
  const { name, requires = [], otherTarget } = signal;
  const target = targetKeyIn(settings, signal);
  for (const key of requires) {
    if (target && !(key in settings)) {
      throw faultIn(resolved, target, `needs ${key} (${labelOf(key)}) too`);
    }
    // Without its target the app would quietly scale on CPU instead.
    if (key in settings && !target) {
      const other = otherTarget ? `, or ${otherTarget.keys.join(' and ')}` : '';
      throw faultIn(resolved, key, `needs a target: set ${name} (${labelOf(name)})${other}`);
    }
  }
}
