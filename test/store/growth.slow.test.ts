import { execFileSync } from 'node:child_process';
import { expect, it } from 'vitest';
import { spawnPacer } from '../support/cli.js';
import { HTTP_APP, startCluster } from '../support/cluster.js';
import { eventually, serve } from '../support/servers.js';

async function withWebhook() {
  const cluster = await startCluster();
  await cluster.addApp('/web', HTTP_APP);
  const webhook = await serve(() => ({}));
  const told = () => webhook.requests.map(({ body }) => JSON.parse(body).text.split('\n')[1]);
  return { cluster, told, env: { ...cluster.env, PACER_WEBHOOK_URL: webhook.url } };
}

// A limit on the size of files makes writes fail as a full disk does, and needs no privileges.
it.runIf(process.platform === 'linux')('keeps watching while the disk is full', async () => {
  const { cluster, told, env } = await withWebhook();
  const { child, output, done } = spawnPacer('run --watch --json', {
    ...env,
    PACER_INTERVAL: '1s',
  });
  const limitFiles = (size) => execFileSync('prlimit', [`--pid=${child.pid}`, `--fsize=${size}:`]);
  await eventually(() => expect(output.stdout).toContain('/web'));
  limitFiles(1);
  await eventually(() => expect(output.stderr).toMatch(/(embedded store.*disk I\/O error.*){2}/s));
  limitFiles('unlimited');
  await eventually(() => expect(told()).toContain('Passes work again.'));
  expect(told().filter((line) => line.startsWith('Passes fail'))).toHaveLength(1);
  child.kill('SIGTERM');
  expect((await done).code).toBe(0);
  expect((await cluster.pacer('status --json')).json()).toMatchObject({
    failure: null,
    apps: [{ id: '/web' }],
  });
});
