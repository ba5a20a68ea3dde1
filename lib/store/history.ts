import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import { DAY, HOUR } from '../base/clock.js';
import { matches } from '../settings/pattern.js';
import { CLUSTER } from '../settings/stored.js';
import { type Item, type ItemToWrite, instant, jsonUnlessDamaged, storable } from './item.js';
import { type Period, periodsSchema } from './periods.js';
import type { Table } from './table.js';

export const HISTORY_KEPT = 30 * DAY;

/** One pass of one app. */
export type Point = {
  at: number;
  /** The load in instances at 100%. */
  load: number | null;
  /** The count that the pass left. */
  instances: number;
  serving: number;
  /** An external signal has no 100%, so its load is in instances at target, and is marked so. */
  atTarget?: true;
  /** The signal that the load comes from. Older points don't say. */
  signal?: string;
  /** How many of the instances were not launched. */
  waiting?: number;
};

/** Only launched instances reserve anything. */
export const launchedAt = ({ instances, waiting = 0 }: Point): number => instances - waiting;

const pointTuple = z.tuple([
  instant,
  z.number().nullable(),
  z.number(),
  z.number(),
  z.boolean().optional(),
  z.string().optional(),
  z.number().optional(),
]);

/** Points are stored as tuples, which takes a third of the space. */
export const pointsSchema = z.codec(z.array(pointTuple), z.custom<Point[]>(), {
  decode: (tuples) =>
    tuples.map(([at, load, instances, serving, atTarget, signal, waiting]) => ({
      at,
      load,
      instances,
      serving,
      atTarget: atTarget || undefined,
      signal: signal || undefined,
      waiting,
    })),
  encode: (points) =>
    points.map(
      ({ at, load, instances, serving, atTarget, signal, waiting }): z.infer<typeof pointTuple> => {
        if (waiting)
          return [at, load, instances, serving, atTarget ?? false, signal ?? '', waiting];
        if (signal) return [at, load, instances, serving, atTarget ?? false, signal];
        return atTarget ? [at, load, instances, serving, true] : [at, load, instances, serving];
      },
    ),
});

/**
 * Loads at target and loads at 100% can't share a chart or a trace, so the rarer kind becomes gaps.
 */
export function inOneUnit(points: readonly Point[]): Point[] {
  const measured = points.filter(({ load }) => load !== null);
  const mostAreAtTarget = measured.filter(({ atTarget }) => atTarget).length > measured.length / 2;
  const atTarget = mostAreAtTarget || undefined;
  return points.map((point) =>
    point.atTarget === atTarget ? point : { ...point, load: null, atTarget },
  );
}

const anyChange = z.object({ at: instant, text: z.string() });
const changeSchema = z.discriminatedUnion('kind', [
  anyChange.extend({
    kind: z.enum(['scaled', 'scaled-by-others', 'would-scale']),
    from: z.number(),
    to: z.number(),
  }),
  anyChange.extend({ kind: z.literal('settings'), scope: z.string(), by: z.string().optional() }),
  anyChange.extend({ kind: z.enum(['released', 'left', 'deployed', 'moving']) }),
]);
export type Change = z.infer<typeof changeSchema>;

export type History = { points: Point[]; changes: Change[] };

/** Settings changes share a partition, since a pattern's belong to apps that may not exist yet. */
const SETTINGS = 'settings';

const partitionOf = (id: string): string => `history#${id}`;
const timeKey = (at: number): string => new Date(Math.max(0, at)).toISOString();

/** Keyed by its first point, so writing it again after a crash does no harm. */
export function pointsItem(id: string, points: Point[], periods?: Period[]): ItemToWrite {
  const [first = 0, last = 0] = [points[0]?.at, points.at(-1)?.at];
  return {
    pk: partitionOf(id),
    sk: `${timeKey(first)}#load`,
    body: pointsSchema.encode(points),
    details: periods,
    expiresAt: last + HISTORY_KEPT,
  };
}

/** Its key is the pass's time and the kind of change, so writing it again adds no second copy. */
export const changeItem = (id: string, change: Change): ItemToWrite => ({
  pk: partitionOf(change.kind === 'settings' ? SETTINGS : id),
  sk: `${timeKey(change.at)}#change#${change.kind === 'settings' ? randomUUID().slice(0, 8) : change.kind}`,
  body: { ...change, text: storable(change.text) },
  expiresAt: change.at + HISTORY_KEPT,
});

