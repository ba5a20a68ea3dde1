import { HOUR, MINUTE } from '../../base/clock.js';
import { dateAndMinute, figure, money, percent, timeSpan } from '../../base/format.js';
import { plural, printable, shorten } from '../../base/text.js';
import type { Estimate, Figures, Measure } from '../../operate/what-if/app.js';
import type { ChangedApp, WhatIf } from '../../operate/what-if/what-if.js';
import { paragraph, renderTable, type Screen } from '../table.js';

/** Marks text that a user wrote. */
type Literal = (text: string) => string;
type Side = Figures & Partial<Pick<Estimate, 'ranges'>>;

/** A comment on GitHub holds 65,536 characters. */
const MOST_MARKDOWN = 60_000;

function cell(side: Side, measure: Measure): string {
  const format = measure === 'cost' ? money : figure;
  return side.ranges?.[measure]?.map(format).join(' to ') ?? format(side[measure]);
}

function changeOf(before: number | null, after: number | null): string {
  if (!before || after === null) return '-';
  const change = after / before - 1;
  if (Math.abs(change) < 0.0005) return 'the same';
  return `${percent(Math.abs(change))} ${change < 0 ? 'less' : 'more'}`;
}

const hasTotal = (apps: readonly ChangedApp[]): boolean =>
  apps.filter(({ now, withFiles }) => now.cpuHours !== null && withFiles.cpuHours !== null).length >
  1;

function tableOf({ apps, totals }: WhatIf, literal: Literal): { head: string[]; rows: string[][] } {
  const hasCost = apps.some(({ now }) => now.cost !== null || now.ranges.cost);
  const measure = hasCost ? 'cost' : 'cpuHours';
  const row = (name: string, { now, withFiles }: Record<'now' | 'withFiles', Side>): string[] => [
    name,
    cell(now, measure),
    cell(withFiles, measure),
    changeOf(now[measure], withFiles[measure]),
    cell(now, 'overloadedMinutes'),
    cell(withFiles, 'overloadedMinutes'),
  ];
  const rows = apps.map((app) => row(literal(app.id) + (app.shadow ? ' (shadow)' : ''), app));
  return {
    head: [
      'App',
      hasCost ? 'Cost now' : 'CPU-hours now',
      'With files',
      'Change',
      'Overloaded minutes now',
      'With files',
    ],
    rows: hasTotal(apps) ? [...rows, row('Total', totals)] : rows,
  };
}

function summaryOf({ apps, from, to }: WhatIf): string {
  if (apps.length === 0) return "These files change no app's settings.";
  const changed = `These files change ${plural(apps.length, 'app')}`;
  if (from === to) return `${changed}.`;
  return `${changed}. The figures are for the load from ${dateAndMinute(from)} to ${dateAndMinute(to)} UTC.`;
}

function detailsOf(app: ChangedApp, { from, to }: WhatIf, literal: Literal): string {
  const { change, settings, whyNot, hours } = app;
  const edits = settings.map((one) => {
    const pair = literal(`${one.key}=${shorten(one.to ?? one.from ?? '', 120)}`);
    if (one.to === null) return `no ${pair}`;
    return one.from === null ? pair : `${pair} (was ${literal(shorten(one.from, 120))})`;
  });
  const isShorter = hours > 0 && hours * HOUR < 0.95 * (to - from);
  return [
    change === 'dropped'
      ? 'No longer managed.'
      : `${change === 'enrolled' ? 'Newly managed: ' : ''}${edits.join(', ')}.`,
    isShorter && `Its history covers ${timeSpan(Math.ceil(hours * 60) * MINUTE)}.`,
    whyNot.length > 0 && `Not all can be said: ${whyNot.join('; ')}.`,
  ]
    .filter(Boolean)
    .join(' ');
}

const legendOf = ({ apps, sawLabels }: WhatIf): string =>
  [
    apps.some(({ hours }) => hours > 0) &&
      'The replay takes the cluster to have room, and leaves out pauses and timed settings.',
    apps.some(({ shadow }) => shadow) && 'An app that stays in shadow is shown as if it were live.',
    hasTotal(apps) &&
      apps.some(({ whyNot }) => whyNot.length > 0) &&
      'A total has only the apps with one figure on each side.',
    !sawLabels &&
      'Marathon could not be asked, so only apps that Pacer has recorded are here, with the labels that it could infer.',
  ]
    .filter(Boolean)
    .join(' ');

export function renderWhatIf(report: WhatIf, screen: Screen): string {
  const { head, rows } = tableOf(report, printable);
  const details = report.apps.map((app) => [app.id, detailsOf(app, report, printable)]);
  const headings = head.map((heading) => heading.toUpperCase());
  return [
    paragraph(summaryOf(report), screen),
    rows.length > 0 && renderTable(headings, rows, { colour: screen.colour }),
    rows.length > 0 && renderTable(['APP', 'WHAT CHANGES'], details, screen),
    paragraph(legendOf(report), screen),
  ]
    .filter(Boolean)
    .join('\n\n');
}

/** Nothing in a code span is markup, a link or a mention, so long as no backtick in it ends it. */
function codeSpan(text: string): string {
  const shown = printable(text);
  const longest = Math.max(0, ...(shown.match(/`+/g) ?? []).map(({ length }) => length));
  const [fence, space] = ['`'.repeat(longest + 1), longest > 0 ? ' ' : ''];
  return `${fence}${space}${shown}${space}${fence}`;
}

export function whatIfMarkdown(report: WhatIf, shown = report.apps.length): string {
  const { apps } = report;
  // In a table, a bar ends the cell even inside a code span.
  const { head, rows } = tableOf(report, (id) => codeSpan(id.replaceAll('|', '\\u007c')));
  const alignment = head.map((_, column) => (column === 0 ? '---' : '---:'));
  const table = [head, alignment, ...rows.toSpliced(shown, apps.length - shown)];
  const text = [
    summaryOf(report),
    rows.length > 0 && table.map((cells) => `| ${cells.join(' | ')} |`).join('\n'),
    apps
      .slice(0, shown)
      .map((app) => `- ${codeSpan(app.id)}: ${detailsOf(app, report, codeSpan)}`)
      .join('\n'),
    shown < apps.length &&
      `There is no room for ${plural(apps.length - shown, 'more app')}, which the totals include.`,
    legendOf(report),
  ]
    .filter(Boolean)
    .join('\n\n');
  return text.length > MOST_MARKDOWN && shown > 0
    ? whatIfMarkdown(report, Math.floor(shown / 2))
    : text;
}

/** The public shape of `pacer report --settings --json`. */
export const whatIfJson = ({ from, to, apps, totals, warnings }: WhatIf): object => ({
  from: new Date(from).toISOString(),
  to: new Date(to).toISOString(),
  apps,
  totals,
  warnings,
});
