import { roundResource } from '../base/format.js';
import type { Pool, PortRange } from '../cluster/agent-resources.js';
import type { AgentCapacity } from '../cluster/capacity.js';
import type { Amounts, PlacedTask, Placement } from '../cluster/placement.js';

/** The arithmetic of one agent's resources. Nothing here changes an agent: it gives a new one. */

export type Resource = keyof Amounts;
export type Accepts = (pool: Pool) => boolean;

/** An agent after a change, and what it gained in unreserved resources, which quotas count. */
export type Change = { agent: AgentCapacity; unreserved: Amounts };

export const RESOURCES = ['cpus', 'mem', 'disk', 'gpus', 'ports'] as const;

export const noAmounts = (): Amounts => ({ cpus: 0, mem: 0, disk: 0, gpus: 0, ports: 0 });

/** How many times `need` goes into `free`. Whole thousandths keep 0.3 / 0.1 from giving 2. */
export function times(free: number, need: number): number {
  const step = Math.round(need * 1000);
  return step > 0 ? Math.floor(Math.round(Math.max(0, free) * 1000) / step) : Infinity;
}

// These run for every app and agent before any order goes out. On a full cluster, a loop over the
// resources' names would take three times as long.

/** How many tasks each resource would hold on its own. */
export const tasksByEach = (free: Amounts, needs: Amounts): Amounts => ({
  cpus: times(free.cpus, needs.cpus),
  mem: times(free.mem, needs.mem),
  disk: times(free.disk, needs.disk),
  gpus: times(free.gpus, needs.gpus),
  ports: times(free.ports, needs.ports),
});

export const leastOf = ({ cpus, mem, disk, gpus, ports }: Amounts): number =>
  Math.min(cpus, mem, disk, gpus, ports);

export const tasksIn = (free: Amounts, needs: Amounts): number => leastOf(tasksByEach(free, needs));

export function addTo(total: Amounts, more: Amounts): void {
  total.cpus += more.cpus;
  total.mem += more.mem;
  total.disk += more.disk;
  total.gpus += more.gpus;
  total.ports += more.ports;
}

/** One task may draw on several roles. */
export function freeOn(agent: AgentCapacity, accepts: Accepts): Amounts {
  const free = noAmounts();
  for (const pool of agent.pools) if (accepts(pool)) addTo(free, pool.free);
  return {
    cpus: Math.min(free.cpus, agent.free.cpus),
    mem: Math.min(free.mem, agent.free.mem),
    disk: Math.min(free.disk, agent.free.disk),
    gpus: Math.min(free.gpus, agent.free.gpus),
    ports: Math.min(free.ports, agent.free.ports),
  };
}

const holds = (ranges: readonly PortRange[], port: number): boolean =>
  ranges.some(([first, last]) => first <= port && port <= last);

export const isPortFree = (agent: AgentCapacity, accepts: Accepts, port: number): boolean =>
  !holds(agent.usedPorts, port) &&
  agent.pools.some((pool) => accepts(pool) && holds(pool.ports, port));

export function withTask(agent: AgentCapacity, accepts: Accepts, placement: Placement): Change {
  const change = shift(agent, accepts, placement.needs, -1);
  const fixed = placement.fixedPorts.map((port): PortRange => [port, port]);
  if (fixed.length > 0) change.agent.usedPorts = [...agent.usedPorts, ...fixed];
  return change;
}

export function withoutTask(
  agent: AgentCapacity,
  accepts: Accepts,
  needs: Amounts,
  { hostPorts }: PlacedTask,
): Change {
  const change = shift(agent, accepts, needs, 1);
  for (const port of hostPorts) {
    change.agent.usedPorts = change.agent.usedPorts
      .flatMap(([first, last]): PortRange[] => [
        [first, Math.min(last, port - 1)],
        [Math.max(first, port + 1), last],
      ])
      .filter(([first, last]) => first <= last);
  }
  return change;
}

/** Takes amounts from the accepted pools, or gives them back, the reserved pools first. */
function shift(agent: AgentCapacity, accepts: Accepts, amounts: Amounts, sign: 1 | -1): Change {
  const pools = agent.pools.map((pool) => ({ ...pool, free: { ...pool.free } }));
  const accepted = pools.filter(accepts);
  const free = { ...agent.free };
  const unreserved = noAmounts();
  for (const name of RESOURCES) {
    let left = amounts[name];
    free[name] = Math.min(agent.total[name], roundResource(free[name] + sign * left));
    for (const pool of accepted) {
      const most = sign < 0 ? pool.free[name] : pool.total[name] - pool.free[name];
      const part = Math.min(left, most);
      pool.free[name] = roundResource(pool.free[name] + sign * part);
      left -= part;
      if (pool.role === '*') unreserved[name] += sign * part;
    }
    // Something is left if the master did not say which role's resources are in use.
    unreserved[name] += sign * left;
  }
  return { agent: { ...agent, pools, free }, unreserved };
}