/** An item that began before `since` may reach past it. */
const rangeSince = (since: number): { from: string } => ({ from: timeKey(since - HOUR) });

const ofKind = (items: Item[], kind: string): Item[] =>
  items.filter(({ sk }) => sk.split('#')[1] === kind);

function pointsIn(
  items: Item[],
  unfinished: readonly Point[],
  since: number,
  now: number,
): Point[] {
  const filed = ofKind(items, 'load').flatMap(
    (item) => jsonUnlessDamaged(item, pointsSchema) ?? [],
  );
  // Points from the future were taken under a wrong clock.
  return [...filed, ...unfinished]
    .filter(({ at }) => at >= since && at <= now + HOUR)
    .sort((a, b) => a.at - b.at)
    .filter(({ at }, index, all) => at !== all[index + 1]?.at);
}

/** `unfinished`: the points that are still in the app's record. */
export async function loadHistory(
  table: Table,
  id: string,
  since: number,
  unfinished: readonly Point[],
): Promise<History> {
  const [own, settings] = await Promise.all([
    table.query(partitionOf(id), rangeSince(since)),
    table.query(partitionOf(SETTINGS), rangeSince(since)),
  ]);
  const concerns = (change: Change): boolean =>
    change.kind !== 'settings' || change.scope === CLUSTER || matches(change.scope, id);
  return {
    points: pointsIn(own, unfinished, since, table.now()),
    changes: ofKind([...own, ...settings], 'change')
      .flatMap((item) => jsonUnlessDamaged(item, changeSchema) ?? [])
      .filter((change) => change.at >= since && concerns(change))
      .sort((a, b) => a.at - b.at),
  };
}

/** The first items of a history hold its first point, and any change of that pass. */
const OPENING_ITEMS = 5;
const ITEMS_OF_A_WEEKEND = 400;

type Count = { count: number; launched: number; since: number };

/**
 * The count that the app had when its history begins. If it was asleep or suspended then, that says
 * nothing of its size, so the first count above zero stands. `unfinished`: the points in its record.
 */
export async function earliestCount(
  table: Table,
  id: string,
  unfinished: readonly Point[] = [],
): Promise<Count | undefined> {
  const from = timeKey(table.now() - HISTORY_KEPT);
  async function countsIn(first?: number): Promise<Count[]> {
    const items = await table.query(partitionOf(id), { from, first });
    const before = ofKind(items, 'change')
      .flatMap((item) => jsonUnlessDamaged(item, changeSchema) ?? [])
      .filter((change) => 'from' in change)
      .map(({ from: count, at }) => ({ count, launched: count, since: at }));
    // A point has the count that its pass left, so that pass's change comes first.
    const after = pointsIn(items, unfinished, 0, table.now()).map((point) => ({
      count: point.instances,
      launched: launchedAt(point),
      since: point.at,
    }));
    return [...before, ...after].sort((a, b) => a.since - b.since);
  }
  const [opening] = await countsIn(OPENING_ITEMS);
  if (opening?.count !== 0) return opening;
  return (await countsIn(ITEMS_OF_A_WEEKEND)).find(({ count }) => count > 0) ?? opening;
}

/** Both lists are in order. Points from before Pacer kept periods lie in none. */
export type Passes = { points: Point[]; periods: Period[] };

/** `unfinished`: what is still in the app's record. */
export async function loadPasses(
  table: Table,
  id: string,
  since: number,
  unfinished: Partial<Passes> = {},
): Promise<Passes> {
  const items = await table.query(partitionOf(id), rangeSince(since));
  const filed = items.flatMap(
    (item) => jsonUnlessDamaged({ ...item, body: item.details ?? '' }, periodsSchema) ?? [],
  );
  // After a crash, a period may be both filed and in the record.
  const byStart = new Map([...filed, ...(unfinished.periods ?? [])].map((one) => [one.from, one]));
  return {
    points: pointsIn(items, unfinished.points ?? [], since, table.now()),
    periods: [...byStart.values()]
      .filter(({ until }) => until >= since)
      .sort((a, b) => a.from - b.from),
  };
}
