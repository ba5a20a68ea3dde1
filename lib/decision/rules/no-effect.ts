import * as z from 'zod';
import { DAY, MINUTE } from '../../base/clock.js';
import { sum } from '../../base/lists.js';
import { type Cohort, isPerTask, type Reading, type TaskReading } from '../../signals/reading.js';
import { EPSILON, isSaturated } from '../load.js';
import { amend, type DecisionInput, type Need } from '../types.js';

export const noEffectState = z.object({
  /** The last scale-out for memory, and the mean that caused it. */
  memoryScaleOut: z
    .object({
      count: z.number(),
      mean: z.number(),
      /** Set from the second scale-out on. */
      lifted: z.boolean(),
      at: z.number().optional(),
      /** The mean age of the tasks at that time. */
      age: z.number().optional(),
    })
    .optional(),
});
type NoEffectState = z.infer<typeof noEffectState>;
type MemoryScaleOut = NoEffectState['memoryScaleOut'];

/** Memory is the signal that more instances may not lower. */
const mayNotFall = (reading: Reading): reading is TaskReading =>
  isPerTask(reading) && !reading.followsLoad;

const WANTED_FALL = 1 / 20;

/** After this long, a task's low memory use may shrink the app, though it proves no effect yet. */
const LONGEST_HOLD = 30 * MINUTE;

function meanOver(cohorts: readonly Cohort[], figure: (cohort: Cohort) => number): number {
  return (
    sum(cohorts.map((cohort) => figure(cohort) * cohort.tasks)) /
    sum(cohorts.map(({ tasks }) => tasks))
  );
}

/**
 * New tasks start small whatever the load. So the only evidence is from the tasks that caused the
 * scale-out, and from later ones that have grown as old as those were, or as old as `oldEnough`.
 */
function comparableTasks(
  { cohorts = [] }: TaskReading,
  { at, age = DAY }: NonNullable<MemoryScaleOut>,
  { now, lastScalingAt }: DecisionInput,
  oldEnough: number,
): Cohort[] {
  const startedBy = Math.max(at ?? lastScalingAt ?? now, now - Math.min(age, oldEnough));
  return cohorts.filter(({ startedAt }) => startedAt <= startedBy);
}

/** The last scale-out for memory, for as long as it has shown no effect. */
export function stillWithoutEffect(
  { memoryScaleOut }: NoEffectState,
  input: DecisionInput,
): MemoryScaleOut {
  const memory = input.readings.find(mayNotFall);
  if (!memoryScaleOut || !memory) return undefined;
  const evidence = comparableTasks(memory, memoryScaleOut, input, DAY);
  const hasFallen =
    evidence.length > 0 &&
    meanOver(evidence, ({ mean }) => mean) <= memoryScaleOut.mean * (1 - WANTED_FALL) + EPSILON;
  return hasFallen ? undefined : memoryScaleOut;
}

/** RSS often doesn't fall with more instances, and would then drive the app to `max`. */
export function capIfNoEffect(
  need: Need<TaskReading>,
  input: DecisionInput,
  { memoryScaleOut }: NoEffectState,
): Need<TaskReading> {
  const { reading } = need;
  if (reading.followsLoad || reading.value === null || !memoryScaleOut) return need;
  const { count, lifted } = memoryScaleOut;
  const kept = Math.min(count, input.instances);
  // After a redeploy the app would otherwise shrink, and grow again as its tasks fill up.
  if (
    need.count < kept &&
    comparableTasks(reading, memoryScaleOut, input, LONGEST_HOLD).length === 0
  ) {
    return { ...need, ...amend(need, kept, { code: 'no-effect', count: kept, tooYoung: true }) };
  }
  if (need.count <= count || (isSaturated(reading) && !lifted)) return need;
  return { ...need, ...amend(need, count, { code: 'no-effect', count }) };
}

export function memoryAfterScaleOut(
  { memoryScaleOut }: NoEffectState,
  causes: readonly Need[],
  count: number,
  now: number,
): MemoryScaleOut {
  const memory = causes.map(({ reading }) => reading).find(mayNotFall);
  if (!memory?.cohorts?.length || memory.value === null || count <= (memoryScaleOut?.count ?? 0)) {
    return memoryScaleOut;
  }
  const age = Math.round(meanOver(memory.cohorts, ({ startedAt }) => now - startedAt));
  return { count, mean: memory.value, lifted: memoryScaleOut !== undefined, at: now, age };
}
