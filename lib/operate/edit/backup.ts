import { randomUUID } from 'node:crypto';
import { MINUTE, SECOND } from '../../base/clock.js';
import { messageOf, UsageError } from '../../base/errors.js';
import { pausesIn } from '../../settings/stored.js';
import { type Header, readHeader, readItems, writeBackup } from '../../store/backup-file.js';
import { extendLease, LEASE, releaseLease, takeLease } from '../../store/lease.js';
import { loadSettings } from '../../store/settings.js';
import { SHARD_PARTITIONS } from '../../store/shards.js';
import {
  DamagedStore,
  type Key,
  type Page,
  SETTINGS_PARTITION,
  type StoredItem,
  type TimeLimit,
} from '../../store/store.js';
import { type Context, Table } from '../../store/table.js';

/** Copies every item between a store and a file, as it is. */

const TIME_FOR_A_PAGE = 2 * MINUTE;

/**
 * These come first in a backup. A pass moves points from an app's record into its history, so read
 * in this order a point may be there twice, but is never missed. And a restore that is cut short
 * has at least the pauses.
 */
const FIRST_PARTITIONS = [SETTINGS_PARTITION, ...SHARD_PARTITIONS];

const limitOf = ({ clock }: Context): TimeLimit => ({
  clock,
  deadline: clock.now() + TIME_FOR_A_PAGE,
});

const nameOf = ({ pk, sk }: Key): string => `${pk}/${sk}`;

/** The lease belongs to the passes that run on a store, and not to its content. */
const withoutLease = <Item extends Key>(items: readonly Item[]): Item[] =>
  items.filter((item) => nameOf(item) !== nameOf(LEASE));

async function* scanAll(context: Context): AsyncGenerator<Page> {
  let page: Page | undefined;
  do {
    page = await context.store.scan(page?.next, limitOf(context));
    yield page;
  } while (page.next);
}

export type BackupResult = {
  store: string;
  file: string;
  items: number;
  /** Set if the store is damaged. The file is then beside the one that was asked for. */
  damage?: string;
  /** The items that were left out, since they are damaged. */
  unreadable: string[];
};

export async function backup(context: Context, path: string): Promise<BackupResult> {
  const { store, clock } = context;
  const damage = await store.verify?.(limitOf(context)).then(() => undefined, damageIn);
  // What can be saved of a damaged store must not replace the last good backup.
  const file = damage ? `${path}.partial` : path;
  const result: BackupResult = { store: store.description, file, items: 0, damage, unreadable: [] };
  const counted = (items: StoredItem[]): StoredItem[] => {
    result.items += items.length;
    return items;
  };

  async function* pages(): AsyncGenerator<StoredItem[]> {
    const copied = new Set<string>();
    for (const pk of FIRST_PARTITIONS) {
      // One damaged item fails a query. The scan then saves the others, and names that one.
      const items = await store.query(pk, '', limitOf(context)).catch(damageIn);
      if (typeof items === 'string') continue;
      copied.add(pk);
      yield counted(items);
    }
    for await (const { items, unreadable } of scanAll(context)) {
      result.unreadable.push(...unreadable.map(nameOf));
      yield counted(withoutLease(items).filter(({ pk }) => !copied.has(pk)));
    }
    // An empty backup of the wrong store must not replace a good one.
    if (result.items === 0)
      throw new Error(`${store.description} is empty: is it the right store?`);
  }

  await writeBackup(file, clock.now(), pages());
  return result;
}

function damageIn(error: unknown): string {
  if (error instanceof DamagedStore) return error.message;
  throw error;
}

/** A backup that has been read to its end, and found whole. */
export type CheckedBackup = Header & { file: string; names: Set<string> };

export async function checkBackup(file: string): Promise<CheckedBackup> {
  const header = await readHeader(file);
  const names = new Set<string>();
  for await (const items of readItems(file)) {
    for (const item of items) names.add(nameOf(item));
  }
  return { ...header, file, names };
}

export type RestoreResult = {
  store: string;
  file: string;
  backupAt: string;
  items: number;
  removed: number;
  /** The ids, patterns or `cluster` that were paused, and are not in the backup. */
  resumed: string[];
};

/** Makes the store hold what the backup does. No pass runs on it meanwhile. */
export async function restore(
  context: Context,
  { file, at, names }: CheckedBackup,
  { replace = false },
): Promise<RestoreResult> {
  const { store } = context;
  if (!replace && (await isInUse(context))) {
    throw new UsageError(
      `nothing was restored: ${store.description} is in use. To replace all that it holds, add --replace`,
    );
  }

  const pausedBefore = await pausedScopes(context);
  let removed = 0;
  await withLease(context, async (keepLease) => {
    for await (const items of readItems(file)) {
      await keepLease();
      await store.putMany(withoutLease(items), limitOf(context));
    }
    for await (const { items, unreadable } of scanAll(context)) {
      const others = withoutLease([...items, ...unreadable]).filter(
        (key) => !names.has(nameOf(key)),
      );
      await keepLease();
      await store.deleteMany(others, limitOf(context));
      removed += others.length;
    }
  });
  const stillPaused = new Set(await pausedScopes(context));
  const resumed = pausedBefore.filter((scope) => !stillPaused.has(scope));
  return { store: store.description, file, backupAt: at, items: names.size, removed, resumed };
}

async function pausedScopes(context: Context): Promise<string[]> {
  const { store, clock } = context;
  const stored = await loadSettings(new Table(store, clock, limitOf(context).deadline)).catch(
    damageIn,
  );
  if (typeof stored === 'string') return [];
  return [...stored.scopes].flatMap(([scope, one]) =>
    pausesIn(one, clock.now()).length > 0 ? scope : [],
  );
}

async function isInUse(context: Context): Promise<boolean> {
  for await (const { items, unreadable } of scanAll(context)) {
    if (items.length + unreadable.length > 0) return true;
  }
  return false;
}

/** Waits for a pass that is under way. If the command is killed, its lease runs out by itself. */
async function withLease(
  context: Context,
  work: (keep: () => Promise<void>) => Promise<void>,
): Promise<void> {
  const { store, clock } = context;
  const id = randomUUID();
  const table = (): Table => new Table(store, clock, limitOf(context).deadline);
  const giveUpAt = limitOf(context).deadline;
  while (!(await takeLease(table(), id, clock.now(), TIME_FOR_A_PAGE))) {
    if (clock.now() >= giveUpAt) {
      throw new Error(
        `nothing was restored: a pass or another restore is using ${store.description}`,
      );
    }
    await clock.sleep(SECOND / 4);
  }
  try {
    await work(() => extendLease(table(), id, clock.now(), TIME_FOR_A_PAGE));
  } catch (error) {
    throw new Error(
      `${messageOf(error)}; the restore is unfinished, so run it again with --replace`,
      { cause: error },
    );
  } finally {
    await releaseLease(table(), id).catch(() => {});
  }
}
