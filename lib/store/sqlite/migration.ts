import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { messageOf } from '../../base/errors.js';
import { fromAttributes } from '../attributes.js';
import { DamagedFile } from '../leveldb/files.js';
import { type LevelDb, readLevelDb } from '../leveldb/read.js';
import { type StoredItem, StoreError, type Tell } from '../store.js';
import { createDatabase, type Database, MARKER } from './database.js';

/** Pacer 0.1 kept its items in a LevelDB in `data`, and had an empty one in `lock` as its lock. */

const ITEM_PREFIX = 'item-pacer~';
const SQLITE_BUSY = 5;

/** By folder. The locks are held until this process ends. */
const heldLocks = new Map<string, Database[]>();

/**
 * Migrates the folder's LevelDB to the SQLite file at `path`, unless that is done. The LevelDB is
 * never changed, so Pacer 0.1 could still use it, and each would miss the other's pauses and orders.
 * So the two never run at once, and this refuses to go on if the old one has written since.
 */
export async function takeOverLevelDb(dir: string, path: string, tell?: Tell): Promise<void> {
  if (heldLocks.has(dir) && existsSync(path)) return;
  const locks: Database[] = [];
  try {
    for (const name of ['lock', 'data']) locks.push(...holdLock(dir, name));
    if (existsSync(path)) refuseIfChanged(dir, path);
    else await migrate(dir, path, tell);
    heldLocks.set(dir, locks);
  } catch (error) {
    for (const lock of locks) lock.close();
    throw error;
  }
}

/**
 * Node has no call that locks a file. But SQLite takes the same kind of lock as LevelDB, and reads
 * an empty LOCK file as an empty database. A read lock keeps out Pacer 0.1, and not other commands.
 */
function holdLock(dir: string, name: string): Database[] {
  const file = join(dir, name, 'LOCK');
  if (!existsSync(file)) return [];
  const lock = new DatabaseSync(file, { readOnly: true });
  try {
    lock.exec('BEGIN; SELECT * FROM sqlite_schema');
    return [lock];
  } catch (error) {
    lock.close();
    if ((error as { errcode?: number }).errcode !== SQLITE_BUSY) throw error;
    throw new StoreError(
      `an older Pacer is still running on the embedded store in ${dir}: stop it, and run this command again`,
    );
  }
}

/** An empty file, whose name says up to which write the LevelDB was migrated. */
const markerOf = (dir: string, { sequence }: LevelDb): string =>
  join(dir, `data.migrated-${sequence}`);

async function migrate(dir: string, path: string, tell?: Tell): Promise<void> {
  const data = join(dir, 'data');
  try {
    const levelDb = readLevelDb(data);
    // Everything is read once first, so that nothing is written in a damaged folder.
    for (const _entry of levelDb.entries());
    if (!(await createWithMarker(path, itemsIn(levelDb), markerOf(dir, levelDb)))) return;
  } catch (error) {
    throw new StoreError(
      error instanceof DamagedFile
        ? `${data} is damaged (${error.message}), so it can't be migrated. Pacer has left it as it is: put back a copy of that folder, or move it away to start again without its settings, pauses and history`
        : `cannot migrate ${data}, which is left as it is: ${messageOf(error)}`,
      { cause: error },
    );
  }
  tell?.(
    `migrated the embedded store to ${path}. Remove ${data} once you won't go back to the older Pacer.`,
  );
}

/** The marker comes first, so that no kill leaves the file without it. */
async function createWithMarker(
  path: string,
  pages: AsyncIterable<StoredItem[]>,
  marker: string,
): Promise<boolean> {
  const mark = (): void => {
    if (!existsSync(marker)) writeFileSync(marker, '');
  };
  mark();
  try {
    return await createDatabase(path, pages);
  } finally {
    // Another command may have failed meanwhile, and removed the marker.
    if (existsSync(path)) mark();
    else rmSync(marker, { force: true });
  }
}

/** Dynalite stored each item as JSON in DynamoDB's notation, which has bytes in base64. */
async function* itemsIn(levelDb: LevelDb): AsyncGenerator<StoredItem[]> {
  for (const { key, value } of levelDb.entries()) {
    if (!key.toString().startsWith(ITEM_PREFIX)) continue;
    const attributes = JSON.parse(value.toString());
    if (attributes.body?.B) attributes.body.B = Buffer.from(attributes.body.B, 'base64');
    yield [fromAttributes(attributes)];
  }
}

function refuseIfChanged(dir: string, path: string): void {
  const data = join(dir, 'data');
  let levelDb: LevelDb;
  try {
    levelDb = readLevelDb(data);
  } catch {
    // The old files are no longer needed, so it stops nothing if they are damaged or half removed.
    return;
  }
  if (existsSync(markerOf(dir, levelDb))) return;
  throw new StoreError(
    `an older Pacer has written to ${data}, and ${path} lacks those changes. Keep one of the two: move ${path}* and ${MARKER} away to migrate the older Pacer's store, or move ${data} away to go on without it`,
  );
}
