// Finds the time and the load on each line of a CSV export, whatever its delimiter and header.

import { LIMITS } from '../base/limits.js';
import { quote } from '../base/text.js';
import { isBlank, isNumber, isTime } from './cells.js';
import {
  cellsAt,
  checkWidth,
  DELIMITERS,
  findColumn,
  indexOfName,
  LINES_TO_SEARCH,
  tryCells,
} from './csv-lines.js';
import { chooseSeries, type Series, TraceFault, type TraceRow, tooManyRows } from './series.js';

type DataLine = { line: number; cells: string[] };

/** Where the data begins, and how its lines divide into cells. */
type Layout = {
  delimiter: string;
  /** The index of the first line of data. */
  firstLine: number;
  /** One column, or two where the date and the time of day stand apart. */
  timeColumns: [number, ...number[]];
  header?: string[];
};

/** What a spreadsheet or a dashboard calls a row that sums up the others. */
const SUMMARY =
  /^((grand |sub-?)?total|sum|average|avg\b|mean|median|min|max|count|gesamt|somme|合计|合計)/i;

export type RowOptions = { column?: string; series?: string };

/** The time and load cells of each data line of one series. */
export function readRows(
  lines: readonly string[],
  { column, series }: RowOptions,
): { rows: TraceRow[]; delimiter: string } {
  const layout = findLayout(lines);
  const { delimiter, firstLine, timeColumns, header = [] } = layout;
  if (lines.findLastIndex(Boolean) - firstLine >= LIMITS.traceRows) throw tooManyRows();
  // Where no column names the series, each series is a column.
  const nameColumns = nameColumnsOf(lines, layout, chosenColumn(layout, column));
  const inColumns = nameColumns.length === 0;
  const loadColumn =
    chosenColumn(layout, column ?? (inColumns ? series : undefined)) ??
    onlyNumericColumn(lines, layout, nameColumns);
  const headerWidth = header.findLastIndex(Boolean) + 1;
  const headerCoversData = headerWidth > Math.max(...timeColumns, loadColumn);
  const width = headerCoversData ? headerWidth : cellsAt(lines, firstLine, delimiter).length;

  const byName = new Map<string, Series>();
  for (const { line, cells } of dataLines(lines, layout)) {
    checkWidth(line, cells, width);
    const time = textOf(cells, timeColumns);
    const load = cells[loadColumn] ?? '';
    const isFootnote = isBlank(load) && !/^\d/.test(time) && !isTime(time);
    if (isFootnote) continue;
    const name = textOf(cells, nameColumns);
    if (!byName.has(name)) byName.set(name, { name, rows: [] });
    byName.get(name)?.rows.push({ line, time, load });
  }
  return { rows: chooseSeries([...byName.values()], inColumns ? undefined : series), delimiter };
}

const textOf = (cells: readonly string[], columns: readonly number[]): string =>
  columns.map((column) => cells[column] ?? '').join(' ');

/**
 * The columns that name each row's series. Grafana's header says which that is. Graphite has no
 * header, and puts the name before the time. But a weekday or a row's number can stand there too,
 * so such cells count only if they tell apart two rows of one time, or if they never change.
 */
function nameColumnsOf(
  lines: readonly string[],
  layout: Layout,
  loadColumn: number | undefined,
): number[] {
  const { header = [], timeColumns, firstLine, delimiter } = layout;
  const titled = header.findIndex((name) => /^(series|metric|label)( name)?$/i.test(name));
  if (titled !== -1 && !timeColumns.includes(titled)) return [titled];

  const firstRow = cellsAt(lines, firstLine, delimiter);
  const cellsAfterTime = firstRow.length - 1 - Math.max(...timeColumns);
  // A series may be named 200, but a column of numbers that has a title could be the load.
  const columns = [...firstRow.keys()].filter(
    (column) =>
      column < timeColumns[0] &&
      column !== loadColumn &&
      !(header[column] !== undefined && isNumber(firstRow[column] ?? '')),
  );
  if (columns.length === 0 || cellsAfterTime === 0) return [];

  const nameAt = new Map<string, string>();
  for (const { cells } of dataLines(lines, layout)) {
    const [time, name] = [textOf(cells, timeColumns), textOf(cells, columns)];
    if (!/\d/.test(time)) continue;
    if ((nameAt.get(time) ?? name) !== name) return columns;
    nameAt.set(time, name);
  }
  const [name = '', otherName] = new Set(nameAt.values());
  const isOneSeries = otherName === undefined && cellsAfterTime === 1 && !isNumber(name);
  return isOneSeries ? columns : [];
}

