import { cpSync, existsSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { ClassicLevel } from 'classic-level';
import { describe, expect, it } from 'vitest';
import { prepareFolder } from '../../lib/store/sqlite/folder.js';
import { launch, PACER, spawnPacer } from '../support/cli.js';
import { startCluster } from '../support/cluster.js';
import { eventually, tempDir } from '../support/servers.js';
import scanned from './format-1-folder.json' with { type: 'json' };
import { FIXTURE, filesIn, oldFolder, TABLE } from './migration.setup.js';

/** Locks are a process's, and last as long as it does. So each of these commands has its own. */
const status = (dir, env = {}) => spawnPacer('status', { PACER_STATE_DIR: dir, ...env }).done;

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
  it('to the old files stops nothing after the migration', async () => {
    const dir = oldFolder();
    await status(dir);
    rmSync(join(dir, 'data/CURRENT'));
    expect(await status(dir)).toMatchObject({ code: 0, stderr: '' });
  });
});
