// The figures and words that a report's text and its page share.

import { dateAndMinute, figure, money, percent } from '../../base/format.js';
import { groupBy } from '../../base/lists.js';
import { plural } from '../../base/text.js';
import { type FigureTable, isKnown, type Use, type Uses } from './figures.js';
import type { FleetReport } from './report.js';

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

/** The sentence that a report leads with. */
export function headline({ apps, totals: { saved, baseline, wouldSave } }: FleetReport): string {
  const inShadow = apps.filter(({ shadow }) => shadow).length;
  const share = baseline.cpuHours && percent(Math.abs(saved.cpuHours ?? 0) / baseline.cpuHours);
  const gain = gainOf(saved);
  const amount = `${amountText(saved)}${share ? ` (${share})` : ''}`;
  let first = 'Pacer saved nothing against the baseline';
  if (gain > 0) first = `Pacer saved ${amount} against the baseline${worthText(saved)}`;
  if (gain < 0) first = `Pacer used ${amount} more than the baseline${worthText(saved)}`;
  if (inShadow === 0) return `${first}.`;

  const those = `the ${inShadow === 1 ? 'app' : plural(inShadow, 'app')} in shadow`;
  if (!isKnown(wouldSave)) return `${first}, and ${those} could not be replayed.`;
  const added = gainOf(wouldSave);
  if (added === 0) return `${first}, and ${those} would save nothing.`;
  const would = added > 0 ? `save ${amountText(wouldSave)}` : `use ${amountText(wouldSave)} more`;
  return `${first}, and ${those} would ${would}${worthText(wouldSave)}.`;
}

/** Sums of many passes carry rounding errors, which are no saving. */
const gainOf = ({ cpuHours, instanceHours }: Use): number =>
  Number((cpuHours ?? instanceHours ?? 0).toFixed(4));

const amountText = (use: Use): string =>
  `${figure(Math.abs(gainOf(use)))} ${use.cpuHours === null ? 'instance' : 'CPU'}-hours`;

/** Memory is priced too, so the money need not go the same way as the CPUs. */
function worthText({ cost }: Use): string {
  if (cost === null) return '';
  return cost >= 0 ? `, worth ${money(cost)}` : `, at a cost of ${money(-cost)}`;
}

/** A row for each team if the report is by team, and otherwise for each app. */
export function mainTable({ apps, teams, totals }: FleetReport): FigureTable {
  const hasCost = totals.used.cost !== null;
  const savingHead = ['CPU-hours', 'At baseline', 'Saved', ...(hasCost ? ['Worth'] : [])];
  const savingCells = ({ used, baseline, saved }: Uses): string[] => [
    ...[used, baseline, saved].map(({ cpuHours }) => figure(cpuHours)),
    ...(hasCost ? [money(saved.cost)] : []),
  ];
  if (teams) {
    return {
      head: ['Team', 'Apps', ...savingHead, 'Shadow would save'],
      rows: teams.map((team) => [
        team.team,
        String(team.apps),
        ...savingCells(team),
        figure(team.wouldSave.cpuHours),
      ]),
    };
  }
  return {
    head: ['App', 'Baseline', ...savingHead, 'Replayed', 'Replay vs used'],
    rows: apps.map((app) => [
      app.shadow ? `${app.id} (shadow)` : app.id,
      String(app.baselineInstances ?? '-'),
      ...savingCells(app),
      figure(app.replayed.cpuHours),
      against(app.replayed, app.used),
    ]),
  };
}

export function totalsTable({ used, baseline, peak, replayed }: Uses): FigureTable {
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
      row('At baseline', baseline, against(baseline, used)),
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
    `Hours are those reserved. The baseline is the count that an app had before Pacer, and the peak its highest count.`,
    `"Replayed" runs the recorded load through Pacer ${settings}.`,
    lacking > 0 &&
      isKnown(totals.replayed) &&
      `The replayed total counts ${plural(lacking, 'app')} without a replay as used.`,
    totals.used.cost === null && 'For money, give --cpu-price and --memory-price.',
    unpriced > 0 && `CPU-hours and GiB-hours leave out ${plural(unpriced, 'app')}.`,
  ]
    .filter(Boolean)
    .join(' ');
}

const MOST_NAMED = 3;

/**
 * Each note with its apps. One that many apps share, such as a gap in the passes, stands once.
 */
export function noteRows({ apps }: FleetReport): { apps: string; code: string; text: string }[] {
  const all = apps.flatMap((app) => app.notes.map((remark) => ({ id: app.id, ...remark })));
  return [...groupBy(all, ({ text }) => text).values()].flatMap((same) => {
    if (same.length <= MOST_NAMED) {
      return same.map(({ id, ...remark }) => ({ apps: id, ...remark }));
    }
    return same.slice(0, 1).map(({ code, text }) => ({ apps: `${same.length} apps`, code, text }));
  });
}
