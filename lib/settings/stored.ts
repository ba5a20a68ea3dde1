import { dateAndMinute } from '../base/format.js';
import { byText, groupBy } from '../base/lists.js';
import { type Entry, entriesOfLabels, keyOf } from './entry.js';
import type { Pause } from './keys.js';
import { isPattern, matches } from './pattern.js';
import { findOptOut, flagIn, type Resolved, resolveSettings } from './resolve.js';

/** The scope of a pause for every app. No app's id can be this, since ids start with a slash. */
export const CLUSTER = 'cluster';

export type Note = { until?: number; reason?: string };
export type StoredValue = Note & {
  text: string;
  /** True if the value came from `pacer set` and not from a file. */
  byHand?: boolean;
  /** An earlier timed value that expires later than this one, and applies again after it. */
  over?: StoredValue;
};
export type StoredPause = Note & { direction: Exclude<Pause, false> };

export type LeaveRequest = { at: number; reason?: string };

/** What is stored for one id or pattern. The `timed` values override `values` until they expire. */
export type Stored = {
  values?: Record<string, StoredValue>;
  timed?: Record<string, StoredValue>;
  pause?: StoredPause;
  /**
   * Earlier pauses that still matter, because they last longer than `pause` or block another
   * direction.
   */
  earlierPauses?: StoredPause[];
  /**
   * What the file of `serve --settings` last said for this scope, by key. It has no effect on an
   * app. It is kept beside the values so that one write changes both.
   */
  fileEntry?: Record<string, string>;
  /** A request of `pacer leave`. It is no setting, so that no file or `unset` undoes it. */
  leave?: LeaveRequest;
  /** When `pacer leave --undo` ended all earlier requests for this scope's apps. */
  takenBackAt?: number;
};

export const isInForce = ({ until }: Note, now: number): boolean =>
  until === undefined || now < until;

/** A value, followed by the earlier values that it overrides. */
export const stackOf = (value: StoredValue | undefined): StoredValue[] =>
  value ? [value, ...stackOf(value.over)] : [];

export const valueAt = (value: StoredValue | undefined, now: number): StoredValue | undefined =>
  stackOf(value).find((one) => isInForce(one, now));

export const pausesIn = (stored: Stored | Error, now: number): StoredPause[] =>
  stored instanceof Error
    ? []
    : [...(stored.earlierPauses ?? []), stored.pause].filter(
        (pause): pause is StoredPause => pause !== undefined && isInForce(pause, now),
      );

export function describeNote({ until, reason }: Note): string {
  const expiry = until === undefined ? '' : ` until ${dateAndMinute(until)} UTC`;
  return reason ? `${expiry}: ${reason}` : expiry;
}

/** Describes the values that apply again once this one has expired. */
export const describeLater = (value: StoredValue | undefined): string =>
  stackOf(value?.over)
    .map(({ text, until }) => `; then ${text}${describeNote({ until })}`)
    .join('');

export type Labelled = { id: string; labels: Record<string, string> };

export type Effective = Resolved & {
  /** When a timed `max` last expired. */
  maxExpiredAt?: number;
  /** Where a stored pause comes from. */
  pauseNote?: string;
};

const HANDED_BACK: Entry = {
  key: 'managed',
  text: 'false',
  source: 'from pacer leave, which its --undo ends',
};

const literalLength = (pattern: string): number => pattern.replaceAll('*', '').length;

/**
 * All stored settings, by scope. A scope that can't be read holds an error instead, so only the
 * apps in that scope fail.
 */
export class StoredSettings {
  /** By the text before their first `*`, so that an id is tried only on those that may match. */
  private readonly patterns: Map<string, string[]>;
  private readonly prefixLengths: number[];

  /** `left` has the apps that passes have let go of, each with the time of its request. */
  constructor(
    readonly scopes: ReadonlyMap<string, Stored | Error> = new Map(),
    readonly left: ReadonlyMap<string, number> = new Map(),
  ) {
    const patterns = [...scopes.keys()].filter(isPattern);
    this.patterns = groupBy(patterns, (pattern) => pattern.slice(0, pattern.indexOf('*')));
    this.prefixLengths = [...new Set([...this.patterns.keys()].map(({ length }) => length))];
  }

  get(scope: string): Stored {
    const stored = this.scopes.get(scope) ?? {};
    if (stored instanceof Error) throw stored;
    return stored;
  }

  /**
   * The pauses in force for this id or pattern. They all apply together, so that no narrower
   * setting can silently undo one.
   */
  pausesOf(id: string, now: number): [scope: string, pause: StoredPause][] {
    return [CLUSTER, ...this.scopesOf(id)].flatMap((scope) =>
      pausesIn(this.get(scope), now).map((pause): [string, StoredPause] => [scope, pause]),
    );
  }

  /** What the pauses block, as far as they can be read. It is for display, so it never throws. */
  pausedDirectionsOf(id: string, now: number): StoredPause['direction'][] {
    return this.readableFor(id).flatMap((one) =>
      pausesIn(one, now).map(({ direction }) => direction),
    );
  }

