import * as z from 'zod';
import { hasRealAnswer, type Reading, type TaskReading } from '../../signals/reading.js';
import { isSaturated } from '../load.js';
import type { Reason } from '../reasons.js';
import { amend, type DecisionInput, type Need } from '../types.js';

/** The signals that have stayed saturated since they caused a scale-out. */
export const saturationState = z.object({ saturated: z.array(z.string()).optional() });
type SaturationState = z.infer<typeof saturationState>;

export function stillSaturated(
  state: SaturationState,
  readings: readonly Reading[],
): string[] | undefined {
  const names = state.saturated?.filter((name) =>
    readings.some(
      (reading) =>
        reading.name === name && (isSaturated(reading) || reading.gap?.kind === 'too-soon'),
    ),
  );
  return names?.length ? names : undefined;
}

/** A saturated reading hides the true load. If one scale-out did not end it, double what serves. */
export function doubleIfStillSaturated(
  need: Need<TaskReading>,
  { instances, serving, lost }: DecisionInput,
  state: SaturationState,
): Need<TaskReading> {
  const { reading } = need;
  const doubled = 2 * serving + lost;
  const applies =
    state.saturated?.includes(reading.name) && hasRealAnswer(reading) && need.count > instances;
  if (!applies || doubled <= need.count) return need;
  const others = need.reasons.filter(({ code }) => code !== 'saturated');
  const reason: Reason = { code: 'saturated', signal: reading.name, doubledTo: doubled };
  return { ...need, ...amend({ count: doubled, reasons: others }, doubled, reason) };
}

export function saturatedAfterScaleOut(
  state: SaturationState,
  causes: readonly Need[],
): string[] | undefined {
  const added = causes
    .filter(({ reading }) => isSaturated(reading))
    .map(({ reading }) => reading.name);
  return added.length > 0 ? [...new Set([...(state.saturated ?? []), ...added])] : state.saturated;
}
