// What the pool last did, what it remembers, and how large it has been.

import * as z from 'zod';
import { DAY, HOUR, startOfDay } from '../base/clock.js';
import { dateOf } from '../base/format.js';
import { type Item, instant, jsonUnlessDamaged } from './item.js';
import type { Table } from './table.js';
import { TOTALS_KEPT } from './totals.js';

export const POOL = { pk: 'pool', sk: 'state' };
const BASELINES = { pk: 'pool', sk: 'baselines' };
const DAYS = 'pool#days';

const noteSchema = z.object({ code: z.string(), text: z.string() });
export type PoolNote = z.infer<typeof noteSchema>;

const actionSchema = z.object({
  kind: z.enum(['grow', 'drain', 'undrain', 'terminate']),
  outcome: z.enum(['done', 'would', 'failed']),
  group: z.string(),
  text: z.string(),
});
export type PoolAction = z.infer<typeof actionSchema>;

const reportSchema = z.object({
  at: instant,
  mode: z.enum(['shadow', 'grow', 'all']),
  /** Another run held the lease, so this one did nothing. */
  skipped: z.literal(true).optional(),
  groups: z.array(
    z.object({
      name: z.string(),
      min: z.number(),
      max: z.number(),
      desired: z.number(),
      agents: z.number(),
      coming: z.number(),
    }),
  ),
  actions: z.array(actionSchema),
  /** Why it did no more. */
  reasons: z.array(noteSchema),
  troubles: z.array(noteSchema),
});
export type PoolReport = z.infer<typeof reportSchema>;

const amountsSchema = z.object({
  cpus: z.number(),
  mem: z.number(),
  disk: z.number(),
  gpus: z.number(),
  ports: z.number(),
});

/** What a new machine in one zone of a group brings to the cluster. */
const templateSchema = z.object({
  zone: z.string(),
  fields: z.array(z.tuple([z.string(), z.string()])),
  total: amountsSchema,
  pools: z.array(
    z.object({
      role: z.string().optional(),
      total: amountsSchema,
      ports: z.array(z.tuple([z.number(), z.number()]).readonly()),
    }),
  ),
});
export type Template = z.infer<typeof templateSchema>;

const groupMemorySchema = z.object({
  name: z.string(),
  templates: z.array(templateSchema),
  bootTime: z.number().optional(),
  /** Since when the group has had fewer machines than its desired capacity. */
  unfilledSince: instant.optional(),
  /** It is stored before the call, and stays until AWS shows it. */
  order: z.object({ desired: z.number(), at: instant }).optional(),
});
export type GroupMemory = z.infer<typeof groupMemorySchema>;

const sightingSchema = z.object({ agent: z.string(), at: instant });
export type Sighting = z.infer<typeof sightingSchema>;

const memorySchema = z.object({
  groups: z.array(groupMemorySchema).default([]),
  /** The machines that have had an agent. */
  joined: z.array(z.string()).default([]),
  /** Each is stored before its call to terminate, and stays until the agent has left Mesos. */
  endings: z
    .array(z.object({ machine: z.string(), agent: z.string(), group: z.string(), at: instant }))
    .default([]),
  /** The agents that Pacer itself has lately run on. */
  ownAgents: z.array(sightingSchema).default([]),
  /** The agents that the pool has lately been draining, whoever then took the drain back. */
  tried: z.array(sightingSchema).default([]),
  grewAt: instant.optional(),
  /** The unbroken series of runs under one master. */
  watch: z.object({ since: instant, last: instant, leader: z.string() }).optional(),
  /** How many agents were needed lately. Each is lower than the one before it. */
  peaks: z.array(z.object({ at: instant, needed: z.number() })).default([]),
});
export type PoolMemory = z.infer<typeof memorySchema>;

/**
 * The lease is in the same item as the steps. So a run that has lost it can't store its next step,
 * and therefore never takes it.
 */
