// Which step of a chart a pointer means, and what the chart says of it.

import { dateAndMinute } from '../../base/format.js';
import { type Chart, valueText } from './chart-data.js';

const MAX_CHANGES_SHOWN = 2;

/**
 * The step that a pointer at `position`, in steps, means. Where steps are too narrow to aim at, that
 * is the one that stands out: the nearest overload within `reach` pixels, or else the pixel's peak.
 */
export function stepNear(
  { series, overloaded = [] }: Chart,
  position: number,
  stepsPerPixel: number,
  reach: number,
): number {
  const values = series[0]?.values ?? [];
  const under = Math.min(values.length - 1, Math.floor(position));
  if (reach * stepsPerPixel < 1) return under;

  const pixelsTo = (index: number): number =>
    Math.floor(Math.abs(index + 0.5 - position) / stepsPerPixel);
  const higherFirst = (a: number, b: number): number => (values[b] ?? -1) - (values[a] ?? -1);
  const [overload] = overloaded
    .filter((index) => pixelsTo(index) < reach)
    .sort((a, b) => pixelsTo(a) - pixelsTo(b) || higherFirst(a, b));
  const inPixel = [...values.keys()].filter((index) => pixelsTo(index) === 0);
  return overload ?? [under, ...inPixel].sort(higherFirst)[0] ?? under;
}

/** A step's time and values, and the changes within `reach` steps of it. */
export function describeStep(
  { start, step, series, overloaded = [], changes = [] }: Chart,
  index: number,
  reach: number,
): string {
  const timeOf = (at: number): string => dateAndMinute(start + at * step);
  const nearest = changes
    .filter(([at]) => Math.abs(at - index) <= Math.max(1, reach))
    .sort(([a], [b]) => Math.abs(a - index) - Math.abs(b - index))
    .slice(0, MAX_CHANGES_SHOWN)
    .sort(([a], [b]) => a - b);
  return [
    `${timeOf(index)} UTC${overloaded.includes(index) ? ', overloaded' : ''}`,
    series.map(({ name, values }) => `${name} ${valueText(values[index])}`).join(', '),
    ...nearest.map(([at, text]) => `\n${timeOf(at).slice(11)}  ${text}`),
  ].join('\n');
}
