import { isExternal, type Reading } from '../signals/reading.js';
import { extendTrail, type LoadTrail, scaledLevel, scaledTrail } from './load-trail.js';
import { POLICIES } from './policies/registry.js';
import { waitGoal } from './policies/wait-goal.js';
import { recentGivingWay } from './rules/allotment.js';
import { trackColour } from './rules/blue-green.js';
import { trackExpiredMax } from './rules/bounds.js';
import { fallenLoad, trackCollapse } from './rules/collapse.js';
import { unbrokenWindow } from './rules/down-window.js';
import { trackLostSource } from './rules/fallback.js';
import { trackEarlierCount } from './rules/going-back.js';
import { trackImpossible, withoutUnconfirmed } from './rules/lone-value.js';
import { stillWithoutEffect } from './rules/no-effect.js';
import { type CpuReading, isCpu, readCpu, trackThreads } from './rules/one-core.js';
import { trackRestore } from './rules/restore.js';
import { stillSaturated } from './rules/saturation.js';
import { stepUnderWay } from './rules/steps.js';
import { trackStuck } from './rules/stuck.js';
import type { AppState } from './state.js';
import type { DecisionInput } from './types.js';
import { SERVING, signalLoads } from './usual-load.js';

/** The first half of a decision: what the readings mean, and what the rules remember of them. */

export type Stock = {
  /** What the rules go by. Its trail has this pass in it. */
  input: DecisionInput;
  /** Every reading, also those that an app at zero does not go by. */
  readings: Reading[];
  state: AppState;
};

export function takeStock(given: DecisionInput, stored: AppState): Stock {
  const { settings, instances, lastConfigChangeAt, now } = given;
  const input = { ...given };
  input.readings = given.readings.map((reading) => withoutUnconfirmed(reading, stored));
  const threads = trackThreads(input, stored);
  const readings = readCpu(input.readings, settings, { threads });
  input.readings = readings;

  const cpu = readings.find(isCpu);
  const hasNewScale = cpu && stored.cores && cpu.cores !== stored.cores;
  const { previous, trail } = hasNewScale
    ? rescaled(cpu, stored, given.trail)
    : { previous: stored, trail: given.trail };
  const loads = signalLoads(input);
  const noted = loads.length > 0 ? [...loads, { signal: SERVING, load: input.serving }] : [];
  input.trail = extendTrail(trail, noted, now, input.interval);
  const fallen = fallenLoad(input, loads);
  // An app that sleeps at zero has no tasks to measure, so only its external signals count.
  if (instances === 0) input.readings = readings.filter(isExternal);

  const window = unbrokenWindow(previous, input);
  const { overTargetSince, stuckWith } = trackStuck(input, previous, window !== undefined);
  const state: AppState = {
    decidedAt: now,
    version: input.version,
    instances,
    lastConfigChangeAt,
    window,
    step: stepUnderWay(previous, input),
    sawImpossible: trackImpossible(given.readings, previous),
    threads,
    cores: cpu?.cores,
    collapse: trackCollapse(input, loads, fallen, previous),
    earlier: trackEarlierCount(input, fallen, previous),
    saturated: stillSaturated(previous, input.readings),
    overTargetSince,
    stuckWith,
    memoryScaleOut: stillWithoutEffect(previous, input),
    restore: trackRestore(input, previous),
    asleep: instances === 0 || undefined,
    colour: trackColour(input, previous),
    gaveWay: recentGivingWay(previous, input),
    sourceLostSince: trackLostSource(input, previous),
    leftAboveMax: trackExpiredMax(input, previous),
    ...POLICIES[settings.policy].learn(previous, input),
    ...waitGoal.learn(previous, input),
  };
  return { input, readings, state };
}

/** When 100% comes to mean another number of cores, what was stored must be put in the new terms. */
function rescaled(
  { name, cores, atMostCores }: CpuReading,
  state: AppState,
  trail: LoadTrail | undefined,
): { previous: AppState; trail?: LoadTrail } {
  const { collapse, earlier } = state;
  const factor = (state.cores ?? cores) / cores;
  const scaled = <Fall extends { signal: string; level: number }>(fall?: Fall): Fall | undefined =>
    fall?.signal === name ? { ...fall, level: scaledLevel(fall.level, factor) } : fall;
  const previous = {
    ...state,
    prediction: undefined,
    unfiled: undefined,
    collapse: scaled(collapse),
    earlier: earlier && { ...earlier, fall: scaled(earlier.fall) },
    // Tasks that turn out to be at their limit have been saturated all along, so they double at once.
    saturated: atMostCores ? [name] : state.saturated,
  };
  return { previous, trail: trail && scaledTrail(trail, name, factor) };
}

/** What is known of the app's threads still holds when it is started again. The rest does not. */
export const stateWhileSuspended = ({
  instances,
  lastConfigChangeAt,
  threads,
  cores,
  leavingSince,
}: AppState): AppState => ({ instances, lastConfigChangeAt, threads, cores, leavingSince });
