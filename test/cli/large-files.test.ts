import { expect, it } from 'vitest';
import { checkFile } from '../support/files.js';

const lines = (count, line) =>
  Array.from({ length: count }, (_, index) => `${line(index)}\n`).join('');
const anchors = (count, value) =>
  `_0: &a0 {max: 1}\n${lines(count, (n) => `_${n + 1}: &a${n + 1} ${value(`*a${n}`)}`)}`;

it.each([
  ['deep maps', lines(100, (n) => `${' '.repeat(n)}a:`), 'deeper than the limit'],
  [
    'a chain of merges',
    `${anchors(100, (alias) => `{<<: ${alias}}`)}apps: {/a: *a100}`,
    'with its aliases it is nested',
  ],
  [
    'a chain of groups',
    `${anchors(100, (alias) => `{groups: [${alias}]}`)}groups: *a100`,
    'with its aliases it is nested',
  ],
  [
    'a long value used often',
    `_a: &a ${'x'.repeat(100_000)}\napps: [${Array(50).fill('*a')}]`,
    'aliases stand for over',
  ],
  ['an anchor that holds itself', 'apps: &a {/a: *a}', 'inside its own anchor'],
  ['a long id', `{"apps": {"a${'/'.repeat(100_000)}a": {"max": 1}}}`, 'is not an app id'],
])('finds one fault in %s', (_title, text, refusal) => {
  expect(checkFile(text, 0)).toMatchObject([
    { level: 'fault', message: expect.stringContaining(refusal) },
  ]);
});

it('takes one anchor for thousands of apps', () => {
  const apps = lines(2000, (n) => `  /a${n}: {<<: *base}`);
  expect(checkFile(`_base: &base {max: 5}\napps:\n${apps}`, 0)).toEqual([]);
});

it("follows aliases and merges to an app's ports", () => {
  const app = (port) => `
_ports: &ports [{name: web}, {name: admin}]
_base: &base {portDefinitions: *ports}
_app: &app {<<: *base, id: /a, labels: {PACER_MAX: 5, PACER_HTTP: 80%, PACER_HTTP_PORT: ${port}}}
apps: [*app]`;
  expect(checkFile(app('admin'), 0)).toEqual([]);
  expect(checkFile(app('other'), 0)).toMatchObject([{ message: expect.stringContaining('admin') }]);
});
