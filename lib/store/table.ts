import { randomUUID } from 'node:crypto';
import type { Clock } from '../base/clock.js';
import type { Connection } from '../cluster/cluster.js';
import { type Item, type ItemToWrite, isNewer, NewerFormat, storedItem } from './item.js';
import type { Key, Store, StoredItem, TimeLimit } from './store.js';

/** Everything outside Pacer that a pass touches. */
export type Context = Connection & { store: Store };

/** The store as a pass or a command uses it: by one clock, and within one deadline. */
export class Table {
  private readonly limit: TimeLimit;

  constructor(
    private readonly store: Store,
    clock: Clock,
    deadline: number,
  ) {
    this.limit = { clock, deadline };
  }

  now(): number {
    return this.limit.clock.now();
  }

  async get(key: Key): Promise<Item | undefined> {
    const item = await this.store.get(key, this.limit);
    return item && this.itemOf(item);
  }

  /** The items that exist, in no particular order. */
  async getMany(keys: readonly Key[]): Promise<Item[]> {
    return keys.length > 0 ? (await this.store.getMany(keys, this.limit)).map(this.itemOf) : [];
  }

  /** A partition's items in order: all, or those from a sort key on, or the `first` few of them. */
  async query(
    pk: string,
    { from = '', first }: { from?: string; first?: number } = {},
  ): Promise<Item[]> {
    return (await this.store.query(pk, from, this.limit, first)).map(this.itemOf);
  }

  async putMany(items: readonly ItemToWrite[]): Promise<void> {
    if (items.length > 0) await this.store.putMany(items.map(storedItem), this.limit);
  }

  /**
   * Writes only if the item is still as it was `seen`. Gives the new item, or nothing if another
   * writer came first.
   */
  async compareAndSet(seen: Item | undefined, item: ItemToWrite): Promise<Item | undefined> {
    if (seen && isNewer(seen)) throw new NewerFormat(seen);
    const next = { ...storedItem(item), revision: randomUUID() };
    const isWritten = await this.store.putIf(next, seen?.revision, this.limit);
    return isWritten ? this.itemOf(next) : undefined;
  }

  async deleteExpired(before: number): Promise<void> {
    await this.store.deleteExpired?.(before, this.limit);
  }

  private readonly itemOf = (item: StoredItem): Item => ({
    ...item,
    expired: (item.expiresAt ?? Infinity) * 1000 <= this.now(),
  });
}
