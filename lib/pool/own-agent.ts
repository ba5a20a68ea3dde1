import { hostname, networkInterfaces } from 'node:os';
import type { Variables } from '../config/config.js';
import type { Picture } from './picture.js';

/**
 * The agents that this process may be running on. In a container, Marathon's and Mesos's variables
 * tell. A plain service has the machine's own name and addresses.
 */
export function ownAgents({ capacity, apps }: Picture, variables: Variables): string[] {
  const { MESOS_TASK_ID, MESOS_AGENT_ENDPOINT, HOST } = variables;
  const addresses = Object.values(networkInterfaces())
    .flatMap((interfaces) => interfaces ?? [])
    .flatMap(({ internal, address }) => (internal ? [] : address));
  const names = new Set(
    [hostname(), HOST, MESOS_AGENT_ENDPOINT?.replace(/:\d+$/, ''), ...addresses].flatMap(
      (name) => name?.toLowerCase() || [],
    ),
  );
  const task = apps
    .flatMap(({ placement }) => placement.tasks)
    .find(({ id }) => id === MESOS_TASK_ID);
  return capacity.agents
    .filter(
      (agent) =>
        agent.id === task?.agentId ||
        names.has(agent.hostname.toLowerCase()) ||
        names.has(agent.ip ?? ''),
    )
    .map(({ id }) => id);
}
