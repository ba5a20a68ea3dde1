import { crc32 } from 'node:zlib';
import { type Key, SETTINGS_PARTITION, type StoredItem } from '../store.js';

/** How items lie in the SQLite file. */

/** Raise this when the tables change, and migrate the old ones. */
export const SCHEMA_VERSION = 1;

/** What operators store has a small table of its own, so that every pass can check all of it. */
export const TABLES = ['items', 'settings'] as const;
export type TableName = (typeof TABLES)[number];

export const tableOf = (pk: string): TableName =>
  pk === SETTINGS_PARTITION ? 'settings' : 'items';

/** History arrives and expires in the order of its row ids, so the file's pages fill and empty whole. */
export const SCHEMA = TABLES.map(
  (table) => `
    CREATE TABLE ${table} (
      pk TEXT NOT NULL,
      sk TEXT NOT NULL,
      format INTEGER NOT NULL,
      body ANY NOT NULL,
      details TEXT,
      revision TEXT,
      expiresAt ANY,
      checksum INTEGER NOT NULL,
      PRIMARY KEY (pk, sk)
    ) STRICT;
    CREATE INDEX ${table}_by_expiry ON ${table} (expiresAt) WHERE expiresAt IS NOT NULL;`,
).join('');

export type Row = Pick<StoredItem, 'pk' | 'sk' | 'format' | 'body'> & {
  details: string | null;
  revision: string | null;
  expiresAt: number | null;
  checksum: number;
};

/** An item that is written again stays in its row, where INSERT OR REPLACE would move it to the end. */
export const upsertInto = (table: TableName): string => `
  INSERT INTO ${table} VALUES (:pk, :sk, :format, :body, :details, :revision, :expiresAt, :checksum)
  ON CONFLICT DO UPDATE SET
    (format, body, details, revision, expiresAt, checksum) =
    (:format, :body, :details, :revision, :expiresAt, :checksum)`;

/** SQLite checks its own structure, but would not notice a changed byte inside a value. */
function checksumOf(row: Omit<Row, 'checksum'>): number {
  const { pk, sk, format, body, details, revision, expiresAt } = row;
  const fields = [pk, sk, format, typeof body, revision, expiresAt, details].join('\n');
  return crc32(body, crc32(fields));
}

/** The driver cuts text at a NUL, which would then look like damage. No valid id or JSON has one. */
const withoutNul = (text: string): string => text.replaceAll('\0', '\uFFFD');

export const keyOf = ({ pk, sk }: Key): Key => ({ pk: withoutNul(pk), sk: withoutNul(sk) });

export function rowOf(item: StoredItem): Row {
  const { format, body, details, revision = null, expiresAt = null } = item;
  const row = {
    ...keyOf(item),
    format,
    // The driver would bind empty bytes as NULL.
    body: typeof body === 'string' || body.length === 0 ? withoutNul(String(body)) : body,
    details: details === undefined ? null : withoutNul(details),
    revision,
    expiresAt,
  };
  return { ...row, checksum: checksumOf(row) };
}

export const isIntact = (row: Row): boolean =>
  (typeof row.body === 'string' || row.body instanceof Uint8Array) &&
  row.checksum === checksumOf(row);

export const itemOf = ({ checksum, details, revision, expiresAt, ...item }: Row): StoredItem => ({
  ...item,
  details: details ?? undefined,
  revision: revision ?? undefined,
  expiresAt: expiresAt ?? undefined,
});
