import { MINUTE, MINUTES_A_DAY } from '../base/clock.js';
import { quote } from '../base/text.js';
import { BadValue, count } from '../base/values.js';

/**
 * A floor (`min`), a ceiling (`max`) or both. Its times are minutes from midnight, in the local
 * time of `zone`.
 */
export type ScheduleEntry = {
  min?: number;
  max?: number;
  zone: string;
  /** 0 is Sunday. Without `days`, the floor applies every day. */
  days?: number[];
  /** Without `hours`, the floor applies all day. An end before the start is on the next day. */
  hours?: [start: number, end: number];
  /** Minutes since 1970 in local time. The end is excluded. */
  dates?: [start: number, end: number];
};

const DAY_NAMES = ['sunday', 'monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday'];
const DAY_GROUPS = new Map([
  ['daily', 'sun-sat'],
  ['*', 'sun-sat'],
  ['weekdays', 'mon-fri'],
  ['weekends', 'sat-sun'],
]);
const EXAMPLE = 'mon-fri 08:00-20:00 Europe/Berlin min=10';

const DATE = String.raw`(\d{4}-\d\d-\d\d)(?:t(\d\d?:\d\d))?`;
const DATES = new RegExp(String.raw`^${DATE}(?:(?:\.\.|[-/])${DATE})?$`);
const HOURS = /^(\d\d?:\d\d)(?:-|\.\.)(\d\d?:\d\d)$/;

const floorsIn = (text: string): string[] => text.split(/[;\n]/).filter((part) => part.trim());

/** 0 is Sunday, and 1 January 1970 was a Thursday. */
export const weekdayOf = (minute: number): number => (Math.floor(minute / MINUTES_A_DAY) + 4) % 7;

/** Warns about each floor that will never apply, for example because its year is mistyped. */
export const idleFloors = (text: string | undefined, now: number): string[] =>
  floorsIn(text ?? '').flatMap((typed) => {
    const { dates: [start, end] = [0, Infinity], days, min } = parseFloor(typed);
    // We start a day early, which covers every time zone.
    const firstDay = Math.floor(Math.max(start, now / MINUTE - MINUTES_A_DAY) / MINUTES_A_DAY);
    const ahead = Array.from({ length: 7 }, (_, day) => (firstDay + day) * MINUTES_A_DAY).filter(
      (midnight) => midnight < end,
    );
    if (ahead.some((midnight) => days?.includes(weekdayOf(midnight)) ?? true)) return [];
    return `the ${min === undefined ? 'ceiling' : 'floor'} ${quote(typed.trim())} will never apply: ${ahead.length > 0 ? 'its dates have none of its days' : 'its dates are past'}`;
  });

export function parseSchedule(text: string): ScheduleEntry[] {
  const floors = floorsIn(text);
  if (floors.length === 0) throw new BadValue(`write a floor such as ${EXAMPLE}`);
  return floors.map(parseFloor);
}

function parseFloor(text: string): ScheduleEntry {
  const words = text
    .trim()
    .replace(/\s+/g, ' ')
    .replace(/[–—]| to /gi, '-')
    .replace(/ ?(\.\.|[-,=]) ?/g, '$1')
    // In `DATE 18:00..DATE 02:00` the times belong to the dates.
    .replace(/(\d{4}-\d\d-\d\d) (\d\d?:\d\d(?:\.\.|[-/])\d{4}-\d\d-\d\d) (?=\d\d?:)/, '$1T$2T')
    .split(' ');

  const floor: Partial<ScheduleEntry> = {};
  for (const word of words) {
    const part = parseWord(word);
    if (Object.keys(part).some((key) => key in floor)) {
      throw new BadValue(`${quote(word)} repeats a part: join several floors with ;`);
    }
    Object.assign(floor, part);
  }
  const { min, max, zone } = floor;
  if (min === undefined && max === undefined) {
    throw new BadValue(`each floor needs a count, as in ${EXAMPLE}; a ceiling has max=N`);
  }
  if ((min ?? 0) > (max ?? Infinity)) {
    throw new BadValue(`min=${min} is above max=${max} in one entry`);
  }
  if (zone === undefined) throw new BadValue(`each floor needs a time zone, as in ${EXAMPLE}`);
  return { ...floor, zone };
}

function parseWord(typed: string): Partial<ScheduleEntry> {
  const word = typed.toLowerCase();
  if (word.startsWith('min=')) return { min: count(0)(word.slice('min='.length)) };
  if (word.startsWith('max=')) return { max: count(0)(word.slice('max='.length)) };
  if (/^(utc|gmt|[a-z]+\/\S+)$/.test(word)) return { zone: parseZone(typed) };

  const [, start, end] = HOURS.exec(word) ?? [];
  if (start && end) {
    if (parseTime(start) === parseTime(end)) {
      throw new BadValue(`${word} is ambiguous: write 00:00-24:00 for a whole day`);
    }
    return { hours: [parseTime(start) % MINUTES_A_DAY, parseTime(end)] };
  }
  const dates = DATES.exec(word);
  return dates ? { dates: parseDates(dates) } : { days: parseDays(word) };
}

const zones = new Map<string, string>();

function parseZone(typed: string): string {
  try {
    // Cached, since a formatter is slow to build and every pass reads every schedule.
    const zone =
      zones.get(typed) ??
      new Intl.DateTimeFormat('en', { timeZone: typed }).resolvedOptions().timeZone;
    zones.set(typed, zone);
    return zone;
  } catch {
    throw new BadValue(`${quote(typed)} is not an IANA time zone, such as Europe/Berlin or UTC`);
  }
}

function parseTime(text: string): number {
  const [hour = 0, minute = 0] = text.split(':').map(Number);
  if (minute > 59 || hour * 60 + minute > MINUTES_A_DAY) {
    throw new BadValue(`${text} is not a time of day`);
  }
  return hour * 60 + minute;
}

function parseDates([word, first = '', from, last = first, until]: RegExpExecArray): [
  number,
  number,
] {
  const midnight = (date: string): number => {
    const time = new Date(`${date}T00:00Z`);
    if (time.toJSON()?.slice(0, 10) !== date) throw new BadValue(`${date} is not a date`);
    return time.getTime() / 60_000;
  };
  const start = midnight(first) + parseTime(from ?? '00:00');
  const end = midnight(last) + parseTime(until ?? '24:00');
  if (end <= start) throw new BadValue(`${word} ends before it starts`);
  return [start, end];
}

function parseDays(word: string): number[] {
  const unknown = new BadValue(
    `${quote(word)} is not days (mon-fri), dates (2027-11-26..2027-11-29), hours (08:00-20:00), an IANA time zone (Europe/Berlin), min=N or max=N`,
  );
  const days = word.split(',').flatMap((range) => {
    const ends = (DAY_GROUPS.get(range) ?? range)
      .split(/-|\.\./)
      .map((name) => DAY_NAMES.findIndex((day) => name.length >= 2 && day.startsWith(name)));
    const [first = -1, last = first] = ends;
    if (ends.length > 2 || ends.includes(-1)) throw unknown;
    return Array.from(
      { length: ((last - first + 7) % 7) + 1 },
      (_, offset) => (first + offset) % 7,
    );
  });
  return [...new Set(days)].sort();
}
