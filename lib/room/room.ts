import { roundResource } from '../base/format.js';
import type { AgentCapacity, Capacity, Quota } from '../cluster/capacity.js';
import type { PlacedTask, Placement } from '../cluster/placement.js';
import { acceptsOf, Demand } from './demand.js';
import { type Limit, Tally } from './fit.js';
import { doubtLines, fitLines } from './fit-lines.js';
import { type FieldOf, hostOnly, killOrder } from './kill-order.js';
import { Patterns } from './patterns.js';
import {
  addTo,
  type Change,
  freeOn,
  noAmounts,
  RESOURCES,
  tasksIn,
  withoutTask,
  withTask,
} from './resources.js';

export { killOrder };

export type Fit = {
  /** How many of the wanted tasks fit, at most. */
  count: number;
  /** Why the room is not known. The count is then all that were wanted. */
  doubt?: string;
  /** Set if fewer fit than were wanted. */
  limit?: Limit;
  /** The calculation, in sentences. */
  lines: string[];
};

export type Totals = { cpus: number; mem: number; freeCpus: number; freeMem: number };

export function totalsOf(agents: readonly AgentCapacity[]): Totals {
  const [total, free] = [noAmounts(), noAmounts()];
  for (const agent of agents.filter(({ takesTasks }) => takesTasks)) {
    addTo(total, agent.total);
    addTo(
      free,
      freeOn(agent, () => true),
    );
  }
  return {
    cpus: roundResource(total.cpus),
    mem: roundResource(total.mem),
    freeCpus: roundResource(free.cpus),
    freeMem: roundResource(free.mem),
  };
}

/** What a room shares with its clones, since it never changes. */
type Shared = { indexOf: Map<string, number>; patterns: Patterns };

/** A cluster of up to this many agents is always counted whole, for a full explanation. */
const FIRST_LOOK = 64;

/** A model of the cluster's free resources, in which the orders of one pass book their tasks. */
export class Room {
  private agents: AgentCapacity[];
  private quotas: Quota[];
  /** By app id, the agent of each task that was booked. */
  private booked = new Map<string, readonly AgentCapacity[]>();
  private released = new Set<string>();

  constructor(
    private readonly capacity: Capacity,
    private readonly now: number,
    private readonly shared: Shared = {
      indexOf: new Map(capacity.agents.map(({ id }, index) => [id, index])),
      patterns: new Patterns(capacity.agents),
    },
  ) {
    this.agents = [...capacity.agents];
    this.quotas = capacity.quotas;
  }

  /** How many of `wanted` more tasks fit. It is an upper bound, and does not change the room. */
  fit(placement: Placement, wanted: number): Fit {
    const demand = this.demandOf(placement);
    const { doubt } = demand;
    if (doubt) return { count: wanted, doubt, lines: doubtLines(placement, doubt) };

    const quotas = this.quotas.filter((quota) => this.isUnder(quota, placement));
    const tally = new Tally(demand, quotas, wanted);
    let nextLook = FIRST_LOOK;
    for (const agent of this.agents) {
      tally.add(agent);
      if (tally.seen < nextLook) continue;
      if (tally.count() >= wanted) break;
      nextLook *= 2;
    }
    const count = Math.min(wanted, tally.count());
    const limit = count < wanted ? tally.limit() : undefined;
    const lines = fitLines(placement, tally, { agents: this.agents.length, wanted, limit });
    return limit ? { count, limit, lines } : { count, lines };
  }

  /**
   * Books tasks, as far as there is room. Nobody knows which agents Marathon will pick, so they are
   * packed onto the first that take them, which leaves the large blocks to other apps.
   */
  take(placement: Placement, count: number): void {
    const demand = this.demandOf(placement);
    const booked: AgentCapacity[] = [];
    const spreadsAllow = ({ fields }: AgentCapacity): boolean =>
      demand.rules.every(({ field, spread }) => spread?.allows(fields.get(field) ?? '') ?? true);
    const hasRoom = (agent: AgentCapacity): boolean =>
      tasksIn(freeOn(agent, demand.accepts), demand.needs) > 0 &&
      !demand.obstacleOn(agent) &&
      demand.mostByPorts(agent) > 0 &&
      !demand.ruleAgainst(agent);

    const fill = (allows: (agent: AgentCapacity) => boolean): boolean => {
      const before = booked.length;
      for (let index = 0; index < this.agents.length && booked.length < count; ) {
        const agent = this.agents[index];
        if (!agent || !hasRoom(agent) || !allows(agent)) {
          index++;
          continue;
        }
        this.apply(index, placement, withTask(agent, demand.accepts, placement));
        for (const { field, spread } of demand.rules) spread?.add(agent.fields.get(field) ?? '');
        booked.push(agent);
      }
      return booked.length > before;
    };
    // Once a smaller group has grown, GROUP_BY may allow an agent that was skipped, so we repeat.
    let progressed = true;
    while (progressed) progressed = fill(spreadsAllow);
    // Another order of offers may place more than this one did, and those need their room too.
    fill(({ fields }) =>
      demand.rules.every(({ field, spread }) => spread?.mostOn(fields.get(field) ?? '') !== 0),
    );
    this.booked.set(placement.id, [...(this.booked.get(placement.id) ?? []), ...booked]);
  }

  /** Gives a placed task's resources back. Doing so twice changes nothing. */
  release(placement: Placement, task: PlacedTask): void {
    if (this.released.has(task.id)) return;
    this.released.add(task.id);
    const index = this.shared.indexOf.get(task.agentId) ?? -1;
    const agent = this.agents[index];
    if (!agent || placement.keepsReservation) return;
    const accepts = acceptsOf(placement, this.capacity);
    this.apply(index, placement, withoutTask(agent, accepts, placement.needs, task));
  }

  readonly fieldOf: FieldOf = (task, field) =>
    this.agent(task.agentId)?.fields.get(field) ?? hostOnly(task, field);

  /** Like `killOrder`, but it also follows a GROUP_BY over the agents' attributes. */
  killOrder(placement: Placement): PlacedTask[] {
    return killOrder(placement, this.fieldOf);
  }

  clone(): Room {
    const copy = new Room(this.capacity, this.now, this.shared);
    copy.agents = [...this.agents];
    copy.quotas = this.quotas;
    copy.booked = new Map(this.booked);
    copy.released = new Set(this.released);
    return copy;
  }

  /** Over the agents that take tasks, and all roles. Memory is in MiB. */
  totals(): Totals {
    return totalsOf(this.agents);
  }

  private agent(id: string): AgentCapacity | undefined {
    return this.agents[this.shared.indexOf.get(id) ?? -1];
  }

  private demandOf(placement: Placement): Demand {
    return new Demand(placement, {
      capacity: this.capacity,
      now: this.now,
      patterns: this.shared.patterns,
      agent: (id) => this.agent(id),
      booked: this.booked.get(placement.id) ?? [],
      released: this.released,
    });
  }

  /** A quota binds its role and the roles below it. */
  private isUnder(quota: Quota, { role = this.capacity.defaultRole }: Placement): boolean {
    return role !== undefined && `${role}/`.startsWith(`${quota.role}/`);
  }

  private apply(index: number, placement: Placement, { agent, unreserved }: Change): void {
    this.agents[index] = agent;
    this.quotas = this.quotas.map((quota) => {
      if (!this.isUnder(quota, placement)) return quota;
      const left = { ...quota.left };
      for (const name of RESOURCES) {
        if (left[name] !== undefined) left[name] = roundResource(left[name] + unreserved[name]);
      }
      return { ...quota, left };
    });
  }
}