const looksLikeDate = (cell: string): boolean => isTime(cell) && !/^\d{1,8}([.,]\d+)?$/.test(cell);
const hasContent = (line: string): boolean => /[\p{L}\d]/u.test(line);

/**
 * The first cell that is clearly a date, or else a first cell that could be a time. Otherwise -1.
 */
function findTimeCell(cells: readonly string[]): number {
  if (cells.some(looksLikeDate)) return cells.findIndex(looksLikeDate);
  return isTime(cells[0] ?? '') ? 0 : -1;
}

/** The time's columns, if this line is data. A title may hold a date too, but it has no load. */
function timeColumnsOf(
  cells: readonly string[],
  nextCells: readonly string[],
): Layout['timeColumns'] | undefined {
  const column = findTimeCell(cells);
  if (column === -1 || cells.length < 2) return undefined;
  const hasLoad = cells.some((cell, other) => other !== column && isNumber(cell));
  const nextLineHasTime =
    isTime(nextCells[column] ?? '') && (column === 0 || cells[0] === nextCells[0]);
  if (!hasLoad && !nextLineHasTime) return undefined;
  const clock = cells[column + 1] ?? '';
  return clock.includes(':') && isTime(`${cells[column]} ${clock}`)
    ? [column, column + 1]
    : [column];
}

/** The data starts at the first line that has a time and a load. A header may stand above it. */
function findLayout(allLines: readonly string[]): Layout {
  const lines = allLines.slice(0, LINES_TO_SEARCH);
  for (const [index, line] of lines.entries()) {
    const next = lines.slice(index + 1).find(hasContent) ?? '';
    for (const delimiter of line.startsWith('#') ? [] : DELIMITERS) {
      const timeColumns = timeColumnsOf(tryCells(line, delimiter), tryCells(next, delimiter));
      if (!timeColumns) continue;
      const above = lines.slice(0, index).findLast(hasContent);
      const header = above === undefined ? undefined : tryCells(above, delimiter);
      return { delimiter, firstLine: index, timeColumns, header };
    }
  }
  const line = lines.findIndex((text) => /^\W*\d/.test(text));
  const example = 'a trace has a time and a load on each line, such as 2026-03-02T09:00:00Z,4.2';
  throw line === -1
    ? new TraceFault(undefined, `no rows: ${example}`)
    : new TraceFault(line + 1, `${quote(lines[line] ?? '')} is not a time and a load: ${example}`);
}

function* dataLines(lines: readonly string[], layout: Layout): Generator<DataLine> {
  const { delimiter, firstLine, timeColumns, header } = layout;
  for (let index = firstLine; index < lines.length; index++) {
    const cells = lines[index]?.startsWith('#') ? [] : cellsAt(lines, index, delimiter);
    const time = cells[timeColumns[0]];
    const isHeaderAgain = header && time === header[timeColumns[0]] && !isTime(time ?? '');
    const isSummary =
      !/^\d/.test(time ?? '') && cells.some((cell) => SUMMARY.test(cell)) && !isTime(time ?? '');
    if (cells.some(Boolean) && !isHeaderAgain && !isSummary) yield { line: index + 1, cells };
  }
}

function chosenColumn(
  { header, firstLine }: Layout,
  wanted: string | undefined,
): number | undefined {
  if (wanted) return findColumn(header, firstLine, wanted);
  const load = indexOfName(header ?? [], 'load');
  return load === -1 ? undefined : load;
}

/** Looks at every row, since a second series may begin anywhere in the file. */
function onlyNumericColumn(
  lines: readonly string[],
  layout: Layout,
  nameColumns: readonly number[],
): number {
  const { header = [], timeColumns, firstLine } = layout;
  // A series' name may start with a digit, as an address does.
  const others = [...timeColumns, ...nameColumns];
  const numeric = new Set<number>();
  for (const { cells } of dataLines(lines, layout)) {
    for (const [column, cell] of cells.entries()) {
      if (!others.includes(column) && /^[+-]?[.,]?\d/.test(cell)) numeric.add(column);
    }
  }
  const isLoadLast = timeColumns[0] === 0 || nameColumns.length > 0;
  const [only = isLoadLast ? Math.max(...others) + 1 : 0, other] = numeric;
  if (other === undefined) return only;
  const choices = [...numeric]
    .map((column) => (header[column] ? quote(header[column]) : column + 1))
    .join(', ');
  throw new TraceFault(
    firstLine + 1,
    `several columns could be the load (${choices}): choose one with --column or --series`,
  );
}
