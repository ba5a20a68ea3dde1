import type { Clock } from '../base/clock.js';

/** What Pacer asks of a database. DynamoDB and SQLite both stand behind this. */

export type Key = { pk: string; sk: string };

/** An item as a store holds it. Text is JSON. */
export type StoredItem = Key & {
  format: number;
  body: string | Uint8Array;
  details?: string;
  /** Changes with each conditional write. */
  revision?: string;
  /** In epoch seconds. A store may keep an item for days after that. */
  expiresAt?: number;
};

/** A command that only reads creates no store. Only a restore makes a new one in place of a lost one. */
export type Access = 'read' | 'write' | 'restore';

/** A call that has to wait gives up at the deadline, and no write begins after it. */
export type TimeLimit = { clock: Clock; deadline: number };

/** Every read is consistent, a write is kept once it has returned, and every failure is a StoreError. */
export type Store = {
  description: string;
  get(key: Key, limit: TimeLimit): Promise<StoredItem | undefined>;
  /** The items that exist, in no particular order. */
  getMany(keys: readonly Key[], limit: TimeLimit): Promise<StoredItem[]>;
  /** A partition's items in order, from a sort key on: all of them, or the `first` few. */
  query(pk: string, from: string, limit: TimeLimit, first?: number): Promise<StoredItem[]>;
  /** One page of all items, in no particular order. It starts `after` the last page's `next`. */
  scan(after: Key | undefined, limit: TimeLimit): Promise<Page>;
  putMany(items: readonly StoredItem[], limit: TimeLimit): Promise<void>;
  /** Writes only if the stored item has the `seen` revision, or like `seen` has none. */
  putIf(item: StoredItem, seen: string | undefined, limit: TimeLimit): Promise<boolean>;
  deleteMany(keys: readonly Key[], limit: TimeLimit): Promise<void>;
  /** For a store that does not do so by itself. It may leave some for the next call. */
  deleteExpired?(before: number, limit: TimeLimit): Promise<void>;
  /** For a store whose files Pacer keeps. It reads them all, and throws if any is damaged. */
  verify?(limit: TimeLimit): Promise<void>;
  close(): Promise<void>;
};

/** `unreadable` has the keys of items whose bytes have changed since they were written. */
export type Page = { items: StoredItem[]; unreadable: Key[]; next?: Key };

export class StoreError extends Error {}

/** The store's own files are not as Pacer left them. */
export class DamagedStore extends StoreError {}

/** The partition that holds what operators have stored. */
export const SETTINGS_PARTITION = 'settings';

/** Hears what the operator must know of opening a store, such as that it was migrated. */
export type Tell = (notice: string) => void;
