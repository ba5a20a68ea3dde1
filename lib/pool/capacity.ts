// How many agents are needed. Every choice here errs towards more of them.

import { groupBy, sum } from '../base/lists.js';
import type { AgentCapacity } from '../cluster/capacity.js';
import { emptied } from '../room/needs.js';
import { withTask } from '../room/resources.js';
import { Margins, type Outlook, usedShare, zoneFieldOf } from './margins.js';
import type { Picture } from './picture.js';
import { Occupancy, type Pin } from './pins.js';

export type { Pin };

export type Move = { app: string; agentId: string; taskIds: string[] };

/** The drain is proved if nothing pins. */
export type DrainProof = { moves: Move[]; pins: Pin[] };

export type CapacityPlan = {
  /** Those that take tasks. The others count as gone. */
  agents: number;
  needed: number;
  survive: string;
  survives: boolean;
  /** Apps that the loss would leave short of tasks, for want of room or by their constraints. */
  atRisk: string[];
  removable: string[];
  pinned: { id: string; hostname: string; by: Omit<Pin, 'agentId'>[] }[];
};

/** Each try places many tasks, so a large cluster gets fewer. It then names fewer agents. */
const triesFor = (agents: number): number => Math.max(10, 8000 / agents);

/** Proves that these agents can be emptied together, in any order of apps and of offers. */
export function proveDrain(picture: Picture, agentIds: readonly string[]): DrainProof {
  const occupancy = new Occupancy(picture);
  const leaving = { agents: new Set(agentIds) };
  const pins = [...leaving.agents].flatMap((agentId): Pin[] => {
    const agent = occupancy.view.agent(agentId);
    if (agent) return occupancy.pinsOf(agent, leaving);
    return [{ agentId, code: 'not-understood', text: 'the Mesos master does not list it' }];
  });
  const shortage = pins.length === 0 && occupancy.shortage(leaving);
  const moves = [...leaving.agents].flatMap((agentId) =>
    [...occupancy.leaversOf([agentId])].map(([{ id }, residents]) => ({
      app: id,
      agentId,
      taskIds: residents.map(({ task }) => task.id),
    })),
  );
  return { moves, pins: shortage ? [shortage] : pins };
}

/** `only` names the agents that may go. Throws UsageError if no agent has the attribute `survive`. */
export function planCapacity(
  picture: Picture,
  { only, ...outlook }: Outlook & { only?: Iterable<string> },
): CapacityPlan {
  const occupancy = new Occupancy(picture);
  const margins = new Margins(occupancy, outlook);
  const { open } = margins;
  const pinned = open.flatMap((agent) => {
    const pins = occupancy.pinsOf(agent, { agents: new Set([agent.id]) });
    const by = pins.map(({ agentId, ...pin }) => pin);
    return by.length > 0 ? { id: agent.id, hostname: agent.hostname, by } : [];
  });

  const stays = new Set(pinned.map(({ id }) => id));
  const allowed = only && new Set(only);
  const zoneField = zoneFieldOf(open, outlook.survive);
  const zoneOf = ({ fields }: AgentCapacity): string => fields.get(zoneField) ?? '';
  const pool = open.filter(({ id }) => allowed?.has(id) ?? true);
  const today = margins.check('packed');
  // Agents that are closed and not yet empty are leaving too, and their tasks need room first.
  const closing = margins.closed.map(({ id }) => id);
  const canGo = (ids: string[]): boolean =>
    !occupancy.shortage(
      { agents: new Set([...closing, ...ids]), inTurn: ids.length > 1 },
      outlook.expected,
    ) && margins.holdWithout(ids, today);

  // The list grows by ever longer runs, and by halved ones after a failure. An agent that fails
  // alone is passed over.
  let removable: string[] = [];
  let [run, growth] = [1, 4];
  // Agents that may yet return have tasks that Marathon may yet replace.
  let tries = picture.capacity.returning.length > 0 ? 0 : triesFor(open.length);
  for (; tries > 0; tries--) {
    const next = nextToGo(pool, new Set(removable), stays, zoneOf, run).map(({ id }) => id);
    const [first] = next;
    if (first === undefined) break;
    if (canGo([...removable, ...next])) {
      removable = [...removable, ...next];
    } else if (next.length > 1) {
      growth = 0.5;
    } else {
      stays.add(first);
      growth = 1;
    }
    run = Math.ceil(next.length * growth);
  }
  return {
    agents: open.length,
    needed: open.length - removable.length,
    survive: outlook.survive,
    survives: today.atRisk.length === 0,
    atRisk: today.atRisk,
    removable,
    pinned,
  };
}

