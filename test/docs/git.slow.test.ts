import { readFileSync, symlinkSync } from 'node:fs';
import { resolve } from 'node:path';
import { marked } from 'marked';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { MINUTE } from '../../lib/base/clock.js';
import { launch } from '../support/cli.js';
import { startCluster } from '../support/cluster.js';
import { folderWith } from '../support/files.js';
import { SCHEDULED } from '../support/lambda/aws.js';
import { describeWith } from '../support/needs.js';
import { tempDir } from '../support/servers.js';
import { startFunctions } from '../support/stack.js';
import { startLaptop } from '../support/stage.js';

const [settings, session, workflow, driftCheck] = marked
  .lexer(readFileSync('docs/git.md', 'utf8'))
  .filter(({ type }) => type === 'code')
  .map(({ text }) => `${text}\n`);

describeWith(['actionlint'], 'the workflow in docs/git.md', () => {
  it('passes actionlint', async () => {
    const cwd = folderWith({ 'pacer.yml': workflow });
    const { code, stdout } = await launch('actionlint', ['pacer.yml'], { cwd }).done;
    expect([code, stdout]).toEqual([0, '']);
  });
});

/** A stack with half an hour of history, and a runner that has checked out the page's file. */
async function startRunner() {
  const cluster = await startCluster();
  await cluster.addApp('/shop/web', {}, { http: 0.8 });
  await cluster.addApp('/shop/search', {}, { instances: 4 });
  const aws = await startFunctions({ MARATHON_URL: cluster.marathon.url });
  const { env, pacer } = await startLaptop(aws);
  const before = `apps:
    /ads/feed: { max: 3 }
    /shop/old: { max: 6 }
    /shop/web: { max: 20, http: 80% }`;
  await pacer(`apply ${folderWith({ 'before.yml': before })}`);
  for (let minute = -30; minute <= 0; minute++) {
    aws.clockAhead = minute * MINUTE;
    await aws.invoke('collect', SCHEDULED);
  }

  const cwd = folderWith({ 'pacer/shop.yml': settings });
  const bin = tempDir();
  symlinkSync(resolve('bin/pacer.js'), `${bin}/pacer`);
  const variables = {
    ...env,
    PATH: `${bin}:${process.env.PATH}`,
    GITHUB_REPOSITORY: 'shop/settings',
    GITHUB_SHA: '1a2b3c4',
    GITHUB_STEP_SUMMARY: `${cwd}/summary.md`,
  };
  const shell = (script) => launch('bash', ['-e', '-c', script], { cwd, env: variables }).done;
  /** Runs the workflow's pacer commands for this event, up to the first that fails. */
  const trigger = (event) =>
    shell(
      parse(workflow)
        .jobs.settings.steps.filter((step) => step.run?.startsWith('pacer'))
        .filter((step) => [undefined, `github.event_name == '${event}'`].includes(step.if))
        .map((step) => step.run)
        .join('\n'),
    );
  const stored = async () => (await pacer('export --json')).json().apps;
  return { cwd, pacer, shell, trigger, stored };
}

it('takes a file through a pull request and a merge, as docs/git.md says', async () => {
  const { cwd, pacer, shell, trigger, stored } = await startRunner();
  const before = await stored();

  for (const example of session.split('$ ').slice(1)) {
    const [command, ...lines] = example.split('\n');
    const { stdout } = await shell(command);
    for (const part of lines.join('\n').split('...\n')) expect(stdout).toContain(part);
  }

  folderWith({ 'pacer/other.yml': 'apps:\n  /shop/web: { max: 9 }\n' }, cwd);
  expect(await trigger('pull_request')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('pacer/shop.yml:2: error: /shop/web is already in'),
  });

  folderWith({ 'pacer/other.yml': 'apps: {}\n' }, cwd);
  const review = await trigger('pull_request');
  expect(review.code, review.stderr).toBe(0);
  expect(readFileSync(`${cwd}/summary.md`, 'utf8')).toMatch(/^\|.*\/shop\/web.*\|.*\d/m);
  expect(await stored()).toEqual(before);
  expect((await shell(driftCheck)).code).toBe(1);

  expect((await trigger('push')).code).toBe(0);
  expect(await stored()).toEqual({ '/ads/feed': { max: 3 }, ...parse(settings).apps });
  expect((await pacer('history /shop/web')).stdout).toContain('shop/settings@1a2b3c4');
  expect((await shell(driftCheck)).code).toBe(0);
});
