// What the decision needs to know of an app whose count follows the agents.

import { describeCaught } from '../base/errors.js';
import type { App } from '../cluster/app.js';
import { type Capacity, readCapacity } from '../cluster/capacity.js';
import type { Connection } from '../cluster/cluster.js';
import { isLaunched, type Standing } from '../cluster/standing.js';
import type { Observation } from '../decision/types.js';
import { coverageOf } from '../room/per-agent.js';

export type Agents = { capacity: Capacity; keepsWaitingInstances: boolean } | { fault: string };

export async function readAgents({ cluster }: Connection, deadline: number): Promise<Agents> {
  try {
    const traits = cluster.marathon().traits(deadline);
    const capacity = await readCapacity(cluster, deadline, () => traits);
    return { capacity, keepsWaitingInstances: (await traits).keepsWaitingInstances };
  } catch (error) {
    return { fault: describeCaught(error) };
  }
}

export function observePerAgent(
  app: App,
  standing: Standing,
  agents: Agents,
  now: number,
): Pick<Observation, 'perAgent' | 'idle' | 'waiting'> {
  const unknown = (why: string) => ({ perAgent: { unknown: why }, idle: undefined, waiting: 0 });
  if ('fault' in agents) return unknown(agents.fault);
  if (standing.queue === 'unknown' && !isLaunched(standing)) {
    return unknown("Marathon's /v2/queue could not be read");
  }
  const { capacity, keepsWaitingInstances } = agents;
  const coverage = coverageOf(app.placement(), capacity, now);
  if (typeof coverage === 'string') return unknown(coverage);

  const { vacant, gone } = coverage;
  // A task beyond the count is on its way out, as from an agent that is being drained.
  const hosts = coverage.hosts - Math.max(0, standing.placed + standing.lost - standing.instances);
  const lost = Math.min(standing.lost, gone.length);
  const spare = Math.max(0, standing.instances - hosts - lost);
  // Naming a task stops no other, whatever happens meanwhile. One that was replaced no longer counts,
  // and beside a waiting instance the deployment would never end.
  const mayName = lost > 0 && lost === gone.length && spare === 0;
  // If a replaced task came back to a lower count, Marathon would kill another in its place.
  const mayLower = !keepsWaitingInstances && gone.length === 0;
  const tasks = gone.map(({ id }) => ({ id, healthy: false, lost: true as const }));
  return {
    perAgent: {
      agents: hosts,
      lost,
      removable: (mayName ? lost : 0) + (mayLower ? spare : 0),
      returning: capacity.returning.length,
    },
    idle: mayName ? { tasks, seenAt: now, hasGroups: false } : undefined,
    // An instance that no agent could take is not short of room.
    waiting: Math.min(standing.waiting, vacant),
  };
}
