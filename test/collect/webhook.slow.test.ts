import { expect, it } from 'vitest';
import { HTTP_APP, startCluster } from '../support/cluster.js';
import { SCHEDULED } from '../support/lambda/aws.js';
import { reply, serve } from '../support/servers.js';
import { startFunctions } from '../support/stack.js';

/** A cluster whose one app is scaled in every pass. */
async function growing() {
  const cluster = await startCluster();
  await cluster.addApp('/web', HTTP_APP, { http: 0.96 });
  return cluster;
}

it('reads the secret again after a failure, so a new URL needs no deploy', async () => {
  const hook = await serve(({ path }) => (path === '/new-s3cret' ? 'ok' : reply(410)));
  const cluster = await growing();
  const aws = await startFunctions({ ...cluster.env, PACER_CREDENTIALS: 'login' });
  for (const path of ['/old-s3cret', '/new-s3cret']) {
    aws.secrets.login = { webhook: hook.url + path };
    await aws.invoke('collect', SCHEDULED);
  }
  const failures = aws.metrics().filter(({ name }) => name === 'WebhookFailures');
  expect(failures.map(({ value }) => value)).toEqual([1, 0]);
  expect(aws.lines.join()).not.toContain('s3cret');
});

it('hears of an unreadable secret at the URL in the variable', async () => {
  const hook = await serve(() => 'ok');
  const cluster = await growing();
  const env = { ...cluster.env, PACER_CREDENTIALS: 'login', PACER_WEBHOOK_URL: hook.url };
  const aws = await startFunctions(env);
  await expect(aws.invoke('collect', SCHEDULED)).rejects.toThrow('does not exist');
  expect(hook.requests).toMatchObject([
    { body: expect.stringContaining('cannot read the Secrets') },
  ]);
});
