import * as z from 'zod';
import { MINUTE } from '../../base/clock.js';
import type { TaskReading } from '../../signals/reading.js';
import { isOverTarget, netMean } from '../load.js';
import { targetNeed } from '../policies/target.js';
import type { Reason } from '../reasons.js';
import { amend, type DecisionInput, type Need } from '../types.js';

const PATIENCE = 15 * MINUTE;

export const stuckState = z.object({
  overTargetSince: z.number().optional(),
  /** How many tasks were serving at the last `stuck` scale-out. */
  stuckWith: z.number().optional(),
});
type StuckState = z.infer<typeof stuckState>;

/** `isUnbroken` says that passes have watched the app at this count without a break. */
export function trackStuck(
  { readings, serving, instances, now }: DecisionInput,
  state: StuckState,
  isUnbroken: boolean,
): StuckState {
  const hasRecovered =
    state.stuckWith === undefined || serving > state.stuckWith || serving >= instances;
  const stuckWith = hasRecovered ? undefined : state.stuckWith;
  const since = isUnbroken ? state.overTargetSince : undefined;
  if (readings.some((reading) => isOverTarget(reading, instances))) {
    return { overTargetSince: since ?? now, stuckWith };
  }
  const cameTooSoon = readings.some(({ gap }) => gap?.kind === 'too-soon');
  return { overTargetSince: cameTooSoon ? since : undefined, stuckWith };
}

/**
 * If instances have not started serving after 15 minutes over target, Pacer stops counting on them.
 */
export function growIfStuck(
  need: Need<TaskReading>,
  input: DecisionInput,
  { overTargetSince = Infinity, stuckWith }: StuckState,
): Need<TaskReading> {
  const { serving, instances, lost, now } = input;
  const reachable = instances - lost;
  const isStuck =
    serving < reachable && stuckWith === undefined && now - overTargetSince >= PATIENCE;
  if (!isStuck) return need;

  const { reading } = need;
  const asIfAllServed = targetNeed(reading, input, netMean(reading) * reachable);
  if (asIfAllServed.count <= Math.max(need.count, instances)) return need;
  const reason: Reason = { code: 'stuck', serving, instances };
  return { ...amend(asIfAllServed, asIfAllServed.count, reason), reading, stuck: true };
}
