// Reads the CSV that InfluxDB gives for a Flux query, with or without its annotations. The file is
// a run of tables, and each table may have a header and annotations of its own.

import { LIMITS } from '../base/limits.js';
import { quote } from '../base/text.js';
import { isBlank, isNumber } from './cells.js';
import {
  cellsAt,
  checkWidth,
  DELIMITERS,
  findColumn,
  LINES_TO_SEARCH,
  tryCells,
} from './csv-lines.js';
import { type Series, TraceFault, tooManyRows } from './series.js';

/** A header, in lower case, with the annotation rows above it, such as `#group`. */
type Table = { line: number; header: string[]; annotations: Map<string, string[]> };

type Columns = { time: number; loads: number[]; tags: number[] };

/** These describe the query. A windowed series has a new table, start and stop in each window. */
const QUERY_COLUMNS = ['', 'result', 'table', '_start', '_stop', '_time'];
const HEADER_PAIRS = [
  ['_time', '_value'],
  ['result', 'table'],
  ['error', 'reference'],
];

const lowerCase = (cells: readonly string[]): string[] => cells.map((cell) => cell.toLowerCase());

const isHeader = (cells: readonly string[]): boolean =>
  HEADER_PAIRS.some((pair) => pair.every((name) => cells.includes(name)));

/** The file's delimiter, if it has one of InfluxDB's headers. */
export function influxDelimiter(lines: readonly string[]): string | undefined {
  const isFlux = (cells: string[]): boolean =>
    isHeader(cells) && (cells[0] === '' || cells.some((cell) => cell.startsWith('_')));
  const top = lowerCase(lines.slice(0, LINES_TO_SEARCH));
  return DELIMITERS.find((delimiter) => top.some((line) => isFlux(tryCells(line, delimiter))));
}

/** After a pivot there is no `_value`, and each field is a column of numbers. */
function loadColumns(
  { header, annotations }: Table,
  candidates: number[],
  firstRow: readonly string[],
): number[] {
  if (header.includes('_value')) return [header.indexOf('_value')];
  const types = annotations.get('#datatype');
  return candidates.filter((column) => {
    const cell = firstRow[column] ?? '';
    return types ? /double|long/i.test(types[column] ?? '') : isBlank(cell) || isNumber(cell);
  });
}

function columnsOf(table: Table, firstRow: readonly string[], wanted: string | undefined): Columns {
  const { line, header, annotations } = table;
  // An aggregate of a window has no time of its own.
  const time = header.indexOf(header.includes('_time') ? '_time' : '_stop');
  if (time === -1) {
    if (!header.includes('error')) throw new TraceFault(line, 'this table has no _time column');
    // A query that fails halfway ends with this table, so the rows above it are not the whole load.
    const error = quote(firstRow[header.indexOf('error')] ?? '');
    throw new TraceFault(line + 1, `this is an error from InfluxDB: ${error}`);
  }
  const own = [...header.keys()].filter((column) => !QUERY_COLUMNS.includes(header[column] ?? ''));
  const values = loadColumns(table, own, firstRow);
  const group = annotations.get('#group');
  const isTag = (column: number): boolean =>
    !group || header[column] === '_field' || group[column]?.toLowerCase() === 'true';
  const loads = wanted ? [findColumn(header, line, wanted)] : values;
  const tags = own.filter(
    (column) => isTag(column) && !values.includes(column) && !loads.includes(column),
  );
  // Results differ in name where a query yields more than one.
  return {
    time,
    loads,
    tags: header.includes('result') ? [...tags, header.indexOf('result')] : tags,
  };
}

/** Each row of data, with its table. An empty cell has the value that `#default` gives it. */
function* records(
  lines: readonly string[],
  delimiter: string,
): Generator<{ table: Table; line: number; cells: string[] }> {
  let table: Table | undefined;
  let annotations: Table['annotations'] = new Map();
  for (const [index, text] of lines.entries()) {
    const isData = table && !text.startsWith('#');
    const cells = isData ? cellsAt(lines, index, delimiter) : tryCells(text, delimiter);
    const [first = ''] = cells;
    if (first.startsWith('#')) {
      if (/^#(group|datatype|default)$/i.test(first)) annotations.set(first.toLowerCase(), cells);
    } else if (isHeader(lowerCase(cells))) {
      table = { line: index + 1, header: lowerCase(cells), annotations };
      annotations = new Map();
    } else if (table && cells.slice(1).some(Boolean)) {
      checkWidth(index + 1, cells, table.header.length);
      if (cells.length < table.header.length) {
        throw new TraceFault(
          index + 1,
          `${cells.length} cells where ${table.header.length} belong`,
        );
      }
      const defaults = table.annotations.get('#default') ?? [];
      const filled = cells.map((cell, column) => cell || (defaults[column] ?? ''));
      yield { table, line: index + 1, cells: filled };
    }
  }
}

export function readInfluxSeries(
  lines: readonly string[],
  delimiter: string,
  wantedColumn: string | undefined,
): Series[] {
  const byName = new Map<string, Series>();
  let current: { table: Table; columns: Columns } | undefined;
  let rowCount = 0;
  for (const { table, line, cells } of records(lines, delimiter)) {
    if (current?.table !== table)
      current = { table, columns: columnsOf(table, cells, wantedColumn) };
    const { time, loads, tags } = current.columns;
    const shown = tags.filter((column) => cells[column] && cells[column] !== '_result');
    const pairs = shown.map((column) => `${table.header[column]}=${cells[column]}`);
    const label = pairs.join(',');
    for (const column of loads) {
      if (++rowCount > LIMITS.traceRows) throw tooManyRows();
      const field = table.header[column] === '_value' ? '' : (table.header[column] ?? '');
      const name = `${field} ${label}`.trim();
      if (!byName.has(name)) {
        const aliases = [field, ...pairs, ...shown.map((tag) => cells[tag] ?? '')];
        byName.set(name, { name, aliases, rows: [] });
      }
      byName.get(name)?.rows.push({ line, time: cells[time] ?? '', load: cells[column] ?? '' });
    }
  }
  if (byName.size === 0) {
    throw new TraceFault(undefined, 'no rows with a load: check the query and its time range');
  }
  return [...byName.values()];
}
