import { hash } from 'node:crypto';
import { SECOND } from '../base/clock.js';
import { hasValue, type Sample } from './reading.js';

/** A rising counter at one moment: a task's CPU seconds, or a backend's requests. */
export type CounterSnapshot = {
  total: number;
  /** Epoch seconds on the agent's clock, if the counter came with them. */
  agentTime?: number;
  /** When Pacer read it. */
  takenAt: number;
};

/** The two snapshots that a rate was computed from. */
export type CounterPair = { previous?: CounterSnapshot; current?: CounterSnapshot };

/**
 * The last snapshot of each counter, by the hash of its name.
 * Measuring updates it for the next pass.
 */
export type Snapshots = Map<number, CounterSnapshot>;

/** A hash of 52 bits, which a double holds exactly. */
export const hashOf = (name: string): number =>
  Number.parseInt(hash('sha1', name).slice(0, 13), 16);

/** The ages at which a snapshot is usable. */
export type SnapshotAges = { min: number; max: number };

export const snapshotAges = (interval: number): SnapshotAges => ({
  min: interval / 6,
  max: 10 * interval,
});

export const ANY_AGE: SnapshotAges = { min: 0, max: Infinity };

/** A dry run that finds no usable snapshot takes two of its own, this far apart. */
export const SECOND_LOOK_AFTER = 3 * SECOND;

export const lacksSnapshots = (samples: readonly Sample[]): boolean =>
  !samples.some(hasValue) &&
  samples.some(
    (sample) => 'kind' in sample && (sample.kind === 'first-sample' || sample.kind === 'too-soon'),
  );
