// Which machine of a group is which agent. Mesos knows no instance id, so only addresses can tell.

import { MINUTE } from '../base/clock.js';
import { groupBy } from '../base/lists.js';
import type { AgentResources } from '../cluster/agent-resources.js';
import type { Group, GroupInstance } from './groups.js';

/** A machine that has not joined by then is trouble. */
export const JOIN_WITHIN = 15 * MINUTE;

type Addressed = Pick<AgentResources, 'ip' | 'registeredAt'>;

/**
 * `lost` had an agent once, and `unclear` shares its address with another machine or agent.
 * `isAlone` is false if an agent from before the launch has the address too.
 */
type Standing<Agent> =
  | { standing: 'joined'; agent: Agent; isAlone: boolean }
  | { standing: 'coming' | 'late' | 'lost' | 'unclear' | 'ending'; agent?: undefined };

export type Machine<Agent = AgentResources> = GroupInstance & { group: string } & Standing<Agent>;

export type Joined = Machine & { standing: 'joined' };

/** Machines on standby, in a warm pool or being detached don't count towards the desired capacity. */
const COUNTED = /^(Pending|InService|Terminat)/;

/** `joinedBefore` has the ids of the machines that have had an agent. */
export function matchMachines<Agent extends Addressed>(
  groups: readonly Group[],
  agents: readonly Agent[],
  now: number,
  joinedBefore: ReadonlySet<string> = new Set(),
): Machine<Agent>[] {
  const instances = groups.flatMap(({ name, instances }) =>
    instances.filter(({ state }) => COUNTED.test(state)).map((one) => ({ ...one, group: name })),
  );
  const agentsAt = groupBy(agents, ({ ip }) => ip);
  const instancesAt = groupBy(
    instances.filter((instance) => !isEnding(instance)),
    ({ privateIp }) => privateIp,
  );

  return instances.map((instance): Machine<Agent> => {
    const { id, privateIp, launchedAt } = instance;
    if (isEnding(instance)) return { ...instance, standing: 'ending' };
    // Addresses are used again, so an agent from before the launch was another machine's.
    const there = privateIp ? (agentsAt.get(privateIp) ?? []) : [];
    const [agent, another] = there.filter(
      ({ registeredAt = -Infinity }) => registeredAt >= (launchedAt ?? Infinity),
    );
    if (another || (agent && instancesAt.get(privateIp)?.length !== 1)) {
      return { ...instance, standing: 'unclear' };
    }
    if (agent) return { ...instance, standing: 'joined', agent, isAlone: there.length === 1 };
    if (joinedBefore.has(id)) return { ...instance, standing: 'lost' };
    return { ...instance, standing: now - (launchedAt ?? now) < JOIN_WITHIN ? 'coming' : 'late' };
  });
}

const isEnding = ({ state }: GroupInstance): boolean => state.startsWith('Terminat');