export const poolSchema = z.object({
  lease: z.object({ from: instant, until: instant }).optional(),
  interval: z.number().optional(),
  report: reportSchema.optional().catch(undefined),
  /** The latest actions, and in shadow those that it would have taken, oldest first. */
  recent: z.array(actionSchema.extend({ at: instant })).default([]),
  /** When each trouble that the webhooks have heard of was last seen, and if they lost the news. */
  told: z
    .array(z.object({ code: z.string(), at: instant, isLost: z.boolean().optional() }))
    .default([]),
  memory: memorySchema.prefault({}),
});
export type PoolState = z.infer<typeof poolSchema>;

export type StoredPool = PoolState & { item?: Item };

/** A damaged item counts as absent, and the pool then watches afresh before it shrinks. */
export async function openPool(table: Table): Promise<StoredPool> {
  const item = await table.get(POOL);
  return { ...(jsonUnlessDamaged(item, poolSchema) ?? poolSchema.parse({})), item };
}

/** Gives nothing if no pool has finished a run in the last day. */
export async function loadPool(
  table: Table,
): Promise<(PoolState & { report: PoolReport }) | undefined> {
  const { item: _, report, ...state } = await openPool(table);
  return report && table.now() - report.at < DAY ? { ...state, report } : undefined;
}

/** Gives nothing if another run wrote the item first. */
export async function writePool(
  table: Table,
  { item: seen, ...body }: StoredPool,
): Promise<StoredPool | undefined> {
  const item = await table.compareAndSet(seen, { ...POOL, body });
  return item && { ...body, item };
}

const baselinesSchema = z.array(z.tuple([z.string(), z.number()]));

/**
 * Gives each group's size before Pacer. It is stored by the pool's first live run, and until then
 * it is whatever the group's owner has set.
 */
export async function keepPoolBaselines(
  table: Table,
  groups: readonly { name: string; desired: number }[],
  isLive: boolean,
): Promise<number[]> {
  const item = await table.get(BASELINES);
  const known = new Map(jsonUnlessDamaged(item, baselinesSchema));
  const added = groups.filter(({ name }) => !known.has(name));
  if (isLive && added.length > 0) {
    const body = [...known, ...added.map(({ name, desired }) => [name, desired])];
    await table.compareAndSet(item, { ...BASELINES, body });
  }
  return groups.map(({ name, desired }) => known.get(name) ?? desired);
}

const daySchema = z.object({
  day: instant,
  agentHours: z.number(),
  /** At the groups' sizes before Pacer. */
  baselineHours: z.number(),
  /** Without the agents that could have gone, and with those that were lacking. */
  neededHours: z.number(),
  /** The last run that is counted. */
  until: instant,
});
export type PoolDay = z.infer<typeof daySchema>;

/** The UTC days from the one that holds `from`, in order. */
export async function loadPoolDays(table: Table, from: number): Promise<PoolDay[]> {
  const items = await table.query(DAYS, { from: dateOf(from) });
  return items.flatMap((item) => jsonUnlessDamaged(item, daySchema) ?? []);
}

/** Adds the time from `since` until `now`, at these numbers of machines, to today's total. */
export async function addPoolHours(
  table: Table,
  since: number,
  now: number,
  sizes: { agents: number; baseline: number; needed: number },
): Promise<void> {
  const day = startOfDay(now);
  const key = { pk: DAYS, sk: dateOf(day) };
  const item = await table.get(key);
  const before = jsonUnlessDamaged(item, daySchema);
  const hours = Math.max(0, now - Math.max(since, before?.until ?? since)) / HOUR;
  const body: PoolDay = {
    day,
    agentHours: (before?.agentHours ?? 0) + hours * sizes.agents,
    baselineHours: (before?.baselineHours ?? 0) + hours * sizes.baseline,
    neededHours: (before?.neededHours ?? 0) + hours * sizes.needed,
    until: now,
  };
  await table.compareAndSet(item, { ...key, body, expiresAt: day + DAY + TOTALS_KEPT });
}
