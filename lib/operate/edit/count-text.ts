// An edit's effects on counts, in words.

import { dateAndMinute } from '../../base/format.js';
import { plural } from '../../base/text.js';
import type { CountEffect } from './count-effects.js';

const MAX_WARNINGS_OF_A_KIND = 5;

const CAUSES: Record<CountEffect['cause'], string> = {
  min: 'its min',
  max: 'its max',
  floor: "its schedule's floor",
  ceiling: "its schedule's ceiling",
  load: 'as its load calls for',
  'not-managed': 'no longer managed',
  shadow: 'in shadow',
  paused: 'paused',
  suspended: 'counts as suspended',
  baseline: 'its baseline',
  'above-baseline': 'above its baseline',
  stateful: 'stateful, so Pacer does not scale it',
};

const STRANDED = {
  asleep: 'it is asleep, and with these settings Pacer does not wake it',
  ceiling:
    "its schedule's ceiling holds it down, and with these settings Pacer does not raise it afterwards",
  floor: "with these settings Pacer does not raise it to its schedule's floor",
};

/** The end of a sentence about a count. It is empty for one that applies from the next pass. */
function describeWhen({ when }: CountEffect): string {
  if (when === 'now') return '';
  if (when === 'resumed') return ' once it is resumed';
  return ` from ${dateAndMinute(Date.parse(when))} UTC`;
}

/** An app that is raised to a lower bound is free to grow further. */
export const isBelowNeed = ({ to, needed, cause }: CountEffect): boolean =>
  to < (needed ?? 0) && !['min', 'floor', 'load'].includes(cause);

export function describeCount(count: CountEffect): string {
  const { id, from, to, cause, needed, room } = count;
  const change = to === from ? `stays at ${to}` : `goes from ${from} to ${to}`;
  const remarks = [
    CAUSES[cause],
    ...(isBelowNeed(count) ? [`needs ${needed}`] : []),
    ...(room === undefined ? [] : [`room for ${room}`]),
  ];
  return `${id} ${change}${describeWhen(count)} (${remarks.join('; ')})`;
}

export function harmWarnings(counts: readonly CountEffect[]): string[] {
  const stranded = counts.flatMap((count) =>
    count.stranded
      ? `${count.id} is stranded at ${count.to}${describeWhen(count)}: ${STRANDED[count.stranded]}`
      : [],
  );
  const belowNeed = counts
    .filter(isBelowNeed)
    .map(
      (count) =>
        `${count.id} needed ${count.needed} at the last pass, and gets only ${count.to}${describeWhen(count)}`,
    );
  return [...firstFew(stranded, 'stranded'), ...firstFew(belowNeed, 'below the need')];
}

function firstFew(warnings: readonly string[], kind: string): string[] {
  const left = warnings.length - MAX_WARNINGS_OF_A_KIND;
  const rest = left > 0 ? [`${kind}: ${plural(left, 'more count')}, which --json lists`] : [];
  return [...warnings.slice(0, MAX_WARNINGS_OF_A_KIND), ...rest];
}
