import { cpSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, it } from 'vitest';
import { launch, spawnPacer } from '../support/cli.js';
import { HTTP_APP, startCluster } from '../support/cluster.js';
import { SCHEDULED } from '../support/lambda/aws.js';
import { tempDir } from '../support/servers.js';
import { startFunctions } from '../support/stack.js';

const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'));
const manifest = readJson('package.json');

it.runIf(existsSync('.git'))('--version names the commit', async () => {
  const { stdout: commit } = await launch('git', ['rev-parse', 'HEAD']).done;
  const { stdout } = await spawnPacer('--version').done;
  expect(stdout.trim().replace(/\.modified$/, '')).toBe(
    `${manifest.version}+${commit.slice(0, 7)}`,
  );
});

it('admits the versions of Node that the framework does', () => {
  expect(manifest.engines.node).toBe(readJson('node_modules/osls/package.json').engines.node);
});

// The notices are made from esbuild's metafile, so the source maps are a second witness.
it.each(['dist/cli', 'dist/functions'])('%s has the licence of each package in it', (folder) => {
  const notices = readFileSync(join(folder, 'THIRD-PARTY-NOTICES.txt'), 'utf8');
  const sections = notices.split('='.repeat(80));
  const roots = new Set(
    readdirSync(folder)
      .filter((file) => file.endsWith('.map'))
      .flatMap((file) => readJson(join(folder, file)).sources)
      .flatMap((source) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(source) ?? [])
      .map((root) => resolve(folder, root)),
  );
  expect(roots.size).toBeGreaterThan(10);
  for (const root of roots) {
    const { name, version } = readJson(join(root, 'package.json'));
    const own = sections.filter((section) => section.includes(`\n${name} ${version}\n`)).join('');
    expect(own, name).toMatch(/permission|redistribution/i);
    if (existsSync(join(root, 'LICENSE'))) {
      const text = readFileSync(join(root, 'LICENSE'), 'utf8');
      expect(own, name).toContain(text.replaceAll('\r\n', '\n').trim());
    }
  }
});

it("the functions scale with undici's parser for processors without SIMD", async () => {
  const cluster = await startCluster();
  await cluster.addApp('/web', HTTP_APP, { http: 0.97 });
  const aws = await startFunctions({}, (_name, stack) => ({
    ...stack,
    MARATHON_URL: cluster.marathon.url,
    UNDICI_NO_WASM_SIMD: '1',
  }));
  await aws.invoke('collect', SCHEDULED);
  expect(cluster.writes()).toEqual(['PUT /v2/apps/web {"instances":13}']);
});

it('a copy that is not built, and has no git URL to build from, says what to do', async () => {
  const copy = tempDir();
  for (const name of ['bin', 'package.json']) cpSync(name, join(copy, name), { recursive: true });
  expect(await launch(process.execPath, [join(copy, 'bin/pacer.js'), 'run']).done).toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringMatching(/^pacer: this copy is not built.*\n.*npm pack/),
  });
});
