// Brings the pool's memory up to date with what a run has read.

import { HOUR, isAhead, longestStep, MINUTE } from '../base/clock.js';
import { timeSpan } from '../base/format.js';
import { plural } from '../base/text.js';
import type { GroupMemory, PoolMemory, Sighting, Template } from '../store/pool.js';
import type { Group } from './groups.js';
import { JOIN_WITHIN, type Joined, type Machine, matchMachines } from './machines.js';
import { firstFew, type Known, type KnownGroup, type Situation } from './situation.js';

/** What AWS describes may lag behind a call. One that does not show after this long never arrived. */
export const SHOWS_WITHIN = 5 * MINUTE;
/** The boot time is that of the slowest of this many new machines. */
const BOOTS_COUNTED = 5;
/** This is how long an agent is left alone after it ran Pacer, or after its drain was taken back. */
export const SPARED_FOR = 6 * HOUR;

export function remember(situation: Situation, before: PoolMemory): Known {
  const { now, interval, picture, ownAgents, drains } = situation;
  const { agents, leader, ledSince = 0 } = picture.capacity;
  const joinedBefore = new Set(before.joined);
  const machines = matchMachines(situation.groups, agents, now, joinedBefore);
  const groups = situation.groups.map((group) =>
    knownGroup(
      group,
      machines.filter((machine) => machine.group === group.name),
      before.groups.find(({ name }) => name === group.name),
      now,
    ),
  );
  const { watch } = before;
  const isUnbroken =
    watch?.leader === leader &&
    !isAhead(watch.last, now) &&
    now - watch.last <= longestStep(interval);
  const draining = drains.filter(({ by }) => by === 'pool').map(({ id }) => id);
  const memory: PoolMemory = {
    groups: groups.map(({ name, templates, bootTime, unfilledSince, order }) => ({
      name,
      templates,
      bootTime,
      unfilledSince,
      order,
    })),
    joined: machines.filter(({ id, agent }) => agent || joinedBefore.has(id)).map(({ id }) => id),
    endings: before.endings
      .map((ending) => ({ ...ending, at: Math.min(ending.at, now) }))
      .filter((ending) => isUnderWay(ending, situation, machines)),
    // Another copy of Pacer may run on another agent, so each one's agent is remembered.
    ownAgents: lately(before.ownAgents, ownAgents, now),
    tried: lately(before.tried, draining, now),
    grewAt: before.grewAt && Math.min(before.grewAt, now),
    watch: { since: Math.max(isUnbroken ? watch.since : now, ledSince), last: now, leader },
    peaks: before.peaks.filter(({ at }) => at <= now),
  };
  return { ...situation, groups, memory };
}

const lately = (before: readonly Sighting[], seen: readonly string[], now: number): Sighting[] => [
  ...before
    .filter(({ agent, at }) => now - at < SPARED_FOR && !seen.includes(agent))
    .map(({ agent, at }) => ({ agent, at: Math.min(at, now) })),
  ...seen.map((agent) => ({ agent, at: now })),
];

function isUnderWay(
  ending: PoolMemory['endings'][number],
  { now, groups, picture: { capacity } }: Situation,
  machines: readonly Machine[],
): boolean {
  const machine = machines.find(({ id }) => id === ending.machine);
  if (!machine) {
    const agent = capacity.agents.find(({ id }) => id === ending.agent);
    return agent ? !agent.takesTasks : capacity.returning.includes(ending.agent);
  }
  if (machine.standing === 'ending' || now - ending.at < SHOWS_WITHIN) return true;
  return groups
    .flatMap(({ activities }) => activities)
    .some(({ status, text }) => status === 'running' && text.includes(machine.id));
}

function knownGroup(
  group: Group,
  machines: Machine[],
  before: GroupMemory | undefined,
  now: number,
): KnownGroup {
  const having = (standing: Machine['standing']): string[] =>
    machines.filter((machine) => machine.standing === standing).map(({ id }) => id);
  const live = machines.length - having('ending').length;
  const unfilled = group.isWeighted ? 0 : Math.max(0, group.desired - live);
  const unfilledSince = unfilled > 0 ? Math.min(before?.unfilledSince ?? now, now) : undefined;
  const isUnfilledTooLong = now - (unfilledSince ?? now) >= JOIN_WITHIN;
  const willFill = !isUnfilledTooLong && !group.suspended.includes('Launch');

  let late: string | undefined;
  if (having('late').length > 0) {
    late = `${firstFew(having('late'))} did not join Mesos within ${timeSpan(JOIN_WITHIN)}`;
  } else if (isUnfilledTooLong) {
    const failure = group.activities.find(({ status }) => status === 'failed');
    late = `AWS has not launched ${plural(unfilled, 'machine')} in ${timeSpan(JOIN_WITHIN)}${failure ? ` (${failure.text})` : ''}`;
  }

  const newestFirst = machines
    .filter((machine) => machine.standing === 'joined')
    .sort((a, b) => (b.launchedAt ?? 0) - (a.launchedAt ?? 0));
  const { order } = before ?? {};
  const isOrderOpen =
    order && group.desired < order.desired && Math.abs(now - order.at) < SHOWS_WITHIN;
  return {
    ...group,
    machines,
    coming: having('coming').length + (willFill ? unfilled : 0),
    late,
    unfilledSince,
    order: isOrderOpen ? order : undefined,
    bootTime: bootTimeOf(newestFirst) ?? before?.bootTime,
    templates: group.zones.flatMap(
      (zone) =>
        templateOf(newestFirst, zone) ?? before?.templates.find((one) => one.zone === zone) ?? [],
    ),
  };
}

/** An agent that registered much later has been restarted since, or has met a new master. */
function bootTimeOf(newestFirst: readonly Joined[]): number | undefined {
  const times = newestFirst
    .map(({ agent, launchedAt = 0 }) => (agent.registeredAt ?? Infinity) - launchedAt)
    .filter((time) => time <= JOIN_WITHIN)
    .slice(0, BOOTS_COUNTED);
  return times.length > 0 ? Math.max(...times) : undefined;
}

/** The newest machine is the most like the next, unless reservations have changed its resources. */
function templateOf(newestFirst: readonly Joined[], zone: string): Template | undefined {
  const inZone = newestFirst.filter((machine) => machine.zone === zone);
  const { agent } = inZone.find((machine) => !machine.agent.holds) ?? inZone[0] ?? {};
  return (
    agent && {
      zone,
      fields: [...agent.fields],
      total: agent.total,
      pools: agent.pools.map(({ role, total, ports }) => ({ role, total, ports })),
    }
  );
}
