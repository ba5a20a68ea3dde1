import type { Reading, TaskReading } from '../../signals/reading.js';
import {
  ceil,
  EPSILON,
  highLoad,
  isFull,
  isOverTarget,
  isSaturated,
  lowLoad,
  netMean,
  netTarget,
} from '../load.js';
import type { LevelCode, Reason } from '../reasons.js';
import { MIN_COVERAGE } from '../rules/coverage.js';
import type { DecisionInput, Need } from '../types.js';
import type { Policy } from './policy.js';

/** `targetNeed` runs under every policy. The default policy takes its result as it is. */
export const target: Policy<object> = {
  learn: () => ({}),
  need: (present) => present,
  afterScaleOut: () => ({}),
};

/**
 * The count that brings a reading to its target. It grows on the low bound of the load, and
 * shrinks on the high bound, so it acts only on what is certain. `minLoad` raises the low bound.
 */
export function targetNeed(
  reading: TaskReading,
  { instances, lost, healthy, settings }: DecisionInput,
  minLoad = 0,
): Need<TaskReading> {
  if (reading.value === null) {
    const reasons = noValueReasons(reading, instances - lost);
    return { reading, count: instances, reasons, settledBy: reasons.length - 1 };
  }
  if (reading.doubtful) {
    return { reading, count: instances, reasons: [{ code: 'no-data', reading }] };
  }

  const perInstance = netTarget(reading);
  // Unreachable instances are no capacity. Nor are unhealthy ones, once the healthy ones are full.
  const healthyAreFull = isFull(reading.healthyMean ?? 0, reading.target);
  const lostCapacity = lost * perInstance + (healthyAreFull ? reading.unhealthyShortfall : 0);
  const low = Math.max(lowLoad(reading), minLoad) + lostCapacity;
  const high = highLoad(reading, instances);
  const saturated = isSaturated(reading);
  const beyondTolerance = (load: number, carriers = instances): boolean =>
    saturated ||
    healthyAreFull ||
    Math.abs(load / perInstance - instances) > carriers * (settings.tolerance + EPSILON);

  const grown = ceil(low / perInstance);
  // Only the reachable instances can absorb load above the target.
  if (grown > instances && beyondTolerance(low, instances - lost)) {
    const reasons: Reason[] = [{ code: 'above-target', reading, need: grown }];
    if (saturated) reasons.push({ code: 'saturated', signal: reading.name });
    if (healthyAreFull && reading.unhealthyShortfall > 0) {
      reasons.push({ code: 'unhealthy', healthy, instances, effect: 'grows' });
    }
    return { reading, count: grown, reasons, replacesLost: lostCapacity > 0 };
  }
  const shrunk = Math.max(1, ceil(high / perInstance));
  if (shrunk < instances && beyondTolerance(high)) {
    return { reading, count: shrunk, reasons: [{ code: 'below-target', reading, need: shrunk }] };
  }
  const reasons = whyUnchanged(reading, instances, lost, beyondTolerance);
  const loadIfHealthy = high - reading.unhealthyShortfall;
  const isHeldByUnhealthy =
    Math.max(1, ceil(loadIfHealthy / perInstance)) < instances && beyondTolerance(loadIfHealthy);
  if (isHeldByUnhealthy && healthy >= MIN_COVERAGE * instances - EPSILON) {
    reasons.push({ code: 'unhealthy', healthy, instances, effect: 'counted-at-target' });
  }
  return { reading, count: instances, reasons, settledBy: reasons.length - 1 };
}

function whyUnchanged(
  reading: TaskReading,
  instances: number,
  lost: number,
  beyondTolerance: (load: number) => boolean,
): Reason[] {
  const level = (code: LevelCode): Reason => ({
    code,
    reading,
    need: instances,
  });
  if (!beyondTolerance(netMean(reading) * instances)) return [level('within-tolerance')];

  const reasons = [level(isOverTarget(reading, instances) ? 'above-target' : 'below-target')];
  const reachable = instances - lost;
  if (reachable - reading.measured > reading.unmeasuredHealthy) {
    reasons.push({ code: 'starting', reading, instances: reachable });
  }
  return reasons;
}

export function noValueReasons(reading: Reading, instances: number): Reason[] {
  const kind = reading.gap?.kind ?? 'no-data';
  const starting: Reason = { code: 'starting', reading, instances };
  // The rule that doubts the value gives the reason.
  if (kind === 'unconfirmed') return [];
  if (kind === 'starting') return [starting];
  if (kind === 'never-healthy') return [starting, { code: 'no-data', reading }];
  return [{ code: kind === 'too-soon' ? 'first-sample' : kind, reading }];
}
