import { chmodSync, chownSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { launch, PACER, spawnPacer } from '../support/cli.js';
import { HTTP_APP, startCluster } from '../support/cluster.js';
import { findProgram } from '../support/needs.js';
import { inProcessPacer, soon } from '../support/pass.js';
import { eventually, tempDir } from '../support/servers.js';
import { databaseFiles, item, pausedApp } from './sqlite.setup.js';

it.runIf(process.getuid?.() === 0)(
  "stays its owner's when root uses it under a strict umask",
  async () => {
    const dir = tempDir();
    chownSync(dir, 1234, 1234);
    chmodSync(dir, 0o700);
    const env = { PACER_STATE_DIR: dir };
    const asRoot = (words) =>
      launch('sh', ['-c', `umask 027; exec node ${PACER} ${words}`], { env });
    await asRoot('pause').done;
    // A command that is killed leaves SQLite's two other files behind.
    const server = asRoot('serve --listen 0');
    const url = await eventually(() => /http\S+/.exec(server.output.stdout)[0]);
    await fetch(url);
    server.child.kill('SIGKILL');
    expect(databaseFiles(dir).map((name) => statSync(join(dir, name)).uid)).toEqual([
      1234, 1234, 1234,
    ]);
  },
);

it('serves five first commands at once, which order once between them', async () => {
  const cluster = await startCluster();
  cluster.slowDeployments = true;
  await cluster.addApp('/web', HTTP_APP, { http: 0.97 });
  const results = await Promise.all(
    Array.from({ length: 5 }, () => spawnPacer('run', cluster.env).done),
  );
  expect(results.map(({ code, stderr }) => [code, stderr])).toEqual(Array(5).fill([0, '']));
  expect(cluster.writes()).toHaveLength(1);
});

it('loads no AWS client', async () => {
  const { cluster } = await pausedApp();
  const coverage = tempDir();
  expect((await cluster.pacer('run', { NODE_V8_COVERAGE: coverage })).code).toBe(0);
  const [report] = readdirSync(coverage);
  const loaded = JSON.parse(readFileSync(join(coverage, report), 'utf8'))
    .result.map(({ url }) => url)
    .filter((url) => url.includes('/dist/cli/'));
  const sources = loaded.flatMap(
    (url) => JSON.parse(readFileSync(new URL(`${url}.map`), 'utf8')).sources,
  );
  expect(sources).toContainEqual(expect.stringContaining('sqlite.ts'));
  expect(sources.filter((source) => /aws-sdk|smithy|dynalite/.test(source))).toEqual([]);
});

describe('another process', () => {
  it.runIf(process.platform === 'linux')('that is suspended stops nobody', async () => {
    const { cluster, pause } = await pausedApp();
    await cluster.pacer('set /web min=2');
    const server = spawnPacer('serve --listen 0', cluster.env);
    await fetch(await eventually(() => /http\S+/.exec(server.output.stdout)[0]));
    server.child.kill('SIGSTOP');
    expect((await cluster.run()).apps[0].outcome).toBe('scaled');
    expect((await pause()).code).toBe(0);
  });
});

describe('an edit', () => {
  it.runIf(findProgram('strace'))('is synced to the disk before it is confirmed', async () => {
    const { cluster } = await pausedApp();
    await cluster.pacer('set /web min=2');
    const trace = ['-f', '-y', '-e', 'trace=fsync,fdatasync,write', 'node', PACER, 'pause', '/web'];
    const { stderr } = await launch('strace', trace, { env: cluster.env }).done;
    expect(stderr).toMatch(/sync\(\d+<\S+pacer\.db-wal>.*sync\(\d+<\S+pacer\.db>.*write\(1</s);
  });
});

describe('damage', () => {
  it('that removes the log and its index hides no pause from a running service', async () => {
    const { cluster, file } = await pausedApp();
    const { context, pass } = await inProcessPacer(cluster.env);
    await context.store.putMany([{ ...item, pk: 'cluster' }], soon());
    await pass({ dryRun: true });
    for (const end of ['-wal', '-shm']) rmSync(file + end);
    await spawnPacer('pause /web', cluster.env).done;
    expect((await pass()).apps[0].outcome).toBe('held');
    expect((await spawnPacer('status --json', cluster.env).done).json().apps).toMatchObject([
      { id: '/web' },
    ]);
  });
});
