import { plural } from '../../base/text.js';
import type { AppReport, Outcome, Report, SignalReport } from '../../decision/report.js';
import { allHandedBack, SHADOW_NOTICE, whyText } from '../../decision/report.js';
import { formatValue } from '../../signals/reading.js';
import { unitOfSignal } from '../../signals/registry.js';

import { type Cell, type Colour, paragraph, renderTable, type Screen } from '../table.js';

/** Apps are listed in this order, so that failures come first. */
const OUTCOMES: Record<Outcome, Colour | undefined> = {
  failed: 'red',
  scaled: 'green',
  'would-scale': 'cyan',
  held: undefined,
};

export const HOW_TO_MANAGE = `No app is managed yet. To manage one, give it a label in Marathon:

  "labels": { "PACER_MAX": "10" }

or store the same, which restarts nothing:

  pacer set /shop/web max=10

Pacer then keeps its CPU near 80% with 1 to 10 instances.

To see first what each app reserves, uses and needs:

  pacer survey`;

function signalText(signal: SignalReport): string {
  const { name, value, target, measured, tasks } = signal;
  const coverage = value !== null && measured < tasks ? ` (${measured} of ${tasks})` : '';
  return `${name} ${value === null ? '?' : formatValue(unitOfSignal(signal), value)}/${formatValue(unitOfSignal(signal), target)}${coverage}`;
}

export const APP_COLUMNS = ['APP', 'COUNT', 'NOW/TARGET', 'ACTION', 'WHY'];

export function appRow(app: AppReport): Cell[] {
  const { id, from, to, outcome, signals } = app;
  return [
    id,
    from === to ? String(from) : `${from} -> ${to}`,
    signals.map(signalText).join(', ') || '-',
    { text: outcome, colour: OUTCOMES[outcome] },
    whyText(app),
  ];
}

export function renderPass(report: Report, screen: Screen): string {
  if (report.skipped) return 'Skipped: another pass is running.';
  if (report.apps.length === 0) {
    return report.handedBack ? paragraph(allHandedBack(report.handedBack), screen) : HOW_TO_MANAGE;
  }

  const groups = Object.keys(OUTCOMES)
    .map((outcome) => ({ outcome, apps: report.apps.filter((app) => app.outcome === outcome) }))
    .filter(({ apps }) => apps.length > 0);
  const counts = groups.map(({ outcome, apps }) => `${apps.length} ${outcome}`).join(', ');
  const summary = `${plural(report.apps.length, 'app')} at ${report.startedAt.slice(11, 19)} UTC: ${counts}.`;
  return [
    renderTable(
      APP_COLUMNS,
      groups.flatMap(({ apps }) => apps.map(appRow)),
      screen,
    ),
    paragraph(report.dryRun ? `${summary} Dry run: nothing was changed.` : summary, screen),
    ...(report.inheritsShadow ? [paragraph(SHADOW_NOTICE, screen)] : []),
  ].join('\n\n');
}
