// The room that a cluster keeps beyond its tasks: for those that are expected, for a rolling deploy
// and for a loss. A deploy and a loss are not assumed to coincide.

import { UsageError } from '../base/errors.js';
import { groupBy, sum } from '../base/lists.js';
import { nearestWord, printable, quote } from '../base/text.js';
import type { AgentCapacity } from '../cluster/capacity.js';
import { parsePlacement } from '../cluster/placement.js';
import { Layout, type Manner } from '../room/layout.js';
import { Needs } from '../room/needs.js';
import { noAmounts } from '../room/resources.js';
import type { Occupancy } from './pins.js';

export type Outlook = {
  /** `agent`, `none`, or an attribute. */
  survive: string;
  /** The counts that apps are expected to reach, by id. */
  expected?: Readonly<Record<string, number>>;
};

export type Verdict = {
  /** How many tasks lack room: as things are, in a deploy, and after the losses. */
  lacks: [number, number, number];
  atRisk: string[];
};

/** Of an attribute with more values, only the loss of the largest is tried. */
const MOST_LOSSES = 12;
const OTHERS = 'pods and other frameworks';

export const usedShare = ({ total, free }: AgentCapacity): number =>
  Math.max(1 - free.cpus / total.cpus || 0, 1 - free.mem / total.mem || 0);

/** The field by which agents are kept level. */
export function zoneFieldOf(agents: readonly AgentCapacity[], survive: string): string {
  const isKnown = (field: string): boolean => agents.some(({ fields }) => fields.has(field));
  return [survive, '@zone', 'zone', 'availability_zone', 'az'].find(isKnown) ?? '@zone';
}

export class Margins {
  readonly open: AgentCapacity[];
  readonly closed: AgentCapacity[];
  private readonly survive: string;
  private readonly homes = new Map<Needs, AgentCapacity[]>();
  private readonly more = new Map<Needs, number>();
  private readonly largest: Needs[];

  constructor(occupancy: Occupancy, { survive, expected = {} }: Outlook) {
    const { view, tenants } = occupancy;
    const { agents } = view.capacity;
    checkAttribute(survive, agents);
    this.survive = survive;
    this.open = agents.filter(({ takesTasks }) => takesTasks);
    this.closed = agents.filter(({ takesTasks }) => !takesTasks);

    // A task with a persistent volume waits for its own agent, and needs no room elsewhere.
    const mobile = tenants.filter((one) => !one.perAgent && !one.placement.keepsReservation);
    for (const { id, needs, placement, waiting } of mobile) {
      const tasks = placement.tasks.filter(({ beingKilled }) => !beingKilled);
      const homes = tasks.flatMap(({ agentId }) => view.agent(agentId) ?? []);
      // During a move or a restart, an app has more tasks than it will keep.
      const isClosed = ({ takesTasks }: AgentCapacity): number => Number(!takesTasks);
      homes.sort((a, b) => isClosed(a) - isClosed(b));
      this.homes.set(needs, homes.slice(0, placement.instances));
      const more = Math.max(waiting, (expected[id] ?? 0) - homes.length);
      // No number of agents is known to help an app whose constraints are not understood.
      if (more > 0 && !needs.doubt) this.more.set(needs, more);
    }
    for (const agent of this.open) this.addForeignUse(occupancy, agent);

    const running = mobile
      .filter(({ placement }) => placement.instances > 0)
      .map((one) => one.needs);
    this.largest = (['cpus', 'mem'] as const).flatMap((name) =>
      running.toSorted((a, b) => b.amounts[name] - a.amounts[name]).slice(0, 1),
    );
  }

  check(manner: Manner, fresh: readonly AgentCapacity[] = [], gone: string[] = []): Verdict {
    const layout = new Layout([...this.open, ...fresh], this.homes, manner).after(
      new Set([...gone, ...this.closed.map(({ id }) => id)]),
      this.more,
    );
    const lackOf = ({ short }: Layout): number => sum([...short.values()]);
    const losses = this.lossesOf(layout.agents).map((lost) => layout.after(lost));
    const atRisk = losses.flatMap(({ short, stranded }) => [...short.keys(), ...stranded]);
    return {
      lacks: [
        lackOf(layout),
        this.largest.filter((needs) => !layout.canDeploy(needs)).length,
        sum(losses.map(lackOf)),
      ],
      atRisk: [...new Set(atRisk.map(({ placement }) => placement.id))].sort(),
    };
  }

  /**
   * Whether nothing lacks more room without these agents. Agents are bought if tasks don't fit when
   * packed, and given up only if they fit both packed and scattered, so the pool does not see-saw.
   */
  holdWithout(agentIds: string[], today: Verdict): boolean {
    const holds = (manner: Manner): boolean => {
      const { lacks, atRisk } = this.check(manner, [], agentIds);
      return (
        lacks.every((lack, index) => lack <= (today.lacks[index] ?? 0)) &&
        atRisk.every((id) => today.atRisk.includes(id))
      );
    };
    return agentIds.length < this.open.length && holds('scattered') && holds('packed');
  }

  private lossesOf(agents: readonly AgentCapacity[]): Set<string>[] {
    const { survive } = this;
    if (survive === 'none') return [];
    const groups = groupBy(agents, ({ id, fields }) =>
      survive === 'agent' ? id : fields.get(survive),
    );
    const ranked = [...groups.values()]
      .map((lost) => ({
        lost,
        size: sum(lost.map(({ total }) => total.cpus)),
        use: sum(lost.map(usedShare)),
      }))
      .sort((a, b) => b.size - a.size || b.use - a.use)
      .map(({ lost, size }) => ({ ids: new Set(lost.map(({ id }) => id)), size }));
    if (survive !== 'agent') return ranked.slice(0, MOST_LOSSES).map(({ ids }) => ids);

    // Of equally large agents the fullest needs the most room, but another may need it in one piece.
    const largest = ranked.filter(({ size }) => size === ranked[0]?.size).map(({ ids }) => ids);
    const withLargeTask = this.largest.flatMap((needs) => {
      const homes = new Set(this.homes.get(needs)?.map(({ id }) => id));
      return largest.find(([id = '']) => homes.has(id)) ?? [];
    });
    return [...new Set([...largest.slice(0, 1), ...withLargeTask])];
  }

  /** The sizes of others' tasks are not known, so their use counts as tasks of about one CPU. */
  private addForeignUse(occupancy: Occupancy, agent: AgentCapacity): void {
    const { cpus, mem } = occupancy.foreignUse(agent);
    if (cpus + mem === 0 || agent.holds) return;
    const count = Math.max(1, Math.ceil(cpus));
    const needs = { ...noAmounts(), cpus: cpus / count, mem: mem / count };
    const placement = { ...parsePlacement(OTHERS, {}), needs };
    this.homes.set(new Needs(placement, occupancy.view), Array(count).fill(agent));
  }
}

function checkAttribute(survive: string, agents: readonly AgentCapacity[]): void {
  const known = new Set(['agent', 'none', ...agents.flatMap(({ fields }) => [...fields.keys()])]);
  if (known.has(survive)) return;
  const choices = [...known].filter((name) => name !== '@hostname');
  const nearest = known.has(`@${survive}`) ? `@${survive}` : nearestWord(survive, choices);
  const fix = nearest ? `did you mean ${nearest}?` : `write one of ${choices.join(', ')}`;
  throw new UsageError(
    `cannot survive the loss of ${quote(survive)}, since no agent has that attribute: ${printable(fix)}`,
  );
}
