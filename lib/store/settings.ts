import * as z from 'zod';
import { DAY } from '../base/clock.js';
import { tryJson } from '../base/json.js';
import { LIMITS } from '../base/limits.js';
import type { StoredValue } from '../settings/stored.js';
import { CLUSTER, pausesIn, type Stored, StoredSettings, stackOf } from '../settings/stored.js';
import { type Item, instant, isNewer, jsonUnlessDamaged, NewerFormat, tryParse } from './item.js';
import { loadLeft } from './left.js';
import { SETTINGS_PARTITION, StoreError } from './store.js';
import type { Table } from './table.js';

const ATTEMPTS = 10;
const KEPT_AFTER_END = 30 * DAY;

/** These schemas are loose, so that an edit keeps any field that a later release added. */
const noteSchema = z.looseObject({ until: instant.optional(), reason: z.string().optional() });
const valueSchema: z.ZodType<StoredValue> = noteSchema.extend({
  text: z.string(),
  byHand: z.boolean().optional(),
  over: z.lazy(() => valueSchema).optional(),
});
const pauseSchema = noteSchema.extend({ direction: z.literal([true, 'in', 'out']) });
const leaveSchema = z.looseObject({ at: instant, reason: z.string().optional() });
const storedSchema: z.ZodType<Stored> = z.looseObject({
  values: z.record(z.string(), valueSchema).optional(),
  timed: z.record(z.string(), valueSchema).optional(),
  pause: pauseSchema.optional(),
  earlierPauses: z.array(pauseSchema).optional(),
  fileEntry: z.record(z.string(), z.string()).optional(),
  leave: leaveSchema.optional(),
  takenBackAt: instant.optional(),
});

/**
 * Settings can't be rebuilt, and may have held a pause, so the apps that they cover are left alone.
 */
export class DamagedSettings extends StoreError {
  /** The item's body as it was found. */
  readonly text: string;
  /** The values and pauses in it that are whole. */
  readonly readable: Stored;

  constructor({ pk, sk, body }: Item) {
    const command = sk === CLUSTER ? 'pacer resume' : `pacer unset '${sk}'`;
    super(`stored item ${pk}/${sk} is damaged: restore it, or remove it with ${command}`);
    this.text = typeof body === 'string' ? body : '';
    this.readable = readablePart(tryJson(this.text));
  }
}

function readablePart(json: unknown): Stored {
  const { values, timed, pause, earlierPauses, leave, takenBackAt } = Object(json);
  const wholeValues = (layer: unknown): Record<string, StoredValue> =>
    Object.fromEntries(
      Object.entries<StoredValue>(Object(layer)).filter(([, value]) =>
        tryParse(valueSchema, value),
      ),
    );
  const pauses = [earlierPauses, pause].flat().filter((one) => tryParse(pauseSchema, one));
  return {
    values: wholeValues(values),
    timed: wholeValues(timed),
    pause: pauses.at(-1),
    earlierPauses: pauses.slice(0, -1),
    leave: tryParse(leaveSchema, leave),
    takenBackAt: tryParse(instant, takenBackAt),
  };
}

function storedIn(item: Item): Stored | Error {
  if (isNewer(item)) return new NewerFormat(item);
  if (item.expired) return {};
  return jsonUnlessDamaged(item, storedSchema) ?? new DamagedSettings(item);
}

export async function loadSettings(table: Table): Promise<StoredSettings> {
  const items = (await table.query(SETTINGS_PARTITION)).filter(({ expired }) => !expired);
  const scopes = new Map(items.map((item) => [item.sk, storedIn(item)]));
  const hasRequest = [...scopes.values()].some((stored) => 'leave' in stored);
  return new StoredSettings(scopes, hasRequest ? await loadLeft(table) : undefined);
}

const sizeOf = (stored: Stored): number => Buffer.byteLength(JSON.stringify(stored));

/** When the store may remove the item, which is never while anything in it has no end. */
function expiryOf(stored: Stored, now: number): number | undefined {
  const { values = {}, timed = {}, fileEntry, leave, takenBackAt } = stored;
  if (fileEntry || leave || takenBackAt || Object.keys(values).length > 0) return undefined;
  const notes = [...Object.values(timed).flatMap(stackOf), ...pausesIn(stored, 0)];
  // An emptied item is written as expired, which deletes it under the same condition.
  if (notes.length === 0) return now - 1000;
  const lastEnd = Math.max(...notes.map(({ until = Infinity }) => until));
  return lastEnd === Infinity ? undefined : lastEnd + KEPT_AFTER_END;
}

/**
 * Changes one scope without losing what someone else stores there meanwhile. With `repair`, a
 * damaged item is edited from what can be read of it.
 */
export async function editSettings(
  table: Table,
  scope: string,
  edit: (stored: Stored) => Stored,
  now: number,
  repair = false,
): Promise<{ before: Stored; after: Stored }> {
  const key = { pk: SETTINGS_PARTITION, sk: scope };
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const seen = await table.get(key);
    const found = seen ? storedIn(seen) : {};
    const before = repair && found instanceof DamagedSettings ? found.readable : found;
    if (before instanceof Error) throw before;
    const after = edit(before);
    if (sizeOf(after) > Math.max(LIMITS.storedItemBytes, sizeOf(before))) {
      throw new StoreError(
        `nothing was stored, since the settings of ${scope} would be over the limit of ${LIMITS.storedItemBytes / 1024} KiB: unset some, or resume it`,
      );
    }
    const item = { ...key, body: after, expiresAt: expiryOf(after, now) };
    if (await table.compareAndSet(seen, item)) return { before, after };
  }
  throw new StoreError(`the settings of ${scope} kept changing while they were written: try again`);
}
