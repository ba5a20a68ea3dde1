// Divides a CSV export into lines and cells.

import { parse } from 'csv-parse/sync';
import { messageOf } from '../base/errors.js';
import { LIMITS } from '../base/limits.js';
import { quote } from '../base/text.js';
import { TraceFault, tooManyRows } from './series.js';

/** A comma comes last, since it may be a decimal mark in a file that uses one of the others. */
export const DELIMITERS = ['\t', ';', '|', ','];
/** The data must begin within this many lines. */
export const LINES_TO_SEARCH = 200;
const MAX_LINE_LENGTH = 16_384;
/** This leaves room for titles above the rows, and for a last line break. */
const MAX_LINES = LIMITS.traceRows + LINES_TO_SEARCH + 1;

export function linesOf(text: string): string[] {
  const lines = text.split(/\r\n|\r|\n/, MAX_LINES);
  if (lines.length === MAX_LINES) throw tooManyRows();
  const long = lines.findIndex((line) => line.length > MAX_LINE_LENGTH);
  if (long !== -1) {
    throw new TraceFault(long + 1, `over the limit of ${MAX_LINE_LENGTH} characters a line`);
  }
  return lines;
}

function cellsOf(line: string, delimiter: string): string[] {
  // No cell of a trace spans lines, and most files have no quotes at all.
  const cells = line.includes('"')
    ? (parse(line, { delimiter, relax_quotes: true, trim: delimiter !== '\t' })[0] ?? [])
    : line.split(delimiter);
  return cells.map((cell) => cell.normalize('NFKC').trim());
}

/** The cells of a line that may not be CSV at all, such as a title. */
export function tryCells(line: string, delimiter: string): string[] {
  try {
    return cellsOf(line, delimiter);
  } catch {
    return [];
  }
}

/** The cells of the line at `index`, which must be valid CSV. */
export function cellsAt(lines: readonly string[], index: number, delimiter: string): string[] {
  try {
    return cellsOf(lines[index] ?? '', delimiter);
  } catch (error) {
    throw new TraceFault(index + 1, messageOf(error).replace(/ at line \d+/, ''));
  }
}

/** A cell too many is most often the second half of a number that has a comma. */
export function checkWidth(line: number, cells: readonly string[], width: number): void {
  if (cells.slice(width).some(Boolean)) {
    throw new TraceFault(
      line,
      `${cells.length} cells where ${width} belong: put a number that has a comma in quotes`,
    );
  }
}

export const indexOfName = (header: readonly string[], name: string): number =>
  header.findIndex((cell) => cell.toLowerCase() === name.trim().toLowerCase());

/** Finds the column that `--column` gives by its name or its number. */
export function findColumn(
  header: readonly string[] | undefined,
  headerLine: number,
  wanted: string,
): number {
  const named = indexOfName(header ?? [], wanted);
  if (named !== -1) return named;
  if (/^[1-9]\d*$/.test(wanted)) return Number(wanted) - 1;
  if (header) throw new TraceFault(headerLine, `no column is named ${quote(wanted)}`);
  throw new TraceFault(
    undefined,
    `there is no header to find ${quote(wanted)} in: give --column a number`,
  );
}
