import { expect, it } from 'vitest';
import { collect } from '../../lib/collect/collect.js';
import { slackMessage } from '../../lib/scale/record/notifications.js';
import { HTTP_APP, startCluster } from '../support/cluster.js';
import { SCHEDULED } from '../support/lambda/aws.js';
import { inProcessPacer } from '../support/pass.js';
import { reply, serve } from '../support/servers.js';
import { startFunctions } from '../support/stack.js';
import { certificateFor } from '../support/tls.js';

/** A cluster whose one app is scaled in every pass. */
async function growing() {
  const cluster = await startCluster();
  await cluster.addApp('/web', HTTP_APP, { http: 0.96 });
  return cluster;
}

const SCALED = { body: expect.stringContaining('/web: scaled from') };

it('trusts the private CA, and no other', async () => {
  const tls = certificateFor('IP:127.0.0.1');
  const hook = await serve(() => 'ok', tls);
  const cluster = await growing();
  const env = { PACER_WEBHOOK_URL: `${hook.url}/s3cret` };
  const { stderr } = await cluster.pacer('run', env);
  expect(stderr).toMatch(/the webhook failed: .*certificate/);
  expect(stderr).not.toContain('s3cret');

  await cluster.pacer('run', { ...env, PACER_CREDENTIALS: JSON.stringify({ ca: tls.cert }) });
  expect(hook.requests).toMatchObject([SCALED]);
});

it('takes its URL from the credentials, unless the variable has one', async () => {
  const hook = await serve(() => 'ok');
  const cluster = await growing();
  const run = (webhook, env = {}) =>
    cluster.pacer('run', { ...env, PACER_CREDENTIALS: JSON.stringify({ webhook }) });
  await run(` ${hook.url}/text `);
  await run({ url: `${hook.url}/object` });
  await run(`${hook.url}/text`, { PACER_WEBHOOK_URL: `${hook.url}/variable` });
  expect(hook.requests.map(({ path }) => path)).toEqual(['/text', '/object', '/variable']);

  const { stderr } = await run('ftp://hooks.invalid/s3cret');
  expect(stderr).toMatch(/PACER_CREDENTIALS is wrong \(webhook/);
  expect(stderr).not.toContain('s3cret');
});

it('hears of a refused DC/OS login at the URL in the credentials', async () => {
  const hook = await serve(() => 'ok');
  const dcos = await serve(() => reply(401));
  const cluster = await growing();
  const credentials = { dcos: { uid: 'pacer', password: 'wrong' }, webhook: hook.url };
  await cluster.pacer('run', {
    DCOS_URL: dcos.url,
    PACER_CREDENTIALS: JSON.stringify(credentials),
  });
  expect(hook.requests).toMatchObject([{ body: expect.stringContaining('Passes fail') }]);
});

it('counts a lost message about a failed pass too', async () => {
  const hook = await serve(() => reply(500));
  const marathon = await serve(() => reply(503));
  const aws = await startFunctions({ MARATHON_URL: marathon.url, PACER_WEBHOOK_URL: hook.url });
  await expect(aws.invoke('collect', SCHEDULED)).rejects.toThrow('answered 503');
  expect(aws.metrics()).toMatchObject([{ name: 'WebhookFailures', value: 1 }]);
});

/** Runs a pass, and gives the lines of its message below the sender's. */
async function linesOfPass({ context, skip }) {
  skip(60);
  const { notifications } = await collect(context, { dryRun: false });
  return slackMessage(notifications, 'Pacer').text.split('\n').slice(1);
}

it('puts trouble before 50 scalings, and the gravest first', async () => {
  const cluster = await startCluster();
  for (let index = 0; index < 50; index++) {
    await cluster.addApp(`/a${index}`, { ...HTTP_APP, PACER_MIN: '2' }, { instances: 1 });
  }
  await cluster.addApp('/y', { ...HTTP_APP, PACER_MAX: '10' }, { http: 0.9 });
  await cluster.addApp('/z', { PACER_MAX: 'many' });
  const lines = await linesOfPass(await inProcessPacer(cluster.env));
  expect([lines[0], lines[1], lines.at(-1)]).toEqual([
    expect.stringMatching(/^\/z: wrong-settings/),
    expect.stringMatching(/^\/y: over-target-at-max/),
    expect.stringMatching(/^\.\.\.and \d+ more/),
  ]);
});

it('tells each of 100 troubles once, in as many passes as that takes', async () => {
  const cluster = await startCluster();
  const ids = Array.from({ length: 100 }, (_, index) => `/app${index}`);
  for (const [index, id] of ids.entries()) {
    const labels = { ...HTTP_APP, PACER_MAX: index % 2 ? '1' : 'many', PACER_MIN: '1' };
    await cluster.addApp(id, labels, { instances: 1, http: 0.95 });
  }
  const pacer = await inProcessPacer(cluster.env);
  const told = [];
  for (let pass = 0; pass < 4; pass++) {
    told.push((await linesOfPass(pacer)).flatMap((line) => /^\/app\d+/.exec(line) ?? []));
  }
  expect(told.map(({ length }) => length)).toEqual([40, 40, 20, 0]);
  expect(told.flat().sort()).toEqual(ids.sort());
});
