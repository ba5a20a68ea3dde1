import { DAY } from '../base/clock.js';
import type { Setting, Settings } from '../base/values.js';
import {
  BadValue,
  boolean,
  count,
  duration,
  formatDuration,
  oneOf,
  shareSetting,
} from '../base/values.js';
import { SIGNALS, type SignalSettings } from '../signals/registry.js';
import { parseSchedule, type ScheduleEntry } from './schedule.js';

export const POLICY_NAMES = ['target', 'predictive', 'seasonal'] as const;

export type Pause = boolean | 'in' | 'out';

/** The settings that belong to no signal. */
type GeneralSettings = {
  max: number;
  min: number;
  offset: number;
  tolerance: number;
  down_window: number;
  down_step: number;
  collapse_hold: number;
  up_window: number;
  up_step: number;
  scale_in: 'any' | 'idle';
  idle_cpu: number;
  fallback?: number;
  warmup: number;
  policy: (typeof POLICY_NAMES)[number];
  priority: 'high' | 'normal' | 'low';
  schedule?: ScheduleEntry[];
  paused: Pause;
  shadow: boolean;
  managed?: boolean;
  team?: string;
  baseline?: number;
  /** Without it, the tasks of a managed app that is not in shadow may be moved. */
  move?: boolean;
  per_agent?: boolean;
};

/**
 * One app's validated settings, under their public names. A signal is in use when it has a target.
 */
export type AppSettings = GeneralSettings &
  SignalSettings & {
    /**
     * A `min` that was stored with `--for` raises a schedule's ceiling to this count. It is `max` if
     * that is timed too, and otherwise `min`. Pacer derives it, and nobody can type it.
     */
    timedUpTo?: number;
  };

export type Key = keyof (GeneralSettings & SignalSettings);

function parsePause(text: string): Pause {
  const word = text.toLowerCase();
  if (word === 'in' || word === 'out') return word;
  try {
    return boolean(word);
  } catch {
    throw new BadValue('write true, false, in or out');
  }
}

const LONGEST_TEAM = 100;

function parseTeam(text: string): string {
  const name = text.normalize().replace(/\s+/g, ' ');
  if (name.length > LONGEST_TEAM || /\p{Cc}/u.test(name)) {
    throw new BadValue(`write a name of at most ${LONGEST_TEAM} characters`);
  }
  // Ids are in lower case, so `Shop` is the same team as that of /shop/web.
  return name.toLowerCase();
}

/** Whose app it is: its `team` setting, or else the first part of its id. */
export const teamOf = (id: string, settings?: { team?: string }): string =>
  settings?.team ?? id.split('/')[1] ?? id;

const upToADay: Setting<number> = {
  format: formatDuration,
  parse(text) {
    const value = duration(text);
    if (value > DAY) throw new BadValue('write a duration of at most 24h');
    return value;
  },
};

const { max, min, ...tuning }: Settings<GeneralSettings> = {
  max: { parse: count(1) },
  min: { parse: count(0), default: '1' },
  offset: { ...shareSetting(0, 99), default: '0%' },
  tolerance: { ...shareSetting(0, 99), default: '10%' },
  down_window: { ...upToADay, default: '5m' },
  down_step: { ...shareSetting(1, 100), default: '30%' },
  collapse_hold: { ...upToADay, default: '1h' },
  up_window: { ...upToADay, default: '0s' },
  up_step: { ...shareSetting(1, 10_000), default: '100%' },
  scale_in: { parse: oneOf('any', 'idle'), default: 'any' },
  idle_cpu: { ...shareSetting(0, 100), default: '5%' },
  fallback: { parse: count(0) },
  warmup: { ...upToADay, default: '1m' },
  policy: { parse: oneOf(...POLICY_NAMES), default: 'target' },
  priority: { parse: oneOf('high', 'normal', 'low'), default: 'normal' },
  schedule: { parse: parseSchedule },
  paused: { parse: parsePause, default: 'false' },
  shadow: { parse: boolean, default: 'false' },
  managed: { parse: boolean },
  team: { parse: parseTeam },
  baseline: { parse: count(0) },
  move: { parse: boolean },
  per_agent: { parse: boolean },
};

/** Every setting, in the order in which commands list them. */
export const SETTINGS: Record<Key, Setting<unknown>> = Object.assign(
  { max, min },
  ...SIGNALS.map(({ settings }) => settings),
  tuning,
);

export const KEYS = Object.keys(SETTINGS) as Key[];

/** The target of an app that names no signal which follows its load. */
export const DEFAULT_TARGET = { key: 'cpu', text: '80%' } as const;
