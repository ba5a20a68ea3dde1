import * as z from 'zod';
import { isPerTask, type Reading } from '../../signals/reading.js';
import { amend, type DecisionInput, type Proposal } from '../types.js';

/** Mesos sometimes reports an impossible value. With only one task, a second pass must confirm it. */

export const loneValueState = z.object({ sawImpossible: z.boolean().optional() });
type LoneValueState = z.infer<typeof loneValueState>;

export function trackImpossible(
  readings: readonly Reading[],
  previous: LoneValueState,
): boolean | undefined {
  if (readings.some((reading) => isPerTask(reading) && reading.unconfirmed)) return true;
  return readings.some(({ gap }) => gap?.kind === 'too-soon') ? previous.sawImpossible : undefined;
}

/** Drops an impossible value, unless the last pass saw one too. */
export const withoutUnconfirmed = (reading: Reading, previous: LoneValueState): Reading =>
  isPerTask(reading) && reading.unconfirmed && !previous.sawImpossible
    ? {
        ...reading,
        value: null,
        load: 0,
        measured: 0,
        highest: undefined,
        healthyMean: undefined,
        unhealthyShortfall: 0,
        unmeasuredHealthy: 1,
        gap: {
          kind: 'unconfirmed',
          why: `its only task is ${reading.unconfirmed}, so a second pass must confirm it`,
        },
      }
    : reading;

export function mentionUnconfirmed(proposal: Proposal, { readings }: DecisionInput): Proposal {
  const reading = readings.find(({ gap }) => gap?.kind === 'unconfirmed');
  return reading ? amend(proposal, proposal.count, { code: 'first-sample', reading }) : proposal;
}