/** The least used agents, each from a zone that is then the largest of those with one to give. */
function nextToGo(
  pool: readonly AgentCapacity[],
  gone: ReadonlySet<string>,
  stays: ReadonlySet<string>,
  zoneOf: (agent: AgentCapacity) => string,
  count: number,
): AgentCapacity[] {
  const left = pool.filter(({ id }) => !gone.has(id));
  return [...groupBy(left, zoneOf).values()]
    .flatMap((zone) =>
      zone
        .filter(({ id }) => !stays.has(id))
        .sort((a, b) => usedShare(a) - usedShare(b))
        .map((agent, index) => ({ agent, zoneSize: zone.length - index })),
    )
    .sort((a, b) => b.zoneSize - a.zoneSize || usedShare(a.agent) - usedShare(b.agent))
    .slice(0, count)
    .map(({ agent }) => agent);
}

/** One pass asks for no more than this. */
const MOST_TO_ADD = 1024;

/**
 * How many fresh agents would help, beyond those that are `coming`. Each is an empty copy of a
 * template from the zone that has the fewest agents, which is how a group launches them.
 */
export function agentsToAdd(
  picture: Picture,
  {
    templates,
    coming,
    ...outlook
  }: Outlook & { templates: readonly AgentCapacity[]; coming: number },
): number {
  const occupancy = new Occupancy(picture);
  const margins = new Margins(occupancy, outlook);
  if (templates.length === 0) return 0;
  const field = zoneFieldOf(templates, outlook.survive);
  const zones = [...groupBy(templates, ({ fields }) => fields.get(field))].map(([zone, kinds]) => ({
    kinds,
    size: margins.open.filter(({ fields }) => fields.get(field) === zone).length,
  }));
  const fresh: AgentCapacity[] = [];
  const lackWith = (count: number): number => {
    while (fresh.length < coming + count) {
      const zone = zones.reduce((a, b) => (b.size < a.size ? b : a));
      const template = zone.kinds[zone.size++ % zone.kinds.length] as AgentCapacity;
      fresh.push(freshAgent(template, `fresh-${fresh.length}`, occupancy));
    }
    return sum(margins.check('packed', fresh.slice(0, coming + count)).lacks);
  };

  let lack = lackWith(0);
  if (lack === 0) return 0;
  // One agent may not help where one in each zone does, so the search begins with more than that.
  let enough = 0;
  for (let count = zones.length + 1; lack > 0 && count <= MOST_TO_ADD; count *= 2) {
    const next = lackWith(count);
    if (next >= lack) break;
    [enough, lack] = [count, next];
  }
  for (let tooFew = 0; enough - tooFew > 1; ) {
    const middle = Math.floor((tooFew + enough) / 2);
    if (lackWith(middle) <= lack) enough = middle;
    else tooFew = middle;
  }
  return enough;
}

/** The apps that run on every agent will take their share of a new one. */
function freshAgent(template: AgentCapacity, id: string, { tenants }: Occupancy): AgentCapacity {
  const fields = new Map(template.fields).set('hostname', id).set('@hostname', id);
  let agent = emptied({ ...template, id, hostname: id, fields, takesTasks: true });
  agent.maintenance = undefined;
  for (const { perAgent, needs } of tenants) {
    if (perAgent && needs.admits(agent) && needs.hasRoomOn(agent)) {
      agent = withTask(agent, needs.accepts, needs.placement).agent;
    }
  }
  return agent;
}
