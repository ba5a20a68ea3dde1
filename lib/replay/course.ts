// One replay of a trace, with what Pacer did on the way and why.

import { MINUTE } from '../base/clock.js';
import { wordsFor } from '../decision/reason-text.js';
import { pacerPolicy, type Run, simulate } from './model.js';
import type { Setup } from './setup.js';

/** A collapse of the load that held up a scale-in, and that a live Pacer would mark as trouble. */
export type HeldCollapse = {
  /** When the load fell. */
  at: string;
  /** For how many minutes the hold kept the count, and the count that it kept. */
  minutes: number;
  instances: number;
};

export type Course = Run & {
  /** Each change of the count in words, by its minute. */
  changes: [minute: number, text: string][];
  collapses: HeldCollapse[];
};

export function replayTrace({ trace, model, settings }: Setup): Course {
  const changes: Course['changes'] = [];
  const collapses = new Map<number, HeldCollapse>();
  const policy = pacerPolicy(settings, trace.start, (minute, from, { count, reasons }) => {
    if (count !== from) {
      changes.push([minute, `${from} → ${count}: ${reasons.map(wordsFor).join('; ')}`]);
    }
    const hold = reasons.find((reason) => reason.code === 'collapsed');
    if (!hold?.lasting) return;
    const at = new Date(hold.since).toISOString();
    const minutes = minute + 1 - (hold.since - trace.start) / MINUTE;
    const instances = collapses.get(hold.since)?.instances ?? from;
    collapses.set(hold.since, { at, minutes, instances });
  });
  return { ...simulate(trace, model, policy), changes, collapses: [...collapses.values()] };
}
