import { amend, type Proposal, type Situation } from './types.js';

/** `min` and `max` apply at once, with or without data. */
export function applyBounds(proposal: Proposal, { settings: { min, max } }: Situation): Proposal {
  if (proposal.count > max) return amend(proposal, max, { code: 'at-max', count: max });
  if (proposal.count < min) return amend(proposal, min, { code: 'at-min', count: min });
  return proposal;
}
