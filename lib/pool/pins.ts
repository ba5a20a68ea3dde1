// What is on each agent, and what keeps it there.

import { roundResource } from '../base/format.js';
import { groupBy, sum } from '../base/lists.js';
import { plural } from '../base/text.js';
import type { AgentCapacity } from '../cluster/capacity.js';
import type { Amounts, PlacedTask } from '../cluster/placement.js';
import { AnyOrder, type Launch, type Leaving } from '../room/any-order.js';
import type { ClusterView } from '../room/demand.js';
import { amountText } from '../room/fit-lines.js';
import { Needs, viewOf } from '../room/needs.js';
import { addTo, noAmounts, RESOURCES } from '../room/resources.js';
import type { Picture, PicturedApp } from './picture.js';

export type PinCode =
  | 'volume'
  | 'reservation'
  | 'pod'
  | 'framework'
  | 'stateful'
  | 'may-not-move'
  | 'deploying'
  | 'constraint'
  | 'not-understood'
  | 'no-room';

export type Pin = { agentId: string; code: PinCode; app?: string; text: string };

export type Tenant = PicturedApp & { needs: Needs };
type Resident = { tenant: Tenant; task: PlacedTask };

const HOLDINGS = {
  volume: ['volume', 'it holds a persistent volume'],
  reservation: ['reservation', 'it holds a dynamic reservation'],
  'hidden-reservation': ['reservation', 'it holds a reservation that Pacer may not see'],
} as const;

export class Occupancy {
  readonly view: ClusterView;
  readonly tenants: Tenant[];
  private readonly proof: AnyOrder;
  private readonly residents: Map<string, Resident[]>;
  private readonly pods: Map<string | undefined, { id: string }[]>;

  constructor(readonly picture: Picture) {
    this.view = viewOf(picture.capacity, picture.now);
    this.proof = new AnyOrder(this.view);
    this.tenants = picture.apps.map((app) => ({
      ...app,
      needs: new Needs(app.placement, this.view),
    }));
    this.residents = groupBy(
      this.tenants.flatMap((tenant) => tenant.placement.tasks.map((task) => ({ tenant, task }))),
      ({ task }) => task.agentId,
    );
    this.pods = groupBy(
      picture.pods.flatMap(({ id, instances }) => instances.map((one) => ({ id, ...one }))),
      ({ agentId, host }) => agentId ?? host,
    );
  }

  /** The tasks that would have to move, by app. */
  leaversOf(agentIds: Iterable<string>): Map<Tenant, Resident[]> {
    const residents = [...agentIds].flatMap((id) => this.residents.get(id) ?? []);
    return groupBy(
      residents.filter(({ tenant, task }) => !tenant.perAgent && !task.beingKilled),
      ({ tenant }) => tenant,
    );
  }

  /** What is in use on the agent beyond the tasks of Marathon's apps. */
  foreignUse({ id, total, free }: AgentCapacity): Amounts {
    const known = noAmounts();
    for (const { tenant } of this.residents.get(id) ?? []) addTo(known, tenant.needs.amounts);
    const rest = noAmounts();
    for (const name of RESOURCES) {
      rest[name] = Math.max(0, roundResource(total[name] - free[name] - known[name]));
    }
    return rest;
  }

