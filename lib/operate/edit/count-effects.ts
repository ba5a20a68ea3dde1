// Compares one app's bounds before and after an edit with its count. Nothing here does any I/O.

import { steadyAt } from '../../cluster/standing.js';
import { fewestInstances, mostInstances } from '../../decision/rules/bounds.js';
import { isSuspended } from '../../decision/rules/pause.js';
import { scheduledCeiling, scheduledFloor, scheduleEdges } from '../../decision/rules/schedule.js';
import type { AppState } from '../../decision/state.js';
import type { DecisionInput } from '../../decision/types.js';
import { InvalidSettings } from '../../settings/entry.js';
import { isHeldAsStateful } from '../../settings/fit.js';
import type { AppSettings } from '../../settings/keys.js';
import type { StoredSettings } from '../../settings/stored.js';
import { StoreError } from '../../store/store.js';
import type { AppOutline } from '../outline.js';

/** Why Pacer leaves an app's count alone. */
export type Halt = 'not-managed' | 'shadow' | 'paused' | 'suspended';

/** What settles the count that `pacer leave` hands an app back at. */
type HandBack = 'baseline' | 'above-baseline' | 'stateful';

/** What an edit does to one app's count. */
export type CountEffect = {
  id: string;
  from: number;
  to: number;
  /** `now`, `resumed` for when its pause is lifted, or an ISO time. */
  when: string;
  /** The bound that sets the count, `load` if none does, or why Pacer leaves the count alone. */
  cause: 'min' | 'max' | 'floor' | 'ceiling' | 'load' | Halt | HandBack;
  /** What the last pass's readings called for. */
  needed: number | null;
  /** Set if the app is left at a size that was only meant to last for a while. */
  stranded?: 'asleep' | 'ceiling' | 'floor';
  /** Set if the cluster has no room for `to`. It is the count that there is room for. */
  room?: number;
};

/** An app with what the last pass knew of it. */
export type KnownApp = AppOutline & { needed?: number; state: AppState };

type Sides<Value> = [before: Value, after: Value];
type Bounds = { settings: AppSettings; fewest: number; most: number };

/** Returns undefined for an app that no pass would scale by its settings. */
export function settingsAt(
  stored: StoredSettings,
  app: AppOutline,
  at: number,
): AppSettings | undefined {
  if (stored.leaveOf(app.id)) return undefined;
  try {
    const resolved = stored.resolve(app, at);
    return resolved && !isHeldAsStateful(resolved, app) ? resolved.settings : undefined;
  } catch (error) {
    if (error instanceof InvalidSettings || error instanceof StoreError) return undefined;
    throw error;
  }
}

function boundsAt(settings: AppSettings | undefined, app: KnownApp, now: number): Bounds | Halt {
  if (!settings) return 'not-managed';
  if (settings.shadow) return 'shadow';
  // The rules below read no measurement, so an input without any is enough.
  const input: DecisionInput = {
    settings,
    now,
    ...steadyAt(app.instances),
    lastScalingAt: 'lastScalingAt' in app ? app.lastScalingAt : undefined,
    interval: 0,
    serving: 0,
    healthy: 0,
    unhealthy: 0,
    readings: [],
    reserved: { cpus: 0, mem: 0 },
  };
  if (isSuspended(input, app.state)) return 'suspended';
  if (settings.paused === true) return 'paused';
  return { settings, fewest: fewestInstances(input, {}), most: mostInstances(input) };
}

/** The count that the app gets if its load calls for `wanted`, and what settles it. */
function countWithin(
  bounds: Bounds | Halt,
  wanted: number,
  instances: number,
): Pick<CountEffect, 'to' | 'cause'> {
  if (typeof bounds === 'string') return { to: instances, cause: bounds };
  const { settings, fewest, most } = bounds;
  const to = Math.max(fewest, Math.min(wanted, most));
  if (to !== instances && settings.paused === (to > instances ? 'out' : 'in')) {
    return { to: instances, cause: 'paused' };
  }
  if (to > wanted) return { to, cause: to > settings.min ? 'floor' : 'min' };
  if (to < wanted || most === 0) return { to, cause: to < settings.max ? 'ceiling' : 'max' };
  return { to, cause: 'load' };
}

