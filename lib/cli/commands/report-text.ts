import { stringify } from 'csv-stringify/sync';
import { printable } from '../../base/text.js';
import { describeAgents } from '../../operate/report/agents.js';
import type { AppReview } from '../../operate/report/app.js';
import {
  describeSpan,
  headline,
  legendOf,
  mainTable,
  noteRows,
  totalsTable,
} from '../../operate/report/describe.js';
import type { TeamReview, Uses } from '../../operate/report/figures.js';
import { describePods, podsTable } from '../../operate/report/pods.js';
import { adviceRows } from '../../operate/report/ranking.js';
import type { Remark } from '../../operate/report/remarks.js';
import type { FleetReport } from '../../operate/report/report.js';
import { paragraph, renderTable, type Screen } from '../table.js';

/** A piece of advice names no more apps than this. */
const MOST_ADVISED = 10;

export function renderReport(report: FleetReport, screen: Screen): string {
  // A row of figures is never wrapped.
  const figures = (head: string[], rows: string[][]): string =>
    renderTable(
      head.map((heading) => heading.toUpperCase()),
      rows,
      { colour: screen.colour },
    );
  const advice = adviceRows(report.apps, MOST_ADVISED).map(({ apps, worth, text }) => [
    apps,
    worth,
    text,
  ]);
  const notes = noteRows(report).map(({ apps, text }) => [apps, text]);
  // The totals come last, where a long list of apps leaves them in view.
  const totals = totalsTable(report.totals);
  const main = mainTable(report);
  const pods = podsTable(report.pods);
  return [
    paragraph(headline(report), screen),
    report.agents && paragraph(describeAgents(report.agents), screen),
    paragraph(describeSpan(report), screen),
    figures(main.head, main.rows),
    pods.rows.length > 0 &&
      `${paragraph(describePods(report.pods), screen)}\n${figures(pods.head, pods.rows)}`,
    advice.length > 0 && renderTable(['APP', 'WORTH', 'ADVICE'], advice, screen),
    notes.length > 0 && renderTable(['APP', 'WHAT ITS FIGURES REST ON'], notes, screen),
    figures(totals.head, totals.rows),
    paragraph(legendOf(report), screen),
  ]
    .filter(Boolean)
    .join('\n\n');
}

/** Sums of many passes carry rounding errors in their last digits. */
const rounded = (value: number | null): number | null =>
  value && (Number(Number(value.toFixed(9)).toPrecision(9)) || 0);

const MEASURES = ['instanceHours', 'cpuHours', 'gibHours', 'cost'] as const;

/** For example, the CPU-hours of `peak` are `peakCpuHours`. Those of `used` are plain `cpuHours`. */
const fieldsOf = (uses: Uses, courses: readonly (keyof Uses)[]): Record<string, number | null> =>
  Object.fromEntries(
    MEASURES.flatMap((measure) =>
      courses.map((course) => [
        course === 'used'
          ? measure
          : course + measure.replace(/^./, (first) => first.toUpperCase()),
        rounded(uses[course][measure]),
      ]),
    ),
  );

const useFields = (uses: Uses) => fieldsOf(uses, ['used', 'peak', 'replayed']);
const savingFields = (uses: Uses) => fieldsOf(uses, ['baseline', 'saved', 'wouldSave']);

/** Spreadsheets go by a column's place, so new fields are added at the end. */
const appFields = (app: AppReview) => ({
  id: app.id,
  shadow: app.shadow,
  hours: rounded(app.hours),
  peakInstances: app.peakInstances,
  ...useFields(app),
  hoursAtMax: rounded(app.hoursAtMax),
  advice: app.advice.map(({ code, text, worth }) => ({
    code,
    text,
    worth: worth && {
      cpuHours: rounded(worth.cpuHours),
      gibHours: rounded(worth.gibHours),
      cost: rounded(worth.cost),
    },
  })),
  notes: app.notes,
  team: app.team,
  baseline: app.baselineInstances,
  ...savingFields(app),
});

const teamFields = (team: TeamReview) => ({
  team: team.team,
  apps: team.apps,
  ...savingFields(team),
  ...useFields(team),
});

/** The public shape of `pacer report --json`. */
export const reportJson = ({
  from,
  to,
  apps,
  teams,
  pods,
  agents,
  totals,
}: FleetReport): object => ({
  from: new Date(from).toISOString(),
  to: new Date(to).toISOString(),
  apps: apps.map(appFields),
  teams: teams?.map(teamFields),
  pods: pods.map(({ id, instances, cpus, mem }) => ({
    id,
    scalable: false,
    instances,
    reservedCpus: cpus,
    reservedMem: mem,
  })),
  agents,
  totals: { ...useFields(totals), ...savingFields(totals) },
});

/**
 * A row for each app or team, with the fields of the JSON. No cell can run as a formula in a spreadsheet.
 */
export function reportCsv({ apps, teams }: FleetReport): string {
  const codes = (remarks: Remark[]): string => remarks.map(({ code }) => code).join(' ');
  const rows =
    teams?.map(teamFields) ??
    apps.map((app) => ({
      ...appFields(app),
      id: printable(app.id),
      shadow: String(app.shadow),
      advice: codes(app.advice),
      notes: codes(app.notes),
    }));
  // Where spreadsheets split at semicolons, an unquoted one would start a cell of its own.
  return stringify(rows, { header: true, escape_formulas: true, quoted_match: ';', eof: false });
}
