import { DAY, HOUR, MINUTE, SECOND } from './clock.js';
import { LIMITS } from './limits.js';
import { nearestWord } from './text.js';

/** Its message says how to write the value. The caller adds which value it was. */
export class BadValue extends Error {}

export type Parser<Value> = (text: string) => Value;

export const count =
  (least: number): Parser<number> =>
  (text) => {
    const value = /^\+?\d+([.,]0)?$/.test(text) ? Number.parseInt(text, 10) : Number.NaN;
    if (value >= least && value <= LIMITS.instances) return value;
    throw new BadValue(
      `write a whole number from ${least} to ${LIMITS.instances}, in plain digits`,
    );
  };

export function amount(text: string): number {
  if (/^[1-9]\d{0,2},\d{3}$/.test(text)) {
    throw new BadValue(
      `it is ambiguous: write ${text.replace(',', '')} or ${text.replace(',', '.')}`,
    );
  }
  const value = /^\+?(\d+([.,]\d*)?|[.,]\d+)$/.test(text)
    ? Number(text.replace(',', '.'))
    : Number.NaN;
  if (!Number.isFinite(value)) {
    throw new BadValue('write a number that is not negative, such as 1.5');
  }
  return value;
}

/** `70%`, `70`, `0.7` and `0,7` are all 0.7. The bounds are in percent. */
export const share =
  (least: number, most: number): Parser<number> =>
  (text) => {
    const [, digits, sign] =
      /^(\+?(?:\d+(?:[.,]\d*)?|[.,]\d+))\s*(%|％|percent)?$/i.exec(text) ?? [];
    const outOfRange = (): BadValue =>
      new BadValue(`write a percentage from ${least}% to ${most}%`);
    if (digits === undefined) throw outOfRange();

    const number = amount(digits);
    const isFraction = !sign && (number < 1 || /^1[.,]0+$/.test(digits));
    const couldBeEither =
      !sign && !isFraction && number < 5 && (number * 100 <= most || !Number.isInteger(number));
    if (couldBeEither) {
      throw new BadValue(`it is ambiguous: write ${number}% or ${tidy(number * 100)}%`);
    }

    const percent = isFraction ? tidy(number * 100) : number;
    if (percent < least || percent > most) throw outOfRange();
    return tidy(percent / 100);
  };

export const tidy = (value: number): number => Number(value.toPrecision(12));

const UNITS: [RegExp, number][] = [
  [/^(ms|milliseconds?)$/, 1],
  [/^(s|secs?|seconds?)$/, SECOND],
  [/^(m|mins?|minutes?)$/, MINUTE],
  [/^(h|hrs?|hours?)$/, HOUR],
  [/^(d|days?)$/, DAY],
  [/^(w|weeks?)$/, 7 * DAY],
];

export function duration(text: string): number {
  const compact = text
    .toLowerCase()
    .replace(/\s+/g, ' ')
    .replace(/ ?([a-z]+) ?/g, '$1');
  if (/^0+$/.test(compact)) return 0;
  if (/^\d+$/.test(compact)) {
    throw new BadValue(`it needs a unit: write ${compact}s or ${compact}m`);
  }

  const unreadable = (): BadValue => new BadValue('write a duration such as 90s, 5m or 1h30m');
  if (!/^(\d+([.,]\d+)?[a-z]+)+$/.test(compact)) throw unreadable();
  let total = 0;
  for (const [, digits = '', word = ''] of compact.matchAll(/([\d.,]+)([a-z]+)/g)) {
    const unit = UNITS.find(([spelling]) => spelling.test(word));
    if (!unit) throw unreadable();
    total += amount(digits) * unit[1];
  }
  if (total > 366 * DAY) throw new BadValue('write a duration of at most 366d');
  return Math.round(total);
}

/** The start of a UTC day. The year comes first, since 03/04 is read both ways. */
export function date(text: string): number {
  const [year = 0, month = 0, day = 0] =
    /^(\d{4})[-/.‐–](\d\d?)[-/.‐–](\d\d?)$/.exec(text)?.slice(1).map(Number) ?? [];
  const start = new Date(Date.UTC(year, month - 1, day));
  const exists = start.getUTCFullYear() === year && start.getUTCMonth() === month - 1;
  if (!exists) throw new BadValue('write a date such as 2027-03-31');
  return start.getTime();
}

/** The start of a UTC month, and of the next. */
export function month(text: string): { from: number; until: number } {
  const [, year, number] = /^(\d{4})[-/.‐–](0?[1-9]|1[0-2])$/.exec(text)?.map(Number) ?? [];
  if (!year || !number) throw new BadValue('write a month such as 2027-03');
  return { from: Date.UTC(year, number - 1), until: Date.UTC(year, number) };
}

export const oneOf =
  <Word extends string>(...words: Word[]): Parser<Word> =>
  (text) => {
    const word = words.find((candidate) => candidate === text.toLowerCase());
    if (word) return word;
    const nearest = nearestWord(text.toLowerCase(), words);
    throw new BadValue(
      `write ${words.join(' or ')}${nearest ? ` (did you mean ${nearest}?)` : ''}`,
    );
  };

export function boolean(text: string): boolean {
  if (/^(true|yes|on|1)$/i.test(text)) return true;
  if (/^(false|no|off|0)$/i.test(text)) return false;
  throw new BadValue('write true or false');
}

/** Drops stray spaces, invisible characters and one pair of quotes around the value. */
export const clean = (text: string): string =>
  text
    .replace(/\p{Cf}/gu, '')
    .trim()
    .replace(/^(["'])([^"']*)\1$/, '$2')
    .trim();

/** How one setting is read and written. */
export type Setting<Value> = {
  parse: Parser<Value>;
  /** The default, as a user would type it. */
  default?: string;
  /** Writes the value in the one spelling that is stored and shown. */
  format?(value: Value): string;
};

/** A declaration for each of these values. */
export type Settings<Values> = { [Key in keyof Required<Values>]: Setting<Values[Key]> };

/** Writes no exponent. Each pass formats every app's settings, and `toLocaleString` is slow. */
export const formatNumber = (value: number): string =>
  String(value).includes('e')
    ? value.toLocaleString('en', { maximumSignificantDigits: 21, useGrouping: false })
    : String(value);

export const formatShare = (value: number): string => `${formatNumber(tidy(value * 100))}%`;

export const shareSetting = (least: number, most: number): Setting<number> => ({
  parse: share(least, most),
  format: formatShare,
});

/** Writes a duration exactly, in the largest unit that divides it. */
export function formatDuration(value: number): string {
  const units = Object.entries({ d: DAY, h: HOUR, m: MINUTE, s: SECOND, ms: 1 });
  const [unit, size] = units.find(([, size]) => value >= size && value % size === 0) ?? [
    's',
    SECOND,
  ];
  return `${value / size}${unit}`;
}
