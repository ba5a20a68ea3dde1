// Proves that tasks find agents in any order of apps and offers.
//
// Marathon takes any offer that fits, so think of an opponent who places every other task so as to
// leave one without room. Filling an agent has a price, and the opponent has only the other tasks to
// pay with. If filling every agent that the task may use costs more than that, it will be placed.

import { groupBy, sum } from '../base/lists.js';
import type { AgentCapacity } from '../cluster/capacity.js';
import type { Amounts } from '../cluster/placement.js';
import type { ClusterView } from './demand.js';
import { emptied, isHostname, type Needs } from './needs.js';
import { addTo, freeOn, noAmounts, RESOURCES, tasksIn } from './resources.js';

/** `count` new tasks of one app. They start while the old ones still run. */
export type Launch = { needs: Needs; count: number };

/** An agent with room for a task, and the price of filling it, by each of two measures. */
type Host = { agent: AgentCapacity; share: number; slots: number };
type Measure = 'share' | 'slots';

export type Leaving = {
  agents: ReadonlySet<string>;
  /** They close one after another, so a task may land on a later one and move again. */
  inTurn?: boolean;
};

/** Marathon picks ports at random. We allow for ten times the likely number of unlucky picks. */
const BAD_LUCK = 10;

export class AnyOrder {
  private readonly withRoom = new Map<string, Host[]>();
  private readonly ifEmpty = new Map<string, Host[]>();
  private readonly empties: AgentCapacity[];
  /** The mean size of the agents that have each resource. */
  private readonly typical = noAmounts();

  constructor(private readonly view: ClusterView) {
    const { agents } = view.capacity;
    this.empties = agents.map(emptied);
    for (const name of RESOURCES) {
      const sizes = agents.map(({ total }) => total[name]).filter((size) => size > 0);
      this.typical[name] = sum(sizes) / sizes.length || 1;
    }
  }

  hasRoomAnywhere(needs: Needs): boolean {
    return this.hostsOf(needs).length > 0;
  }

  /** Whether the launch is sure to succeed, while `all`, which include it, compete for room. */
  isSure(launch: Launch, all: readonly Launch[], leaving: Leaving): boolean {
    const { needs } = launch;
    const hosts = this.hostsOf(needs);
    const { fixedPorts } = needs.placement;
    const budget = { share: -this.shareOf(needs.amounts), slots: -1 };
    let portTakers = 0;
    let randomPorts = 0;
    for (const other of all) {
      const { amounts, placement } = other.needs;
      budget.share += other.count * this.shareOf(amounts);
      budget.slots += other.count * slotsTaken(amounts, needs.amounts);
      if (fixedPorts.length === 0) continue;
      if (placement.fixedPorts.some((port) => fixedPorts.includes(port))) portTakers += other.count;
      else randomPorts += other.count * (amounts.ports - placement.fixedPorts.length);
    }
    if (portTakers > 0) {
      const fewest = Math.min(...hosts.map(({ agent }) => freeOn(agent, needs.accepts).ports));
      const chance = Math.min(1, (BAD_LUCK * fixedPorts.length) / fewest);
      portTakers += Math.ceil(randomPorts * chance) - 1;
    }
    return !this.whatStops(launch, hosts, leaving, budget, portTakers);
  }

  /** What would stop the launch even if the other agents were empty, in words. */
  obstacleTo(launch: Launch, leaving: Leaving): string | undefined {
    const { needs, count } = launch;
    const hosts = this.ifEmpty.get(needs.key) ?? this.hostsAmong(this.empties, needs);
    this.ifEmpty.set(needs.key, hosts);
    const portTakers = needs.placement.fixedPorts.length > 0 ? count - 1 : 0;
    return this.whatStops(launch, hosts, leaving, { share: 0, slots: 0 }, portTakers);
  }

