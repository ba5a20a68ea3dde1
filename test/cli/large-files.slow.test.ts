import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { MIB } from '../../lib/base/limits.js';
import { pacer } from '../support/cli.js';
import { tempDir } from '../support/servers.js';

const lines = (count, line) =>
  Array.from({ length: count }, (_, index) => `${line(index)}\n`).join('');
const anchors = (count, value) =>
  `_0: &a0 {max: 1}\n${lines(count, (n) => `_${n + 1}: &a${n + 1} ${value(`*a${n}`)}`)}`;
const BOMB = anchors(20, (alias) => `[${Array(9).fill(alias)}]`);

it.each([
  ['check', 'an endless file', undefined, 'over the limit of 4 MiB'],
  ['replay', 'an endless trace', undefined, 'over the limit of 64 MiB'],
  ['apply', 'deep lists', '['.repeat(MIB), 'deeper than the limit of 64 levels'],
  ['check', 'a dense file', `[${'0,'.repeat(MIB)}0]`, 'over the limit of 500000 keys'],
  [
    'check',
    'an alias bomb in an app',
    `${BOMB}id: /a\nlabels: {PACER_MAX: 5}\nenv: *a20`,
    'aliases stand for over',
  ],
  [
    'replay',
    'a row too many',
    '1700000000,1\n'.repeat(1_000_001),
    'over the limit of 1000000 rows',
  ],
])('%s refuses %s', async (command, _title, text, refusal) => {
  const dir = tempDir();
  const path = text ? join(dir, 'input') : '/dev/zero';
  if (text) writeFileSync(path, text);
  const env = { PACER_STATE_DIR: dir, NODE_OPTIONS: '--max-old-space-size=256' };
  const { code, stdout, stderr } = await pacer([command, path], env);
  expect([code, stdout + stderr]).toEqual([1, expect.stringContaining(refusal)]);
});
