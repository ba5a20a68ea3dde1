// Takes the drain of an agent from step to step. Each call to Mesos rests on a stored step and a
// fresh look, so any pass can go on from any crash.

import { DAY } from '../base/clock.js';
import { plural } from '../base/text.js';
import type { AgentCapacity, Capacity } from '../cluster/capacity.js';
import type { Master } from '../cluster/master.js';
import { type Drain, STALLED_AFTER, type Stored, writeDrain } from '../store/drains.js';
import type { Table } from '../store/table.js';
import { proveDrain } from './capacity.js';
import type { Picture } from './picture.js';

/** Mesos remembers an agent that has vanished, and that it is deactivated, for this long. */
const REMEMBERED_FOR = 14 * DAY;
/** A working pool ends or undoes its drain sooner. This one has been removed, or put in shadow. */
const ABANDONED_AFTER = 2 * STALLED_AFTER;

/** `cannotName` is why this Marathon can't be asked to stop tasks by name. */
export function obstacleToAnyDrain(
  { canDeactivate }: Capacity,
  cannotName: string | undefined,
): string | undefined {
  if (!canDeactivate) return 'a drain needs a master that is known to be Mesos 1.10 or later';
  return cannotName && `tasks can't be stopped by name, since ${cannotName}`;
}

export type MesosCalls = { master: Master; table: Table; deadline: number };

/** Tasks that have their replacements already, by the apps' `surges`, need no more room. */
export function withoutReplaced(
  picture: Picture,
  agents: ReadonlySet<string>,
  surges: ReadonlyMap<string, number>,
): Picture {
  const apps = picture.apps.map((one) => {
    const { placement } = one;
    const replaced = placement.tasks
      .filter(({ agentId }) => agents.has(agentId))
      .slice(0, surges.get(one.id) ?? 0);
    if (replaced.length === 0) return one;
    const tasks = placement.tasks.map((task) =>
      replaced.includes(task) ? { ...task, beingKilled: true } : task,
    );
    return { ...one, placement: { ...placement, tasks } };
  });
  return { ...picture, apps };
}

/**
 * Says what pins each of these agents that can't be emptied now. They must all fit together, and an
 * earlier one comes first, so an agent that is pinned holds up no other.
 */
export function findPinned(picture: Picture, ids: readonly string[]): Map<string, string> {
  const pinned = new Map<string, string>();
  if (ids.length > 1 && proveDrain(picture, ids).pins.length === 0) return pinned;
  const proven: string[] = [];
  for (const id of ids) {
    const { pins } = proveDrain(picture, [...proven, id]);
    if (pins.length === 0) proven.push(id);
    else pinned.set(id, [...new Set(pins.map(({ text }) => text))].join('; '));
  }
  return pinned;
}

/** Gives nothing if someone has changed the drain meanwhile. */
export async function deactivate(
  { master, table, deadline }: MesosCalls,
  drain: Stored<Drain>,
  agent: AgentCapacity,
): Promise<Stored<Drain> | undefined> {
  const moving = { step: 'moving', progressAt: table.now(), why: 'it takes no new tasks' } as const;
  if (agent.deactivated) return { ...drain, ...moving };
  const noted = await writeDrain(table, { ...drain, deactivatedByPacer: true });
  if (!noted) return undefined;
  const result = await master.deactivate(drain.id, deadline);
  if (result.status === 'accepted') return { ...noted, ...moving };
  const why = `it could not be deactivated: ${result.message}`;
  return { ...noted, deactivatedByPacer: result.status === 'unknown', why };
}

/** If someone has sent DRAIN_AGENT since, the deactivation is theirs now. */
export async function reactivate(
  { master, deadline }: MesosCalls,
  drain: Stored<Drain>,
  { deactivated, drainedByMesos }: AgentCapacity,
): Promise<Stored<Drain>> {
  const result =
    deactivated && !drainedByMesos ? await master.reactivate(drain.id, deadline) : undefined;
  return !result || result.status === 'accepted'
    ? { ...drain, deactivatedByPacer: false, why: undefined }
    : { ...drain, why: `it could not be reactivated: ${result.message}` };
}

export type Look = {
  capacity: Capacity;
  /** The tasks of every framework, by agent. It is absent if the master did not say. */
  taskCounts?: ReadonlyMap<string, number>;
  /** Whether an app still has a surge for this agent. */
  hasSurge: boolean;
  /** What pins the agent, or else what its apps' moves do. */
  news: string[];
  now: number;
};

/** The drain as this look at the cluster leaves it. It gives nothing once the drain has ended. */
export function afterLook(drain: Stored<Drain>, look: Look): Stored<Drain> | undefined {
  const { capacity, taskCounts, hasSurge, news, now } = look;
  const agent = capacity.agents.find(({ id }) => id === drain.id);
  if (!agent) return whileGone(drain, look);
  const progressAt = drain.goneSince === undefined ? Math.min(drain.progressAt, now) : now;
  const seen = { ...drain, hostname: agent.hostname, goneSince: undefined, progressAt };
  const why = news.join('; ') || undefined;

  // The machine of a drain that was ever sealed may still be on its way out.
  const mayBeAbandoned =
    drain.by === 'pool' && drain.step !== 'undoing' && drain.sealedAt === undefined;
  if (mayBeAbandoned && now - progressAt >= ABANDONED_AFTER) {
    return { ...seen, step: 'undoing', progressAt: now, why: 'the pool has abandoned it' };
  }
  if (drain.step === 'asked') return { ...seen, why: why ?? drain.why };
  if (drain.step === 'undoing') {
    if (drain.deactivatedByPacer) return seen;
    return hasSurge ? { ...seen, why } : undefined;
  }
  if (!agent.deactivated) {
    // Someone has reactivated it by hand, and Pacer does not fight them.
    const undoing = {
      ...seen,
      step: 'undoing',
      deactivatedByPacer: false,
      progressAt: now,
    } as const;
    return hasSurge ? { ...undoing, why } : undefined;
  }

  const tasks = taskCounts?.get(drain.id);
  const isEmpty = tasks === 0 && !agent.inUse;
  const step = isEmpty ? 'empty' : 'moving';
  if (tasks === undefined) return { ...seen, why: why ?? 'the master did not count its tasks' };
  const fewestTasks = Math.min(tasks, drain.fewestTasks ?? Infinity);
  const hasProgressed = step !== drain.step || fewestTasks !== drain.fewestTasks;
  const rest = tasks > 0 ? `${plural(tasks, 'task')} must still end` : 'its resources are in use';
  return {
    ...seen,
    step,
    tasks,
    fewestTasks,
    progressAt: hasProgressed ? now : progressAt,
    why: isEmpty ? undefined : (why ?? rest),
  };
}

/** A machine that is being patched comes back, and must then still be reactivated. */
function whileGone(drain: Stored<Drain>, look: Look): Stored<Drain> | undefined {
  const { capacity, hasSurge, news, now } = look;
  if (capacity.returning.includes(drain.id)) {
    return { ...drain, why: 'it has not come back to the master since a failover' };
  }
  if (hasSurge) return { ...drain, why: ['the master no longer lists it', ...news].join('; ') };
  const step = drain.by === 'pool' ? 'undoing' : drain.step;
  const goneSince = drain.goneSince ?? now;
  const hasEnded =
    drain.sealedAt !== undefined ||
    (step === 'undoing' && !drain.deactivatedByPacer) ||
    now - goneSince >= REMEMBERED_FOR;
  return hasEnded ? undefined : { ...drain, step, goneSince, why: 'the master no longer lists it' };
}
