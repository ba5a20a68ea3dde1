import * as z from 'zod';
import { SECOND } from '../base/clock.js';
import { tryJson } from '../base/json.js';
import { LIMITS } from '../base/limits.js';
import { shorten } from '../base/text.js';
import { type Key, type StoredItem, StoreError } from './store.js';

/**
 * The version of what is stored. Raise it when older code would misread an item,
 * and keep reading the old ones.
 */
export const FORMAT = 1;

/** `body` is bytes, or anything that JSON can hold. */
export type ItemToWrite = Key & {
  body: unknown;
  /** JSON in an attribute of its own, for what an older Pacer must not find in the body. */
  details?: unknown;
  expiresAt?: number;
};

export type Item = StoredItem & { expired: boolean };

/** A stored time. One that no date can hold is damage. */
export const instant = z.number().min(-8.64e15).max(8.64e15);

/** Text from outside can be of any length, and an item can't. */
export const storable = (text: string): string => shorten(text, LIMITS.storedTextLength);

export class NewerFormat extends StoreError {
  constructor({ pk, sk, format }: Item) {
    super(
      `stored item ${pk}/${sk} has format ${format}, and this Pacer knows ${FORMAT}: upgrade Pacer`,
    );
  }
}

export const storedItem = ({ pk, sk, body, details, expiresAt }: ItemToWrite): StoredItem => ({
  pk,
  sk,
  format: FORMAT,
  body: body instanceof Uint8Array ? body : JSON.stringify(body),
  details: details === undefined ? undefined : JSON.stringify(details),
  expiresAt: expiresAt === undefined ? undefined : Math.ceil(expiresAt / SECOND),
});

export const isNewer = (item: Item): boolean => item.format > FORMAT;

function contentOf(item: Item | undefined): Item['body'] | undefined {
  if (item && isNewer(item)) throw new NewerFormat(item);
  return item?.expired ? undefined : item?.body;
}

export function bytesOf(item: Item | undefined): Buffer | undefined {
  const content = contentOf(item);
  return content instanceof Uint8Array
    ? Buffer.from(content.buffer, content.byteOffset, content.length)
    : undefined;
}

/** The item's body, if it fits the schema. A damaged item counts as absent. Throws NewerFormat. */
export function jsonUnlessDamaged<Body>(
  item: Item | undefined,
  schema: z.ZodType<Body>,
): Body | undefined {
  const content = contentOf(item);
  return typeof content === 'string' ? tryParse(schema, tryJson(content)) : undefined;
}

export function tryParse<Body>(schema: z.ZodType<Body>, json: unknown): Body | undefined {
  try {
    return schema.safeParse(json).data;
  } catch {
    // Values that are nested deeply enough overflow the stack.
    return undefined;
  }
}

/** Throws NewerFormat. */
export const isDamaged = (item: Item, schema: z.ZodType): boolean =>
  jsonUnlessDamaged(item, schema) === undefined && !item.expired;
