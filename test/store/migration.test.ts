import { hash } from 'node:crypto';
import { cpSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ClassicLevel } from 'classic-level';
import { describe, expect, it, onTestFinished } from 'vitest';
import { DamagedFile } from '../../lib/store/leveldb/files.js';
import { readLevelDb } from '../../lib/store/leveldb/read.js';
import { prepareFolder } from '../../lib/store/sqlite/folder.js';
import { codes } from '../support/cli.js';
import { startCluster } from '../support/cluster.js';
import { tempDir } from '../support/servers.js';
import { at, filesIn, oldFolder, TABLE } from './migration.setup.js';

const LOG = '000291.log';
const MANIFEST = 'MANIFEST-000290';

function flipBit(file, offset, bit = 0) {
  const bytes = readFileSync(file);
  bytes[offset] ^= 1 << bit;
  writeFileSync(file, bytes);
}

describe('a folder of Pacer 0.1', () => {
  it('keeps a paused app as it is, wakes the sleeping one, and has its history', async () => {
    const cluster = await startCluster();
    oldFolder(cluster.env.PACER_STATE_DIR);
    const { app: paused } = await cluster.addApp('/shop/cart', {}, { instances: 6, http: 0.97 });
    const { app: asleep } = await cluster.addApp('/dev/preview', {}, { instances: 0 });

    const night = await cluster.run('', at('2026-11-03T20:11:00Z'));
    expect(codes(night.apps.find(({ id }) => id === paused.id))).toContain('paused');
    expect(cluster.writes()).toEqual([]);
    await cluster.run('', at('2026-11-04T07:01:00Z'));
    expect([paused.instances, asleep.instances]).toEqual([6, 2]);

    const history = await cluster.pacer(
      'history /shop/web --since 1d --json',
      at('2026-11-04T07:02:00Z'),
    );
    const { points, changes } = history.json();
    expect(points).toHaveLength(44);
    expect(changes).toContainEqual(expect.objectContaining({ kind: 'scaled', from: 4, to: 5 }));
  });
});

describe('damage', () => {
  it.each([
    ['CURRENT', 'is missing', rmSync],
    ['CURRENT', 'names no manifest', (file) => writeFileSync(file, 'garbage')],
    [MANIFEST, 'is missing', rmSync],
    [MANIFEST, 'is cut short', (file) => truncateSync(file, 10)],
    [MANIFEST, 'has a bad record', (file) => flipBit(file, 60)],
    [TABLE, 'is missing', rmSync],
    [TABLE, 'has 100 bytes', (file) => truncateSync(file, 100)],
    [TABLE, 'has a bad block', (file) => flipBit(file, 100)],
    [LOG, 'is missing', rmSync],
    [LOG, 'has a bad record', (file) => flipBit(file, 100)],
  ])('is named, and nothing is changed, when %s %s', async (name, fault, damage) => {
    const dir = oldFolder();
    damage(join(dir, 'data', name));
    const before = filesIn(dir);
    await expect(prepareFolder(dir, 'write')).rejects.toThrow(
      new RegExp(`data is damaged \\(${name} ${fault}.*put back a copy`),
    );
    expect(filesIn(dir)).toEqual(before);
  });

  it('is found for a flipped bit at any byte of the log', () => {
    const data = join(oldFolder(), 'data');
    const log = join(data, LOG);
    for (let offset = 0; offset < statSync(log).size; offset++) {
      flipBit(log, offset, offset % 8);
      expect(() => readLevelDb(data), `byte ${offset}`).toThrow(DamagedFile);
      flipBit(log, offset, offset % 8);
    }
  });
});

describe('the reader of LevelDB', () => {
  const read = (dir) =>
    [...readLevelDb(dir).entries()].map(({ key, value }) => [String(key), String(value)]);

  async function readByLevelDb(dir) {
    const copy = tempDir();
    cpSync(dir, copy, { recursive: true });
    const level = new ClassicLevel(copy);
    onTestFinished(() => level.close());
    return level.iterator().all();
  }

  it('agrees with LevelDB on several levels, deletions and values longer than a block', async () => {
    const dir = tempDir();
    const level = new ClassicLevel(dir, { writeBufferSize: 200_000, maxFileSize: 2 ** 20 });
    for (let write = 0; write < 12_000; write++) {
      const digest = hash('sha256', String(write));
      const key = `key-${digest.slice(0, 3)}`;
      const length = write % 500 === 0 ? 2000 : write % 40;
      const value = Array.from({ length }, (_, part) => hash('sha1', `${digest}${part}`)).join();
      await (write % 7 === 0 ? level.del(key) : level.put(key, value));
    }
    await level.batch([
      { type: 'put', key: 'long', value: 'x'.repeat(100_000) },
      { type: 'put', key: 'twice', value: 'first' },
      { type: 'put', key: 'twice', value: 'second' },
    ]);
    expect(level.getProperty('leveldb.num-files-at-level1')).not.toBe('0');
    await level.close();
    // A kill in the middle of a compaction leaves a table that the manifest does not name.
    writeFileSync(join(dir, '999999.ldb'), 'half written');
    expect(read(dir)).toEqual(await readByLevelDb(dir));
  });

  it.each([
    ['in its data', (log) => log.subarray(0, -20)],
    ['in its header', (log) => Buffer.concat([log, log.subarray(0, 5)])],
    ['by a power failure', (log) => Buffer.concat([log, Buffer.alloc(500)])],
  ])('agrees with LevelDB on a log whose last record was cut %s', async (_, cut) => {
    const data = join(oldFolder(), 'data');
    writeFileSync(join(data, LOG), cut(readFileSync(join(data, LOG))));
    expect(read(data)).toEqual(await readByLevelDb(data));
  });
});
