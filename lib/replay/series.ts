// What every form of a trace is read into, and how one of several series is chosen.

import { LIMITS } from '../base/limits.js';
import { printable, quote, shorten } from '../base/text.js';

export class TraceFault extends Error {
  constructor(line: number | undefined, cause: string) {
    super(line === undefined ? cause : `line ${line}: ${cause}`);
  }
}

export const tooManyRows = (): TraceFault =>
  new TraceFault(undefined, `over the limit of ${LIMITS.traceRows} rows`);

export type TraceRow = { line: number; time: string; load: string };

/** `aliases` are other names that `--series` may use, such as a label's value. */
export type Series = { name: string; aliases?: string[]; rows: TraceRow[] };

const MAX_LISTED = 10;

function listOf(all: readonly Series[], shown: readonly Series[]): string {
  const names = shown
    .slice(0, MAX_LISTED)
    .map((series) => `${all.indexOf(series) + 1}: ${printable(shorten(series.name, 120))}`);
  return [...names, ...(shown.length > MAX_LISTED ? ['...'] : [])].join('; ');
}

/** A shell takes the quotes out of `app="web"`, so quotes and braces don't count. */
const plain = (name: string): string =>
  name
    .normalize('NFKC')
    .toLowerCase()
    .replace(/["'{}\s]/g, '');

/** `wanted` is a series' name or number, some of its labels, or a part of its name that no other has. */
export function chooseSeries(all: readonly Series[], wanted: string | undefined): TraceRow[] {
  if (wanted === undefined) {
    if (all.length <= 1) return all[0]?.rows ?? [];
    throw new TraceFault(
      undefined,
      `it has ${all.length} series (${listOf(all, all)}): choose one with --series`,
    );
  }
  const typed = plain(wanted);
  const bestFirst: ((series: Series, index: number) => boolean)[] = [
    ({ name }) => name === wanted,
    ({ name }) => plain(name) === typed,
    ({ aliases = [] }) => aliases.some((alias) => plain(alias) === typed),
    (_, index) => String(index + 1) === typed,
    ({ aliases = [] }) => typed.split(',').every((part) => aliases.map(plain).includes(part)),
    ({ name }) => /\D/.test(typed) && plain(name).includes(typed),
  ];
  const [found = []] = bestFirst.map((test) => all.filter(test)).filter(({ length }) => length > 0);
  if (found.length === 1) return (found[0] as Series).rows;
  throw new TraceFault(
    undefined,
    found.length === 0
      ? `no series is named ${quote(wanted)} (${listOf(all, all)})`
      : `${quote(wanted)} fits ${found.length} series (${listOf(all, found)}): give --series a whole name or a number`,
  );
}
