import { type AppState, amend, type Proposal, type Situation } from './types.js';

/** Marathon does not say which colour of a blue/green app is the live one. It is the last that ran alone. */
export function trackColour({ twin, instances }: Situation, previous: AppState): AppState['colour'] {
  if (twin?.running) return instances > 0 ? undefined : 'retired';
  return instances > 0 ? 'live' : previous.colour;
}

/** While both colours run, a deploy is steering their counts. Waking the retired one would put an old version back in service. */
export function holdForTwin(proposal: Proposal, { twin, instances }: Situation, { colour }: AppState): Proposal {
  if (!twin || colour === 'live') return proposal;
  if (colour === 'retired') return amend(proposal, 0, { code: 'deploying', cause: 'retired' });
  if (!twin.running && proposal.count === 0) return proposal;
  return amend(proposal, instances, {
    code: 'deploying',
    cause: twin.running ? 'blue-green' : 'both-asleep',
    twin: twin.id,
  });
}
