import { DAY, MINUTE } from '../base/clock.js';
import { LIMITS } from '../base/limits.js';
import { sum } from '../base/lists.js';
import { withoutFence } from '../base/pasted.js';
import { quote } from '../base/text.js';
import { type DateOrder, type DecimalMark, isBlank, parseNumber, parseTime } from './cells.js';
import { linesOf } from './csv-lines.js';
import { influxDelimiter, readInfluxSeries } from './influx.js';
import { looksLikeJson, readJsonSeries } from './json-series.js';
import type { Trace } from './model.js';
import { type RowOptions, readRows } from './rows.js';
import { chooseSeries, TraceFault, type TraceRow } from './series.js';

export type TraceOptions = RowOptions & { dates?: DateOrder; decimal?: DecimalMark };

export type ReadTrace = Trace & {
  /** How many minutes had no row, and repeat the load from before the gap. */
  filled: number;
  /** Rows before the first load and after the last, which are left out. */
  trimmed: number;
};

type Sample = { line: number; at: number; load: number };

const MAX_GAP = 31 * DAY;

/**
 * Turns a CSV or JSON export into a load for each minute. It throws a TraceFault rather than guess.
 */
export function parseTrace(file: string, options: TraceOptions = {}): ReadTrace {
  const text = withoutFence(file);
  return looksLikeJson(text) ? parseJson(text, options) : parseCsv(linesOf(text), options);
}

function parseCsv(lines: readonly string[], options: TraceOptions): ReadTrace {
  const influx = influxDelimiter(lines);
  if (!influx) {
    const { rows, delimiter } = readRows(lines, options);
    return traceOf(rows, options, delimiter);
  }
  const rows = chooseSeries(readInfluxSeries(lines, influx, options.column), options.series);
  // InfluxDB writes decimal points, unless a spreadsheet has saved its file again.
  const isAsWritten = influx === ',' && !rows.some(({ load }) => load.includes(','));
  const decimal = options.decimal ?? (isAsWritten ? '.' : undefined);
  return traceOf(rows, { ...options, decimal }, influx);
}

function parseJson(text: string, options: TraceOptions): ReadTrace {
  const rows = chooseSeries(readJsonSeries(text), options.series ?? options.column);
  try {
    return traceOf(rows, { dates: options.dates, decimal: '.' }, ',');
  } catch (error) {
    if (!(error instanceof TraceFault)) throw error;
    throw new TraceFault(undefined, error.message.replace(/\bline (?=\d)/g, 'data point '));
  }
}

function traceOf(rows: readonly TraceRow[], options: TraceOptions, delimiter: string): ReadTrace {
  const times = readTimes(rows, options.dates);
  const hasLoad = ({ load }: TraceRow): boolean => !isBlank(load);
  const loaded = rows.filter(hasLoad);
  const loads = readLoads(loaded, options.decimal, delimiter);
  const samples = times
    .filter((_, index) => hasLoad(rows[index] as TraceRow))
    .map((at, index) => ({
      line: (loaded[index] as TraceRow).line,
      at,
      load: loads[index] as number,
    }));
  const trimmed = rows.length - (rows.findLastIndex(hasLoad) - rows.findIndex(hasLoad) + 1);
  return { ...byMinute(withoutRepeats(samples.sort((a, b) => a.at - b.at))), trimmed };
}

/**
 * Parses a column in each format, and returns the values of every format that fits all its rows.
 * If none fits, the error names the row where the most successful format failed.
 */
function parseColumn<Format>(
  rows: readonly TraceRow[],
  formats: Format[],
  parse: (row: TraceRow, format: Format) => number | undefined,
  describeFailure: (row: TraceRow) => string,
): number[][] {
  const attempts = formats.map((format) => rows.map((row) => parse(row, format)));
  const complete = attempts.filter((values): values is number[] => !values.includes(undefined));
  const failedRow = rows[Math.max(...attempts.map((values) => values.indexOf(undefined)))];
  if (complete.length === 0 && failedRow) {
    throw new TraceFault(failedRow.line, describeFailure(failedRow));
  }
  return complete;
}

/** The first row to which two formats give different values. */
const firstAmbiguousRow = (
  rows: readonly TraceRow[],
  [one = [], other = one]: number[][],
): TraceRow | undefined => rows.find((_, index) => one[index] !== other[index]);

function possibleDateOrders(rows: readonly TraceRow[]): DateOrder[] {
  const hasYearLast = rows.some(({ time }) => /^\d\d?[-/ ]\d/.test(time));
  return hasYearLast ? ['dmy', 'mdy'] : ['dmy'];
}

