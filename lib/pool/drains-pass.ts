// What a pass does for the drains: it reactivates agents before the decision, and does the rest after
// the orders, so that no order waits for a move.

import { isDeepStrictEqual } from 'node:util';
import { MINUTE } from '../base/clock.js';
import { describeCaught } from '../base/errors.js';
import { mapAtOnce } from '../base/lists.js';
import { readCapacity } from '../cluster/capacity.js';
import type { OrderContext } from '../orders/context.js';
import { surgeOf } from '../orders/ledger.js';
import { obstacleToNaming } from '../orders/stop-tasks.js';
import { CLUSTER, pausesIn } from '../settings/stored.js';
import { type Drain, type Draining, forget, type Stored, writeDrain } from '../store/drains.js';
import type { Order } from '../store/orders.js';
import { loadSettings } from '../store/settings.js';
import {
  afterLook,
  deactivate,
  findPinned,
  obstacleToAnyDrain,
  reactivate,
  withoutReplaced,
} from './drain.js';
import { RETRY_AFTER, tasksOn } from './moves.js';
import { type Decided, type Moved, type Mover, type Moving, moveApp } from './moves-pass.js';
import { type Picture, readPicture } from './picture.js';

const SHARE_OF_INTERVAL = 1 / 4;
/** How long a call whose reply was lost may take to land. */
const SETTLES_WITHIN = 3 * MINUTE;
const LOOK_FOR_GONE_EVERY = 5 * MINUTE;
const IN_SHADOW = 'Pacer is in shadow, and changes nothing';

export type DrainContext = Omit<Moving, 'stored' | 'queue' | 'disconnected'> & {
  /** The last orders of the apps that have a move. */
  orders: ReadonlyMap<string, Order>;
  decided: ReadonlyMap<string, Decided>;
};

/** For each drain, how it was found and how this pass leaves it. It is absent once it has ended. */
export type Advanced = Map<Stored<Drain>, Stored<Drain> | undefined>;

export const isEmptying = ({ step, goneSince }: Drain): boolean =>
  (step === 'moving' || step === 'empty') && goneSince === undefined;

const deadlineOf = ({ request, clock, config }: OrderContext): number =>
  Math.min(request.times.actBy, clock.now() + config.interval * SHARE_OF_INTERVAL);

/** An agent that is wanted back is wanted for its room, so this comes before the room is shared. */
export async function reactivateAgents(
  context: OrderContext,
  drains: Stored<Drain>[],
): Promise<Stored<Drain>[]> {
  const isDue = (drain: Drain): boolean =>
    drain.step === 'undoing' && drain.deactivatedByPacer && drain.goneSince === undefined;
  if (!drains.some(isDue)) return drains;
  const { cluster, table, traits } = context;
  const deadline = deadlineOf(context);
  const reading = Promise.all([cluster.master(deadline), readCapacity(cluster, deadline, traits)]);
  return Promise.all(
    drains.map(async (drain) => {
      try {
        const [master, { agents }] = await reading;
        const agent = agents.find(({ id }) => id === drain.id);
        if (!agent || !isDue(drain)) return drain;
        const next = await reactivate({ master, table, deadline }, drain, agent);
        return (await writeDrain(table, next)) ?? drain;
      } catch {
        // The look that follows the orders says what is wrong.
        return drain;
      }
    }),
  );
}

/** It never rejects. What it could not do is in the drains' `why`. */
export async function advanceDrains(
  context: DrainContext,
  { drains, moves }: Draining,
): Promise<{ advanced: Advanced; moved: Moved[] }> {
  const { request, config } = context;
  const advanced: Advanced = new Map(drains.map((drain) => [drain, drain]));
  const isLookDue = request.times.startedAt % LOOK_FOR_GONE_EVERY < config.interval;
  const open = drains.filter(
    ({ damaged, goneSince }) => !damaged && (goneSince === undefined || isLookDue),
  );
  if (open.length + moves.length === 0) return { advanced, moved: [] };
  try {
    return { advanced, moved: await lookAndAct(context, { drains: open, moves }, advanced) };
  } catch (error) {
    for (const drain of open) {
      const latest = advanced.get(drain);
      if (latest) advanced.set(drain, { ...latest, why: describeCaught(error) });
    }
    return { advanced, moved: [] };
  }
}