  /** The role whose quota can't hold these tasks beside the old ones. */
  overQuota(all: readonly Launch[], atOnce?: Amounts): string | undefined {
    return this.view.capacity.quotas.find(({ role, left }) => {
      const total = noAmounts();
      for (const { needs, count } of all) {
        if (!`${needs.role}/`.startsWith(`${role}/`)) continue;
        for (let task = 0; task < count; task++) addTo(total, needs.amounts);
      }
      return RESOURCES.some((name) => {
        const extra = Math.min(total[name], atOnce?.[name] ?? Infinity);
        return extra > 0 && extra > (left[name] ?? Infinity) + 1e-6;
      });
    })?.role;
  }

  private hostsOf(needs: Needs): Host[] {
    const hosts = this.withRoom.get(needs.key) ?? this.hostsAmong(this.view.capacity.agents, needs);
    this.withRoom.set(needs.key, hosts);
    return hosts;
  }

  private hostsAmong(agents: readonly AgentCapacity[], needs: Needs): Host[] {
    const { amounts } = needs;
    const needed = RESOURCES.filter((name) => amounts[name] > 0);
    const hosts: Host[] = [];
    for (const agent of agents) {
      if (!needs.hasRoomOn(agent) || !needs.admits(agent)) continue;
      const free = freeOn(agent, needs.accepts);
      // To fill it takes more than what is spare, and Mesos counts in thousandths.
      let share = 1e6;
      for (const name of needed) {
        share = Math.min(share, (free[name] - amounts[name] + 0.0005) / this.typical[name]);
      }
      hosts.push({ agent, share, slots: Math.min(1e9, tasksIn(free, amounts)) });
    }
    return hosts.sort((a, b) => b.share - a.share);
  }

  /** A task's largest share of a typical agent, over the resources. */
  private shareOf({ cpus, mem, disk, gpus, ports }: Amounts): number {
    const size = this.typical;
    return Math.max(
      cpus / size.cpus,
      mem / size.mem,
      disk / size.disk,
      gpus / size.gpus,
      ports / size.ports,
    );
  }

  /** `portTakers` is how many agents the opponent can close by taking a fixed port there. */
  private whatStops(
    { needs, count }: Launch,
    withRoom: readonly Host[],
    { agents: leaving, inTurn }: Leaving,
    budget: Record<Measure, number>,
    portTakers: number,
  ): string | undefined {
    const { tasks, constraints } = needs.placement;
    const homes =
      constraints.length > 0 ? tasks.map(({ agentId }) => this.view.agent(agentId)) : [];
    const known = homes.filter((home) => home !== undefined);
    const spreads = needs.spreads(known);
    const rest = inTurn ? needs.spreads(known.filter(({ id }) => !leaving.has(id))) : spreads;
    // Marathon may count a task on an agent that the master no longer lists, under any value.
    const lost = homes.length - known.length;
    const isSettled = tasks.every(
      ({ current, beingKilled, state }) => current && !beingKilled && state !== 'TASK_UNREACHABLE',
    );

    const limits: Limit[] = [];
    if (portTakers > 0) {
      const text = `its fixed port ${needs.placement.fixedPorts.join(', ')}`;
      limits.push({ text, field: 'hostname', left: () => 1, tasks: portTakers });
    }
    const evenGroups: { text: string; field: string; values: Set<string> }[] = [];
    for (const [index, rule] of spreads.entries()) {
      const { field, operator, value, counts, spread } = rule;
      const text = `its constraint ${rule.text}`;
      // In turn, the old task may be anywhere by the time that it is replaced.
      const roams = inTurn && !isHostname(field);
      const limit = { text, field, tasks: count - 1 + lost + (roams ? count : 0) };
      if (operator === 'UNIQUE' || operator === 'MAX_PER') {
        limits.push({ ...limit, left: (roams ? (rest[index] ?? rule) : rule).spread.mostOn });
      } else if (operator === 'CLUSTER') {
        if (counts.size !== 1 || lost > 0) return text;
        limits.push({ ...limit, tasks: 0, left: spread.mostOn });
      } else if (isHostname(field) && !this.view.capacity.fixesGroups) {
        // An unused host is always allowed. Without one, so is each of the smallest groups, once.
        const onlyUnused =
          inTurn ||
          !isSettled ||
          withRoom.some(({ agent }) => !leaving.has(agent.id) && !counts.has(agent.hostname));
        const left = (host: string): number =>
          Number(onlyUnused ? !counts.has(host) : spread.allows(host));
        limits.push({ ...limit, left });
      } else {
        // Marathon may insist on any one group: one that has tasks, or one that it opens meanwhile.
        const least = value === 'inf' ? Infinity : Number(value) || 0;
        if (lost > 0 || (this.view.capacity.fixesGroups && least === 0)) return text;
        const values = new Set(counts.keys());
        if (count > 1 || inTurn || values.size < least) {
          for (const { agent } of withRoom) {
            if (inTurn || !leaving.has(agent.id)) values.add(agent.fields.get(field) ?? '');
          }
        }
        if (values.size < least) return text;
        evenGroups.push({ text, field, values });
      }
    }

    const isHost = ({ agent }: Host): boolean => !leaving.has(agent.id);
    const holdsOut = (isIn: (host: Host) => boolean, some: Limit[]): boolean =>
      (['share', 'slots'] as const).some((by) => isDearer(withRoom, isIn, some, by, budget[by]));
    if (!holdsOut(isHost, [])) return 'its size, roles and constraints';
    if (!holdsOut(isHost, limits)) return limits.map(({ text }) => text).join(' and ');
    let parts = [isHost];
    for (const { text, field, values } of evenGroups) {
      if (parts.length * values.size > withRoom.length) return text;
      parts = parts.flatMap((isIn) =>
        [...values].map(
          (value) => (host: Host) => host.agent.fields.get(field) === value && isIn(host),
        ),
      );
      if (!parts.every((isIn) => holdsOut(isIn, limits))) return text;
    }
    return undefined;
  }
}

