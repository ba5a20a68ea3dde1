import * as z from 'zod';
import { DAY, isAhead, longestStep } from '../base/clock.js';
import type { Outage } from '../decision/fleet/outage.js';
import { matches } from '../settings/pattern.js';
import { type Item, type ItemToWrite, instant, jsonUnlessDamaged } from './item.js';
import type { Table } from './table.js';

const LAST_PASS = { pk: 'cluster', sk: 'last-pass' };
const OUTAGE = { pk: 'cluster', sk: 'outage' };
const RESUMES = { pk: 'cluster', sk: 'resumes' };
const FAILURE = { pk: 'cluster', sk: 'failure' };
const DEPLOYED = { pk: 'cluster', sk: 'deployed' };
const DELIVERY = { pk: 'cluster', sk: 'delivery' };

const roomSchema = z.object({
  at: instant,
  cpus: z.number(),
  mem: z.number(),
  freeCpus: z.number(),
  freeMem: z.number(),
  shortage: z.object({ cpus: z.number(), mem: z.number() }),
});

const outageSchema = z
  .object({ since: instant, until: instant, fallingSince: z.number().optional() })
  .refine(({ since, until }) => until - since <= DAY);

/** When `pacer resume` ended the holds for a collapse, by the id or pattern that it was given. */
const resumesSchema = z.record(z.string(), instant);
export type Resumes = z.infer<typeof resumesSchema>;

const lastPassSchema = z.object({
  at: instant,
  interval: z.number().positive(),
  /** The last pass over all apps. An app whose record is older is no longer managed. */
  wholeAt: instant.optional(),
  /** The cluster's room, from the last pass that read it. */
  room: roomSchema.optional().catch(undefined),
  /** How many apps had an order turned down or left unanswered in the last pass over all apps. */
  refusedOrders: z.number().optional(),
  /** Items that expired by `until` may be deleted. An hour after `next`, `until` moves up to it. */
  sweep: z.object({ until: z.number(), next: z.number() }).optional().catch(undefined),
  /** A copy, so that the hold for an outage outlasts damage to its own item. */
  outage: outageSchema.optional().catch(undefined),
});
export type LastPass = z.infer<typeof lastPassSchema>;

const failureSchema = z.object({
  at: instant,
  /** The time of the last pass that worked, or 0. It orders the two without trusting a clock. */
  after: z.number().optional(),
  error: z.string(),
  /** Whether the webhook was notified of this run of failures, and when it last was of any. */
  told: z.boolean(),
  toldAt: z.number(),
});
export type Failure = z.infer<typeof failureSchema>;

/**
 * Whether the deployed function's passes are in shadow. Passes from a shell read it,
 * and never write it.
 */
const deployedSchema = z.object({
  at: instant,
  interval: z.number().positive(),
  shadow: z.boolean(),
});
type DeployedPass = z.infer<typeof deployedSchema>;

/** What the pass that began `at` could not deliver: troubles by app id, and news of an outage or a stalled drain. */
const undeliveredSchema = z.object({
  at: instant,
  troubles: z.record(z.string(), z.array(z.string())),
  outage: z.boolean(),
  stall: z.boolean().optional(),
});
export type Undelivered = z.infer<typeof undeliveredSchema>;

/** Whether the last pass that posted to the webhooks lost a message. */
const deliverySchema = z.object({ failed: z.boolean(), undelivered: undeliveredSchema.optional() });
type Delivery = z.infer<typeof deliverySchema>;

export const CLUSTER_ITEMS = [
  [DELIVERY, deliverySchema],
  [LAST_PASS, lastPassSchema],
  [OUTAGE, outageSchema],
  [RESUMES, resumesSchema],
  [FAILURE, failureSchema],
  [DEPLOYED, deployedSchema],
] as const;

type Written = Promise<Item | undefined>;

export type ClusterState = {
  lastPass?: LastPass;
  outage?: Outage;
  outageItem?: Item;
  resumes: Resumes;
  resumesItem?: Item;
  failure?: Failure;
  failureItem?: Item;
  delivery?: Delivery;
  /** The scheduled passes have PACER_SHADOW, and their last one is recent. */
  deployedInShadow: boolean;
};

