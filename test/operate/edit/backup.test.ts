import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { ScanCommand } from '@aws-sdk/client-dynamodb';
import { DatabaseSync } from '@photostructure/sqlite';
import { expect, it } from 'vitest';
import { backup, checkBackup, restore } from '../../../lib/operate/edit/backup.js';
import { loadHistory } from '../../../lib/store/history.js';
import { Records } from '../../../lib/store/records.js';
import { letGoOfClosedFiles } from '../../../lib/store/sqlite/database.js';
import { codes, pacer } from '../../support/cli.js';
import { HTTP_APP, startCluster } from '../../support/cluster.js';
import { newTable, startDynalite } from '../../support/dynamo.js';
import { inProcessPacer, putDamaged, soon } from '../../support/pass.js';
import { tempDir } from '../../support/servers.js';

/** A store with settings, a pause, orders, snapshots, a season, and more history than one page. */
async function usedStore() {
  const cluster = await startCluster();
  await cluster.addApp('/web', { ...HTTP_APP, PACER_POLICY: 'seasonal' }, { http: 0.97 });
  await cluster.addApp('/idle', { PACER_MAX: '20' }, { cpu: 0.1 });
  const running = await inProcessPacer(cluster.env);
  await cluster.pacer('pause /idle --reason né😀');
  await cluster.pacer('set /web min=3 --for 30h');
  for (let pass = 0; pass < 3; pass++) await running.passIn(20);
  const old = { pk: 'history#/gone', format: 1, body: '[]', details: '[]', expiresAt: 4e9 };
  const season = { pk: 'season#/web', sk: 'cpu', format: 1, body: Uint8Array.from([0, 200]) };
  const history = Array.from({ length: 1100 }, (_, at) => ({ ...old, sk: `${at}#load` }));
  await running.context.store.putMany([season, ...history], soon());
  return { ...running, cluster, file: join(tempDir(), 'pacer.backup') };
}

/** What the file holds, read past Pacer. */
function rowsIn(dir) {
  const database = new DatabaseSync(join(dir, 'pacer.db'));
  const sql =
    "SELECT * FROM items WHERE sk != 'lease' UNION ALL SELECT * FROM settings ORDER BY pk, sk";
  const rows = database.prepare(sql).all();
  database.close();
  return rows;
}

it('goes from the embedded store to DynamoDB and back with nothing lost', async () => {
  const { cluster, file } = await usedStore();
  const rows = rowsIn(cluster.env.PACER_STATE_DIR);
  expect((await cluster.pacer(`backup ${file} --json`)).json().items).toBe(rows.length);
  expect(statSync(file).mode & 0o777).toBe(0o600);

  const { env, client, name } = await newTable(await startDynalite());
  expect(await pacer(`restore ${file}`, env)).toMatchObject({ code: 0, stderr: '' });
  const { Count } = await client.send(new ScanCommand({ TableName: name, Select: 'COUNT' }));
  expect(Count).toBe(rows.length + 1);

  const back = { PACER_STATE_DIR: join(tempDir(), 'new') };
  expect((await pacer(`backup ${file}`, env)).code).toBe(0);
  expect((await pacer(`restore ${file}`, back)).code).toBe(0);
  expect(rowsIn(back.PACER_STATE_DIR)).toEqual(rows);
  const [idle] = (await cluster.run('--dry-run --app /idle', back)).apps;
  expect(codes(idle)).toContain('paused');
});

it('refuses a store that is in use, and with --replace leaves only the backup in it', async () => {
  const { cluster, context, file } = await usedStore();
  const before = rowsIn(cluster.env.PACER_STATE_DIR);
  await backup(context, file);
  await cluster.pacer('set /later max=4');
  await cluster.pacer('pause');
  expect(await cluster.pacer(`restore ${file}`)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('is in use'),
  });
  const { resumed } = await restore(context, await checkBackup(file), { replace: true });
  expect(resumed).toEqual(['cluster']);
  expect(rowsIn(cluster.env.PACER_STATE_DIR)).toEqual(before);
});

it('lets no pass run on a store that is half restored', async () => {
  const { context, file, pass } = await usedStore();
  await backup(context, file);
  const { store } = context;
  const skipped = [];
  const watched = Object.assign(Object.create(store), {
    async putMany(...args) {
      skipped.push((await pass()).skipped);
      return store.putMany(...args);
    },
  });
  await restore({ ...context, store: watched }, await checkBackup(file), { replace: true });
  expect([...skipped, (await pass()).skipped]).toEqual([true, true, true, false]);
});

