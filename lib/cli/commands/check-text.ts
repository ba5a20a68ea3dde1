import { printable } from '../../base/text.js';
import type { Check } from '../../operate/check/check.js';
import type { CheckedFile } from '../../operate/check/check-file.js';
import type { Finding } from '../../settings/document.js';
import { renderTable, type Screen } from '../table.js';

/** In the form that editors and CI systems turn into a link. */
export const findingLine = (path: string, { line, level, message }: Finding): string =>
  printable(`${path}:${line}: ${level === 'fault' ? 'error' : level}: ${message}`);

const COLOURS = { ok: 'green', warning: 'yellow', fault: 'red' } as const;

export const renderChecks = (checks: readonly Check[], screen: Screen): string =>
  renderTable(
    ['CHECK', 'RESULT', 'DETAIL'],
    checks.map(({ name, level, detail, fix }) => [
      name,
      { text: level, colour: COLOURS[level] },
      fix ? `${detail}. Fix: ${fix}` : detail,
    ]),
    screen,
  );

export function renderFindings({ file, findings }: CheckedFile): string {
  if (findings.length === 0) return `${printable(file)}: ok`;
  return findings.map((finding) => findingLine(file, finding)).join('\n');
}
