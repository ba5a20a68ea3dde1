import { HOUR, MINUTE } from '../base/clock.js';
import { clockTime, timeSpan } from '../base/format.js';
import { groupBy } from '../base/lists.js';
import { plural } from '../base/text.js';
import { type Drain, STALLED_AFTER } from '../store/drains.js';
import type { PoolMemory, PoolNote } from '../store/pool.js';
import { planCapacity } from './capacity.js';
import { countsOf } from './choose-growth.js';
import { expectedCounts } from './expected.js';
import type { Joined } from './machines.js';
import type { Picture, PicturedApp } from './picture.js';
import { SPARED_FOR } from './remember.js';
import { firstFew, type Known, type KnownGroup, type Plan, type Step } from './situation.js';

const UNNEEDED_FOR = 15 * MINUTE;
export const NOR_EXPECTED_WITHIN = HOUR;
/** The hour must hold until the machine ends, so a drain that begins looks this much further. */
const A_DRAIN_TAKES = 15 * MINUTE;
/** Without some slack, the next small rise in load would buy back the agent that has just gone. */
const SHARE_KEPT_SPARE = 1 / 20;
const AFTER_GROWTH = 10 * MINUTE;
const STUCK_AFTER = 15 * MINUTE;
const SHARE_AT_ONCE = 1 / 10;

const joinedOf = ({ machines }: KnownGroup): Joined[] =>
  machines.filter((machine) => machine.standing === 'joined');

/** Why no machine of this group may be drained or ended just now. */
function holdOn(group: KnownGroup, known: Known): PoolNote | undefined {
  const { now, memory, pauses, collapsed, picture } = known;
  const hold = (code: string, text: string): PoolNote => ({ code, text });
  const ended = new Set(memory.endings.flatMap(({ agent, machine }) => [agent, machine]));
  const away = picture.capacity.agents.filter(
    ({ id, connected }) => connected === false && !ended.has(id),
  );
  const watchedAt = (memory.watch?.since ?? now) + UNNEEDED_FOR;
  const settledAt = (memory.grewAt ?? -Infinity) + AFTER_GROWTH;

  if (known.mode === 'grow') return hold('grow-only', 'PACER_AGENT_SCALING is grow');
  if (!picture.capacity.canDeactivate) return hold('old-mesos', 'draining needs Mesos 1.10');
  if (group.suspended.includes('Terminate')) {
    return hold('suspended', `the process Terminate of ${group.name} is suspended`);
  }
  if (mayRebalance(group)) {
    const text = `AZRebalance runs in ${group.name}, and could then end a busy machine: suspend that process`;
    return hold('rebalance', text);
  }
  if (pauses.length > 0) return hold('paused', 'the whole cluster is paused');
  if (known.isOutage) return hold('outage', 'there is an outage');
  if (collapsed.length > 0) {
    return hold('collapse', `the load of ${firstFew(collapsed)} has collapsed`);
  }
  if (away.length > 0) {
    return hold('disagree', `Mesos has lost touch with ${firstFew(away.map((a) => a.hostname))}`);
  }
  for (const other of known.groups.filter(({ isWeighted }) => !isWeighted)) {
    const machines = other.machines.filter(({ id, agent }) => agent || !ended.has(id));
    if (machines.length !== other.desired || machines.some(({ agent }) => !agent) || other.order) {
      const text = `${other.name} has a desired capacity of ${other.desired}, ${plural(machines.length, 'machine')} and ${plural(joinedOf(other).length, 'agent')}`;
      return hold('disagree', text);
    }
  }
  if (overstaying(known).length > 0) return hold('disagree', 'an agent has outlived its machine');
  if (now < settledAt) {
    return hold('grew', `the pool has just grown, and waits until ${clockTime(settledAt)}`);
  }
  if (now < watchedAt) {
    const text = `the pool watches until ${clockTime(watchedAt)}, as after any start, gap or change of master`;
    return hold('watching', text);
  }
  return undefined;
}

/** If the agent of an ended machine stays, then the two may not have been the same. */
export const overstaying = ({ memory, picture, groups, now }: Known): PoolMemory['endings'] =>
  memory.endings.filter(
    ({ agent, machine, at }) =>
      now - at >= STALLED_AFTER &&
      picture.capacity.agents.some(({ id }) => id === agent) &&
      !groups.some(({ machines }) => machines.some(({ id }) => id === machine)),
  );

const mayRebalance = ({ zones, suspended, activities }: KnownGroup): boolean =>
  (zones.length > 1 && !suspended.includes('AZRebalance')) ||
  activities.some(({ isRebalance, status }) => isRebalance && status === 'running');

