// The agents that are being emptied, and the apps whose tasks are on their way off them.
// They share a partition, so that one query tells a pass that there is nothing to do.

import * as z from 'zod';
import { MINUTE } from '../base/clock.js';
import { type Item, instant, isNewer, jsonUnlessDamaged, storable } from './item.js';
import { StoreError } from './store.js';
import type { Table } from './table.js';

const PARTITION = 'drains';
const AGENT = 'agent#';
const APP = 'app#';
const ATTEMPTS = 5;

/** A drain without progress for this long is trouble. */
export const STALLED_AFTER = 30 * MINUTE;

const drainSchema = z.object({
  hostname: z.string(),
  by: z.enum(['person', 'pool']),
  askedAt: instant,
  /** In `moving` and `empty`, a pass has seen that the agent is deactivated. */
  step: z.enum(['asked', 'moving', 'empty', 'undoing']),
  /** It is stored before the call. Without it, Pacer never reactivates the agent. */
  deactivatedByPacer: z.boolean(),
  /** When the step last changed, or `tasks` reached a new low. */
  progressAt: instant,
  /** How many tasks of any framework are on the agent, and the fewest that there have been. */
  tasks: z.number().optional(),
  fewestTasks: z.number().optional(),
  /** What the last pass did, or what it waits for. */
  why: z.string().optional(),
  /** Since when the master has not listed the agent. If it comes back, it is still deactivated. */
  goneSince: instant.optional(),
  /** When the pool set out to end the machine. */
  sealedAt: instant.optional(),
  /** Whether the webhook has been told that it stalled. */
  told: z.boolean().optional(),
});

/** `id` is the agent's. Passes leave a `damaged` drain alone, until it is asked for again or ended. */
export type Drain = z.infer<typeof drainSchema> & { id: string; damaged?: true };

/** It is stored before an app's surge. The size of the surge is in the app's orders from `since` on. */
const moveSchema = z.object({
  since: instant,
  agents: z.array(z.string()),
  /** What the surge was to be. It stands in for an order that is damaged. */
  planned: z.object({ count: z.number(), surge: z.number() }).optional(),
  /** When a surge was taken back, since its tasks did not come to serve. */
  failedAt: instant.optional(),
});

/** `id` is the app's. */
export type Move = z.infer<typeof moveSchema> & { id: string };

/** With the item that it was read from, which the next write must still find. */
export type Stored<Value> = Value & { item?: Item };

/** Passes may not delete, so what has ended is overwritten with this, and expires. */
const ENDED = 'null';

const hasEnded = (item: Item): boolean => item.expired || item.body === ENDED;

function drainIn(item: Item | undefined, now: number): Stored<Drain> | undefined {
  if (!item || hasEnded(item)) return undefined;
  const id = item.sk.slice(AGENT.length);
  const drain = isNewer(item) ? undefined : jsonUnlessDamaged(item, drainSchema);
  if (drain) return { ...drain, id, item };
  const why = `its stored item can't be read, so Pacer does not know whether it deactivated the agent: drain or undrain it again, and reactivate it by hand`;
  return { ...freshDrain({ id, hostname: id }, 'person', now), damaged: true, why, item };
}

const freshDrain = (
  { id, hostname }: Pick<Drain, 'id' | 'hostname'>,
  by: Drain['by'],
  now: number,
): Drain => ({
  id,
  hostname,
  by,
  askedAt: now,
  step: 'asked',
  deactivatedByPacer: false,
  progressAt: now,
});

/** The key alone says that an app may have a surge, so a damaged body does not lose it. */
function moveIn(item: Item): Stored<Move> {
  const move = isNewer(item) ? undefined : jsonUnlessDamaged(item, moveSchema);
  return { since: 0, agents: [], ...move, id: item.sk.slice(APP.length), item };
}

export type Draining = { drains: Stored<Drain>[]; moves: Stored<Move>[] };

/** Every drain, the oldest first and with those whose agent has gone, and every move. */
export async function loadDraining(table: Table): Promise<Draining> {
  const items = (await table.query(PARTITION)).filter((item) => !hasEnded(item));
  return {
    drains: items
      .flatMap((item) => (item.sk.startsWith(AGENT) && drainIn(item, table.now())) || [])
      .sort((a, b) => a.askedAt - b.askedAt),
    moves: items.filter(({ sk }) => sk.startsWith(APP)).map(moveIn),
  };
}