async function lookAndAct(
  context: DrainContext,
  { drains, moves }: Draining,
  advanced: Advanced,
): Promise<Moved[]> {
  const { cluster, table, request, isTrial, isInShadow } = context;
  const deadline = deadlineOf(context);
  const [stored, master] = await Promise.all([loadSettings(table), cluster.master(deadline)]);
  const [picture, taskCounts, cannotName] = await Promise.all([
    readPicture(context, stored, deadline),
    master.taskCounts(deadline).catch(() => undefined),
    obstacleToNaming(context),
  ]);
  const { capacity, queue } = picture;
  const agents = new Map(capacity.agents.map((agent) => [agent.id, agent]));
  const closed = drains.filter((drain) => isEmptying(drain) && agents.get(drain.id)?.deactivated);
  const asked = drains.filter(({ id, step }) => step === 'asked' && agents.has(id));
  const leaves = new Set(closed.map(({ id }) => id));
  const movers = moversIn(context, picture, moves, leaves, taskCounts);

  const surges = new Map(movers.map(({ app, surge }) => [app.id, surge]));
  const toProve = [...closed.filter(({ step }) => step === 'moving'), ...asked].map(({ id }) => id);
  const isPaused = pausesIn(stored.get(CLUSTER), request.times.startedAt).length > 0;
  const obstacle =
    (isInShadow && IN_SHADOW) ||
    (isPaused && 'the cluster is paused') ||
    obstacleToAnyDrain(capacity, cannotName);
  const pinned = obstacle
    ? new Map(toProve.map((id) => [id, obstacle]))
    : findPinned(withoutReplaced(picture, leaves, surges), toProve);

  for (const drain of isTrial ? [] : asked.filter(({ id }) => !pinned.has(id))) {
    const agent = agents.get(drain.id);
    const calls = { master, table, deadline: request.times.actBy };
    const next = agent && (await deactivate(calls, drain, agent).catch(() => undefined));
    advanced.set(drain, next ?? drain);
  }

  const away = capacity.agents.filter(({ connected }) => connected === false);
  const moving = { ...context, stored, queue, disconnected: new Set(away.map(({ id }) => id)) };
  const inScope = movers.filter(({ app }) => request.only?.includes(app.id) ?? true);
  const active = inScope.filter(
    ({ app, surge, isUnsettled, leaves }) => surge > 0 || isUnsettled || tasksOn(app, leaves)[0],
  );
  // One at a time, so that each finds the slots that the others have left.
  const moved = await mapAtOnce(active, 1, async (mover) => {
    if (cannotName) return heldBy(mover, cannotName);
    return moveApp(moving, mover.surge > 0 ? mover : withinProof(mover, pinned));
  });
  if (isTrial) return moved;

  const underWay = movers.filter(({ surge, isUnsettled }) => surge > 0 || isUnsettled);
  for (const drain of drains) {
    // An agent that this pass has just deactivated is looked at in the next.
    if (advanced.get(drain) !== drain) continue;
    const isFor = ({ move }: Mover): boolean => move?.agents.includes(drain.id) ?? false;
    const news = active.flatMap((mover, index) =>
      tasksOn(mover.app, new Set([drain.id]))[0] || (isFor(mover) && underWay.includes(mover))
        ? `${mover.app.id}: ${moved[index]?.text}`
        : [],
    );
    const pin = pinned.get(drain.id) ?? (drain.step === 'undoing' && isInShadow && IN_SHADOW);
    advanced.set(
      drain,
      afterLook(drain, {
        capacity,
        taskCounts,
        hasSurge: underWay.some(isFor),
        news: pin ? [pin] : news,
        now: request.times.startedAt,
      }),
    );
  }

  const isKept = ({ id, failedAt = -Infinity }: Draining['moves'][number]): boolean =>
    underWay.some(({ app }) => app.id === id) ||
    picture.unreadable.includes(id) ||
    moved.some((one) => one.id === id && one.result) ||
    (leaves.size > 0 && request.times.startedAt - failedAt < RETRY_AFTER);
  // A move that this pass has stored anew is not the item that was loaded, and so stays.
  for (const move of moves) if (!isKept(move)) await forget(table, move);
  return moved;
}

const heldBy = ({ app, surge }: Mover, why: string): Moved => ({
  id: app.id,
  text: `the move waits, since ${why}`,
  count: app.instances - surge,
});

/** A surge starts only for agents whose tasks have just been proven to fit elsewhere. */
function withinProof(mover: Mover, pinned: ReadonlyMap<string, string>): Mover {
  const proven = new Set([...mover.leaves].filter((id) => !pinned.has(id)));
  if (tasksOn(mover.app, proven).length > 0) return { ...mover, leaves: proven };
  const [task] = tasksOn(mover.app, mover.leaves);
  return { ...mover, whyNoSurge: task && pinned.get(task.agentId) };
}

function moversIn(
  { orders, decided, request }: DrainContext,
  { apps }: Picture,
  moves: Draining['moves'],
  leaves: ReadonlySet<string>,
  taskCounts: ReadonlyMap<string, number> | undefined,
): Mover[] {
  // A log shipper leaves last.
  const perAgentTasks = apps
    .filter(({ perAgent }) => perAgent)
    .flatMap(({ app }) => tasksOn(app, leaves));
  const lastLeaves = new Set(
    [...leaves].filter(
      (id) => taskCounts?.get(id) === perAgentTasks.filter(({ agentId }) => agentId === id).length,
    ),
  );
  return apps.flatMap(({ id, app, perAgent, whyNotMove }): Mover[] => {
    const move = moves.find((one) => one.id === id);
    if (!move && tasksOn(app, leaves).length === 0) return [];
    const [order, known] = [orders.get(id), decided.get(id)];
    // After an order of this pass, the one that was loaded is out of date.
    const surge = (known?.isBusy ? known.app.surge : move && surgeOf(app, move, order)) ?? 0;
    const lacksReply = order?.surge !== undefined && order.surge.landed === undefined;
    const isUnsettled =
      lacksReply &&
      order.version === app.version &&
      request.times.startedAt - order.at < SETTLES_WITHIN;
    const from = perAgent && surge === 0 ? lastLeaves : leaves;
    const facts = { perAgent, whyNoSurge: whyNotMove, lacksReply, isUnsettled, decided: known };
    return [{ app, move, surge, leaves: from, ...facts }];
  });
}

/** Stores what has changed. A drain that someone has changed meanwhile is left to the next pass. */
export async function saveDrains({ table }: OrderContext, advanced: Advanced): Promise<void> {
  const plain = (drain: Drain): unknown => JSON.parse(JSON.stringify(drain));
  await Promise.allSettled(
    [...advanced].map(async ([before, after]) => {
      if (!after) await forget(table, before);
      else if (!isDeepStrictEqual(plain(before), plain(after))) await writeDrain(table, after);
    }),
  );
}