/** Why this machine must stay, whatever the load. */
function whyKept({ agent, ...machine }: Joined, { memory }: Known): string | undefined {
  if (memory.ownAgents.some((one) => one.agent === agent.id)) return 'it runs Pacer';
  if (!machine.isAlone) return 'another agent has its address';
  if (machine.isProtected) return 'it is protected from scale-in';
  if (machine.state !== 'InService' || !machine.isHealthy) return 'AWS does not have it in service';
  if (agent.holds) return `it holds a ${agent.holds}`;
  return agent.drainedByMesos ? 'someone has sent Mesos a drain for it' : undefined;
}

/** Ends the machines of the pool's finished drains, and undoes those that lead nowhere. */
export function followDrains(known: Known, drains: readonly Drain[]): Plan {
  const plan: Plan = { steps: [], reasons: [], troubles: [] };
  for (const drain of drains) {
    const next = followDrain(drain, known, plan.steps);
    if ('kind' in next) plan.steps.push(next);
    else plan.reasons.push(next);
  }
  return plan;
}

export function machineOf({ groups }: Known, agentId: string): [KnownGroup, Joined] | [] {
  for (const group of groups) {
    const machine = joinedOf(group).find(({ agent }) => agent.id === agentId);
    if (machine) return [group, machine];
  }
  return [];
}

function followDrain(drain: Drain, known: Known, earlier: readonly Step[]): Step | PoolNote {
  const agent = { id: drain.id, hostname: drain.hostname };
  const [group, machine] = machineOf(known, drain.id);
  const undo = (why: string): Step => ({
    kind: 'undrain',
    group: group?.name ?? '',
    agent,
    why,
  });
  if (!group || !machine) return undo('it matches no machine of the groups');
  if (known.mode === 'grow') return undo('PACER_AGENT_SCALING is grow');
  const ending = earlier.filter((step) => step.kind === 'terminate' && step.group === group.name);
  if (group.isWeighted) return undo(`${group.name} has weights`);
  if (group.desired - ending.length <= group.min) return undo(`${group.name} is at its minimum`);
  const kept = whyKept(machine, known);
  if (kept) return undo(kept);

  if (drain.step === 'empty' && !drain.deactivatedByPacer)
    return undo('someone else deactivated it');

  const isEmpty = drain.step === 'empty' && machine.agent.deactivated && !machine.agent.inUse;
  const hold = holdOn(group, known);
  if (isEmpty && !hold) {
    const why = 'it is empty, and not needed';
    return { kind: 'terminate', group: group.name, agent, machine: machine.id, why };
  }
  const waitsFor = (isEmpty ? hold?.text : drain.why) ?? 'the passes have yet to empty it';
  if (known.now - drain.progressAt >= STALLED_AFTER) {
    return undo(`it has made no progress for ${timeSpan(STALLED_AFTER)}: ${waitsFor}`);
  }
  const state = isEmpty ? 'is empty, but its machine stays for now' : 'is being drained';
  return { code: 'draining', text: `${drain.hostname} ${state}: ${waitsFor}.` };
}

/** Each peak is lower than the one before it, so the first is the highest of the window. */
export const withPeak = (
  peaks: PoolMemory['peaks'],
  at: number,
  needed: number,
): PoolMemory['peaks'] => [
  ...peaks.filter((peak) => peak.needed > needed && at - peak.at < UNNEEDED_FOR),
  { at, needed },
];

/** A drain would move the agent's other apps for nothing, stall on this one, and be undone. */
const holdsDrains = ({ app, settings }: PicturedApp, now: number): boolean =>
  Boolean(settings?.paused) ||
  (app.deployments.length > 0 && now - Date.parse(app.version) >= STUCK_AFTER);

/** `spare` is how many agents could go, if nothing held them. */
export type Shrinking = Plan & { spare: number; peaks: PoolMemory['peaks'] };

/**
 * Agents are alike, and which of them could go changes with every task. So what has to last for 15
 * minutes is the number that are not needed.
 */