/** The drains of the agents that the master listed at the last look. */
export const loadDrains = async (table: Table): Promise<Drain[]> =>
  (await loadDraining(table)).drains
    .filter(({ goneSince }) => goneSince === undefined)
    .map(({ item: _, ...drain }) => drain);

export const isStalled = ({ step, progressAt, goneSince, damaged }: Drain, now: number): boolean =>
  damaged ?? (step !== 'empty' && goneSince === undefined && now - progressAt >= STALLED_AFTER);

/** Like the writes below, it gives nothing if someone else wrote the item first. */
export async function writeDrain(
  table: Table,
  drain: Stored<Drain>,
): Promise<Stored<Drain> | undefined> {
  const body = drainSchema.parse({ ...drain, why: drain.why && storable(drain.why) });
  const item = await table.compareAndSet(drain.item, { pk: PARTITION, sk: AGENT + drain.id, body });
  return item && { ...body, id: drain.id, item };
}

/** Only a pass writes moves, and only one pass runs at a time. */
export async function writeMove(table: Table, move: Move): Promise<Stored<Move> | undefined> {
  const key = { pk: PARTITION, sk: APP + move.id };
  const body = moveSchema.parse(move);
  const item = await table.compareAndSet(await table.get(key), { ...key, body });
  return item && { ...move, item };
}

/** Removes a drain or a move. */
export async function forget(table: Table, { item }: Stored<unknown>): Promise<boolean> {
  if (!item) return true;
  const ended = { pk: item.pk, sk: item.sk, body: null, expiresAt: table.now() };
  return (await table.compareAndSet(item, ended)) !== undefined;
}

/** Applies `edit` to the latest item, and gives the drain as it then is. */
async function editDrain(
  table: Table,
  id: string,
  edit: (drain: Drain | undefined) => Drain | undefined,
): Promise<Drain | undefined> {
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const item = await table.get({ pk: PARTITION, sk: AGENT + id });
    const before = drainIn(item, table.now());
    const after = edit(before);
    if (!after || after === before) return before;
    const written = await writeDrain(table, { ...after, item });
    if (written) return written;
  }
  throw new StoreError(`others kept changing the drain of ${id}: try again`);
}

/** A person takes over the pool's drain, so that the machine stays. The pool never takes a person's. */
export async function requestDrain(
  table: Table,
  agent: Pick<Drain, 'id' | 'hostname'>,
  by: Drain['by'],
): Promise<Drain> {
  const drain = await editDrain(table, agent.id, (known) => {
    const fresh = freshDrain(agent, by, table.now());
    if (!known) return fresh;
    if ((by === 'pool' && known.by === 'person') || isSealed(known, table.now())) return known;
    if (known.step !== 'undoing' && !known.damaged)
      return known.by === by ? known : { ...known, by };
    return { ...fresh, deactivatedByPacer: known.deactivatedByPacer };
  });
  return drain as Drain;
}

/**
 * Asks the passes to undo a drain, and gives it as it then is. The pool can't end a person's drain,
 * nor a person one that is sealed.
 */
export const endDrain = (
  table: Table,
  id: string,
  by: Drain['by'] = 'pool',
): Promise<Drain | undefined> =>
  editDrain(table, id, (known) => {
    if (!known || known.step === 'undoing') return known;
    if (by === 'pool' ? known.by === 'person' : isSealed(known, table.now())) return known;
    // Without `goneSince`, the very next pass looks for the agent.
    const cleared = { why: undefined, told: undefined, sealedAt: undefined, goneSince: undefined };
    return { ...known, ...cleared, step: 'undoing', progressAt: table.now() };
  });

/** A seal runs out, so that a pool that died holds no agent for good. */
export const isSealed = ({ sealedAt }: Drain, now: number): boolean =>
  sealedAt !== undefined && now - sealedAt < STALLED_AFTER;

/**
 * The pool calls this just before it ends a machine. If it gives true, the drain is the pool's and
 * empty, and nobody else can have the agent reactivated meanwhile.
 */
export async function sealDrain(table: Table, id: string): Promise<boolean> {
  const isReady = (drain?: Drain): drain is Drain => drain?.by === 'pool' && drain.step === 'empty';
  return isReady(
    await editDrain(table, id, (known) =>
      isReady(known) ? { ...known, sealedAt: table.now() } : known,
    ),
  );
}
