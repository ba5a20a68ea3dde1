import { hash } from 'node:crypto';
import {
  cpSync,
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { ClassicLevel } from 'classic-level';
import { describe, expect, it, onTestFinished } from 'vitest';
import { DamagedFile } from '../../lib/store/leveldb/files.js';
import { readLevelDb } from '../../lib/store/leveldb/read.js';
import { prepareFolder } from '../../lib/store/sqlite/folder.js';
import { clockAhead, codes, launch, PACER, spawnPacer } from '../support/cli.js';
import { startCluster } from '../support/cluster.js';
import { eventually, tempDir } from '../support/servers.js';
import scanned from './format-1-folder.json' with { type: 'json' };

// Pacer 0.1 wrote the folder in 44 passes, until 20:09 UTC on 3 November 2026. The JSON file is a
// scan of it through that release's dynalite. Neither ever changes.
const FIXTURE = 'test/store/format-1-folder';
const LOG = '000291.log';
const TABLE = '000274.ldb';
const MANIFEST = 'MANIFEST-000290';
const at = (time) => clockAhead(Date.parse(time) - Date.now());

function oldFolder(dir = tempDir()) {
  cpSync(FIXTURE, dir, { recursive: true });
  return dir;
}

/** Locks are a process's, and last as long as it does. So each of these commands has its own. */
const status = (dir, env = {}) => spawnPacer('status', { PACER_STATE_DIR: dir, ...env }).done;

const filesIn = (dir) =>
  Object.fromEntries(
    readdirSync(dir, { recursive: true, encoding: 'utf8' })
      .filter((name) => statSync(join(dir, name)).isFile())
      .map((name) => [name, hash('sha1', readFileSync(join(dir, name)))]),
  );

function expectWhole(dir) {
  const database = new DatabaseSync(join(dir, 'pacer.db'));
  const rows = database
    .prepare('SELECT * FROM items UNION ALL SELECT * FROM settings ORDER BY pk, sk')
    .all();
  database.close();
  expect(
    rows.map(({ pk, sk, format, body, details, revision, expiresAt }) => ({
      pk: { S: pk },
      sk: { S: sk },
      format: { N: String(format) },
      body: typeof body === 'string' ? { S: body } : { B: Buffer.from(body).toString('base64') },
      ...(details && { details: { S: details } }),
      ...(revision && { revision: { S: revision } }),
      ...(expiresAt && { expiresAt: { N: String(expiresAt) } }),
    })),
  ).toEqual(scanned);
  expect(filesIn(dir)).toMatchObject(filesIn(FIXTURE));
}

function flipBit(file, offset, bit = 0) {
  const bytes = readFileSync(file);
  bytes[offset] ^= 1 << bit;
  writeFileSync(file, bytes);
}

describe('a folder of Pacer 0.1', () => {
  it('is migrated whole by five first commands at once, and one of them says so', async () => {
    const dir = oldFolder();
    const results = await Promise.all(Array.from({ length: 5 }, () => status(dir)));
    expect(results.map(({ code }) => code)).toEqual([0, 0, 0, 0, 0]);
    for (const { stdout } of results) expect(stdout).toContain('/shop/cart');
    expect(results.map(({ stderr }) => stderr).join('')).toMatch(/^pacer: migrated .*\n$/);
    expectWhole(dir);
    expect(await status(dir)).toMatchObject({ code: 0, stderr: '' });
  });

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

  it('opens whole after a kill at any step of the migration', async () => {
    /** Kills the command before its nth call that changes the folder or reads a table. */
    const killAt = (nth) => `
      import fs from 'node:fs';
      import { syncBuiltinESMExports } from 'node:module';
      let calls = 0;
      for (const [module, names] of [
        [fs, ['readFileSync', 'writeFileSync']],
        [fs.promises, ['chmod', 'open', 'link', 'rm']],
      ]) for (const name of names) {
        const call = module[name];
        module[name] = (path, ...rest) => {
          const counts = /pacer\\.db|migrated|${TABLE}/.test(path) || path === process.env.PACER_STATE_DIR;
          if (counts && ++calls === ${nth}) process.kill(process.pid, 'SIGKILL');
          return call(path, ...rest);
        };
      }
      syncBuiltinESMExports();`;
    const hadFile = [];
    for (let nth = 1; ; nth++) {
      const dir = oldFolder();
      const NODE_OPTIONS = `--import=data:text/javascript,${encodeURIComponent(killAt(nth))}`;
      if ((await status(dir, { NODE_OPTIONS })).code === 0) break;
      hadFile.push(existsSync(join(dir, 'pacer.db')));
      await prepareFolder(dir, 'read');
      expectWhole(dir);
      // A draft may stay only as a second name of the finished file, which takes no room.
      const names = readdirSync(dir).filter((name) => name.includes('.new'));
      expect(names.filter((name) => statSync(join(dir, name)).nlink === 1)).toEqual([]);
      expect(nth).toBeLessThan(20);
    }
    expect(new Set(hadFile)).toEqual(new Set([false, true]));
  });

  it('is left as it was when no more can be written', async () => {
    const dir = oldFolder();
    const limited = ['-c', 'ulimit -f 40; exec "$@"', 'sh', process.execPath, PACER, 'status'];
    expect(await launch('sh', limited, { env: { PACER_STATE_DIR: dir } }).done).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(`cannot migrate ${dir}/data`),
    });
    expect(filesIn(dir)).toEqual(filesIn(FIXTURE));
  });

  it.runIf(process.getuid() === 0)('stays usable by its owner when root migrates it', async () => {
    const dir = oldFolder();
    await launch('chown', ['-R', '4321:4321', dir]).done;
    const asRoot = ['-c', 'umask 027; exec "$@"', 'sh', process.execPath, PACER, 'status'];
    expect((await launch('sh', asRoot, { env: { PACER_STATE_DIR: dir } }).done).code).toBe(0);
    const { uid, mode } = statSync(join(dir, 'pacer.db'));
    expect([uid, mode & 0o600]).toEqual([4321, 0o600]);
  });
});

