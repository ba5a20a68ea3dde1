import { roundResource } from '../base/format.js';
import type { AgentCapacity, Quota } from '../cluster/capacity.js';
import type { Amounts } from '../cluster/placement.js';
import { type Counts, increase, type Rule, type Spread } from './constraints.js';
import type { Demand, Obstacle } from './demand.js';
import {
  addTo,
  freeOn,
  leastOf,
  noAmounts,
  RESOURCES,
  type Resource,
  tasksByEach,
  times,
} from './resources.js';

/** How much of a resource is missing. Memory and disk are in MiB. */
export type ShortResource = { resource: Resource; amount: number };

export type Limit =
  | { kind: 'resources'; short: ShortResource[]; quota?: string }
  | { kind: 'constraint'; text: string };

/** Counts the tasks of one app that fit, agent by agent. More agents never lower the count. */
export class Tally {
  seen = 0;
  usable = 0;
  readonly obstacles = new Map<Obstacle, number>();
  /** How many agents each constraint rules out. */
  readonly ruledOut = new Map<Rule, number>();
  /** What is free on the usable agents. */
  readonly free = noAmounts();
  /** How many tasks the usable agents' resources hold. */
  byResources = 0;

  private byAgents = 0;
  private readonly reserved = noAmounts();
  /** How many tasks would fit if only this resource counted. */
  private readonly byEach = noAmounts();
  /** On how many agents this resource runs out first. */
  private readonly firstOut = noAmounts();
  /** How many tasks each constraint, or the fixed ports, keep off agents with room for them. */
  private readonly keptOff: Counts = new Map();
  private readonly spreads: { rule: Rule; spread: Spread; room: Counts }[];
  private readonly needed: Resource[];
  private readonly portsText: string;

  constructor(
    private readonly demand: Demand,
    private readonly quotas: readonly Quota[],
    private readonly wanted: number,
  ) {
    this.spreads = demand.rules.flatMap((rule) =>
      rule.spread ? { rule, spread: rule.spread, room: new Map() } : [],
    );
    this.needed = RESOURCES.filter((name) => demand.needs[name] > 0);
    const { fixedPorts } = demand.placement;
    this.portsText = `fixed port${fixedPorts.length > 1 ? 's' : ''} ${fixedPorts.join(', ')}`;
  }

  add(agent: AgentCapacity): void {
    const { demand } = this;
    this.seen++;
    const obstacle = demand.obstacleOn(agent);
    if (obstacle) {
      increase(this.obstacles, obstacle);
      return;
    }
    const free = freeOn(agent, demand.accepts);
    const each = tasksByEach(free, demand.needs);
    const tasks = leastOf(each);
    const against = demand.ruleAgainst(agent);
    if (against) {
      increase(this.ruledOut, against);
      if (tasks > 0) increase(this.keptOff, against.text, tasks);
      return;
    }
    this.addResources(agent, free, each);
    if (tasks > 0) this.addTasks(agent, tasks);
  }

  count(): number {
    return Math.min(this.byConstraints().count, this.byQuota()?.count ?? Infinity);
  }

  /** The quota that allows the fewest tasks. */
  byQuota(): { role: string; count: number; each: Amounts } | undefined {
    const bounds = this.quotas.map(({ role, left }) => {
      const each = noAmounts();
      for (const name of RESOURCES) {
        // A reservation counts against the quota even while it is idle, so using it costs nothing.
        const allowed = Math.max(0, left[name] ?? Infinity) + this.reserved[name];
        each[name] = times(allowed, this.demand.needs[name]);
      }
      return { role, each, count: leastOf(each) };
    });
    return bounds.filter(({ count }) => count < Infinity).sort((a, b) => a.count - b.count)[0];
  }

  /** Why fewer than `wanted` fit. A constraint is the cause if more would fit without it. */
  limit(): Limit {
    const { wanted } = this;
    const count = this.count();
    const shortOf = (names: Resource[]): ShortResource[] =>
      names.map((resource) => ({
        resource,
        amount: roundResource((wanted - count) * this.demand.needs[resource]),
      }));
    const quota = this.byQuota();
    if (quota?.count === count) {
      const short = shortOf(this.needed.filter((name) => quota.each[name] < wanted));
      return { kind: 'resources', short, quota: quota.role };
    }

    const [mostKeptOff] = [...this.keptOff].sort(([, a], [, b]) => b - a);
    const [firstRule] = this.usable === 0 ? this.ruledOut.keys() : [];
    const text = this.byConstraints().text ?? mostKeptOff?.[0] ?? firstRule?.text;
    if (text) return { kind: 'constraint', text };

    // Each resource may suffice on its own, if some agents lack one and the rest another.
    const scarce = this.needed.filter((name) => this.byEach[name] < wanted);
    const scattered = this.needed.filter((name) => this.firstOut[name] > 0);
    return { kind: 'resources', short: shortOf(scarce.length > 0 ? scarce : scattered) };
  }

  private addResources(agent: AgentCapacity, free: Amounts, each: Amounts): void {
    const { accepts } = this.demand;
    const tasks = leastOf(each);
    this.usable++;
    this.byResources += tasks;
    addTo(this.free, free);
    addTo(this.byEach, each);
    addTo(this.firstOut, {
      cpus: Number(each.cpus === tasks),
      mem: Number(each.mem === tasks),
      disk: Number(each.disk === tasks),
      gpus: Number(each.gpus === tasks),
      ports: Number(each.ports === tasks),
    });
    for (const pool of agent.pools) {
      if (pool.role !== '*' && accepts(pool)) addTo(this.reserved, pool.free);
    }
  }

  private addTasks(agent: AgentCapacity, byResources: number): void {
    let tasks = this.demand.mostByPorts(agent);
    let cause = this.portsText;
    for (const { rule, spread } of this.spreads) {
      const most = spread.mostOn(agent.fields.get(rule.field) ?? '');
      if (most <= tasks) [tasks, cause] = [most, rule.text];
    }
    if (tasks < byResources) increase(this.keptOff, cause, byResources - tasks);
    else tasks = byResources;
    if (tasks === 0) return;
    this.byAgents += tasks;
    for (const { rule, room } of this.spreads) {
      increase(room, agent.fields.get(rule.field) ?? '', tasks);
    }
  }

  /** Each constraint bounds the count on its own, so the least of them is a bound too. */
  private byConstraints(): { count: number; text?: string } {
    let least: { count: number; text?: string } = { count: this.byAgents };
    const allowed = Math.min(this.wanted, this.byQuota()?.count ?? Infinity);
    for (const { rule, spread, room } of this.spreads) {
      const ordered = Math.min(allowed, least.count);
      const count = spread.most(room, ordered);
      if (count < ordered) least = { count, text: rule.text };
    }
    return least;
  }
}