/** The opponent has `tasks` that close a value of the field for nothing, once `left` are on it. */
type Limit = { text: string; field: string; left(value: string): number; tasks: number };

/** At most how many places for a task of size `own` one of size `other` takes away. */
function slotsTaken(other: Amounts, own: Amounts): number {
  const of = (taken: number, need: number): number =>
    need > 0 ? Math.ceil(taken / need - 1e-9) : 0;
  return Math.max(
    of(other.cpus, own.cpus),
    of(other.mem, own.mem),
    of(other.disk, own.disk),
    of(other.gpus, own.gpus),
    of(other.ports, own.ports),
  );
}

/** Whether closing all of these hosts costs more than the budget. */
function isDearer(
  hosts: readonly Host[],
  isIn: (host: Host) => boolean,
  limits: readonly Limit[],
  by: Measure,
  budget: number,
): boolean {
  const fieldOn = ({ agent }: Host, field: string): string => agent.fields.get(field) ?? '';
  const open: Host[] = [];
  let price = 0;
  let nextLook = 1;
  // What holds for some hosts holds for all, so a large cluster is seldom counted to its end.
  const isEnough = (): boolean => {
    const closedFree = limits.map(({ field, left, tasks }) => {
      const values = [...groupBy(open, (host) => fieldOn(host, field))]
        .map(([value, on]) => ({ takes: left(value), worth: sum(on.map((host) => host[by])) }))
        .filter(({ takes }) => takes <= tasks)
        .sort((a, b) => b.worth / b.takes - a.worth / a.takes);
      let spare = tasks;
      return sum(
        values.map(({ takes, worth }) => {
          const used = Math.min(spare, takes);
          spare -= used;
          return (worth * used) / takes;
        }),
      );
    });
    return price - sum(closedFree) > Math.max(0, budget) + 1e-11 * Math.max(1, price);
  };
  for (const host of hosts) {
    if (!isIn(host) || limits.some(({ field, left }) => left(fieldOn(host, field)) === 0)) continue;
    open.push(host);
    price += host[by];
    if (price <= budget || open.length < nextLook) continue;
    if (isEnough()) return true;
    nextLook = open.length * 2;
  }
  return price > budget && isEnough();
}
