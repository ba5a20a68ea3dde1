import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf } from '../../base/errors.js';
import {
  Cursor,
  DamagedFile,
  type Entry,
  entryOf,
  logEntries,
  logRecords,
  tableEntries,
} from './files.js';

export type LevelDb = {
  /** The number of the latest write. Opening or compacting a LevelDB does not change it. */
  sequence: number;
  /** Every key with its latest value. Throws DamagedFile when it gets to a damaged table. */
  entries(): Generator<{ key: Buffer; value: Buffer }>;
};

type TableFile = { level: number; number: number; size: number; smallest: Entry };

/**
 * Reads a LevelDB without writing to it, and verifies every byte that it uses. The logs and one
 * table for each level are in memory at a time. Throws DamagedFile.
 */
export function readLevelDb(dir: string): LevelDb {
  const { tables, firstLog, sequence } = readManifest(dir);
  const laterLogs = readdirSync(dir).filter(
    (name) => /^\d+\.log$/.test(name) && Number.parseInt(name, 10) > firstLog,
  );
  const logged = [fileName(firstLog, 'log'), ...laterLogs].flatMap((name) => [
    ...logEntries(name, readFile(dir, name)),
  ]);
  return {
    sequence: logged.reduce((latest, entry) => Math.max(latest, entry.sequence), sequence),
    entries: () =>
      latestValues([
        logged.sort(byKeyThenLatest).values(),
        ...sortedRuns(tables).map((run) => readTables(dir, run)),
      ]),
  };
}

const fileName = (number: number, extension: string): string =>
  `${String(number).padStart(6, '0')}.${extension}`;

function readFile(dir: string, name: string): Buffer {
  try {
    return readFileSync(join(dir, name));
  } catch (error) {
    throw codeOf(error) === 'ENOENT' ? new DamagedFile(`${name} is missing`) : error;
  }
}

/** The fields of a manifest's record, from LevelDB's db/version_edit.cc. */
const FIELD = { comparator: 1, log: 2, sequence: 4, compactedTo: 5, removed: 6, added: 7 };

/** The manifest says which files count. The folder may hold gigabytes of others. */
function readManifest(dir: string): { tables: TableFile[]; firstLog: number; sequence: number } {
  const name = readFile(dir, 'CURRENT').toString().trim();
  if (!/^MANIFEST-\d+$/.test(name)) throw new DamagedFile('CURRENT names no manifest');

  const tables = new Map<string, TableFile>();
  let firstLog: number | undefined;
  let sequence = 0;
  for (const record of logRecords(name, readFile(dir, name))) {
    for (const cursor = new Cursor(record); cursor.hasMore; ) {
      switch (cursor.varint()) {
        case FIELD.log:
          firstLog = cursor.varint();
          break;
        case FIELD.sequence:
          sequence = cursor.varint();
          break;
        case FIELD.added: {
          const [level, number, size] = [cursor.varint(), cursor.varint(), cursor.varint()];
          const [smallest, _largest] = [entryOf(cursor.bytes()), cursor.bytes()];
          tables.set(`${level}/${number}`, { level, number, size, smallest });
          break;
        }
        case FIELD.removed:
          tables.delete(`${cursor.varint()}/${cursor.varint()}`);
          break;
        case FIELD.comparator:
          cursor.bytes();
          break;
        case FIELD.compactedTo:
          cursor.varint();
          cursor.bytes();
          break;
        default:
          // Every other field is one number, which only a writer needs.
          cursor.varint();
      }
    }
  }
  if (firstLog === undefined) throw new DamagedFile(`${name} is cut short`);
  return { tables: [...tables.values()], firstLog, sequence };
}

const byKeyThenLatest = (a: Entry, b: Entry): number =>
  a.key.compare(b.key) || b.sequence - a.sequence;

/** The tables of level 0 overlap. Those of any other level follow one another. */
function sortedRuns(tables: TableFile[]): TableFile[][] {
  const sorted = tables.toSorted((a, b) => byKeyThenLatest(a.smallest, b.smallest));
  return [...new Set(tables.map(({ level }) => level))].flatMap((level) => {
    const ofLevel = sorted.filter((table) => table.level === level);
    return level === 0 ? ofLevel.map((table) => [table]) : [ofLevel];
  });
}

function* readTables(dir: string, tables: TableFile[]): Generator<Entry> {
  for (const { number, size } of tables) {
    const name = fileName(number, 'ldb');
    const file = readFile(dir, name);
    if (file.length !== size) {
      throw new DamagedFile(`${name} has ${file.length} bytes, and should have ${size}`);
    }
    yield* tableEntries(name, file);
  }
}

/** Merges sorted runs. The latest entry of a key comes first, and hides the others. */
function* latestValues(runs: Iterator<Entry>[]): Generator<{ key: Buffer; value: Buffer }> {
  const heads: { entry: Entry; run: Iterator<Entry> }[] = [];
  function advance(run: Iterator<Entry>): void {
    const next = run.next();
    if (!next.done) heads.push({ entry: next.value, run });
    heads.sort((a, b) => byKeyThenLatest(a.entry, b.entry));
  }
  for (const run of runs) advance(run);

  let previousKey: Buffer | undefined;
  for (let head = heads.shift(); head; head = heads.shift()) {
    const { key, value } = head.entry;
    if (value && !previousKey?.equals(key)) yield { key, value };
    previousKey = key;
    advance(head.run);
  }
}
