import { DAY, HOUR, MINUTE, SECOND } from './clock.js';

export function percent(share: number): string {
  const value = share * 100;
  return `${Number(value.toFixed(value < 10 ? 1 : 0))}%`;
}

const UNITS = [
  ['d', DAY],
  ['h', HOUR],
  ['m', MINUTE],
  ['s', SECOND],
] as const;

/** The two largest units, as in `1h30m`. */
export function timeSpan(duration: number): string {
  const first = UNITS.findIndex(([, size]) => duration >= size);
  if (first === -1) return duration > 0 ? `${Math.round(duration)}ms` : '0s';
  let rest = duration;
  return UNITS.slice(first, first + 2)
    .map(([unit, size]) => {
      const count = Math.floor(rest / size);
      rest -= count * size;
      return count > 0 ? `${count}${unit}` : '';
    })
    .join('');
}

/** In binary units, as Marathon counts `mem`. */
export function bytes(count: number): string {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, count)) / 10));
  const value = count / 1024 ** power;
  return `${Number(value.toFixed(value < 10 ? 1 : 0))}${'BKMGT'[power]}`;
}

export const decimal = (value: number): string =>
  String(Number(value < 1 ? value.toPrecision(2) : value.toFixed(value < 100 ? 1 : 0)));

/** Mesos keeps three decimals of a resource. */
export const roundResource = (value: number): number => Math.round(value * 1000) / 1000;

export const clockTime = (at: number): string => `${new Date(at).toISOString().slice(11, 16)} UTC`;

export const dateOf = (at: number): string => new Date(at).toISOString().slice(0, 10);

export const dateAndMinute = (at: number): string => dateTime(at).slice(0, -':00'.length);

export const dateTime = (at: number): string =>
  new Date(at).toISOString().slice(0, 19).replace('T', ' ');

/** Small figures keep their decimals, so that a short history doesn't read as zeros. */
export function figure(value: number | null): string {
  if (value === null) return '-';
  // Without the rounding, a saving of nothing could read as -0 or as a tiny fraction.
  return (Number(value.toFixed(6)) || 0).toLocaleString(
    'en',
    Math.abs(value) < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 },
  );
}

export const money = (value: number | null): string =>
  value?.toLocaleString('en', {
    minimumFractionDigits: 2,
    maximumFractionDigits: 2,
    signDisplay: 'negative',
  }) ?? '-';
