import { randomUUID } from 'node:crypto';
import { chownSync, existsSync, statSync } from 'node:fs';
import { chmod, chown, link, readdir, rm, stat, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { DatabaseSync, type DatabaseSyncInstance } from '@photostructure/sqlite';
import { syncToDisk } from '../../base/files.js';
import type { StoredItem } from '../store.js';
import { rowOf, SCHEMA, SCHEMA_VERSION, TABLES, tableOf, upsertInto } from './rows.js';

/** Making and opening the SQLite file. */

export type Database = DatabaseSyncInstance;

/** An empty file, which says that the folder has had a store. */
export const MARKER = 'has-store';

/** The file is not as Pacer left it. */
export class Damage extends Error {}

/** The main file, its log and the log's index. */
export const filesOf = (path: string): string[] => [path, `${path}-wal`, `${path}-shm`];

/** Returns the file's connection. It never creates or repairs anything. */
export function openDatabase(path: string): Database {
  // SQLite would take an empty file for a new database, and delete the log beside it.
  if (statSync(path).size === 0) throw new Damage('the file is empty');
  stopOnlyBetweenTransactions();
  const database = new DatabaseSync(path);
  try {
    const { user_version: version } = database.prepare('PRAGMA user_version').get();
    if (version === 0) throw new Damage('Pacer did not write it');
    if (version !== SCHEMA_VERSION) {
      throw new Error(
        `it has version ${version}, and this Pacer knows ${SCHEMA_VERSION}: upgrade Pacer`,
      );
    }
    // With these, a commit outlasts a power failure. The second is for macOS.
    database.exec('PRAGMA synchronous = FULL; PRAGMA fullfsync = ON');
    for (const file of filesOf(path).slice(1)) shareWithGroup(file, statSync(path).gid);
    return database;
  } catch (error) {
    database.close();
    throw error;
  }
}

/**
 * The driver lets go of a closed file only once its statements are collected as garbage. Until then
 * a new connection in this process would share the old one's log.
 */
export async function letGoOfClosedFiles(): Promise<void> {
  setFlagsFromString('--expose-gc');
  await nextTurn();
  runInNewContext('gc')();
  await nextTurn();
}

/**
 * Ctrl-Z in the middle of a transaction would keep its lock from every other command. A handler
 * runs only between the driver's calls, and stops the process there.
 */
function stopOnlyBetweenTransactions(): void {
  if (process.listenerCount('SIGTSTP') > 0) return;
  process.once('SIGTSTP', () => {
    process.kill(process.pid, 'SIGTSTP');
    stopOnlyBetweenTransactions();
  });
}

/**
 * Makes the file with these items, and returns false if another command did so first. The file gets
 * its name only when it is complete, so a kill leaves the whole store or none.
 */
export async function createDatabase(
  path: string,
  pages: AsyncIterable<StoredItem[]> | StoredItem[][],
): Promise<boolean> {
  const [dir, draftPrefix] = [dirname(path), `${basename(path)}.new-`];
  const draft = join(dir, draftPrefix + randomUUID());
  try {
    await fill(draft, pages);
    await giveToOwnerOf(dir, draft);
    await syncToDisk(draft);
    await link(draft, path);
  } catch (error) {
    if (existsSync(path)) return false;
    throw error;
  } finally {
    await rm(draft, { force: true });
  }
  await writeFile(join(dir, MARKER), '');
  await syncToDisk(dir);
  // Any other draft is left from a kill, or has just lost the race.
  const drafts = (await readdir(dir)).filter((name) => name.startsWith(draftPrefix));
  for (const name of drafts) await rm(join(dir, name), { force: true });
  return true;
}

async function fill(
  path: string,
  pages: AsyncIterable<StoredItem[]> | StoredItem[][],
): Promise<void> {
  const database = new DatabaseSync(path);
  try {
    // With auto_vacuum the file shrinks when history expires. A draft needs no journal file.
    database.exec(`
      PRAGMA auto_vacuum = FULL;
      PRAGMA journal_mode = MEMORY;
      PRAGMA synchronous = OFF;
      PRAGMA user_version = ${SCHEMA_VERSION};
      BEGIN;
      ${SCHEMA}`);
    const upserts = new Map(TABLES.map((table) => [table, database.prepare(upsertInto(table))]));
    for await (const items of pages) {
      for (const item of items) upserts.get(tableOf(item.pk))?.run(rowOf(item));
    }
    database.exec('COMMIT; PRAGMA journal_mode = WAL');
  } finally {
    database.close();
  }
}

/**
 * Whoever may write to the folder may use the file, whatever the user and umask of the command that
 * made it. SQLite gives its two other files the same mode, and as root the same owner.
 */
async function giveToOwnerOf(dir: string, path: string): Promise<void> {
  const { uid, gid, mode } = await stat(dir);
  const mayWrite = mode & 0o222;
  await chmod(path, mayWrite | (mayWrite << 1));
  if (process.getuid?.() === 0) await chown(path, uid, gid);
  else shareWithGroup(path, gid);
}

function shareWithGroup(path: string, gid: number): void {
  try {
    chownSync(path, -1, gid);
  } catch {
    // The file is another user's, or this user is not in the group. Then it is not ours to share.
  }
}
