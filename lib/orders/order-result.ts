import type { ScaleResult } from '../cluster/marathon.js';
import type { Reason } from '../decision/reasons.js';
import type { Outcome } from '../decision/report.js';

/** What came of one order. */
export type OrderResult = {
  outcome: Outcome;
  reasons: Reason[];
  refused?: boolean;
  /** The PUT may have landed. It is not repeated: the next look at the app settles it. */
  mayHaveLanded?: boolean;
  /** Why the order got no deployment slot. */
  lacksSlot?: string;
  deploymentId?: string;
  /** The app's version after the order. */
  version?: string;
};

export const held = (reason: Reason): OrderResult => ({ outcome: 'held', reasons: [reason] });
export const changed = (detail: string): OrderResult => held({ code: 'changed-meanwhile', detail });

export function resultOf(answer: ScaleResult): OrderResult {
  switch (answer.status) {
    case 'accepted':
      return {
        outcome: 'scaled',
        reasons: [],
        deploymentId: answer.deploymentId,
        version: answer.version,
      };
    case 'locked':
      return held({ code: 'deploying', cause: 'other' });
    case 'deployment-cap':
      return { outcome: 'held', reasons: [], lacksSlot: answer.message, refused: true };
    case 'refused':
      return {
        outcome: 'failed',
        reasons: [{ code: 'marathon-error', detail: answer.message }],
        refused: true,
      };
    case 'unknown': {
      const detail = `${answer.message}; the order may have landed, and the next pass will see`;
      return {
        outcome: 'failed',
        reasons: [{ code: 'marathon-error', detail }],
        refused: true,
        mayHaveLanded: true,
      };
    }
  }
}
