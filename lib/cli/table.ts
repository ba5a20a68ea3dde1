import { styleText } from 'node:util';
import { sum } from '../base/lists.js';
import { printable } from '../base/text.js';

export type Colour = 'red' | 'green' | 'yellow' | 'cyan' | 'magenta' | 'dim' | 'bold';
export type Cell = string | { text: string; colour?: Colour };

/** `width` is absent in a pipe, where each row stays one line. */
export type Screen = { width?: number; colour: boolean };

export const paint = (
  { colour: enabled }: Screen,
  colour: Colour | undefined,
  text: string,
): string => (enabled && colour ? styleText(colour, text, { validateStream: false }) : text);

const GAP = '  ';
const MIN_LAST_COLUMN_WIDTH = 40;
/** A text that is cut shorter than this says nothing. */
const MIN_CUT_WIDTH = 10;

const textOf = (cell: Cell | undefined): string =>
  printable(typeof cell === 'object' ? cell.text : (cell ?? ''));

const widthsOf = (rows: readonly (readonly Cell[])[]): number[] =>
  (rows[0] ?? []).map((_, column) =>
    rows.reduce((most, row) => Math.max(most, textOf(row[column]).length), 0),
  );

/** Aligns the columns. The last one wraps, and on a narrow screen it moves under its row. */
export function renderTable(
  head: readonly string[],
  rows: readonly (readonly Cell[])[],
  screen: Screen,
): string {
  const all = [head.map((text): Cell => ({ text, colour: 'bold' })), ...rows];
  const widths = widthsOf(all);
  const lastWidth = widths.pop() ?? 0;
  const indent = widths.reduce((total, width) => total + width + GAP.length, 0);
  const room = (screen.width ?? Infinity) - indent;
  const fitsInRow = room >= Math.min(lastWidth, MIN_LAST_COLUMN_WIDTH);

  const lines = all.map((row, index) => {
    const coloured = (column: number, text: string): string => {
      const cell = row[column];
      return paint(screen, typeof cell === 'object' ? cell.colour : undefined, text);
    };
    const left = widths
      .map((width, column) => coloured(column, textOf(row[column]).padEnd(width)) + GAP)
      .join('');
    const prose = wrap(textOf(row[widths.length]), fitsInRow ? room : (screen.width ?? 0) - 4);
    const parts = prose.map((part) => coloured(widths.length, part));
    if (fitsInRow) return (left + parts.join(`\n${' '.repeat(indent)}`)).trimEnd();
    return [left.trimEnd(), ...(index === 0 ? [] : parts.map((part) => `    ${part}`))].join('\n');
  });
  return lines.join('\n');
}

const cut = (text: string, width: number): string =>
  text.length > width ? `${text.slice(0, Math.max(0, width - 1))}…` : text;

/**
 * Gives each row one line, by cutting its last column short. If even the others don't fit, the
 * column `leastNeeded` goes, and then the first is cut.
 */
export function renderBriefTable(
  head: readonly string[],
  rows: readonly (readonly Cell[])[],
  screen: Screen,
  leastNeeded: number,
): string {
  const { width = Infinity } = screen;
  const roomIn = (table: readonly (readonly Cell[])[]): number =>
    width -
    sum(
      widthsOf(table)
        .slice(0, -1)
        .map((column) => column + GAP.length),
    );
  let all = [head, ...rows];
  if (roomIn(all) < 0) all = all.map((row) => row.toSpliced(leastNeeded, 1));

  const room = roomIn(all);
  const firstWidth = Math.max(MIN_CUT_WIDTH, (widthsOf(all)[0] ?? 0) + Math.min(0, room));
  const [briefHead = [], ...briefRows] = all.map((row) => [
    cut(textOf(row[0]), firstWidth),
    ...row.slice(1, -1),
    room < MIN_CUT_WIDTH ? '' : cut(textOf(row.at(-1)), room),
  ]);
  return renderTable(briefHead.map(textOf), briefRows, { colour: screen.colour });
}

export function wrap(text: string, width: number): string[] {
  const lines: string[] = [];
  for (const word of text.split(' ').filter(Boolean)) {
    const last = lines.at(-1);
    if (last !== undefined && last.length + 1 + word.length <= width) {
      lines[lines.length - 1] = `${last} ${word}`;
    } else {
      lines.push(word);
    }
  }
  return lines;
}

/** A sentence or two, wrapped to the screen. */
export const paragraph = (text: string, { width = Infinity }: Screen): string =>
  wrap(printable(text), width).join('\n');