export function chooseDrains(known: Known, picture: Picture): Shrinking {
  const { now, survive, outlooks, memory } = known;
  const expected = countsOf(expectedCounts(outlooks, now, A_DRAIN_TAKES + NOR_EXPECTED_WITHIN));
  const removableOf = (machines: readonly Joined[]): string[] =>
    machines.length === 0
      ? []
      : planCapacity(picture, { survive, expected, only: machines.map(({ agent }) => agent.id) })
          .removable;

  const groups = known.groups.filter(({ isWeighted }) => !isWeighted);
  const open = new Set(picture.capacity.agents.filter((a) => a.takesTasks).map(({ id }) => id));
  const drained = new Set(known.drains.map(({ id }) => id));
  // Whatever took a drain back, a stall or a person or a lack of room, would do so again.
  const tried = new Set(memory.tried.map(({ agent }) => agent).filter((id) => open.has(id)));
  // A pause of the whole cluster is a hold of its own, and says so.
  const holders =
    known.pauses.length > 0 ? [] : picture.apps.filter((one) => holdsDrains(one, now));
  const held = new Set(holders.flatMap(({ placement }) => placement.tasks.map((t) => t.agentId)));
  const isFree = (machine: Joined): boolean =>
    open.has(machine.agent.id) &&
    !drained.has(machine.agent.id) &&
    !tried.has(machine.agent.id) &&
    !held.has(machine.agent.id) &&
    !whyKept(machine, known);
  const free = groups.flatMap(joinedOf).filter(isFree);
  const removable = new Set(removableOf(free));
  const spareIn = (group: KnownGroup): number =>
    joinedOf(group).filter(({ agent }) => removable.has(agent.id)).length;
  const spare = groups.reduce(
    (total, group) => total + Math.max(0, Math.min(spareIn(group), group.desired - group.min)),
    0,
  );
  const peaks = withPeak(memory.peaks, now, open.size - removable.size);
  const result = (steps: Step[], ...reasons: PoolNote[]): Shrinking => ({
    steps,
    reasons,
    troubles: [],
    spare,
    peaks,
  });
  if (removable.size === 0) {
    const names = firstFew(holders.map(({ id }) => id));
    const orHeld = held.size > 0 ? `, or runs a paused app or a stuck deployment (${names})` : '';
    const orTried =
      tried.size > 0 ? `, or had its drain taken back in the last ${timeSpan(SPARED_FOR)}` : '';
    const text = `No agent can go: each is pinned, or needed now or soon${orHeld}${orTried}.`;
    return result([], { code: 'needed', text });
  }

  const couldGo = (code: string, text: string): PoolNote => ({
    code,
    text: `${plural(removable.size, 'agent')} could go, but ${text}.`,
  });
  const holds = groups.map(
    (group) =>
      holdOn(group, known) ??
      (group.desired > group.min
        ? undefined
        : { code: 'at-min', text: `${group.name} is at its minimum of ${group.min}` }),
  );
  const reasons = [
    ...new Map(holds.flatMap((hold) => (hold ? [[hold.text, hold]] : []))).values(),
  ].map(({ code, text }) => couldGo(code, text));
  const ready = groups.filter((_, index) => !holds[index]);
  if (ready.length === 0) return result([], ...reasons);

  const [peak = { at: now, needed: open.size }] = peaks;
  if (peak.needed >= open.size) {
    const text = `all were needed at ${clockTime(peak.at)}, within the last ${timeSpan(UNNEEDED_FOR)}`;
    return result([], couldGo('lately-needed', text));
  }

  const slack = Math.round(peak.needed * SHARE_KEPT_SPARE);
  const mayGo = open.size - peak.needed - slack;
  if (mayGo <= 0) {
    const text = `${peak.needed} were needed at ${clockTime(peak.at)}, and the pool keeps ${slack} more for small rises`;
    return result([], couldGo('slack', text));
  }

  const staying = new Map(
    ready.map((group) => [group, joinedOf(group).filter(({ agent }) => open.has(agent.id))]),
  );
  const candidates = [...staying.values()].flatMap(inFullestZones).filter(isFree);
  const atOnce = Math.max(1, Math.floor(groups.flatMap(joinedOf).length * SHARE_AT_ONCE));
  const steps: Step[] = [];
  for (const id of removableOf(candidates)) {
    if (steps.length >= Math.min(atOnce, mayGo)) break;
    const [group, machine] = machineOf(known, id);
    const machines = group && staying.get(group);
    if (!group || !machine || !machines || !inFullestZones(machines).includes(machine)) continue;
    if (group.desired - steps.filter((step) => step.group === group.name).length <= group.min) {
      continue;
    }
    staying.set(
      group,
      machines.filter((other) => other !== machine),
    );
    steps.push({
      kind: 'drain',
      group: group.name,
      agent: { id, hostname: machine.agent.hostname },
      why: `it has not been needed for ${timeSpan(UNNEEDED_FOR)}, and is not expected to be within the hour`,
    });
  }
  if (steps.length > 0 || reasons.length > 0) return result(steps, ...reasons);
  return result([], couldGo('zones', 'none in a fullest zone can, and the zones must stay level'));
}

function inFullestZones(machines: readonly Joined[]): Joined[] {
  const zones = [...groupBy(machines, ({ zone }) => zone).values()];
  const most = Math.max(...zones.map(({ length }) => length));
  return zones.filter(({ length }) => length === most).flat();
}
