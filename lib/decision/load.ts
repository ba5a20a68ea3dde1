import { isExternal, type Reading, type TaskReading } from '../signals/reading.js';

/** The arithmetic on readings that policies and rules share. Loads are in instances at 100%. */

/** Rounding errors must not change a count: 8.000000000000002 instances are 8. */
export const EPSILON = 1e-9;
export const ceil = (value: number): number => Math.ceil(value - EPSILON);
export const floor = (value: number): number => Math.floor(value + EPSILON);

export const SATURATION = 0.98;
/** A thread that always has work still waits for a core now and then, and shows this share of one. */
export const PINNED = 0.95;

/** A saturated reading is as high as it can go, so the true load may be higher. */
export function isSaturated(reading: Reading): boolean {
  if (isExternal(reading) || reading.value === null) return false;
  const { value, target, atMostCores } = reading;
  return atMostCores ? value >= PINNED - EPSILON && target < PINNED : isFull(value, target);
}

export const isFull = (utilization: number, target: number): boolean =>
  utilization >= SATURATION - EPSILON && target < SATURATION;

export const isOverTarget = (reading: Reading, instances: number): boolean =>
  isExternal(reading)
    ? reading.load > instances + EPSILON
    : (reading.value ?? 0) > reading.target + EPSILON;

/** The load that one instance carries at target, which leaves out the offset. */
export const netTarget = ({ target, offset }: TaskReading): number => target - offset;

/** The mean load of a measured task. */
export const netMean = ({ load, measured }: TaskReading): number =>
  measured > 0 ? load / measured : 0;

/**
 * The load that is certainly there. Starting tasks add nothing, so capacity on its way is not
 * ordered twice.
 */
export const lowLoad = (reading: TaskReading): number =>
  reading.load + netMean(reading) * reading.unmeasuredHealthy;

/** The load that may be there. Whatever is unknown or unhealthy counts as at least at target. */
export const highLoad = (reading: TaskReading, instances: number): number =>
  reading.load +
  reading.unhealthyShortfall +
  (Math.max(instances, reading.tasks) - reading.measured) * netTarget(reading);