export async function loadClusterState(table: Table): Promise<ClusterState> {
  const keys = [LAST_PASS, OUTAGE, RESUMES, FAILURE, DEPLOYED, DELIVERY];
  const items = await table.getMany(keys);
  const [lastPassItem, outageItem, resumesItem, failureItem, deployedItem, deliveryItem] = keys.map(
    (key) => items.find(({ sk }) => sk === key.sk),
  );
  const lastPass = jsonUnlessDamaged(lastPassItem, lastPassSchema);
  const outage = outageItem && (jsonUnlessDamaged(outageItem, outageSchema) ?? lastPass?.outage);
  return {
    lastPass,
    outage: outage && !isAhead(outage.since, table.now()) ? outage : undefined,
    failure: jsonUnlessDamaged(failureItem, failureSchema),
    delivery: jsonUnlessDamaged(deliveryItem, deliverySchema),
    resumes: jsonUnlessDamaged(resumesItem, resumesSchema) ?? {},
    outageItem,
    resumesItem,
    failureItem,
    deployedInShadow: isInShadow(deployedItem, table.now()),
  };
}

/** A pass from the future counts as recent, so that a slow clock can't make a shell's pass live. */
function isInShadow(deployedItem: Item | undefined, now: number): boolean {
  const pass = jsonUnlessDamaged(deployedItem, deployedSchema);
  return pass?.shadow === true && now - pass.at <= longestStep(pass.interval);
}

export const isDeployedInShadow = async (table: Table): Promise<boolean> =>
  isInShadow(await table.get(DEPLOYED), table.now());

/** Live passes write nothing, except the first after a shadow. */
export async function noteDeployedPass(table: Table, body: DeployedPass): Promise<void> {
  const item = await table.get(DEPLOYED);
  if (body.shadow || jsonUnlessDamaged(item, deployedSchema)?.shadow) {
    await table.compareAndSet(item, { ...DEPLOYED, body });
  }
}

/** A pass that fails in between must not erase what the one before it has left to tell. */
export async function noteDelivery(table: Table, { failed, undelivered }: Delivery): Promise<void> {
  const item = await table.get(DELIVERY);
  const before = jsonUnlessDamaged(item, deliverySchema);
  if (!failed && !before?.failed) return;
  const body = { failed, undelivered: undelivered ?? before?.undelivered };
  await table.compareAndSet(item, { ...DELIVERY, body });
}

export function failureSinceLastPass({ failure, lastPass }: ClusterState): Failure | undefined {
  const lastAt = lastPass?.at ?? 0;
  if (!failure || failure.at === lastAt) return undefined;
  const isLater = failure.after === undefined ? failure.at > lastAt : failure.after === lastAt;
  return isLater ? failure : undefined;
}

/** Like the writes below, it gives nothing if someone else wrote the item first. */
export const writeFailure = (table: Table, seen: ClusterState, body: Failure): Written =>
  table.compareAndSet(seen.failureItem, { ...FAILURE, body });

export const lastPassItem = (body: LastPass): ItemToWrite => ({ ...LAST_PASS, body });

export const writeOutage = (table: Table, seen: ClusterState, body: Outage): Written =>
  table.compareAndSet(seen.outageItem, { ...OUTAGE, body });

export const lastResume = (resumes: Resumes, id: string): number =>
  Math.max(0, ...Object.entries(resumes).map(([pattern, at]) => (matches(pattern, id) ? at : 0)));

/** No hold outlasts a day, so older entries are dropped. */
export function writeResume(
  table: Table,
  seen: ClusterState,
  pattern: string,
  now: number,
): Written {
  const recent = Object.entries(seen.resumes).filter(([, at]) => Math.abs(now - at) < 2 * DAY);
  const body = { ...Object.fromEntries(recent), [pattern]: now };
  return table.compareAndSet(seen.resumesItem, { ...RESUMES, body });
}
