// What an app's tasks can count on. Unlike `Demand`, this leaves out whatever is in doubt.

import type { AgentCapacity, Capacity } from '../cluster/capacity.js';
import type { Amounts, Placement } from '../cluster/placement.js';
import { type Counts, type Rule, ruleOf, type Spread } from './constraints.js';
import { type ClusterView, Demand } from './demand.js';
import { Patterns } from './patterns.js';
import { type Accepts, freeOn, isPortFree, tasksIn } from './resources.js';

export type SpreadRule = Rule & { spread: Spread; operator: string; value: string };

export const isHostname = (field: string): boolean => field === 'hostname' || field === '@hostname';

/** The agent as it would be with nothing on it. */
export const emptied = (agent: AgentCapacity): AgentCapacity => ({
  ...agent,
  free: agent.total,
  pools: agent.pools.map((pool) => ({ ...pool, free: pool.total })),
  usedPorts: [],
});

export function viewOf(capacity: Capacity, now: number): ClusterView {
  const byId = new Map(capacity.agents.map((agent) => [agent.id, agent]));
  const patterns = new Patterns(capacity.agents);
  return { capacity, now, patterns, agent: (id) => byId.get(id), booked: [], released: new Set() };
}

export class Needs {
  readonly amounts: Amounts;
  readonly role: string;
  readonly accepts: Accepts;
  readonly doubt?: string;
  /** Apps with the same key are admitted by the same agents, and take the same room on them. */
  readonly key: string;
  private readonly demand: Demand;
  private readonly avoidsGpus: boolean;

  constructor(
    readonly placement: Placement,
    private readonly view: ClusterView,
  ) {
    const { needs, fixedPorts, acceptedRoles, constraints, gpuBehavior, tasks } = placement;
    const { capacity } = view;
    this.demand = new Demand(placement, view);
    this.amounts = needs;
    this.doubt = this.demand.doubt;
    this.role = placement.role ?? capacity.defaultRole ?? '*';
    // Mesos offers a role only what is unreserved, or reserved for it or for a role above it.
    this.accepts = (pool) =>
      this.demand.accepts(pool) &&
      (pool.role === '*' ||
        (pool.role !== undefined && `${this.role}/`.startsWith(`${pool.role}/`)));
    // Marathon's flag is not visible. It may be off if the app runs beside GPUs that are free.
    const showsFlagOff = tasks.some(({ agentId }) => (view.agent(agentId)?.free.gpus ?? 0) > 0);
    const isRestricted = gpuBehavior ? gpuBehavior === 'restricted' : capacity.sparesGpus;
    this.avoidsGpus = isRestricted && needs.gpus === 0 && !showsFlagOff;
    this.key = JSON.stringify([
      [needs, fixedPorts, this.role, acceptedRoles],
      [constraints, gpuBehavior, this.avoidsGpus],
    ]);
  }

  /** Whether the agent is of the right kind, whatever runs on it. */
  admits(agent: AgentCapacity): boolean {
    // A window that has yet to begin may do so before the task is launched.
    if (agent.maintenance && this.view.now < (agent.maintenance.end ?? Infinity)) return false;
    if (this.avoidsGpus && agent.total.gpus > 0) return false;
    return !this.demand.obstacleOn(agent) && !this.demand.ruleAgainst(agent);
  }

  hasRoomOn(agent: AgentCapacity): boolean {
    const { cpus, mem } = this.amounts;
    // Most agents of a full cluster fail here, which is much cheaper than the rest.
    if (agent.free.cpus < cpus - 0.001 || agent.free.mem < mem - 0.001) return false;
    return (
      tasksIn(freeOn(agent, this.accepts), this.amounts) > 0 &&
      this.placement.fixedPorts.every((port) => isPortFree(agent, this.accepts, port))
    );
  }

  /** The constraints that depend on the app's other tasks, if those are on these agents. */
  spreads(homes: readonly AgentCapacity[]): (SpreadRule & { counts: Counts })[] {
    const { patterns, capacity } = this.view;
    return this.placement.constraints.flatMap((constraint) => {
      const counts: Counts = new Map();
      const rule = ruleOf(constraint, { patterns, fixesGroups: capacity.fixesGroups }, () => {
        for (const { fields } of homes) {
          const value = fields.get(constraint.field) ?? '';
          counts.set(value, (counts.get(value) ?? 0) + 1);
        }
        return { counts, unsure: 0, instances: homes.length };
      });
      if (typeof rule === 'string' || !rule.spread) return [];
      return { ...constraint, ...rule, spread: rule.spread, counts };
    });
  }
}
