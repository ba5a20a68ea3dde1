import { decimal, percent } from '../../base/format.js';
import { printable, shortTaskId } from '../../base/text.js';
import type { AppReport } from '../../decision/report.js';
import { whyText } from '../../decision/report.js';

import type { Explanation, TaskExplanation } from '../../operate/look/explain.js';
import { hasValue } from '../../signals/reading.js';
import { paint, paragraph, renderTable, type Screen } from '../table.js';
import { renderChanges } from './history-text.js';
import { renderStore, whenAndAgo } from './status-text.js';

function describeDecision(app: AppReport): string {
  const count = app.from === app.to ? `at ${app.from}` : `${app.from} -> ${app.to}`;
  return `${app.outcome} ${count}: ${whyText(app)}`;
}

const valuesOf = ({ samples }: TaskExplanation): string =>
  Object.entries(samples)
    .map(([signal, sample]) => {
      if (!hasValue(sample)) return `${signal} none: ${sample.missing}`;
      const assumed = sample.assumed ? ` (${sample.assumed})` : '';
      return `${signal} ${percent(sample.value)}${assumed}`;
    })
    .join('; ');

export function renderExplanation(explanation: Explanation, now: number, screen: Screen): string {
  const { id, lastDecision, dryRun, error, settings, tasks, loads, steps, room, changes } =
    explanation;
  const section = (title: string, body: string): string =>
    `${paint(screen, 'cyan', title)}\n${body}`;
  const table = (title: string, head: string[], rows: string[][]): string[] =>
    rows.length > 0 ? [section(title, renderTable(head, rows, screen))] : [];
  const bounds = loads.map(({ signal, low, high }) => [signal, decimal(low), decimal(high)]);

  return [
    `${paint(screen, 'bold', printable(id))}\n${renderStore(explanation, now, screen)}`,
    lastDecision
      ? section(
          `Last stored decision, ${whenAndAgo(lastDecision.at, now)}`,
          paragraph(describeDecision(lastDecision), screen),
        )
      : section('Last stored decision', 'None.'),
    section(
      'Dry run now',
      paragraph(dryRun ? describeDecision(dryRun) : `failed: ${error}`, screen),
    ),
    ...explanation.warnings.map((text) => section('Warning', paragraph(text, screen))),
    ...table(
      'Settings',
      ['KEY', 'VALUE', 'FROM'],
      settings.map(({ key, value, source }) => [key, value, source]),
    ),
    ...table(
      'Tasks',
      ['TASK', 'HOST', 'STATE', 'VALUES'],
      tasks.map((task) => [shortTaskId(task.id), task.host, task.state, valuesOf(task)]),
    ),
    ...table('Load, in instances at 100%', ['SIGNAL', 'AT LEAST', 'AT MOST'], bounds),
    ...table(
      'Steps of the decision',
      ['RULE', 'COUNT', 'WHY'],
      steps.map(({ rule, count, reasons }) => [rule, String(count), reasons.join('; ')]),
    ),
    ...(room.length > 0
      ? [section('Room', room.map((line) => paragraph(line, screen)).join('\n'))]
      : []),
    section('Recent changes', renderChanges(changes, screen)),
  ].join('\n\n');
}
