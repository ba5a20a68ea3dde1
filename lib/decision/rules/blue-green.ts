import * as z from 'zod';
import { amend, type DecisionInput, type Proposal } from '../types.js';
import { type DownWindowState, isUnbroken } from './down-window.js';

export const blueGreenState = z.object({ colour: z.enum(['live', 'retired']).optional() });
type BlueGreenState = z.infer<typeof blueGreenState>;

/**
 * Marathon does not say which colour of a blue/green app is the live one. It is the last that
 * served alone with its deployment finished, so a deploy that is rolled back on the way changes
 * nothing.
 */
export function trackColour(
  input: DecisionInput,
  previous: BlueGreenState & DownWindowState,
): BlueGreenState['colour'] {
  const { peer, instances, serving, deployments } = input;
  if (peer?.running) {
    if (instances > 0) return undefined;
    return peer.settled ? 'retired' : previous.colour;
  }
  if (serving > 0 && instances > 0 && deployments.length === 0) return 'live';
  const peerChangedUnseen =
    peer && !isUnbroken(previous, input) && peer.changedAt > (previous.decidedAt ?? 0);
  return peerChangedUnseen ? undefined : previous.colour;
}

/**
 * While both colours run, a deploy is steering their counts. Waking the retired one would put an
 * old version back in service.
 */
export function holdForPeer(
  proposal: Proposal,
  { peer, instances }: DecisionInput,
  { colour }: BlueGreenState,
): Proposal {
  if (!peer) return proposal;
  if (instances === 0 && colour === 'retired') {
    return amend(proposal, 0, { code: 'deploying', cause: 'retired' });
  }
  if (peer.running) {
    return amend(proposal, instances, { code: 'deploying', cause: 'blue-green', twin: peer.id });
  }
  if (instances > 0 || colour === 'live' || proposal.count === 0) return proposal;
  return amend(proposal, 0, { code: 'deploying', cause: 'both-asleep', twin: peer.id });
}
