import * as z from 'zod';
import { MINUTE } from '../../base/clock.js';
import { waitingForOffers } from '../../cluster/standing.js';
import type { DecisionInput } from '../types.js';

const ASSUMED = 3 * MINUTE;
/** Anything longer than this is a full cluster or a crash loop, not a start-up. */
const LONGEST = 30 * MINUTE;
/** Instances that still wait for offers after this long are not starting. */
const LONGEST_WAIT_FOR_OFFERS = 15 * MINUTE;
/** How far each timed start-up moves the estimate. */
const GAIN = 0.3;

export const startupSchema = z.object({
  /** How long this app's new instances take to serve. */
  takes: z.number(),
  /** The scale-out that is being timed. */
  timing: z
    .codec(z.tuple([z.number(), z.number()]), z.object({ since: z.number(), count: z.number() }), {
      decode: ([since, count]) => ({ since, count }),
      encode: ({ since, count }): [number, number] => [since, count],
    })
    .optional(),
});
export type Startup = z.infer<typeof startupSchema>;

export function timeStartup(previous: Startup | undefined, input: DecisionInput): Startup {
  const { serving, instances, now } = input;
  if (!previous?.timing) return previous ?? { takes: ASSUMED };
  const { since, count } = previous.timing;
  const { takes } = previous;
  const longest = waitingForOffers(input) > 0 ? LONGEST_WAIT_FOR_OFFERS : LONGEST;
  if (instances < count || now - since > longest) return { takes };
  if (serving < count) return previous;
  return { takes: Math.round(takes + (Math.max(MINUTE, now - since) - takes) * GAIN) };
}

export const startTiming = (startup: Startup, count: number, now: number): Startup =>
  startup.timing ? startup : { takes: startup.takes, timing: { since: now, count } };