  /** The latest request to hand this app back, unless it was taken back since. */
  leaveOf(id: string): (LeaveRequest & { hasLeft: boolean }) | undefined {
    const scopes = this.readableFor(id);
    const [request] = scopes.flatMap(({ leave }) => leave ?? []).sort((a, b) => b.at - a.at);
    if (!request) return undefined;
    const takenBackAt = Math.max(...scopes.map(({ takenBackAt = 0 }) => takenBackAt));
    if (request.at <= takenBackAt) return undefined;
    return { ...request, hasLeft: (this.left.get(id) ?? 0) > takenBackAt };
  }

  /**
   * Lists an app's settings in rising order of precedence: labels, stored values, and stored values
   * with an expiry. None of them counts for an app that has left.
   */
  entriesOf({ id, labels }: Labelled, now: number): Entry[] {
    if (this.left.has(id) && this.leaveOf(id)?.hasLeft) return [HANDED_BACK];
    const scopes = this.scopesOf(id);
    const stored = (['values', 'timed'] as const).flatMap((layer) =>
      scopes.flatMap((scope) =>
        Object.entries(this.get(scope)[layer] ?? {}).flatMap(([name, top]) => {
          const value = valueAt(top, now);
          return value
            ? {
                key: keyOf(name, value.text),
                text: value.text,
                source: `stored for ${scope}${describeNote(value)}${describeLater(value)}`,
                ...(scope !== id && { fromPattern: true as const }),
                ...(layer === 'timed' && { isTimed: true as const }),
              }
            : [];
        }),
      ),
    );
    return [...entriesOfLabels(labels), ...stored];
  }

  isManaged(app: Labelled, now: number): boolean {
    const entries = this.entriesOf(app, now);
    if (findOptOut(entries)) return false;
    return entries.some(({ key }) => key === 'max') || flagIn(entries, 'per_agent') === true;
  }

  /** The keys that have a stored value for this id. A pause counts as `paused`. */
  keysOf(id: string, now: number): string[] {
    return this.readableFor(id).flatMap((stored) => [
      ...Object.keys(stored.values ?? {}),
      ...Object.keys(stored.timed ?? {}).filter((key) => valueAt(stored.timed?.[key], now)),
      ...(pausesIn(stored, now).length > 0 ? ['paused'] : []),
    ]);
  }

  /** When the timed settings and pauses that cover this id will end. */
  expiriesOf(id: string, now: number): number[] {
    return this.readableFor(id)
      .flatMap((stored): Note[] => [
        ...Object.values(stored.timed ?? {}).flatMap(stackOf),
        ...pausesIn(stored, now),
      ])
      .flatMap(({ until = 0 }) => (until > now ? until : []));
  }

  /** Returns a copy with some scopes replaced. */
  with(changes: Iterable<readonly [string, Stored]>): StoredSettings {
    return new StoredSettings(new Map([...this.scopes, ...changes]), this.left);
  }

  /** Returns undefined for an app that is not managed. */
  resolve(app: Labelled, now: number, entries = this.entriesOf(app, now)): Effective | undefined {
    const { id } = app;
    const effective: Effective | undefined = resolveSettings(entries);
    if (!effective || this.scopes.size === 0) return effective;

    for (const [scope, pause] of this.pausesOf(id, now)) {
      const { paused } = effective.settings;
      const addsNoOtherDirection = paused === false || paused === pause.direction;
      effective.settings.paused = addsNoOtherDirection ? pause.direction : true;
      const only = pause.direction === true ? '' : ` (${pause.direction} only)`;
      const note = `pause of ${scope === CLUSTER ? 'the whole cluster' : scope}${only}${describeNote(pause)}`;
      effective.pauseNote = effective.pauseNote ? `${effective.pauseNote}; ${note}` : note;
      effective.entries.paused = {
        key: 'paused',
        text: String(effective.settings.paused),
        source: effective.pauseNote,
      };
    }
    const expiries = this.scopesOf(id)
      .flatMap((scope) => stackOf(this.get(scope).timed?.max).map(({ until = Infinity }) => until))
      .filter((until) => until <= now);
    return expiries.length > 0 ? { ...effective, maxExpiredAt: Math.max(...expiries) } : effective;
  }

  private readableFor(id: string): Stored[] {
    return [CLUSTER, ...this.scopesOf(id)].flatMap((scope) => {
      const stored = this.scopes.get(scope) ?? {};
      return stored instanceof Error ? [] : stored;
    });
  }

  /** The stored scopes that match this id, from the widest pattern to the id itself. */
  private scopesOf(id: string): string[] {
    const patterns = this.prefixLengths
      .filter((length) => length <= id.length)
      .flatMap((length) => this.patterns.get(id.slice(0, length)) ?? [])
      .filter((pattern) => pattern !== id && matches(pattern, id))
      .sort((a, b) => literalLength(a) - literalLength(b) || byText(a, b));
    return this.scopes.has(id) ? [...patterns, id] : patterns;
  }
}
