// The scores and words that a replay's text and its page share.

import { MINUTE } from '../base/clock.js';
import { dateAndMinute, percent, timeSpan } from '../base/format.js';
import { plural } from '../base/text.js';
import type { HeldCollapse } from './course.js';
import type { Model, Run, Scores, Trace } from './model.js';
import { cheapestFixed, scoresOf } from './model.js';
import type { Setup } from './setup.js';
import type { SweepPoint } from './sweep.js';

export const SCORE_HEADINGS = [
  'Unserved load',
  'Overloaded minutes',
  'Instance-minutes',
  'Actions',
];

/** A percentage with two significant digits, since unserved shares are often far below 1%. */
export const precisePercent = (share: number): string => `${Number((share * 100).toPrecision(2))}%`;

export const scoreCells = ({
  unservedShare,
  overloadedMinutes,
  instanceMinutes,
  actions,
}: Scores): string[] => [
  precisePercent(unservedShare),
  ...[overloadedMinutes, instanceMinutes, actions].map((count) =>
    Math.round(count).toLocaleString('en'),
  ),
];

export function describeModel({ loads }: Trace, { capacity, startup, skip }: Model): string {
  const minutes = (count: number): string => timeSpan(count * MINUTE);
  const scored = skip > 0 ? `scored after the first ${minutes(skip)}` : 'all of it scored';
  return `${minutes(loads.length)} of load, capacity ${capacity}, start-up ${minutes(startup)}; ${scored}`;
}

export type ScoreRow = Scores & { name: string };

export const runName = ({ policy, target }: Pick<SweepPoint, 'policy' | 'target'>): string =>
  `${policy} ${percent(target)}`;

export const FIXED_COUNT_NOTE =
  'The fixed count is the smallest that serves as much, chosen in hindsight.';

/** The scores of a run, and of the smallest fixed count that serves as much. */
export function scoresWithFixedCount({ trace, model, settings }: Setup, run: Run): ScoreRow[] {
  const fixed = cheapestFixed(trace, model, run.unservedShare);
  return [
    { name: runName({ policy: settings.policy, target: settings.cpu ?? 0 }), ...scoresOf(run) },
    { name: `fixed at ${fixed.count}`, ...fixed },
  ];
}

export const describeCollapses = ({ length }: readonly HeldCollapse[]): string =>
  length > 0
    ? `Pacer held the count through ${plural(length, 'collapse')} of the load.`
    : 'No collapse of the load held the count.';

export const COLLAPSE_HEADINGS = ['Collapsed at (UTC)', 'Held for', 'Instances'];

export const collapseCells = ({ at, minutes, instances }: HeldCollapse): string[] => [
  dateAndMinute(Date.parse(at)),
  timeSpan(minutes * MINUTE),
  String(instances),
];