describe('beside Pacer 0.1', () => {
  it.each(['lock', 'data'])('refuses while that one holds %s', async (name) => {
    const dir = oldFolder();
    const level = new ClassicLevel(join(dir, name));
    await level.open();
    expect(await status(dir)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('an older Pacer is still running'),
    });
    expect(readdirSync(dir)).toEqual(['data', 'lock']);
    await level.close();
    expect((await status(dir)).code).toBe(0);
  });

  it('keeps that one out for as long as it runs', async () => {
    const cluster = await startCluster();
    const dir = oldFolder(cluster.env.PACER_STATE_DIR);
    const watch = spawnPacer('run --watch', cluster.env);
    await eventually(() => expect(watch.output.stdout).toContain('No app'));
    await expect(new ClassicLevel(join(dir, 'lock')).open()).rejects.toMatchObject({
      cause: { code: 'LEVEL_LOCKED' },
    });
  });

  it('refuses once that one has written again, until one store is chosen', async () => {
    const dir = oldFolder();
    await status(dir);
    const level = new ClassicLevel(join(dir, 'data'));
    await level.open();
    await level.close();
    expect(await status(dir)).toMatchObject({ code: 0, stderr: '' });

    await level.open();
    const [[key]] = await level.iterator({ gte: 'item-pacer~', limit: 1 }).all();
    await level.del(key);
    await level.close();
    expect(await status(dir)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(`an older Pacer has written to ${dir}/data`),
    });

    const withoutOld = tempDir();
    cpSync(dir, withoutOld, { recursive: true });
    rmSync(join(withoutOld, 'data'), { recursive: true });
    expect(await status(withoutOld)).toMatchObject({ code: 0, stderr: '' });
    for (const name of ['pacer.db', 'has-store']) rmSync(join(dir, name));
    expect(await status(dir)).toMatchObject({ code: 0, stderr: expect.stringMatching(/migrated/) });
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

  it('to the old files stops nothing after the migration', async () => {
    const dir = oldFolder();
    await status(dir);
    rmSync(join(dir, 'data/CURRENT'));
    expect(await status(dir)).toMatchObject({ code: 0, stderr: '' });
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
