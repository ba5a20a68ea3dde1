import { mkdirSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { pacer } from '../../support/cli.js';
import { HTTP_APP, startCluster } from '../../support/cluster.js';
import { folderWith } from '../../support/files.js';
import { eventually, tempDir } from '../../support/servers.js';
import { startServing } from '../../support/serving.js';

const entry = (id, settings = 'max: 20') => `apps:\n  ${id}: { ${settings} }\n`;
const BEFORE = ['/ads/old', '/shop/*', '/shop/old', '/shopping'];

async function clusterWithSettings() {
  const cluster = await startCluster();
  for (const id of BEFORE) await cluster.pacer(`set ${id} max=30`);
  const ids = async () => Object.keys((await cluster.pacer('export --json')).json().apps).sort();
  return Object.assign(cluster, { ids });
}

describe('a folder of settings files', () => {
  it('stands for every YAML and JSON file below it that is not hidden, each once', async () => {
    const folder = folderWith({
      'a.yml': entry('/a'),
      'team b/B.YAML': entry('/b'),
      'team b/c.json': '{"apps": {"/c": {"max": 3}}}',
      'README.md': 'Ask before you edit.',
      'a.yml~': entry('/a'),
      '.github/workflows/pacer.yml': 'on: push',
      // A mounted volume keeps its files in a hidden folder, and links to them.
      '..data/d.yml': entry('/d'),
    });
    symlinkSync('..data/d.yml', `${folder}/d.yml`);
    symlinkSync('..', `${folder}/team b/up`);
    const cluster = await startCluster();
    const { changes } = (await cluster.pacer(`apply ${folder} ${folder}/a.yml --json`)).json();
    expect(changes.map(({ scope }) => scope)).toEqual(['/a', '/d', '/b', '/c']);
  });

  it.each(['check', 'apply'])(
    'may have an id only once, and %s names both places',
    async (verb) => {
      const folder = folderWith({ 'a.yml': entry('/web'), 'b.yml': `# Ours\n${entry('web/')}` });
      const cluster = await clusterWithSettings();
      const { code, stdout, stderr } = await cluster.pacer(`${verb} ${folder}`);
      expect([code, await cluster.ids()]).toEqual([1, BEFORE]);
      expect(stdout + stderr).toContain(
        `${folder}/b.yml:3: error: /web is already in ${folder}/a.yml:2: keep one`,
      );
    },
  );

  it('is checked as one set, whatever is wrong with another file', async () => {
    const folder = folderWith({
      'all.yml': entry('/*', 'max: 5'),
      'broken.yml': 'apps: [',
      'shop.yml': entry('/shop/web', 'min: 9'),
    });
    expect((await pacer(`check ${folder} --json`)).json().findings).toMatchObject([
      { file: `${folder}/broken.yml` },
      { file: `${folder}/shop.yml`, line: 2, message: expect.stringContaining('is above max') },
    ]);
  });

  it('has a fault only in the file that causes it, not in each that covers the app', async () => {
    const cluster = await startCluster();
    await cluster.addApp('/web', {});
    const folder = folderWith({
      'all.yml': entry('/*', 'tolerance: 5%'),
      'web.yml': entry('/web', 'min: 9, max: 5'),
    });
    expect((await cluster.pacer(`apply ${folder}`)).stderr).toContain('web.yml has 1 fault');
  });

  it('is refused when it has too many files', async () => {
    const folder = folderWith(
      Object.fromEntries(Array.from({ length: 10_001 }, (_, index) => [`${index}.txt`, ''])),
    );
    expect((await pacer(`check ${folder}`)).stderr).toContain('over the limit of 10000 files');
  });

  it('is followed by serve, which keeps the settings if the files vanish', async () => {
    const cluster = await startCluster();
    const folder = folderWith({ 'a.yml': entry('/a'), 'b.yml': entry('/b') });
    const apps = async () => (await cluster.pacer('export --json')).json().apps;
    const { child, output } = await startServing(['serve', '--settings', folder], cluster.env);
    await cluster.pacer('set /a max=7');

    renameSync(`${folder}/a.yml`, `${folder}/moved.yml`);
    rmSync(`${folder}/b.yml`);
    child.kill('SIGHUP');
    await eventually(() => expect(output.stdout).toContain('Reloaded'));
    expect(await apps()).toEqual({ '/a': { max: 7 } });

    await cluster.pacer('set /a max=20');
    rmSync(`${folder}/moved.yml`);
    child.kill('SIGHUP');
    await eventually(() => expect(output.stderr).toContain('The last good settings stay'));
    expect(await apps()).toEqual({ '/a': { max: 20 } });
  });
});

describe('apply --prune', () => {
  it.each([
    ['FILE --prune', ['/shop/web']],
    ['--prune FILE', ['/shop/web']],
    ['--prune FOLDER', ['/shop/web']],
    ['FILE --prune /shop/*', ['/ads/old', '/shop/web', '/shopping']],
    ['--prune shop/* FOLDER', ['/ads/old', '/shop/web', '/shopping']],
    ['FILE --prune /ads/* --prune=/shopping', ['/shop/*', '/shop/old', '/shop/web']],
  ])('as "%s" leaves %j', async (words, left) => {
    const cluster = await clusterWithSettings();
    const folder = folderWith({ 'shop.yml': entry('/shop/web') });
    await cluster.pacer(
      `apply ${words.replace('FILE', 'FOLDER/shop.yml').replace('FOLDER', folder)}`,
    );
    expect(await cluster.ids()).toEqual(left);
  });

  it.each([
    ['@/empty --prune', 'has no .yml, .yaml or .json file'],
    ['--prune @/empty', 'has no .yml, .yaml or .json file'],
    ['@/good @/empty --prune', 'has no .yml, .yaml or .json file'],
    ['@/goood --prune', 'no such file or folder'],
    ['@/good @/goood --prune', 'no such file or folder'],
    ['@/blank --prune', 'a settings file has "apps:"'],
    ['@/linked --prune', 'linked/ads: no such file or folder'],
    ['--prune', 'name a settings file'],
    ['--prune /shop/*', 'cannot read /shop/*'],
    ['@/good --prune=', 'is not an app id or a pattern'],
    ['--prune @/blank @/good', 'looks like a file or a folder'],
    ['--prune mistyped.yml @/good', 'looks like a file or a folder'],
    ['@/good --prune --exit-code', 'needs --dry-run'],
  ])('as "%s" changes nothing', async (words, message) => {
    const cluster = await clusterWithSettings();
    const folder = folderWith({
      'good/a.yml': entry('/a'),
      'linked/a.yml': entry('/a'),
      'blank/a.yml': '',
    });
    mkdirSync(`${folder}/empty`);
    symlinkSync(`${tempDir()}/gone`, `${folder}/linked/ads`);
    const { code, stderr } = await cluster.pacer(`apply ${words.replaceAll('@', folder)}`);
    expect([code > 0, await cluster.ids()]).toEqual([true, BEFORE]);
    expect(stderr).toContain(message);
  });

  it('warns of a pattern that matches nothing', async () => {
    const cluster = await clusterWithSettings();
    const folder = folderWith({ 'a.yml': entry('/a') });
    const { warnings } = (await cluster.pacer(`apply ${folder} --prune /shop --json`)).json();
    expect(warnings).toContain('--prune /shop matches no id in the store or in the files');
  });

  it('names the id whose removal would break an app', async () => {
    const cluster = await startCluster();
    await cluster.addApp('/web', HTTP_APP);
    await cluster.pacer('set /web max=90');
    await cluster.pacer('set /web min=60 --for 1h');
    const { stderr } = await cluster.pacer(`apply ${folderWith({ 'a.yml': 'apps: {}' })} --prune`);
    expect(stderr).toMatch(/^error: without the settings of \/web, \/web: min="60"/);
  });
});

it('exits 1 from a dry run with --exit-code only while the store differs', async () => {
  const cluster = await clusterWithSettings();
  const apply = `apply ${folderWith({ 'a.yml': entry('/a') })}`;
  const codeOf = async (flags) => (await cluster.pacer(`${apply} --dry-run${flags}`)).code;
  expect([await codeOf(''), await codeOf(' --exit-code')]).toEqual([0, 1]);
  await cluster.pacer(apply);
  expect([await codeOf(' --exit-code'), await codeOf(' --exit-code --prune')]).toEqual([0, 1]);
});

it('keeps the reason in the history of what it stores and what it prunes', async () => {
  const cluster = await startCluster();
  await cluster.addApp('/web', HTTP_APP);
  await cluster.pacer('set /* tolerance=5%');
  await cluster.run();
  const folder = folderWith({ 'a.yml': entry('/web') });
  await cluster.pacer(['apply', folder, '--prune', '--reason', 'Winter sale']);
  const { changes } = (await cluster.pacer('history /web --json')).json();
  expect(changes.map(({ text }) => text)).toEqual(
    expect.arrayContaining(['+ max=20: Winter sale', '- tolerance=5%: Winter sale']),
  );
});
