import { MINUTE } from '../../base/clock.js';
import { chunks, sum } from '../../base/lists.js';
import { launchedAt } from '../../store/history.js';
import type { Course } from './app.js';

/** The CPUs that the apps reserved together, as a mean for each step from `start`. */
export type CpuSeries = { start: number; step: number } & Record<
  'used' | 'baseline' | 'replayed',
  (number | null)[]
>;

const MOST_STEPS = 1500;

/** It has a step a minute, since the history may turn out to fill only the end of the span. */
export function emptySeries(from: number, to: number): CpuSeries {
  const step = MINUTE;
  const start = Math.floor(from / step) * step;
  const empty = (): null[] => Array(Math.ceil((to - start) / step)).fill(null);
  return { start, step, used: empty(), baseline: empty(), replayed: empty() };
}

export function addToSeries(
  { start, step, used, baseline, replayed }: CpuSeries,
  course: Course,
): void {
  course.passes.forEach((recorded, pass) => {
    const { at, lasts, period } = recorded;
    const instances = launchedAt(recorded);
    const cpus = (period ?? course.reservation)?.cpus;
    if (cpus === undefined) return;
    const [from, until] = [(at - start) / step, Math.min(used.length, (at + lasts - start) / step)];
    // A minute is read at its start. A mean would show a fall wherever passes stop within one.
    for (let index = Math.ceil(from); index < until; index++) {
      used[index] = (used[index] ?? 0) + cpus * instances;
      baseline[index] = (baseline[index] ?? 0) + cpus * course.baselineAt(recorded);
      replayed[index] = (replayed[index] ?? 0) + cpus * (course.replayed?.[pass] ?? instances);
    }
  });
}

/** Drops the time before the first pass, and joins as many steps as it takes to fit a chart. */
export function condensed(series: CpuSeries, from: number): CpuSeries {
  const { start, step, used, baseline, replayed } = series;
  const skipped = Math.ceil((from - start) / step);
  const joined = Math.max(1, Math.ceil((used.length - skipped) / MOST_STEPS));
  const rest = (values: (number | null)[]): (number | null)[] =>
    chunks(values.slice(skipped), joined).map((some) => {
      const known = some.filter((value) => value !== null);
      return known.length > 0 ? Number((sum(known) / known.length).toFixed(2)) : null;
    });
  return {
    start: start + skipped * step,
    step: step * joined,
    used: rest(used),
    baseline: rest(baseline),
    replayed: rest(replayed),
  };
}
