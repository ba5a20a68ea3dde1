import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { readWithFindings } from '../../lib/operate/check/read-files.js';
import { canonical } from '../../lib/settings/entry.js';
import { readSettingsFile } from '../../lib/settings/settings-file.js';
import { pacer } from '../support/cli.js';
import { tempDir } from '../support/servers.js';

const YAML = `apps:
  # Don't go below two.
  /web:
    max: 10 # at most
    cpu: 70 %
    schedule:
      - "Mon-Fri 08:00-18:00 UTC min=2"
  '/api': { max: 5, min: 2 }
`;
const JSON_FILE = JSON.stringify({ apps: { '/web': { max: 10, cpu: '70 %' } } }, null, 2);
const FENCE = '```';

function read(text) {
  const { value = [], findings } = readWithFindings(text, readSettingsFile);
  const settings = value.flatMap(({ scope, entries }) =>
    entries.map(({ key, text }) => `${scope} ${key}=${text}`),
  );
  return { settings, findings };
}

const PASTED = {
  'a no-break space after each colon': (text) => text.replaceAll(': ', ':\u00a0'),
  'no-break spaces as indentation': (text) => text.replaceAll('  ', '\u00a0 '),
  'no-break spaces only': (text) => text.replaceAll(' ', '\u00a0'),
  'narrow spaces': (text) => text.replaceAll(' ', '\u202f'),
  'em spaces': (text) => text.replaceAll(' ', '\u2003'),
  'ideographic spaces': (text) => text.replaceAll(' ', '\u3000'),
  'zero-width spaces': (text) => text.replaceAll(': ', ':\u200b ').replace(/^/gm, '\u200b'),
  'line separators': (text) => text.replaceAll('\n', '\u2028'),
  'a fence': (text) => `${FENCE}yaml\n${text}\n${FENCE}\n`,
  'a fence of tildes, on Windows': (text) => `\n~~~\n${text}\n~~~\n\n`.replaceAll('\n', '\r\n'),
  'an indented fence': (text) => `${FENCE}\n${text}\n${FENCE}`.replace(/^/gm, '   '),
  'half a fence': (text) => `${text}\n${FENCE}`,
};

it.each(Object.entries(PASTED))("gives the clean file's result with %s", (_name, paste) => {
  for (const clean of [YAML, JSON_FILE]) {
    expect(read(clean).settings).toContain('/web max=10');
    expect(read(paste(clean))).toEqual({ settings: read(clean).settings, findings: [] });
  }
});

it('keeps the line numbers of a file in a fence', () => {
  expect(read(`${FENCE}\napps:\n  /web:\n    mni: 2\n${FENCE}`).findings).toMatchObject([
    { line: 4, message: expect.stringContaining('did you mean min?') },
  ]);
});

it.each([
  [`Try this:\n${FENCE}yaml\n${YAML}${FENCE}\n`, 2],
  [`${FENCE}\n${YAML}${FENCE}\nThat should do.\n`, 10],
  [`${FENCE}\n${YAML}${FENCE}\n${FENCE}\n${YAML}${FENCE}\n`, 10],
])('names a fence that has text around it, in file %#', (text, line) => {
  expect(read(text)).toMatchObject({
    settings: [],
    findings: [{ line, message: expect.stringContaining('Markdown fence') }],
  });
});

it('keeps the odd spaces that a query has in quotes, and no others', () => {
  const text = 'sum\u00a0(up{team="a\u00a0b"})';
  const plain = 'sum (up{team="a\u00a0b"})';
  expect(canonical({ key: 'prometheus_query', text, source: 'label' })).toBe(plain);
  expect(read(`apps:\n  /web:\n    prometheus_query: ${text}`).settings).toEqual([
    `/web prometheus_query=${plain}`,
  ]);
});

it('check accepts a pasted file', async () => {
  const path = join(tempDir(), 'pacer.yml');
  writeFileSync(path, `${FENCE}yaml\n${YAML.replaceAll(' ', '\u00a0')}${FENCE}\n`);
  expect(await pacer(['check', path])).toMatchObject({ code: 0, stderr: '' });
});
