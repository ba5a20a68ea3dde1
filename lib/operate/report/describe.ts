// The figures and words that a report's text and its page share.

import { dateAndMinute, percent } from '../../base/format.js';
import { groupBy } from '../../base/lists.js';
import { plural } from '../../base/text.js';
import type { AppReview } from './app.js';
import { isKnown, type Use, type Uses } from './figures.js';
import type { FleetReport } from './report.js';

/** Small figures keep their decimals, so that a short history doesn't read as zeros. */
export function figure(value: number | null): string {
  if (value === null) return '-';
  return value.toLocaleString(
    'en',
    value < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 },
  );
}

export const money = (value: number | null): string =>
  value?.toLocaleString('en', { minimumFractionDigits: 2, maximumFractionDigits: 2 }) ?? '-';

/** How one use compares with another, in words such as `37% less`. */
export function against(use: Use, base: Use): string {
  const key = base.cpuHours ? 'cpuHours' : 'instanceHours';
  const [value, whole] = [use[key], base[key]];
  if (value === null || !whole) return '-';
  const change = value / whole - 1;
  if (Math.abs(change) < 0.0005) return 'the same';
  return `${percent(Math.abs(change))} ${change < 0 ? 'less' : 'more'}`;
}

export function describeSpan({ from, to, apps }: FleetReport): string {
  const inShadow = apps.filter(({ shadow }) => shadow).length;
  const shadow = inShadow > 0 ? `, ${inShadow} in shadow` : '';
  return `${plural(apps.length, 'app')}${shadow}, from ${dateAndMinute(from)} to ${dateAndMinute(to)} UTC`;
}

export const APP_HEADINGS = [
  'App',
  'Instance-hours',
  'CPU-hours',
  'At peak',
  'Replayed',
  'Used vs peak',
  'Replay vs used',
];

export const appCells = ({ id, shadow, used, peak, replayed }: AppReview): string[] => [
  shadow ? `${id} (shadow)` : id,
  ...[used.instanceHours, used.cpuHours, peak.cpuHours, replayed.cpuHours].map(figure),
  against(used, peak),
  against(replayed, used),
];

export function totalsTable({ used, peak, replayed }: Uses): { head: string[]; rows: string[][] } {
  const hasCost = used.cost !== null;
  const row = (name: string, use: Use, comparison: string): string[] => [
    name,
    ...[use.instanceHours, use.cpuHours, use.gibHours].map(figure),
    ...(hasCost ? [money(use.cost)] : []),
    comparison,
  ];
  return {
    head: [
      'Total',
      'Instance-hours',
      'CPU-hours',
      'GiB-hours',
      ...(hasCost ? ['Cost'] : []),
      'Vs used',
    ],
    rows: [
      row('Used', used, ''),
      row('Held at peak', peak, against(peak, used)),
      row('Replayed', replayed, against(replayed, used)),
    ],
  };
}

export function legendOf({ tried, apps, totals }: FleetReport): string {
  const settings =
    tried.length > 0 ? `with ${tried.join(' ')}` : "with each app's present settings";
  const lacking = apps.filter(({ replayed }) => !isKnown(replayed)).length;
  const unpriced = apps.filter(({ used }) => used.cpuHours === null).length;
  return [
    `Hours are those reserved. "At peak" holds each app's highest count throughout.`,
    `"Replayed" runs the recorded load through Pacer ${settings}.`,
    lacking > 0 &&
      isKnown(totals.replayed) &&
      `The replayed total counts ${plural(lacking, 'app')} without a replay as used.`,
    unpriced > 0 && `CPU-hours and GiB-hours leave out ${plural(unpriced, 'app')}.`,
  ]
    .filter(Boolean)
    .join(' ');
}

const MOST_NAMED = 3;

/**
 * Each remark with its apps. A note that many apps share, such as a gap in the passes, stands once.
 */
export function remarkRows(
  { apps }: FleetReport,
  kind: 'advice' | 'notes',
): { apps: string; code: string; text: string }[] {
  const all = apps.flatMap((app) => app[kind].map((remark) => ({ id: app.id, ...remark })));
  return [...groupBy(all, ({ text }) => text).values()].flatMap((same) => {
    if (kind === 'advice' || same.length <= MOST_NAMED) {
      return same.map(({ id, ...remark }) => ({ apps: id, ...remark }));
    }
    return same.slice(0, 1).map(({ code, text }) => ({ apps: `${same.length} apps`, code, text }));
  });
}
