import {
  chmodSync,
  cpSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { describe, expect, it, onTestFinished } from 'vitest';
import { systemClock } from '../../lib/base/clock.js';
import { loadSettings } from '../../lib/store/settings.js';
import { letGoOfClosedFiles } from '../../lib/store/sqlite/database.js';
import { SqliteStore } from '../../lib/store/sqlite/sqlite.js';
import { Table } from '../../lib/store/table.js';
import { launch } from '../support/cli.js';
import { HTTP_APP, startCluster } from '../support/cluster.js';
import { inProcessPacer, soon } from '../support/pass.js';
import { tempDir } from '../support/servers.js';
import { storeContract } from './contract.js';
import { databaseFiles, item, pausedApp } from './sqlite.setup.js';

const DAY_IN_SECONDS = 86_400;

async function open(dir = tempDir(), access = 'write') {
  const store = await SqliteStore.open(dir, access);
  onTestFinished(() => store.close());
  return store;
}
const filesIn = (dir) =>
  Object.fromEntries(readdirSync(dir).map((name) => [name, readFileSync(join(dir, name), 'hex')]));

describe('the store on SQLite', () => storeContract(open));

it('takes no odd key or empty body for damage', async () => {
  const store = await open();
  const odd = [
    { ...item, pk: 'app#/a\0b' },
    { ...item, pk: 'app#/\ud800', body: new Uint8Array() },
  ];
  await store.putMany(odd, soon());
  await store.verify(soon());
  expect(await store.getMany([...odd, { ...item, pk: 'app#/a' }], soon())).toHaveLength(2);
});

it('is private to its user', async () => {
  const dir = join(tempDir(), 'new');
  await (await open(dir)).putMany([item], soon());
  const modes = ['', ...databaseFiles(dir)].map((name) => statSync(join(dir, name)).mode & 0o777);
  expect(modes).toEqual([0o700, 0o600, 0o600, 0o600]);
});

it('is empty to a reader, which creates nothing, until a writer has made it', async () => {
  const dir = tempDir();
  const reader = await open(dir, 'read');
  expect([await reader.get(item, soon()), readdirSync(dir)]).toEqual([undefined, []]);
  await (await open(dir)).putMany([item], soon());
  expect(await reader.get(item, soon())).toEqual(item);
});

describe('another process', () => {
  it('that reads for a long time blocks no pass and no edit', async () => {
    const { cluster, file, pause } = await pausedApp();
    await cluster.pacer('set /web min=2');
    const reader = new DatabaseSync(file);
    onTestFinished(() => reader.close());
    reader.exec('BEGIN; SELECT * FROM settings');
    expect((await cluster.run()).apps[0].outcome).toBe('scaled');
    expect((await pause()).code).toBe(0);
  });

  it('that is writing is waited for, up to the deadline', async () => {
    const dir = tempDir();
    const store = await open(dir);
    const writer = new DatabaseSync(join(dir, 'pacer.db'));
    onTestFinished(() => writer.close());
    writer.exec('BEGIN IMMEDIATE');
    const briefly = { clock: systemClock, deadline: Date.now() + 50 };
    await expect(store.putMany([item], briefly)).rejects.toThrow('database is locked');
    setTimeout(() => writer.exec('COMMIT'), 50);
    await store.putMany([item], soon());
    expect(await store.get(item, soon())).toEqual(item);
  });
});

it('gives the file to all who may write to the folder', async () => {
  const dir = tempDir();
  chmodSync(dir, 0o775);
  await (await open(dir)).putMany([item], soon());
  expect(databaseFiles(dir).map((name) => statSync(join(dir, name)).mode & 0o777)).toEqual([
    0o660, 0o660, 0o660,
  ]);
});

describe('an edit', () => {
  it('is in the main file when it is confirmed, so damage to the log cannot take it', async () => {
    const { cluster, dir, pause } = await pausedApp();
    // While a service has the file open, the command's own exit does not empty the log.
    const service = await open(dir);
    await service.putMany([item], soon());
    await pause();
    await service.putMany([item], soon());
    const crashed = tempDir();
    const copy = await launch('cp', [join(dir, 'pacer.db'), crashed]).done;
    expect(copy.code).toBe(0);
    const [web] = (await cluster.run('', { PACER_STATE_DIR: crashed })).apps;
    expect(web.reasons.map(({ code }) => code)).toContain('paused');
  });
});

describe('damage', () => {
  const flip = (file, at) => {
    const bytes = readFileSync(file);
    bytes[at] ^= 1;
    writeFileSync(file, bytes);
  };

  it.each([
    ['a bit of the pause', (file) => flip(file, readFileSync(file).indexOf('"pause"') + 2)],
    ['a bit of the header', (file) => flip(file, 3)],
    ['a truncated file', (file) => truncateSync(file, 5000)],
    ['an empty file', (file) => truncateSync(file, 0)],
    [
      'a log without its file',
      (file) => {
        rmSync(file);
        writeFileSync(`${file}-wal`, 'frames');
      },
    ],
  ])('to %s is named, scales nothing, and is left as it is', async (_name, damage) => {
    const { cluster, dir, file, pause } = await pausedApp();
    await pause();
    damage(file);
    const before = filesIn(dir);
    for (const command of ['run', 'check']) {
      const { code, stdout, stderr } = await cluster.pacer(command).finally(letGoOfClosedFiles);
      const output = (stdout + stderr).replace(/\s+/g, ' ');
      expect([code, output]).toEqual([
        1,
        expect.stringMatching(/pacer\.db is damaged.*pacer restore/),
      ]);
    }
    expect(cluster.writes()).toEqual([]);
    expect(Object.keys(filesIn(dir))).toEqual(Object.keys(before));
  });

  it('to any one bit of the settings never hides a pause or changes a value', async () => {
    const { dir, file, cluster, pause } = await pausedApp();
    await cluster.pacer('set /web max=20');
    await pause();
    const read = async (from) => {
      const store = await SqliteStore.open(from, 'read');
      const table = new Table(store, systemClock, Date.now() + 5000);
      const loaded = await loadSettings(table).catch(() => undefined);
      await store.close();
      return loaded && [...loaded.scopes];
    };
    const whole = await read(dir);
    const bytes = readFileSync(file);
    const used = [...bytes.keys()].filter((at) => bytes[at] !== 0);
    const copy = tempDir();
    let refused = 0;
    for (const at of used) {
      cpSync(file, join(copy, 'pacer.db'));
      flip(join(copy, 'pacer.db'), at);
      const found = await read(copy);
      if (found) expect(found).toEqual(whole);
      else refused++;
    }
    expect(refused).toBeGreaterThan(100);
  });

  it('to old history is found by check', async () => {
    const { cluster, dir, file } = await pausedApp();
    const store = await open(dir);
    const old = { ...item, pk: 'history#/web', body: '"long ago"' };
    // A write to `cluster` moves both into the main file.
    await store.putMany([old, { ...item, pk: 'cluster' }], soon());
    flip(file, readFileSync(file).indexOf('long ago'));
    const { code, stdout } = await cluster.pacer('check --json');
    expect([code, stdout]).toEqual([1, expect.stringContaining('does not match its checksum')]);
  });

  it('that removes the file stops a running service, until there is another', async () => {
    const dir = tempDir();
    const service = await open(dir);
    await service.putMany([item], soon());
    rmSync(dir, { recursive: true });
    await expect(service.get(item, soon())).rejects.toThrow('the file has gone');
    await (await open(dir)).putMany([{ ...item, body: '2' }], soon());
    expect((await service.get(item, soon())).body).toBe('2');
  });
});

it('removes what has expired, also of apps that have gone, and the file shrinks', async () => {
  const cluster = await startCluster();
  await cluster.addApp('/preview', HTTP_APP, { http: 0.97 });
  const { context, passIn } = await inProcessPacer(cluster.env);
  const expiresAt = Math.round(Date.now() / 1000) + DAY_IN_SECONDS;
  const bulk = { ...item, pk: 'history#/preview', body: 'x'.repeat(1000), expiresAt };
  await context.store.putMany(
    Array.from({ length: 1500 }, (_, at) => ({ ...bulk, sk: `${at}` })),
    soon(),
  );
  await cluster.pacer('set /kept max=3');
  await passIn(60);
  const file = join(cluster.env.PACER_STATE_DIR, 'pacer.db');
  const size = statSync(file).size;
  cluster.apps.pop();
  await passIn(3600);

  const partitions = async () => [
    ...new Set((await context.store.scan(undefined, soon())).items.map(({ pk }) => pk)),
  ];
  // So far, the clock may only be wrong.
  for (const seconds of [40 * DAY_IN_SECONDS, 60, 60]) await passIn(seconds);
  expect(await partitions()).toEqual(expect.arrayContaining(['app#/preview', 'history#/preview']));
  await passIn(3600);
  const kinds = new Set((await partitions()).map((pk) => pk.split('#')[0]));
  expect(kinds).toEqual(new Set(['cluster', 'settings', 'totals']));
  for (const seconds of [362 * DAY_IN_SECONDS, 3600]) await passIn(seconds);
  expect(await partitions()).toEqual(['cluster', 'settings']);
  expect(statSync(file).size).toBeLessThan(size / 10);
});