function whyStranded({ settings, most }: Bounds, instances: number): CountEffect['stranded'] {
  if (instances === 0) return 'asleep';
  if (most < settings.max) return 'ceiling';
  return settings.schedule?.some(({ min = 0 }) => min > instances) ? 'floor' : undefined;
}

function compare(
  [before, after]: Sides<Bounds | Halt>,
  { instances, needed }: KnownApp,
): Pick<CountEffect, 'to' | 'cause' | 'stranded'> | undefined {
  if (typeof after === 'string') {
    if (typeof before === 'string') return undefined;
    const stranded = whyStranded(before, instances);
    return { to: instances, cause: after, ...(stranded && { stranded }) };
  }
  const changeFor = (wanted: number): ReturnType<typeof countWithin> | undefined => {
    const result = countWithin(after, wanted, instances);
    const { to: without } = countWithin(before, wanted, instances);
    // An unchanged count is reported only if the edit keeps it from growing.
    return result.to < without || (result.to > without && result.to !== instances)
      ? result
      : undefined;
  };
  // The second try finds a new bound that forces at once what the load would have led to later.
  return changeFor(needed ?? instances) ?? changeFor(instances);
}

/** Finds an edit's effects on each app. Most apps share a few schedules, so it caches their times. */
export class EditComparison {
  private readonly times = new Map<string, number[]>();

  constructor(
    private readonly stored: Sides<StoredSettings>,
    private readonly now: number,
  ) {}

  /** The first effect on the app, and any later one that takes it lower or higher still. */
  effectsOn(app: KnownApp): CountEffect[] {
    const { id, instances: from, needed = null } = app;
    const effects: CountEffect[] = [];
    for (const { when, at, settings } of this.momentsOf(app)) {
      const effect = compare([boundsAt(settings[0], app, at), boundsAt(settings[1], app, at)], app);
      if (!effect) continue;
      const goesFurther = effects.every(({ to }) =>
        effect.to > from ? effect.to > to : effect.to < to,
      );
      if (goesFurther) effects.push({ id, from, when, needed, ...effect });
    }
    return effects;
  }

  /** Bounds change only where a timed setting or a pause ends, or at an edge of a schedule. */
  private *momentsOf(
    app: KnownApp,
  ): Generator<{ when: string; at: number; settings: Sides<AppSettings | undefined> }> {
    const { now, stored } = this;
    const expiries = new Set(stored.flatMap((side) => side.expiriesOf(app.id, now)));
    const starts = [now, ...[...expiries].sort((a, b) => a - b)];
    const settingsFrom = (at: number): Sides<AppSettings | undefined> => [
      settingsAt(stored[0], app, at),
      settingsAt(stored[1], app, at),
    ];
    for (const [index, start] of starts.entries()) {
      const settings = settingsFrom(start);
      const end = starts[index + 1] ?? Infinity;
      for (const at of this.scheduleTimes(settings, start).filter((time) => time < end)) {
        yield { when: at === now ? 'now' : new Date(at).toISOString(), at, settings };
      }
    }
    const [before, after] = settingsFrom(now);
    if (before?.paused) {
      const settings: Sides<AppSettings | undefined> = [
        { ...before, paused: false },
        after && { ...after, paused: false },
      ];
      yield { when: 'resumed', at: now, settings };
    }
  }

  /** `start`, and the first time after it of each other set of floors and ceilings. */
  private scheduleTimes(settings: Sides<AppSettings | undefined>, start: number): number[] {
    const schedules = settings.map((side) => side?.schedule ?? []);
    const key = JSON.stringify([schedules, start]);
    const cached = this.times.get(key);
    if (cached) return cached;

    const firstTimes = new Map<string, number>();
    for (const at of [start, ...scheduleEdges(schedules.flat(), start)]) {
      const bounds = schedules.map((one) => [scheduledFloor(one, at), scheduledCeiling(one, at)]);
      if (!firstTimes.has(String(bounds))) firstTimes.set(String(bounds), at);
    }
    const times = [...firstTimes.values()];
    this.times.set(key, times);
    return times;
  }
}
