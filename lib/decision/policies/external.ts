import { type ExternalReading, isExternal, isPerTask } from '../../signals/reading.js';
import { ceil, EPSILON } from '../load.js';
import type { LevelCode, Reason } from '../reasons.js';
import type { DecisionInput, Need } from '../types.js';
import { noValueReasons } from './target.js';

/**
 * An external signal's value is the whole app's and its target is per instance,
 * so the need is their ratio.
 */
export function externalNeed(
  reading: ExternalReading,
  { instances, lost, settings }: DecisionInput,
): Need {
  if (reading.value === null) {
    return { reading, count: instances, reasons: noValueReasons(reading, instances) };
  }
  // Any work at all needs an instance, and an unreachable one is no capacity.
  const replaced = reading.value > 0 ? lost : 0;
  const load = reading.load + replaced;
  const exact = reading.value > 0 ? Math.max(1, ceil(reading.load)) + replaced : 0;
  const wakesOrSleeps = (exact === 0) !== (instances === 0);
  // Only the reachable instances can absorb load above the target.
  const carriers = load > instances ? instances - replaced : instances;
  const isWithinTolerance = Math.abs(load - instances) <= carriers * (settings.tolerance + EPSILON);
  const lostSource: Reason[] =
    reading.gap?.kind === 'no-data' ? [{ code: 'no-data', reading }] : [];
  const need = (code: LevelCode, count: number): Need => ({
    reading,
    count,
    reasons: [{ code, reading, need: count }, ...lostSource],
  });

  if (isWithinTolerance && !wakesOrSleeps) return need('within-tolerance', instances);
  return need(exact > instances ? 'above-target' : 'below-target', exact);
}

/**
 * A task signal never asks for less than one task. If the external signals show no work,
 * that task may go too.
 */
export function allowZero(needs: Need[]): Need[] {
  const external = needs.filter(({ reading }) => isExternal(reading));
  if (external.length === 0 || external.some(({ reading }) => reading.value !== 0)) return needs;
  return needs.map((need) =>
    isPerTask(need.reading) && need.count === 1 && need.reading.value !== null
      ? { ...need, count: 0, reasons: [] }
      : need,
  );
}
