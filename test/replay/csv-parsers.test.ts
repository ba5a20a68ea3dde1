import fc from 'fast-check';
import { expect, it } from 'vitest';
import { parseNumber, parseTime } from '../../lib/replay/cells.js';
import { TraceFault } from '../../lib/replay/series.js';
import { parseTrace } from '../../lib/replay/trace.js';
import { parseBackends } from '../../lib/signals/haproxy-stats.js';
import { between, forAll, soup, unlessRefused } from '../support/properties.js';

const instant = between(1e9, 2.1e9).map((seconds) => seconds * 1000);
const iso = (at) => new Date(at).toISOString();
const newline = fc.constantFrom('\n', '\r\n');

it('reads a time in each spelling', () => {
  const [american, german] = ['en-US', 'de-DE'].map(
    (locale) =>
      new Intl.DateTimeFormat(locale, { timeZone: 'UTC', dateStyle: 'short', timeStyle: 'medium' }),
  );
  forAll(instant, (at) => {
    const zoned = iso(at - 210 * 60_000).replace('Z', '-03:30');
    for (const cell of [
      iso(at),
      zoned,
      `${at}`,
      `${at / 1000}`,
      `${at}000000`,
      american.format(at),
      german.format(at),
    ]) {
      expect(parseTime(cell, 'mdy'), cell).toBe(at);
    }
  });
});

it('reads only times that a clock can show', () => {
  const two = between(0, 99).map((number) => String(number).padStart(2, '0'));
  forAll(two, two, two, (hour, minute, second) => {
    const reads = (time) => parseTime(`2026-03-02 ${time}`, 'dmy') !== undefined;
    expect(reads(`${hour}:00`)).toBe(hour < 24);
    expect(reads(`${hour}:00 pm`)).toBe(hour <= 12);
    expect(reads(`09:${minute}:${second}`)).toBe(minute < 60 && second <= 60);
    expect(reads(`09:00+${hour}:${minute}`)).toBe(hour <= 14 && minute < 60);
  });
});

it('reads a number as each country writes it, and nothing that is not finite', () => {
  const formats = Object.entries({ en: '.', 'de-CH': '.', de: ',', fr: ',' }).map(
    ([locale, mark]) => [new Intl.NumberFormat(locale), mark],
  );
  forAll(between(0, 1e9), (cents) => {
    for (const [format, mark] of formats) {
      expect(parseNumber(format.format(cents / 100), mark)).toBe(cents / 100);
    }
  });
  forAll(
    soup('.', ',', ' ', 'e', 'e308', '-', '+', 'k', 'm', '%'),
    fc.constantFrom('.', ','),
    (cell, mark) => {
      expect(parseNumber(cell, mark) ?? 0).toSatisfy((value) => value >= 0 && value < Infinity);
    },
  );
});

it('reads a trace whatever its delimiter, quotes, header and order', () => {
  const loads = fc.array(between(0, 1e5), { minLength: 2, maxLength: 20 });
  const style = fc.tuple(
    fc.constantFrom(',', ';', '\t', '|'),
    fc.constantFrom('', '"'),
    fc.boolean(),
    fc.boolean(),
  );
  forAll(instant, loads, style, newline, (at, cents, [delimiter, mark, headed, reversed], end) => {
    const start = at - (at % 60_000);
    const rows = cents.map((load, minute) => [iso(start + minute * 60_000), load / 100]);
    const text = [...(headed ? [['Time', 'rps']] : []), ...(reversed ? rows.toReversed() : rows)]
      .map((cells) => cells.map((cell) => mark + cell + mark).join(delimiter) + end)
      .join('');
    expect(parseTrace(text)).toEqual({
      start,
      loads: cents.map((load) => load / 100),
      filled: 0,
      trimmed: 0,
    });
  });
});

it('refuses any other trace as a TraceFault', () => {
  const cell = fc.oneof(
    fc.constantFrom('1', '1e308', '1.7e308'),
    soup(',', ';', '"', '.', '-', '#', '\n', 'null'),
  );
  const row = fc
    .tuple(between(0, 99), cell)
    .map(([second, load]) => `${1_700_000_040 + second},${load}`);
  forAll(fc.array(fc.oneof({ weight: 9, arbitrary: row }, cell), { maxLength: 5 }), (rows) => {
    const trace = unlessRefused(TraceFault, () => parseTrace(rows.join('\n')));
    for (const load of trace?.loads ?? []) {
      expect(load).toSatisfy((value) => value >= 0 && value < Infinity);
    }
  });
});

it("reads HAProxy's backends by the names of its columns", () => {
  const columns = fc.shuffledSubarray(['qcur', 'stot', 'status', 'chkdown', 'lastchg'], {
    minLength: 5,
  });
  const row = fc.record({
    pxname: fc.stringMatching(/^[a-z_.-]{1,9}_\d{1,5}$/),
    svname: fc.constantFrom('BACKEND', 'FRONTEND', 'host_31000'),
    stot: fc.nat(),
    status: fc.constantFrom('UP', 'DOWN'),
    chkdown: fc.nat(1),
    lastchg: fc.nat(),
  });
  forAll(columns, fc.array(row), newline, (others, rows, end) => {
    const names = ['pxname', 'svname', ...others];
    const csv = [`# ${names}`, ...rows.map((one) => names.map((name) => one[name]))].map(
      (line) => `${line},${end}`,
    );
    expect(parseBackends(csv.join(''))).toEqual(
      rows
        .filter(({ svname }) => svname === 'BACKEND')
        .map((one) => ({
          name: one.pxname,
          requests: one.stot,
          uptime: one.chkdown ? undefined : one.lastchg,
        })),
    );
  });
});

it('takes only whole counters from any other text, and no more backends than the limit', () => {
  const head = '# pxname,svname,stot,status,\n';
  forAll(soup('a,BACKEND,', ',', '\n', '\r', '"', '-', 'UP,'), (text) => {
    for (const { requests } of parseBackends(head + text) ?? []) {
      expect(requests).toSatisfy(Number.isSafeInteger);
    }
  });
  expect(() => parseBackends(head + 'a,BACKEND,1,UP,\n'.repeat(100_001))).toThrow(
    'over the limit of 100000 backends',
  );
});
