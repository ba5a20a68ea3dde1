import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { StatementSyncInstance } from '@photostructure/sqlite';
import { SECOND } from '../../base/clock.js';
import { messageOf } from '../../base/errors.js';
import {
  type Access,
  DamagedStore,
  type Key,
  type Page,
  SETTINGS_PARTITION,
  type Store,
  type StoredItem,
  StoreError,
  type Tell,
  type TimeLimit,
} from '../store.js';
import {
  Damage,
  type Database,
  filesOf,
  letGoOfClosedFiles,
  MARKER,
  openDatabase,
} from './database.js';
import { FILE_NAME, prepareFolder } from './folder.js';
import { isIntact, itemOf, keyOf, type Row, rowOf, TABLES, tableOf, upsertInto } from './rows.js';

const ROWS_A_PAGE = 500;
/** Many times what a pass adds. It bounds a pass's time, and what a wrong clock can delete. */
const MOST_DELETED_AT_ONCE = 2000;
const RETRY_AFTER = 10;
/** A reader can keep the log from being emptied. An edit is safe in the log, so it waits only so long. */
const WAIT_FOR_READERS = SECOND;

const RESULT = { busy: 5, corrupt: 11, protocol: 15, notADatabase: 26 };
const resultOf = (error: unknown): number => ((error as { errcode?: number }).errcode ?? 0) & 0xff;

/**
 * The embedded store: one SQLite file in WAL mode, which every command opens for itself. No
 * transaction lasts beyond one synchronous call, so no command waits long for another.
 */
export class SqliteStore implements Store {
  readonly description: string;
  private readonly path: string;
  private opened?: {
    database: Database;
    inodes: string;
    statements: Map<string, StatementSyncInstance>;
  };

  private closing?: Promise<void>;
  private hasHadFile = false;

  private constructor(private readonly dir: string) {
    this.description = `the embedded store in ${dir}`;
    this.path = join(dir, FILE_NAME);
  }

  static async open(dir: string, access: Access, tell?: Tell): Promise<SqliteStore> {
    const store = new SqliteStore(dir);
    store.hasHadFile = await prepareFolder(dir, access, tell).catch((error) =>
      store.explain(error, 'open'),
    );
    return store;
  }

  async get(key: Key, limit: TimeLimit): Promise<StoredItem | undefined> {
    return (await this.getMany([key], limit))[0];
  }

  getMany(keys: readonly Key[], limit: TimeLimit): Promise<StoredItem[]> {
    return this.read(limit, [], () => keys.flatMap((key) => this.find(key) ?? []));
  }

  query(pk: string, from: string, limit: TimeLimit, first?: number): Promise<StoredItem[]> {
    return this.read(limit, [], () => {
      // Damage could also hide a row, and a hidden pause would let an app be scaled.
      if (pk === SETTINGS_PARTITION) this.checkStructure('PRAGMA integrity_check(settings)');
      const sql = `SELECT * FROM ${tableOf(pk)} WHERE pk = ? AND sk >= ? ORDER BY sk LIMIT ?`;
      return this.statement(sql)
        .all(keyOf({ pk, sk: from }).pk, from, first ?? -1)
        .map(checked);
    });
  }

  scan(after: Key | undefined, limit: TimeLimit): Promise<Page> {
    const later = TABLES.map((table) => `SELECT * FROM ${table} WHERE (pk, sk) > (:pk, :sk)`);
    const sql = `${later.join(' UNION ALL ')} ORDER BY pk, sk LIMIT ${ROWS_A_PAGE}`;
    return this.read<Page>(limit, { items: [], unreadable: [] }, () => {
      const rows: Row[] = this.statement(sql).all({ pk: after?.pk ?? '', sk: after?.sk ?? '' });
      const page: Page = { items: [], unreadable: [], next: rows[ROWS_A_PAGE - 1] };
      for (const row of rows) {
        if (isIntact(row)) page.items.push(itemOf(row));
        else page.unreadable.push({ pk: row.pk, sk: row.sk });
      }
      return page;
    });
  }

  putMany(items: readonly StoredItem[], limit: TimeLimit): Promise<void> {
    return this.write(items, limit, () => {
      for (const item of items) this.put(item);
    });
  }

  putIf(item: StoredItem, seen: string | undefined, limit: TimeLimit): Promise<boolean> {
    return this.write([item], limit, () => {
      const isAsSeen = this.find(item)?.revision === seen;
      if (isAsSeen) this.put(item);
      return isAsSeen;
    });
  }

  deleteMany(keys: readonly Key[], limit: TimeLimit): Promise<void> {
    return this.write(keys, limit, () => {
      for (const { pk, sk } of keys.map(keyOf)) {
        this.statement(`DELETE FROM ${tableOf(pk)} WHERE pk = ? AND sk = ?`).run(pk, sk);
      }
    });
  }

  deleteExpired(before: number, limit: TimeLimit): Promise<void> {
    return this.write([], limit, () => {
      for (const table of TABLES) {
        const oldest = `SELECT rowid FROM ${table} WHERE expiresAt <= ? ORDER BY expiresAt LIMIT ${MOST_DELETED_AT_ONCE}`;
        this.statement(`DELETE FROM ${table} WHERE rowid IN (${oldest})`).run(before / SECOND);
      }
    });
  }

  async verify(limit: TimeLimit): Promise<void> {
    await this.read(limit, undefined, () => this.checkStructure('PRAGMA integrity_check(1)'));
    let page: Page | undefined;
    do {
      page = await this.scan(page?.next, limit);
      const [unreadable] = page.unreadable;
      if (unreadable) this.explain(changedItem(unreadable));
    } while (page.next);
  }