it('misses no point that passes file while it runs', async () => {
  const { context, file, passIn } = await usedStore();
  const { store } = context;
  // DynamoDB scans in no order, so the history may be read before the records.
  const backwards = Object.assign(Object.create(store), {
    async scan() {
      const history = await store.query('history#/web', '', soon());
      for (let pass = 0; pass < 2; pass++) await passIn(900);
      const { items } = await store.scan(undefined, soon());
      return {
        items: [...history, ...items.filter(({ pk }) => pk.startsWith('apps#'))],
        unreadable: [],
      };
    },
  });
  await backup({ ...context, store: backwards }, file);

  const restored = await inProcessPacer({ PACER_STATE_DIR: tempDir(), MARATHON_URL: 'unused' });
  await restore(restored.context, await checkBackup(file), {});
  const { points } = (await Records.load(restored.table())).get('/web');
  const history = await loadHistory(restored.table(), '/web', 0, points);
  expect(history.points.filter(({ at }) => at < Date.now() + 120_000)).toHaveLength(3);
});

it('saves all else from a store with a damaged item, and names it', async () => {
  const { cluster, file } = await usedStore();
  const count = rowsIn(cluster.env.PACER_STATE_DIR).length;
  const database = new DatabaseSync(join(cluster.env.PACER_STATE_DIR, 'pacer.db'));
  database.exec("UPDATE settings SET body = '{}' WHERE sk = '/web'");
  database.close();
  const result = await cluster.pacer(`backup ${file} --json`);
  expect([result.code, result.json()]).toMatchObject([
    1,
    { file: `${file}.partial`, items: count - 1, unreadable: ['settings//web'] },
  ]);
});

it('writes over nothing but a backup, and never with an empty store', async () => {
  const dir = tempDir();
  const { context } = await inProcessPacer({ PACER_STATE_DIR: dir, MARATHON_URL: 'unused' });
  const file = join(tempDir(), 'pacer.backup');
  await expect(backup(context, file)).rejects.toThrow('is empty');
  expect(readdirSync(join(file, '..'))).toEqual([]);
  await putDamaged(context.store, 'a', 'b');
  await backup(context, file);
  expect((await backup(context, file)).items).toBe(1);
  for (const other of [join(dir, 'pacer.db'), dir]) {
    await expect(backup(context, other)).rejects.toThrow('exists and is not a backup');
  }
  await expect(backup(context, '/no/such/folder/x')).rejects.toThrow('no such file or folder');
});

const HEADER = '{"pacerBackup":1,"at":"2026-03-02T00:00:00Z"}\n';
const ITEM = '{"pk":"a","sk":"b","format":1,"body":"1"}\n';
const whole = gzipSync(HEADER + ITEM.repeat(50));

it.each([
  ['is cut short', whole.subarray(0, -5), 'unexpected end of file'],
  [
    'has a flipped bit',
    Buffer.from(whole.map((byte, at) => byte ^ Number(at === whole.length - 6))),
    'incorrect data check',
  ],
  ['is a settings file', 'apps:\n  /web: { max: 3 }\n', 'incorrect header check'],
  ['is empty', '', 'not a whole file'],
  ['has a line that is no item', gzipSync(`${HEADER}${ITEM}{"pk":1}\n`), 'line 3 is not an item'],
  ['has an endless line', gzipSync('x'.repeat(4_000_000)), 'a line is too long'],
  ['is from a later Pacer', gzipSync(HEADER.replace('1', '2')), 'upgrade Pacer'],
])('refuses a file that %s', async (_name, content, message) => {
  const file = join(tempDir(), 'pacer.backup');
  writeFileSync(file, content);
  await expect(checkBackup(file)).rejects.toThrow(message);
});

it('makes no store for a file that it refuses', async () => {
  const [file, dir] = [join(tempDir(), 'pacer.backup'), join(tempDir(), 'state')];
  writeFileSync(file, whole.subarray(0, -5));
  expect((await pacer(`restore ${file}`, { PACER_STATE_DIR: dir })).code).toBe(1);
  expect([existsSync(dir), readFileSync(file).length]).toEqual([false, whole.length - 5]);
});

it('export names what it leaves out', async () => {
  const { cluster } = await usedStore();
  expect((await cluster.pacer('export')).stderr).toBe(
    'Left out: the pause of /idle, the timed min of /web. pacer backup carries everything, history too.\n',
  );
});

it('is the only way to a new store in a folder that has lost its file', async () => {
  const cluster = await startCluster();
  await cluster.addApp('/web', HTTP_APP, { http: 0.97 });
  const file = join(tempDir(), 'pacer.backup');
  await cluster.pacer('pause /web');
  await cluster.pacer(`backup ${file}`);
  await letGoOfClosedFiles();
  rmSync(join(cluster.env.PACER_STATE_DIR, 'pacer.db'));
  expect(await cluster.pacer('run')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('the file is missing'),
  });
  expect((await cluster.pacer(`restore ${file}`)).code).toBe(0);
  expect(codes((await cluster.run()).apps[0])).toContain('paused');
  expect(cluster.writes()).toEqual([]);
});
