import * as z from 'zod';
import { MINUTE, minuteOf } from '../base/clock.js';
import { floor } from './load.js';

/**
 * An app's load over the last hour, and its lows over the last day, by signal. Every pass rewrites
 * it, so a minute or an hour takes one character: the load's level on a logarithmic scale.
 */
export const loadTrailSchema = z.object({
  /** The minute of each text's last character, counted from the epoch. */
  minute: z.number().int(),
  levels: z.record(z.string(), z.string()),
  /** For each hour, the lowest level that the load kept to for five minutes. */
  lows: z.record(z.string(), z.string()).optional(),
});
export type LoadTrail = z.infer<typeof loadTrailSchema>;

const KEPT_MINUTES = 60;
/** This reaches back to the hour before this one yesterday. */
const KEPT_HOURS = 26;
/** A low is noted late, so that a fall which is still under way is not compared with itself. */
const LOW_DELAY_MINUTES = 20;
const LOW_SPAN_MINUTES = 5;

const UNKNOWN = ' ';
const LOWEST_CHARACTER = '#'.charCodeAt(0);
/** Each level is 9% above the one before. */
export const LEVELS_PER_DOUBLING = 8;
/** Level 1 begins here. A smaller load is an idle app's noise, and has level 0. */
const LEAST_LOAD = 0.2;

export const levelOf = (load: number): number =>
  Math.max(0, 1 + floor(LEVELS_PER_DOUBLING * Math.log2(load / LEAST_LOAD)));

/** The least load of a level above 0. */
export const loadAt = (level: number): number =>
  LEAST_LOAD * 2 ** ((level - 1) / LEVELS_PER_DOUBLING);

const characterOf = (level: number): string => String.fromCharCode(LOWEST_CHARACTER + level);

const hourOf = (minute: number): number => Math.floor(minute / 60);
/** The hour of the last character of the lows, in a trail that ends at this minute. */
const lastLowHour = (minute: number): number => hourOf(minute - LOW_DELAY_MINUTES);

/** Writes a level `later` places after a text's last character, and ends the text there. */
function withLevel(text: string, later: number, level: number | undefined, kept: number): string {
  const length = Math.max(0, text.length + Math.min(later, kept) - 1);
  const latest = level === undefined ? UNKNOWN : characterOf(level);
  return (text.slice(0, length).padEnd(length, UNKNOWN) + latest).slice(-kept).trimStart();
}

/** The known levels at the places `from` to `to`, in a text whose last character is at `last`. */
function levelsIn(text: string, last: number, from: number, to: number): number[] {
  const first = last - text.length + 1;
  const levels: number[] = [];
  for (let place = Math.max(first, from); place <= Math.min(last, to); place++) {
    const level = text.charCodeAt(place - first) - LOWEST_CHARACTER;
    if (level >= 0) levels.push(level);
  }
  return levels;
}

/** Adds this pass's loads, where null is unknown. A signal that is not among them is forgotten. */
export function extendTrail(
  trail: LoadTrail | undefined,
  loads: readonly { signal: string; load: number | null }[],
  now: number,
  interval = MINUTE,
): LoadTrail | undefined {
  if (loads.length === 0) return undefined;
  const minute = minuteOf(now);
  const earlier = trail ?? { minute, levels: {} };
  const levels: Record<string, string> = {};
  const lows: Record<string, string> = {};
  for (const { signal, load } of loads) {
    const level = load === null ? undefined : levelOf(load);
    const text = earlier.levels[signal] ?? '';
    levels[signal] = withLevel(text, minute - earlier.minute, level, KEPT_MINUTES);
    lows[signal] = extendLows(earlier, signal, minute, interval);
  }
  return { minute, levels, lows };
}

function extendLows(trail: LoadTrail, signal: string, minute: number, interval: number): string {
  const end = minute - LOW_DELAY_MINUTES;
  const span = levelsIn(trail.levels[signal] ?? '', trail.minute, end - LOW_SPAN_MINUTES + 1, end);
  const text = trail.lows?.[signal] ?? '';
  const [lastHour, hour] = [lastLowHour(trail.minute), lastLowHour(minute)];
  const candidates = levelsIn(text, lastHour, hour, hour);
  // A low counts only if passes saw at least four of its five minutes.
  const isCovered = span.length * Math.max(1, interval / MINUTE) >= LOW_SPAN_MINUTES - 1;
  if (isCovered) candidates.push(Math.max(...span));
  const low = candidates.length > 0 ? Math.min(...candidates) : undefined;
  return withLevel(text, hour - lastHour, low, KEPT_HOURS);
}

/** A level, after its load has been multiplied by `factor`. */
export const scaledLevel = (level: number, factor: number): number =>
  level === 0 ? 0 : Math.max(1, level + Math.round(LEVELS_PER_DOUBLING * Math.log2(factor)));

/** The trail with one signal's loads multiplied by `factor`. */
export function scaledTrail(trail: LoadTrail, signal: string, factor: number): LoadTrail {
  const scaled = (texts: Record<string, string> = {}): Record<string, string> => ({
    ...texts,
    [signal]: (texts[signal] ?? '').replace(/[^ ]/g, (character) =>
      characterOf(scaledLevel(character.charCodeAt(0) - LOWEST_CHARACTER, factor)),
    ),
  });
  return { ...trail, levels: scaled(trail.levels), lows: scaled(trail.lows) };
}

/** One signal's known levels, in the minutes from `from` to `to`. */
export const levelsBetween = (
  trail: LoadTrail | undefined,
  signal: string,
  from: number,
  to: number,
): number[] =>
  trail ? levelsIn(trail.levels[signal] ?? '', trail.minute, minuteOf(from), minuteOf(to)) : [];

/** One signal's known lows, in the hours from `from` to `to`. */
export function lowsBetween(
  trail: LoadTrail | undefined,
  signal: string,
  from: number,
  to: number,
): number[] {
  const text = trail?.lows?.[signal];
  if (!text) return [];
  return levelsIn(text, lastLowHour(trail.minute), hourOf(minuteOf(from)), hourOf(minuteOf(to)));
}
