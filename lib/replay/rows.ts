import { parse } from 'csv-parse/sync';
import { messageOf } from '../errors.js';
import { LIMITS } from '../limits.js';
import { quote } from '../text.js';
import { parseTime } from './cells.js';

export type Row = { line: number; time: string; load: string };

export class TraceFault extends Error {
  constructor(line: number | undefined, cause: string) {
    super(line === undefined ? cause : `line ${line}: ${cause}`);
  }
}

type Record = { line: number; cells: string[] };
type Layout = { delimiter: string; firstLine: number; timeColumn: number; header?: string[] };

/** A comma comes last, since it may be a decimal mark in a file that uses one of the others. */
const DELIMITERS = ['\t', ';', '|', ','];
const LINES_TO_SEARCH = 200;
const LONGEST_LINE = 16_384;
/** Room for titles above the rows, and for a last line break. */
const MOST_LINES = LIMITS.traceRows + LINES_TO_SEARCH + 1;

const tooManyRows = (): TraceFault => new TraceFault(undefined, `over the limit of ${LIMITS.traceRows} rows`);

const isTime = (cell: string): boolean => (parseTime(cell, 'dmy') ?? parseTime(cell, 'mdy')) !== undefined;
const looksLikeDate = (cell: string): boolean => isTime(cell) && !/^\d{1,8}([.,]\d+)?$/.test(cell);

function cellsOf(line: string, delimiter: string): string[] {
  // No cell of a trace spans lines, and most files have no quotes at all.
  const cells = line.includes('"')
    ? (parse(line, { delimiter, relax_quotes: true, trim: delimiter !== '\t' })[0] ?? [])
    : line.split(delimiter);
  return cells.map((cell) => cell.normalize('NFKC').trim());
}

/** The data starts at the first line that has a time and something beside it. Above may be a header and titles. */
function findLayout(lines: readonly string[]): Layout {
  const tryCells = (line: string, delimiter: string): string[] => {
    try {
      return cellsOf(line, delimiter);
    } catch {
      return [];
    }
  };
  for (const [index, line] of lines.slice(0, LINES_TO_SEARCH).entries()) {
    for (const delimiter of line.startsWith('#') ? [] : DELIMITERS) {
      const cells = tryCells(line, delimiter);
      const timeColumn = cells.some(looksLikeDate) ? cells.findIndex(looksLikeDate) : isTime(cells[0] ?? '') ? 0 : -1;
      // "Exported,2026-03-02" is a title.
      if (
        timeColumn === -1 ||
        cells.length < 2 ||
        (timeColumn > 0 && !cells.some((cell, column) => column !== timeColumn && /^[\d.,]/.test(cell)))
      )
        continue;
      const above = lines.slice(0, index).findLast((earlier) => /[\p{L}\d]/u.test(earlier));
      return {
        delimiter,
        firstLine: index,
        timeColumn,
        header: above === undefined ? undefined : tryCells(above, delimiter),
      };
    }
  }
  const line = lines.findIndex((text) => /^\W*\d/.test(text));
  const example = 'a trace has a time and a load on each line, such as 2026-03-02T09:00:00Z,4.2';
  throw line === -1
    ? new TraceFault(undefined, `no rows: ${example}`)
    : new TraceFault(line + 1, `${quote(lines[line] ?? '')} is not a time and a load: ${example}`);
}

function findLoadColumn(
  { header = [], timeColumn, firstLine }: Layout,
  records: readonly Record[],
  wanted: string | undefined,
): number {
  const names = header.map((name) => name.toLowerCase());
  const named = names.indexOf(wanted?.trim().toLowerCase() ?? 'load');
  if (named !== -1) return named;
  if (wanted && /^[1-9]\d*$/.test(wanted)) return Number(wanted) - 1;
  if (wanted) throw new TraceFault(firstLine, `no column is named ${quote(wanted)}`);

  const numeric = new Set(
    records.flatMap(({ cells }) =>
      cells.flatMap((cell, column) => (column !== timeColumn && /^[+-]?[.,]?\d/.test(cell) ? [column] : [])),
    ),
  );
  const [only = timeColumn === 0 ? 1 : 0, other] = numeric;
  if (other === undefined) return only;
  const choices = [...numeric].map((column) => (header[column] ? quote(header[column]) : column + 1)).join(', ');
  throw new TraceFault(firstLine + 1, `several columns could be the load (${choices}): choose one with --column`);
}

/** The time and load cells of each data line. */
export function readRows(text: string, column: string | undefined): Row[] {
  const lines = text.split(/\r\n|\r|\n/, MOST_LINES);
  if (lines.length === MOST_LINES) throw tooManyRows();
  const long = lines.findIndex((line) => line.length > LONGEST_LINE);
  if (long !== -1) throw new TraceFault(long + 1, `over the limit of ${LONGEST_LINE} characters a line`);

  const layout = findLayout(lines);
  const { delimiter, firstLine, timeColumn, header } = layout;
  if (lines.findLastIndex(Boolean) - firstLine >= LIMITS.traceRows) throw tooManyRows();
  const recordAt = (index: number): Record[] => {
    const line = lines[index] ?? '';
    try {
      const cells = line.startsWith('#') ? [] : cellsOf(line, delimiter);
      const isHeaderAgain = header && cells[timeColumn] === header[timeColumn] && !isTime(cells[timeColumn] ?? '');
      return cells.some(Boolean) && !isHeaderAgain ? [{ line: index + 1, cells }] : [];
    } catch (error) {
      throw new TraceFault(index + 1, messageOf(error).replace(/ at line \d+/, ''));
    }
  };
  const indexes = Array.from({ length: lines.length - firstLine }, (_, offset) => firstLine + offset);
  const sample = indexes.slice(0, LINES_TO_SEARCH).flatMap(recordAt);
  const loadColumn = findLoadColumn(layout, sample, column);
  const width =
    header && header.length > Math.max(timeColumn, loadColumn) ? header.length : (sample[0]?.cells.length ?? 0);

  return indexes.flatMap((index) =>
    recordAt(index).map(({ line, cells }) => {
      if (cells.slice(width).some(Boolean))
        throw new TraceFault(
          line,
          `${cells.length} cells where ${width} belong: put a number that has a comma in quotes`,
        );
      return { line, time: cells[timeColumn] ?? '', load: cells[loadColumn] ?? '' };
    }),
  );
}
