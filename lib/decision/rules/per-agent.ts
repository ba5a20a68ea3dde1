import { amend, type DecisionInput, type Proposal } from '../types.js';

/** The count of an app with `per_agent=true`, before the down window. */
export function followAgents({ perAgent, instances }: DecisionInput): Proposal {
  if (!perAgent || 'unknown' in perAgent) {
    const why = perAgent?.unknown ?? 'the master was not asked';
    return { count: instances, reasons: [{ code: 'agents-unknown', why }] };
  }
  const { agents, lost, removable, returning } = perAgent;
  // A lost task keeps its place in the count, so an agent that joins needs another.
  const wanted = agents + lost;
  const proposal: Proposal = { count: wanted, reasons: [{ code: 'per-agent', agents }] };
  if (wanted > instances || agents >= instances) return proposal;

  if (returning > 0) return amend(proposal, instances, { code: 'per-agent', returning });
  // At zero the app would count as suspended, and never start again.
  if (removable > 0) return { ...proposal, count: Math.max(1, instances - removable) };
  return amend(proposal, instances, { code: 'per-agent', kept: instances - agents });
}

/** The room blames UNIQUE where other agents have some to spare, but here that is the app's purpose. */
export function keepToRoom(proposal: Proposal, { allotment }: DecisionInput): Proposal {
  if (!allotment?.ceiling || proposal.count <= allotment.ceiling.count) return proposal;
  const { count, reason } = allotment.ceiling;
  const isUnique = reason.code === 'constraint' && reason.text.endsWith('hostname:UNIQUE');
  const fullAgents = proposal.count - count;
  return amend(proposal, count, isUnique ? { code: 'cluster-full', fullAgents } : reason);
}
