import { bytes, decimal, money } from '../../base/format.js';
import { MIB } from '../../base/limits.js';
import { plural } from '../../base/text.js';
import type { CapacityLook } from '../../operate/look/capacity.js';
import { describeFigure, figureOf } from '../../pool/figure.js';
import { paragraph, renderTable, type Screen } from '../table.js';

const HOURS_A_MONTH = 730;
const PINS_SHOWN = 3;
const APPS_SHOWN = 5;

/** What the removable agents cost. */
export type Saving = { hourly: number; monthly: number };

export function savingOf({ removable }: CapacityLook, price: number): Saving {
  const over = (hours: number): number => Number((removable.length * price * hours).toFixed(6));
  return { hourly: over(1), monthly: over(HOURS_A_MONTH) };
}

function removableRows({ removable, use }: CapacityLook): string[][] {
  const ids = new Set(removable);
  return use
    .filter(({ id }) => ids.has(id))
    .map(({ hostname, cpus, usedCpus, mem, usedMem }) => [
      hostname,
      `${decimal(usedCpus)} of ${decimal(cpus)}`,
      `${bytes(usedMem * MIB)} of ${bytes(mem * MIB)}`,
    ]);
}

const pinnedRows = ({ pinned }: CapacityLook): string[][] =>
  pinned.flatMap(({ hostname, by }) => {
    const texts = by.slice(0, PINS_SHOWN).map(({ text }) => text);
    if (by.length > PINS_SHOWN)
      texts.push(`and ${by.length - PINS_SHOWN} more, which --json lists`);
    return texts.map((text, index) => [index === 0 ? hostname : '', text]);
  });

function describeRisk({ atRisk }: CapacityLook): string[] {
  const more = atRisk.length > APPS_SHOWN ? ` and ${atRisk.length - APPS_SHOWN} more` : '';
  const apps = `${atRisk.slice(0, APPS_SHOWN).join(', ')}${more}`;
  return atRisk.length > 0 ? [`That loss would leave tasks of ${apps} without a place.`] : [];
}

export function renderCapacity(
  look: CapacityLook,
  saving: Saving | undefined,
  screen: Screen,
): string {
  const table = (head: string[], rows: string[][]): string[] =>
    rows.length > 0 ? [renderTable(head, rows, screen)] : [];
  const summary = [
    describeFigure(figureOf(look)),
    ...describeRisk(look),
    ...(saving && look.removable.length > 0
      ? [
          `Without ${plural(look.removable.length, 'agent')}, you would save ${money(saving.hourly)} an hour, or ${money(saving.monthly)} a month.`,
        ]
      : []),
    'This is for the present counts: a peak may need more. Nothing was changed.',
  ];
  return [
    ...table(['COULD GO, IN ORDER', 'CPUS RESERVED', 'MEMORY RESERVED'], removableRows(look)),
    ...table(['PINNED', 'BY'], pinnedRows(look)),
    summary.map((line) => paragraph(line, screen)).join('\n'),
  ].join('\n\n');
}
