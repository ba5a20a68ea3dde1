// Where tasks would be after agents come and go. It is a likely outcome, and no proof.

import type { AgentCapacity } from '../cluster/capacity.js';
import { emptied, isHostname, type Needs } from './needs.js';
import { withTask } from './resources.js';

/**
 * `scattered` deals tasks out over the agents and leaves the largest for last, which is Marathon on
 * a bad day. `packed` fills agent after agent, largest first.
 */
export type Manner = 'scattered' | 'packed';

export class Layout {
  /** Tasks without an agent, which more agents would take. */
  readonly short = new Map<Needs, number>();
  /** Apps with tasks that their constraints keep off every agent, however many there are. */
  readonly stranded = new Set<Needs>();
  private cursor = 0;

  /** `homes` has the agent of each task. Only the id and the fields of those agents are read. */
  constructor(
    readonly agents: AgentCapacity[],
    private readonly homes: Map<Needs, readonly AgentCapacity[]>,
    private readonly manner: Manner,
  ) {}

  /** The layout after these agents have gone, and their tasks and `more` have looked for others. */
  after(gone: ReadonlySet<string>, more: ReadonlyMap<Needs, number> = new Map()): Layout {
    const rest = this.agents.filter(({ id }) => !gone.has(id));
    const next = new Layout(rest, new Map(this.homes), this.manner);
    const wanted = new Map(more);
    for (const [needs, homes] of gone.size > 0 ? this.homes : []) {
      const kept = homes.filter(({ id }) => !gone.has(id));
      if (kept.length === homes.length) continue;
      next.homes.set(needs, kept);
      wanted.set(needs, (wanted.get(needs) ?? 0) + homes.length - kept.length);
    }
    // Tasks that have little choice go first, since a shortage for them would be only the order's.
    const sign = this.manner === 'packed' ? -1 : 1;
    const isPicky = ({ placement }: Needs): number =>
      Number(placement.constraints.length + placement.fixedPorts.length > 0 && sign < 0);
    const inOrder = [...wanted].sort(
      ([a], [b]) =>
        isPicky(b) - isPicky(a) ||
        sign * (a.amounts.cpus - b.amounts.cpus || a.amounts.mem - b.amounts.mem),
    );
    for (const [needs, count] of inOrder) next.place(needs, count);
    return next;
  }

  /** Whether some agent has room for one more task. A new version's tasks ignore the old ones. */
  canDeploy(needs: Needs): boolean {
    return this.agents.some((agent) => needs.hasRoomOn(agent) && needs.admits(agent));
  }

  private place(needs: Needs, count: number): void {
    const { agents } = this;
    const homes = [...(this.homes.get(needs) ?? [])];
    const spreads = needs.spreads(homes);
    const onGroups = spreads.filter(({ field }) => !isHostname(field));
    const allow = (rules: typeof spreads, { fields }: AgentCapacity): boolean =>
      rules.every(({ field, spread }) => spread.allows(fields.get(field) ?? ''));
    let left = count;
    if (this.manner === 'packed') this.cursor = 0;
    for (let declined = 0; left > 0 && declined < agents.length; ) {
      const index = this.cursor % agents.length;
      const agent = agents[index] as AgentCapacity;
      if (allow(spreads, agent) && needs.hasRoomOn(agent) && needs.admits(agent)) {
        agents[index] = withTask(agent, needs.accepts, needs.placement).agent;
        for (const { field, spread } of spreads) spread.add(agent.fields.get(field) ?? '');
        homes.push(agent);
        left--;
        declined = 0;
        if (this.manner === 'scattered') this.cursor++;
      } else {
        declined++;
        this.cursor++;
      }
    }
    this.homes.set(needs, homes);
    if (left === 0) return;
    const anotherWouldDo = (agent: AgentCapacity): boolean =>
      allow(onGroups, agent) && needs.admits(agent) && needs.hasRoomOn(emptied(agent));
    if (agents.length === 0 || agents.some(anotherWouldDo)) this.short.set(needs, left);
    else this.stranded.add(needs);
  }
}
