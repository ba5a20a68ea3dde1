import fc from 'fast-check';
import { expect, it } from 'vitest';
import { masterInConf } from '../../lib/monitor/conf-file.js';
import { canonical, InvalidSettings, parseEntry } from '../../lib/settings/entry.js';
import { KEYS } from '../../lib/settings/keys.js';
import { matches, parsePattern } from '../../lib/settings/pattern.js';
import { checkFile } from '../support/files.js';
import { between, forAll, soup, unlessRefused } from '../support/properties.js';

const parse = (key, text) => parseEntry({ key, text, source: '' });
const space = fc.constantFrom('', ' ', '  ', '\t');
const two = (number) => String(number).padStart(2, '0');

function expectRoundTrip(key, text) {
  const value = unlessRefused(InvalidSettings, () => parse(key, text));
  const stored = unlessRefused(InvalidSettings, () => canonical({ key, text, source: '' }));
  expect(stored === undefined).toBe(value === undefined);
  if (stored === undefined) return;
  expect(parse(key, stored)).toEqual(value);
  expect(canonical({ key, text: stored, source: '' })).toBe(stored);
}

it('reads counts, shares and durations in each spelling', () => {
  forAll(
    between(1, 1e6),
    space,
    (count, gap) => void expect(parse('max', `${gap}"${count}"${gap}`)).toBe(count),
  );
  forAll(between(5, 99), space, (percent, gap) => {
    for (const text of [
      `${percent}${gap}%`,
      `${percent}`,
      `0.${two(percent)}`,
      `0,${two(percent)}`,
    ]) {
      expect(parse('cpu', text)).toBe(percent / 100);
    }
  });
  forAll(between(0, 23), between(0, 59), between(0, 59), space, (hours, minutes, seconds, gap) => {
    const text = [hours, 'H', minutes, 'min', seconds, 'seconds'].join(gap);
    expect(parse('warmup', text)).toBe(((hours * 60 + minutes) * 60 + seconds) * 1000);
  });
});

it('refuses any value as InvalidSettings, or stores a spelling that means the same', () => {
  const marks = [
    '.',
    ',',
    '%',
    ' ',
    '0',
    '0.',
    '+',
    '-',
    'e',
    'm',
    's',
    'h',
    '/',
    '#',
    '"',
    "'",
    '\u200b',
    'on',
  ];
  const long = [
    '0'.repeat(25),
    '9'.repeat(400),
    '123456789012345',
    'é'.repeat(900),
    ' '.repeat(2000),
  ];
  forAll(soup(...marks, ...long), (text) => {
    for (const key of KEYS) expectRoundTrip(key, text);
  });
  forAll(
    between(0, 30),
    fc.bigInt(0n, 10n ** 18n),
    fc.constantFrom('', '%', 's'),
    (zeros, digits, unit) => {
      for (const key of ['offset', 'cpu', 'sqs', 'warmup']) {
        expectRoundTrip(key, `0.${'0'.repeat(zeros)}${digits}${unit}`);
      }
    },
  );
});

const DAYS = ['sun', 'mon', 'tue', 'wed', 'thu', 'fri', 'sat'];
const clock = (minutes) => `${two(Math.floor(minutes / 60))}:${two(minutes % 60)}`;
const date = (day) => new Date(day * 86_400_000).toISOString().slice(0, 10);

it('reads floors with their parts in any order', () => {
  const floor = fc
    .record({
      day: between(0, 6),
      more: between(0, 6),
      start: between(0, 1439),
      length: between(1, 1439),
      first: between(20_000, 30_000),
      min: between(0, 1000),
      zone: fc.constantFrom('UTC', 'Europe/Berlin', 'America/Port-au-Prince', 'Etc/GMT-3'),
      dash: fc.constantFrom('-', ' - ', '..', '–', ' to '),
      order: fc.shuffledSubarray([0, 1, 2, 3, 4], { minLength: 5 }),
    })
    .map(({ day, more, start, length, first, min, zone, dash, order }) => {
      const end = (start + length) % 1440;
      const words = [
        DAYS[day] + dash + DAYS[(day + more) % 7],
        clock(start) + dash + clock(end),
        date(first) + dash + date(first + more),
        zone,
        `min=${min}`,
      ];
      const days = Array.from({ length: more + 1 }, (_, offset) => (day + offset) % 7).sort();
      const value = {
        days,
        hours: [start, end],
        dates: [first * 1440, (first + more + 1) * 1440],
        zone,
        min,
      };
      return { text: order.map((index) => words[index]).join(' '), value };
    });
  forAll(fc.array(floor, { minLength: 1, maxLength: 3 }), (floors) => {
    expect(parse('schedule', floors.map(({ text }) => text).join('; '))).toEqual(
      floors.map(({ value }) => value),
    );
  });
});

it('refuses any other schedule as InvalidSettings', () => {
  const words = [
    'mon',
    '-',
    '..',
    ',',
    ';',
    ' ',
    ':',
    '24:00',
    '08:00',
    '2026-02-30',
    '2026-03-01',
    'T',
    '*',
    'a/b',
  ];
  forAll(soup(...words), (text) => expectRoundTrip('schedule', `${text} UTC min=1`));
});

it('matches a pattern as a regular expression would', () => {
  const text = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 6 });
  forAll(
    text('a', 'b', '/', '*'),
    text('a', 'b', '/'),
    text('a', 'b', '/'),
    (pattern, id, filling) => {
      expect(matches(pattern, id)).toBe(new RegExp(`^${pattern.replaceAll('*', '.*')}$`).test(id));
      expect(matches(pattern, pattern.replaceAll('*', filling))).toBe(true);
    },
  );
});

it('gives a pattern one spelling, or refuses it as InvalidSettings', () => {
  forAll(soup('/', '*', 'Shop', 'web', '.', '-', ' ', '"'), (text) => {
    const pattern = unlessRefused(InvalidSettings, () => parsePattern(text));
    if (pattern) expect(parsePattern(pattern)).toBe(pattern);
  });
});

it('finds the master among other lines of a conf file', () => {
  const noise = fc.array(
    soup('--work_dir=', '# --master=old', '--zk=zk://other', '--master_x=', ' ').map(
      (line) => `${line}\n`,
    ),
  );
  const form = fc.constantFrom(
    '--master=@',
    ' --master @',
    '--master = "@"',
    "--master='@' \\",
    '--MASTER=@ # ours',
  );
  forAll(noise, noise, form, fc.domain(), (before, after, line, host) => {
    const master = `zk://${host}:2181/mesos`;
    expect(masterInConf([...before, line.replace('@', master), '\r\n', ...after].join(''))).toBe(
      master,
    );
  });
  forAll(soup('--master', '--zk', '=', ' ', '\n', '#', '\\', '"'), (text) => {
    expect(masterInConf(text) ?? 'none').toMatch(/^\S([^\r\n]*\S)?$/);
  });
});

it('answers any file with findings on its lines', () => {
  const words = [
    'apps: ',
    '\n',
    '  ',
    '/a: ',
    'max: ',
    '{',
    '}',
    '[',
    ']',
    ',',
    '&a ',
    '*a ',
    '<<: ',
    '- ',
    '? ',
    '!!set ',
  ];
  forAll(soup(...words, '!!omap ', '!!binary ', 'labels: {PACER_MAX: 5}\n', '---\n'), (text) => {
    for (const { line } of checkFile(text, 0)) {
      expect(text.split(/\r\n?|\n/)[line - 1]).toBeDefined();
    }
  });
});