  async close(): Promise<void> {
    this.disconnect();
  }

  private find(key: Key): StoredItem | undefined {
    const { pk, sk } = keyOf(key);
    const row = this.statement(`SELECT * FROM ${tableOf(pk)} WHERE pk = ? AND sk = ?`).get(pk, sk);
    return row && checked(row);
  }

  private put(item: StoredItem): void {
    this.statement(upsertInto(tableOf(item.pk))).run(rowOf(item));
  }

  private checkStructure(pragma: string): void {
    const [{ integrity_check: verdict }] = this.statement(pragma).all();
    if (verdict !== 'ok') throw new Damage(verdict.replaceAll('\n', ' '));
  }

  /** A reader that stays, such as `serve`, sees an empty store until the first pass creates it. */
  private async read<Result>(
    limit: TimeLimit,
    ifNoFile: Result,
    work: () => Result,
  ): Promise<Result> {
    this.hasHadFile ||= await prepareFolder(this.dir, 'read').catch(this.explain);
    return this.hasHadFile ? this.whenFree(limit, work) : ifNoFile;
  }

  private async write<Result>(
    keys: readonly Key[],
    limit: TimeLimit,
    work: () => Result,
  ): Promise<Result> {
    const result = await this.whenFree(limit, (database) => {
      database.exec('BEGIN IMMEDIATE');
      try {
        // A pass that was suspended for a while must not write over the passes since.
        if (limit.clock.now() >= limit.deadline) throw new Error('the time for writing is over');
        const outcome = work();
        database.exec('COMMIT');
        return outcome;
      } finally {
        if (database.isTransaction) database.exec('ROLLBACK');
      }
    });
    if (keys.some(({ pk }) => pk === SETTINGS_PARTITION))
      await this.emptyLog(limit, WAIT_FOR_READERS);
    else if (keys.some(({ pk }) => pk === 'cluster')) await this.emptyLog(limit, 0);
    return result;
  }

  /**
   * SQLite silently drops a damaged part of its log, and all that follows it. So an edit is moved
   * into the main file before it is confirmed, and so is each pass when it ends.
   */
  private async emptyLog(limit: TimeLimit, patience: number): Promise<void> {
    const { clock } = limit;
    const until = clock.now() + patience;
    const checkpoint = (): boolean =>
      this.statement('PRAGMA wal_checkpoint(TRUNCATE)').get().busy === 0;
    // What the log holds is committed, so a checkpoint that fails, as on a full disk, fails no write.
    const isDone = (): Promise<boolean> => this.whenFree(limit, checkpoint).catch(() => true);
    while (!(await isDone()) && clock.now() < until) await clock.sleep(RETRY_AFTER);
  }

  /** The driver blocks while it works, so each call lets the process do other things first. */
  private async whenFree<Result>(
    { clock, deadline }: TimeLimit,
    work: (database: Database) => Result,
  ): Promise<Result> {
    for (await nextTurn(); ; await clock.sleep(RETRY_AFTER)) {
      try {
        await this.dropIfReplaced();
        return work(this.connect());
      } catch (error) {
        const isBusy = [RESULT.busy, RESULT.protocol].includes(resultOf(error));
        if (!isBusy || clock.now() >= deadline) return this.explain(error);
      }
    }
  }

  /** A service must not go on with files that were replaced or removed, since commands can't see them. */
  private async dropIfReplaced(): Promise<void> {
    if (this.opened && this.opened.inodes !== inodesOf(this.path)) {
      this.disconnect();
      this.closing = letGoOfClosedFiles();
    }
    await this.closing;
  }

  private connect(): Database {
    if (!this.opened) {
      if (!existsSync(this.path)) throw new Damage('the file has gone');
      const database = openDatabase(this.path);
      this.opened = { database, inodes: inodesOf(this.path), statements: new Map() };
    }
    return this.opened.database;
  }

  private disconnect(): void {
    this.opened?.database.close();
    this.opened = undefined;
  }

  private statement(sql: string): StatementSyncInstance {
    const { database, statements } = this.opened as NonNullable<SqliteStore['opened']>;
    if (!statements.has(sql)) statements.set(sql, database.prepare(sql));
    return statements.get(sql) as StatementSyncInstance;
  }

  private readonly explain = (error: unknown, action = 'use'): never => {
    if (error instanceof StoreError) throw error;
    const isDamage =
      error instanceof Damage || [RESULT.corrupt, RESULT.notADatabase].includes(resultOf(error));
    const message = isDamage
      ? `${this.path} is damaged (${messageOf(error)}). Pacer has left it as it is: stop Pacer, move ${FILE_NAME}* out of the folder, and run pacer restore with a backup. To start again without its settings and pauses, move everything away, ${MARKER} too`
      : `cannot ${action} ${this.description}: ${messageOf(error)}`;
    throw new (isDamage ? DamagedStore : StoreError)(message, { cause: error });
  };
}

const inodesOf = (path: string): string =>
  filesOf(path)
    .map((file) => statSync(file, { throwIfNoEntry: false })?.ino)
    .join();

const changedItem = ({ pk, sk }: Key): Damage =>
  new Damage(`the item ${pk}/${sk} does not match its checksum`);

function checked(row: Row): StoredItem {
  if (!isIntact(row)) throw changedItem(row);
  return itemOf(row);
}
