import * as z from 'zod';
import { MINUTE } from '../../base/clock.js';
import { isExternal, type Reading } from '../../signals/reading.js';
import type { DecisionInput } from '../types.js';
import { type DownWindowState, isUnbroken } from './down-window.js';

const PATIENCE = 5 * MINUTE;

export const fallbackState = z.object({ sourceLostSince: z.number().optional() });
export type FallbackState = z.infer<typeof fallbackState>;

const hasLostSource = (reading: Reading): boolean =>
  reading.value === null &&
  (isExternal(reading) || (reading.fromMean === true && reading.gap?.kind === 'no-data'));

export function trackLostSource(
  input: DecisionInput,
  previous: FallbackState & DownWindowState,
): number | undefined {
  if (input.settings.fallback === undefined || !input.readings.some(hasLostSource)) {
    return undefined;
  }
  return (isUnbroken(previous, input) ? previous.sourceLostSince : undefined) ?? input.now;
}

/** The fewest instances that the app keeps for lack of an external signal, or 0. */
export const fallbackCount = (
  { settings, now }: DecisionInput,
  { sourceLostSince = Infinity }: FallbackState,
): number => (now - sourceLostSince >= PATIENCE ? (settings.fallback ?? 0) : 0);
