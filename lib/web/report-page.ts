import { figure, money } from '../base/format.js';
import { describeAgents } from '../operate/report/agents.js';
import {
  against,
  describeSpan,
  headline,
  legendOf,
  mainTable,
  noteRows,
  totalsTable,
} from '../operate/report/describe.js';
import { isKnown, type Use } from '../operate/report/figures.js';
import { describePods, podsTable } from '../operate/report/pods.js';
import { adviceRows } from '../operate/report/ranking.js';
import type { FleetReport } from '../operate/report/report.js';
import { chartFigure } from './chart.js';
import { renderDocument } from './document.js';
import { figuresTable, type Html, html, type Tile, tiles } from './html.js';

/** `pacer report --html`. */
export function reportPage(report: FleetReport): string {
  const totals = totalsTable(report.totals);
  const main = mainTable(report);
  const pods = podsTable(report.pods);
  return renderDocument(
    'Report',
    html`<main>
      <h1>What the apps used, and what Pacer saves</h1>
      <p>${headline(report)}</p>
      ${report.agents && html`<p>${describeAgents(report.agents)}</p>`}
      <p class="faint">${describeSpan(report)}</p>
      ${tiles(headlines(report))}
      ${report.series.used.some((value) => value !== null) && cpuChart(report)}
      ${figuresTable(totals.head, totals.rows)}
      <p class="faint">${legendOf(report)}</p>
      ${remarks('Advice, and what it is worth', adviceRows(report.apps))}
      <h2>${report.teams ? 'Teams' : 'Apps'}</h2>
      ${figuresTable(main.head, main.rows)}
      ${pods.rows.length > 0 && html`<h2>Pods</h2><p>${describePods(report.pods)}</p>${figuresTable(pods.head, pods.rows)}`}
      ${remarks('What the figures rest on', noteRows(report))}
    </main>`,
  );
}

function headlines({ totals: { used, baseline, replayed }, tried }: FleetReport): Tile[] {
  const amount = ({ cpuHours, cost }: Use): string =>
    `${figure(cpuHours)} CPU-hours${cost === null ? '' : `, costing ${money(cost)}`}`;
  return [
    { name: 'Instance-hours used', figure: figure(used.instanceHours), note: amount(used) },
    {
      name: 'Used, against the baseline',
      figure: against(used, baseline),
      note: `At baseline: ${amount(baseline)}`,
    },
    {
      name: `Replayed${tried.length > 0 ? ` with ${tried.join(' ')}` : ''}, against used`,
      figure: against(replayed, used),
      note: isKnown(replayed) ? `Replayed: ${amount(replayed)}` : 'No app could be replayed',
    },
  ];
}

const cpuChart = ({
  series: { start, step, used, baseline, replayed },
  totals,
}: FleetReport): Html =>
  chartFigure({
    title: 'Reserved CPUs over time',
    unit: 'reserved CPUs',
    start,
    step,
    series: [
      { name: 'Used', style: 'load', values: used },
      {
        name: 'Replayed',
        style: 'capacity',
        values: isKnown(totals.replayed) ? replayed : used.map(() => null),
      },
      { name: 'At baseline', style: 'reference', values: baseline },
    ],
  });

const remarks = (
  heading: string,
  rows: { apps: string; worth?: string; text: string }[],
): Html | false =>
  rows.length > 0 &&
  html`<h2>${heading}</h2>
    <table class="cards"><tbody>${rows.map(
      ({ apps, worth, text }) =>
        html`<tr><th scope="row" class="name">${apps}</th>${worth && html`<td class="short">${worth}</td>`}<td class="long">${text}</td></tr>`,
    )}</tbody></table>`;
