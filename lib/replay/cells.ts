/** The times and numbers of a trace, as dashboards and spreadsheets write them. */
import { DAY, MINUTE, SECOND } from '../base/clock.js';

export type DateOrder = 'dmy' | 'mdy';
export type DecimalMark = '.' | ',';

const CLOCK = String.raw`(?:(?:t|,? )(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))? ?([ap]m)?)? ?(?:z|utc|gmt)?(?:([+-]\d\d):?(\d\d)?)?`;
const TIME = new RegExp(String.raw`^(\d{1,4})([-/. ])(\d\d?|[a-z]{3,9})\2(\d{1,4})${CLOCK}$`);
const MONTHS = [
  'january',
  'february',
  'march',
  'april',
  'may',
  'june',
  'july',
  'august',
  'september',
  'october',
  'november',
  'december',
];

/** A spreadsheet counts days from 1900, and this is its number for 1 January 1970. */
const SPREADSHEET_EPOCH_DAY = 25_569;

/**
 * The size of a number tells whether it is a spreadsheet's day, or Unix time in s, ms, µs or ns.
 */
function fromNumber(value: number): number | undefined {
  if (value >= 20_000 && value < 80_000) {
    return Math.round(((value - SPREADSHEET_EPOCH_DAY) * DAY) / SECOND) * SECOND;
  }
  const unit = [1e3, 1, 1e-3, 1e-6].find((size) => value * size >= 1e11 && value * size < 1e13);
  return unit && Math.round(value * unit);
}

/** Puts a date's three parts, as they were written, in the order year, month, day. */
function yearMonthDay(
  [first, second, third]: [string, string, string],
  separator: string,
  order: DateOrder,
): [number, number, number] {
  const isMonthName = /^[a-z]/.test(second);
  const middle = isMonthName
    ? MONTHS.findIndex((name) => name.startsWith(second)) + 1
    : Number(second);
  if (first.length === 4) return [Number(first), middle, Number(third)];

  let year = Number(third);
  if (year < 100) year += year < 70 ? 2000 : 1900;
  const isDayFirst = isMonthName || separator === '.' || order === 'dmy';
  return isDayFirst ? [year, middle, Number(first)] : [year, Number(first), middle];
}

/** A time with no zone is taken as UTC. `order` matters only where the year comes last. */
export function parseTime(cell: string, order: DateOrder): number | undefined {
  if (/^\d+([.,]\d+)?$/.test(cell)) return fromNumber(Number(cell.replace(',', '.')));
  const text = cell
    .toLowerCase()
    .replace(/\s+(@ )?/g, ' ')
    .replace(/^([a-z]{3,9}) (\d\d?),? (\d{4})/, '$2 $1 $3');
  const [
    ,
    first = '',
    separator,
    second = '',
    third = '',
    hour = '0',
    minute = '0',
    seconds = '0',
    amOrPm,
    zoneHours = '+0',
    zoneMinutes = '0',
  ] = TIME.exec(text) ?? [];
  if (!separator) return undefined;

  const [year, month, day] = yearMonthDay([first, second, third], separator, order);
  const hours = amOrPm ? (Number(hour) % 12) + (amOrPm === 'pm' ? 12 : 0) : Number(hour);

  const date = new Date(Date.UTC(year, month - 1, day, hours, Number(minute)));
  const isValid =
    year >= 1970 &&
    date.getUTCMonth() === month - 1 &&
    date.getUTCDate() === day &&
    date.getUTCMinutes() === Number(minute) &&
    Number.parseInt(seconds, 10) <= 60 &&
    !(amOrPm && Number(hour) > 12) &&
    Math.abs(Number(zoneHours)) <= 14 &&
    Number(zoneMinutes) < 60;
  const offset =
    (Math.abs(Number(zoneHours)) * 60 + Number(zoneMinutes)) *
    (zoneHours.startsWith('-') ? -MINUTE : MINUTE);
  return isValid
    ? date.getTime() + Math.round(Number(seconds.replace(',', '.')) * SECOND) - offset
    : undefined;
}

export const isTime = (cell: string): boolean =>
  (parseTime(cell, 'dmy') ?? parseTime(cell, 'mdy')) !== undefined;

export const isBlank = (cell: string): boolean =>
  /^(|-|–|—|null|nan|n\/?a|#n\/a|none|undefined|no data)$/i.test(cell);

const NUMBER =
  /^\+?([\d.,'’\s]*\d[.,]?)(e[+-]?\d+)?\s*([mb]il|[km])?\s*(%|(?:req|ops|rps|rpm|qps|msg|evt|c\/)[a-z/]*)?$/i;
/** A lower-case m is left out, since it could mean milli as well as million. */
const SCALES: Record<string, number> = { '': 1, k: 1e3, K: 1e3, M: 1e6, Mil: 1e6, Bil: 1e9 };
const GROUPED = { '.': /^[1-9]\d{0,2}(,\d{3})+(\.\d*)?$/, ',': /^[1-9]\d{0,2}(\.\d{3})+(,\d*)?$/ };
const PLAIN = { '.': /^\d*\.?\d*$/, ',': /^\d*,?\d*$/ };

/** `1.2 K` is 1200, and `45%` is 45. Undefined if the cell is no number with this decimal mark. */
export function parseNumber(cell: string, mark: DecimalMark): number | undefined {
  const [, spaced, exponent = '', scale = ''] = (cell.length <= 64 && NUMBER.exec(cell)) || [];
  const digits = spaced?.replace(/['’\s](?=\d{3}(\D|$))/g, '');
  if (!digits || !(PLAIN[mark].test(digits) || GROUPED[mark].test(digits))) return undefined;
  const plain =
    mark === '.' ? digits.replaceAll(',', '') : digits.replaceAll('.', '').replace(',', '.');
  const value = Number(plain + exponent) * (SCALES[scale] ?? Number.NaN);
  // The bound keeps sums of loads finite.
  return value < 1e100 ? value : undefined;
}

export const isNumber = (cell: string): boolean =>
  (parseNumber(cell, '.') ?? parseNumber(cell, ',')) !== undefined;
