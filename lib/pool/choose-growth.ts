import { MINUTE } from '../base/clock.js';
import { plural } from '../base/text.js';
import type { AgentCapacity } from '../cluster/capacity.js';
import type { PoolNote, Template } from '../store/pool.js';
import { agentsToAdd } from './capacity.js';
import { type Expectation, expectedCounts } from './expected.js';
import type { Picture } from './picture.js';
import { firstFew, type Known, type KnownGroup, type Plan } from './situation.js';

/** It stands until the group has been seen to start a machine. */
const USUAL_BOOT_TIME = 5 * MINUTE;

/** `lacking` is how many machines are wanted, whether or not they can be ordered. */
export type Growth = Plan & { lacking: number };

export const countsOf = (expected: readonly Expectation[]): Record<string, number> =>
  Object.fromEntries(expected.map(({ id, count }) => [id, count]));

/** A machine is ordered up to one run late, and the pass that fills it comes up to one later. */
export const leadTimeOf = ({ bootTime = USUAL_BOOT_TIME }: KnownGroup, interval: number): number =>
  bootTime + 2 * interval;

/**
 * The groups are asked in the order in which they are named, each for what the others left. It looks
 * one lead time ahead, or `within` if that is further.
 */
export function chooseGrowth(known: Known, picture: Picture, within = 0): Growth {
  const { now, interval, outlooks, survive } = known;
  const growth: Growth = { steps: [], reasons: [], troubles: [], lacking: 0 };
  const coming = new Map(known.groups.map((group) => [group, group.coming]));
  const obstacles: PoolNote[] = [];

  for (const group of known.groups.filter(({ isWeighted }) => !isWeighted)) {
    if (group.templates.length === 0) {
      const text = `No agent of ${group.name} has been seen, so Pacer does not know what one brings, and orders none. Start one by hand.`;
      growth.reasons.push({ code: 'never-seen', text });
      continue;
    }
    const others = [...coming].flatMap(([other, count]) =>
      other === group ? [] : freshAgents(other, count),
    );
    const { capacity } = picture;
    const ahead = {
      ...picture,
      capacity: { ...capacity, agents: [...capacity.agents, ...others] },
    };
    const expected = expectedCounts(outlooks, now, Math.max(within, leadTimeOf(group, interval)));
    const wantedFor = (expected: readonly Expectation[], survive: string): number =>
      agentsToAdd(ahead, {
        templates: freshAgents(group, group.templates.length),
        coming: group.coming,
        expected: countsOf(expected),
        survive,
      });
    const wanted = wantedFor(expected, survive);
    if (wanted === 0) continue;

    const cause =
      wantedFor(expected, 'none') > 0
        ? (demandText(picture, expected) ?? 'there must be room to move or deploy an app')
        : `the cluster must survive the loss of one ${survive}`;
    const obstacle = obstacleTo(group, known);
    const count = obstacle ? 0 : Math.max(0, Math.min(wanted, group.max - group.desired));
    if (count > 0) {
      // An order that AWS does not show yet may have arrived, and a lower number would undo it.
      const to = Math.min(group.max, Math.max(group.desired + count, group.order?.desired ?? 0));
      growth.steps.push({ kind: 'grow', group: group.name, from: group.desired, to, why: cause });
      coming.set(group, group.coming + to - group.desired);
    }
    growth.lacking = Math.max(growth.lacking, wanted);
    if (count === wanted) continue;
    const { code, text } = obstacle ?? { code: 'at-max', text: `its maximum is ${group.max}` };
    const lacks = `${group.name} lacks ${plural(wanted - count, 'machine')}`;
    obstacles.push({ code, text: `${lacks}, but ${text}. Why it lacks them: ${cause}.` });
  }

  // What is ordered now may make up for it, which the next run will see.
  for (const note of obstacles) {
    const isTrouble = growth.steps.length === 0 && ['at-max', 'suspended'].includes(note.code);
    (isTrouble ? growth.troubles : growth.reasons).push(note);
  }
  return growth;
}

function obstacleTo(group: KnownGroup, { pauses }: Known): PoolNote | undefined {
  if (pauses.some((direction) => direction !== 'in')) {
    return { code: 'paused', text: 'the whole cluster is paused' };
  }
  if (group.late) return { code: 'not-joined', text: 'an earlier one has not joined' };
  if (group.suspended.includes('Launch')) {
    return { code: 'suspended', text: 'its process Launch is suspended' };
  }
  return undefined;
}

const CAUSES: Record<Expectation['cause'], string> = {
  room: 'now',
  schedule: 'for its schedule',
  season: 'for its season',
};

/** The apps that want room. Those that want the most come first. */
export function demandText(
  { apps }: Picture,
  expected: readonly Expectation[],
): string | undefined {
  const expectations = new Map(expected.map((one) => [one.id, one]));
  const wants = apps.flatMap(({ id, waiting, perAgent, placement }) => {
    const expectation = expectations.get(id);
    if (!expectation) {
      return waiting > 0 && !perAgent
        ? { more: waiting, text: `${id} has ${waiting} waiting` }
        : [];
    }
    const { count, cause } = expectation;
    const text = `${id} needs ${plural(count, 'instance')} ${CAUSES[cause]}`;
    return { more: count - placement.tasks.length, text };
  });
  return firstFew(wants.sort((a, b) => b.more - a.more).map(({ text }) => text)) || undefined;
}

/** AWS launches into the zone that has the fewest machines. */
function freshAgents({ name, templates, machines }: KnownGroup, count: number): AgentCapacity[] {
  const sizeOf = ({ zone }: Template): number =>
    machines.filter((machine) => machine.zone === zone && machine.agent).length;
  const inTurn = templates.toSorted((a, b) => sizeOf(a) - sizeOf(b));
  return Array.from({ length: count }, (_, index) => index).flatMap((index) => {
    const template = inTurn[index % inTurn.length];
    return template ? freshAgent(template, `new machine ${index + 1} of ${name}`) : [];
  });
}

const freshAgent = ({ fields, total, pools }: Template, id: string): AgentCapacity => ({
  id,
  hostname: id,
  takesTasks: true,
  connected: true,
  deactivated: false,
  drainedByMesos: false,
  inUse: false,
  fields: new Map([...fields, ['hostname', id], ['@hostname', id]]),
  total,
  free: total,
  pools: pools.map((pool) => ({ ...pool, free: pool.total })),
  usedPorts: [],
});