  /** What keeps the agent, however much room the others have. */
  pinsOf(agent: AgentCapacity, leaving: Leaving): Pin[] {
    const pins: Pin[] = [];
    const pin = (code: PinCode, text: string, app?: string): void => {
      pins.push({ agentId: agent.id, code, ...(app && { app }), text });
    };
    if (agent.holds) pin(HOLDINGS[agent.holds][0], HOLDINGS[agent.holds][1]);
    const pods = [agent.id, agent.hostname].flatMap((name) => this.pods.get(name) ?? []);
    for (const id of new Set(pods.map((pod) => pod.id))) {
      pin('pod', `it runs the pod ${id}, and Pacer does not move pods`, id);
    }

    const everyLeaver = this.leaversOf(leaving.agents);
    for (const [tenant, here] of this.leaversOf([agent.id])) {
      const { id, needs, whyNotMove, app } = tenant;
      if (whyNotMove) {
        const code = app.stateful ? 'stateful' : 'may-not-move';
        pin(code, `${id} may not be moved, because ${whyNotMove}`, id);
      } else if (needs.doubt) {
        pin('not-understood', `the room for ${id} is not known, because ${needs.doubt}`, id);
      } else if (here.some(({ task }) => !task.current)) {
        pin('deploying', `${id} has a task there from before its last change`, id);
      } else {
        const count = everyLeaver.get(tenant)?.length ?? 0;
        const obstacle = this.proof.obstacleTo({ needs, count }, leaving);
        const tasks = `${plural(count, 'more task')} of ${id}`;
        if (obstacle)
          pin('constraint', `no other agent is sure to take ${tasks}, given ${obstacle}`, id);
      }
    }

    // A pod, or a task of an unknown size, may explain what is left, and has been named already.
    if (pins.some(({ code }) => ['pod', 'deploying', 'not-understood'].includes(code))) return pins;
    const foreign = this.foreignUse(agent);
    const amounts = RESOURCES.filter((name) => foreign[name] > 0).map((name) =>
      amountText(name, foreign[name]),
    );
    if (amounts.length > 0 || (agent.inUse && !this.residents.has(agent.id))) {
      const [unreadable] = this.picture.unreadable;
      const user = `another framework${unreadable ? `, or the unreadable app ${unreadable},` : ''}`;
      pin('framework', `${user} uses ${amounts.join(', ') || 'resources'} there`);
    }
    return pins;
  }

  /**
   * The first reason why the other agents may lack room for the tasks of those that leave. The
   * counts that are `expected` may be ordered at any point of the drain.
   */
  shortage(leaving: Leaving, expected: Readonly<Record<string, number>> = {}): Pin | undefined {
    const leavers = this.leaversOf(leaving.agents);
    const launches = new Map<Tenant, Launch>();
    for (const tenant of this.tenants) {
      const { id, needs, placement, perAgent } = tenant;
      const waiting = Math.max(tenant.waiting, (expected[id] ?? 0) - placement.tasks.length);
      const moving = leavers.get(tenant)?.length ?? 0;
      // Instances that wait compete for the same room, unless there is none for them anyway.
      const competes =
        moving > 0 || (waiting > 0 && !perAgent && this.proof.hasRoomAnywhere(needs));
      if (competes) launches.set(tenant, { needs, count: moving + waiting });
    }
    // Apps of one shape compete alike, and there are far fewer shapes than apps.
    const all = [...groupBy(launches.values(), ({ needs }) => needs.key).values()].map((alike) => ({
      needs: (alike[0] as Launch).needs,
      count: sum(alike.map(({ count }) => count)),
    }));
    const role = this.proof.overQuota(all, leaving.inTurn ? this.largestAgent() : undefined);
    const proved = new Set<string>();
    for (const [tenant, residents] of leavers) {
      const { id: app, needs, placement } = tenant;
      // Without constraints, what holds for one app holds for all of its shape.
      if (placement.constraints.length === 0 && proved.has(needs.key)) continue;
      proved.add(needs.key);
      const pin = { agentId: residents[0]?.task.agentId ?? '', code: 'no-room', app } as const;
      if (role && `${needs.role}/`.startsWith(`${role}/`)) {
        return { ...pin, text: `the quota of role ${role} can't hold new tasks beside the old` };
      }
      if (!this.proof.isSure(launches.get(tenant) as Launch, all, leaving)) {
        const tasks = `${plural(residents.length, 'more task')} of ${app}`;
        return { ...pin, text: `the other agents are not sure to have room for ${tasks}` };
      }
    }
    return undefined;
  }

  private largestAgent(): Amounts {
    const most = noAmounts();
    for (const { total } of this.picture.capacity.agents) {
      for (const name of RESOURCES) most[name] = Math.max(most[name], total[name]);
    }
    return most;
  }
}