function readTimes(rows: readonly TraceRow[], order: DateOrder | undefined): number[] {
  const candidates = parseColumn(
    rows,
    order ? [order] : possibleDateOrders(rows),
    ({ time }, each) => parseTime(time, each),
    ({ time }) => `${quote(time)} is not a time: write one such as 2026-03-02 09:00`,
  );

  // If day and month are swapped, neighbouring days land a month apart. So the shorter span wins.
  const span = (times: number[]): number =>
    times.reduce((a, b) => Math.max(a, b), 0) - times.reduce((a, b) => Math.min(a, b), Infinity);
  const [shorter = [], longer] = candidates.sort((a, b) => span(a) - span(b));
  const ambiguous =
    longer && span(longer) - span(shorter) < 20 * DAY && firstAmbiguousRow(rows, candidates);
  if (ambiguous) {
    throw new TraceFault(
      ambiguous.line,
      `${quote(ambiguous.time)} could be day first or month first: pass --dates dmy or --dates mdy`,
    );
  }
  return shorter;
}

function whyNoLoad({ load }: TraceRow): string {
  const fix = /^[\d.,\s]+\p{L}/u.test(load)
    ? 'export it without that unit (in Grafana, turn off "Formatted data")'
    : 'write a number that is not negative, with the same decimal mark as the other rows';
  return `${quote(load)} is not a load: ${fix}`;
}

function readLoads(
  rows: readonly TraceRow[],
  mark: DecimalMark | undefined,
  delimiter: string,
): number[] {
  const marks: DecimalMark[] = mark ? [mark] : ['.', ','];
  const candidates = parseColumn(
    rows,
    marks,
    ({ load }, each) => parseNumber(load, each),
    whyNoLoad,
  );
  const ambiguous = firstAmbiguousRow(rows, candidates);
  // We take a point for a decimal point, unless the file hints that it may separate thousands.
  const mayGroup =
    delimiter === ';' ||
    rows.some(({ load, time }) => /,|^\d{3}$/.test(load) || /^\d\d?\./.test(time));
  if (ambiguous && mayGroup) {
    throw new TraceFault(
      ambiguous.line,
      `${quote(ambiguous.load)} could have a decimal mark or a thousands separator: pass --decimal point or --decimal comma`,
    );
  }
  return candidates[0] ?? [];
}

/** Two different loads at one time mean that there are two series, or that a clock was put back. */
function withoutRepeats(samples: Sample[]): Sample[] {
  return samples.filter((sample, index) => {
    const before = samples[index - 1];
    if (before?.at !== sample.at) return true;
    if (before.load === sample.load) return false;
    throw new TraceFault(
      sample.line,
      `the same time as line ${before.line}, with another load: export one series, in UTC and with seconds`,
    );
  });
}

/** Equal loads are returned as they are, since summing them could bring a rounding error. */
function average(loads: readonly number[]): number {
  const [first = 0] = loads;
  return loads.every((load) => load === first) ? first : sum(loads) / loads.length;
}

/** Samples within one minute are averaged. A minute without a sample repeats the one before. */
function byMinute(samples: readonly Sample[]): Omit<ReadTrace, 'trimmed'> {
  const [first] = samples;
  if (!first || samples.length < 2) {
    throw new TraceFault(first?.line, 'a trace needs at least two rows with a load');
  }
  const steps = samples.slice(1).map(({ at }, index) => at - (samples[index] as Sample).at);
  const longGap = steps.findIndex((step) => step > MAX_GAP);
  if (longGap !== -1) {
    throw new TraceFault(
      samples[longGap + 1]?.line,
      `over 31 days after line ${samples[longGap]?.line}, the time before it: check both dates`,
    );
  }

  const minuteOf = ({ at }: Sample): number =>
    Math.floor(at / MINUTE) - Math.floor(first.at / MINUTE);
  const medianStep = steps.toSorted((a, b) => a - b)[Math.floor((steps.length - 1) / 2)] ?? 0;
  const stepMinutes = Math.max(1, Math.round(medianStep / MINUTE));
  const length = minuteOf(samples.at(-1) as Sample) + stepMinutes;
  if (length > LIMITS.traceMinutes) {
    throw new TraceFault(undefined, `it spans over the limit of ${LIMITS.traceMinutes} minutes`);
  }

  const trace = { start: Math.floor(first.at / MINUTE) * MINUTE, loads: [] as number[], filled: 0 };
  let next = 0;
  let held = 0;
  let heldSince = 0;
  for (let minute = 0; minute < length; minute++) {
    const within: number[] = [];
    while (next < samples.length && minuteOf(samples[next] as Sample) === minute) {
      within.push((samples[next++] as Sample).load);
    }
    if (within.length > 0) {
      held = average(within);
      heldSince = minute;
    } else if (minute - heldSince >= stepMinutes) {
      trace.filled++;
    }
    trace.loads.push(held);
  }
  return trace;
}
