import { bytes, clockTime, decimal } from '../../base/format.js';
import { MIB } from '../../base/limits.js';
import { sum } from '../../base/lists.js';
import { plural, printable } from '../../base/text.js';
import type { Survey, SurveyedApp } from '../../operate/look/survey.js';
import { describeFigure } from '../../pool/figure.js';
import { type Cell, paragraph, renderBriefTable, renderTable, type Screen } from '../table.js';

const COLUMNS = ['APP', 'COUNT', 'NEEDS', 'CPUS USED', 'MEMORY USED', 'NOTES'];

const cpus = (amount: number | null): string => (amount === null ? '?' : decimal(amount));
const memory = (mib: number | null): string => (mib === null ? '?' : bytes(mib * MIB));

/** The CPUs that scaling to the need would free. It is negative for an app that would grow. */
const freedBy = ({ scalable, reservedCpus, neededCpus }: SurveyedApp): number =>
  scalable && reservedCpus !== null && neededCpus !== null ? reservedCpus - neededCpus : 0;

function rowOf(app: SurveyedApp): Cell[] {
  const { id, instances, needed, managed, scalable, hazards } = app;
  const hasOptedOut = !managed && !scalable && hazards.length === 0;
  const notes = [
    ...(managed ? ['managed'] : []),
    ...(hasOptedOut ? ['opted out'] : []),
    ...new Set(hazards.map(({ code }) => code)),
  ];
  return [
    id,
    String(instances),
    { text: String(needed ?? '?'), colour: freedBy(app) < 0 ? 'yellow' : undefined },
    `${cpus(app.usedCpus)} of ${cpus(app.reservedCpus)}`,
    `${memory(app.usedMem)} of ${memory(app.reservedMem)}`,
    notes.join(', '),
  ];
}

function counted(apps: readonly SurveyedApp[]): string {
  const pods = apps.filter(({ pod }) => pod).length;
  return [
    ...(pods < apps.length ? [plural(apps.length - pods, 'app')] : []),
    ...(pods > 0 ? [plural(pods, 'pod')] : []),
  ].join(' and ');
}

function describeTotals({ apps, totals, podsUnknown }: Survey): string {
  const managed = apps.filter((app) => app.managed).length;
  const unmeasured = apps.filter(({ usedCpus }) => usedCpus === null);
  return [
    `${counted(apps)}, ${managed} managed.`,
    `CPUs: ${cpus(totals.reservedCpus)} reserved, ${cpus(totals.usedCpus)} used, ${cpus(totals.neededCpus)} needed.`,
    `Memory: ${memory(totals.reservedMem)} reserved, ${memory(totals.usedMem)} used.`,
    ...(unmeasured.length > 0 ? [`The use of ${counted(unmeasured)} is unknown.`] : []),
    ...(podsUnknown ? ['Marathon did not list its pods: pacer check says why.'] : []),
  ].join(' ');
}

function describeEffect({ apps }: Survey): string[] {
  const freed = apps.map(freedBy).filter((amount) => amount > 0);
  const added = apps.map(freedBy).filter((amount) => amount < 0);
  const effects = [
    ...(freed.length > 0
      ? [`free ${cpus(sum(freed))} CPUs in ${plural(freed.length, 'app')}`]
      : []),
    ...(added.length > 0
      ? [`add ${cpus(-sum(added))} CPUs to ${plural(added.length, 'app')}`]
      : []),
  ];
  if (effects.length === 0) return [];
  const leftAlone = apps.filter(({ scalable }) => !scalable);
  const except = leftAlone.length > 0 ? ` It would leave ${counted(leftAlone)} alone.` : '';
  return [`At this load, Pacer would ${effects.join(', and ')}.${except}`];
}

function describeAgents({ capacity }: Survey): string[] {
  if (!capacity) return [];
  return capacity.figure
    ? [`${describeFigure(capacity.figure)} "pacer capacity" says more.`]
    : [`How many agents are needed is not known: ${capacity.fault}.`];
}

export function renderSurvey(survey: Survey, screen: Screen): string {
  const { apps, at, next } = survey;
  // The command is not wrapped, so that it can be pasted.
  const ending = `${paragraph(`${next.why}:`, screen)}\n\n  ${printable(next.command)}`;
  if (apps.length === 0) return `Marathon has no apps.\n\n${ending}`;

  const mostFreedFirst = apps.toSorted((a, b) => freedBy(b) - freedBy(a));
  const hazards = apps.flatMap(({ id, hazards }) => hazards.map(({ text }) => [id, text]));
  const summary = [
    describeTotals(survey),
    ...describeEffect(survey),
    ...describeAgents(survey),
    `This is one moment, ${clockTime(Date.parse(at))}: a peak may need more. Nothing was stored.`,
  ];
  return [
    renderBriefTable(COLUMNS, mostFreedFirst.map(rowOf), screen, COLUMNS.indexOf('MEMORY USED')),
    ...(hazards.length > 0 ? [renderTable(['APP', 'HAZARD'], hazards, screen)] : []),
    summary.map((line) => paragraph(line, screen)).join('\n'),
    ending,
  ].join('\n\n');
}
