// Whoever can deploy can reach the same stack with `pacer --stage`. deploy-checks.test.ts compares
// its account and region with the framework's.

import { createHash } from 'node:crypto';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { HTTP_APP, startCluster } from '../support/cluster.js';
import { pacerAtHome, refusingAws, SHELL_KEYS, signerOf } from '../support/laptop.js';
import { startProxy } from '../support/proxy.js';
import { HANG, serve } from '../support/servers.js';
import { startFunctions } from '../support/stack.js';
import { startLaptop } from '../support/stage.js';
import { certificateFor } from '../support/tls.js';

it.each([
  ["a profile's region", 'west in us-west-2', '--stage prod', { AWS_DEFAULT_PROFILE: 'west' }],
  ["no other project's .env.prod", 'default in us-east-1', '--stage prod', {}],
  [
    'the default variables for a table',
    'work in eu-west-1',
    '--table pacer',
    { AWS_DEFAULT_PROFILE: 'work', AWS_DEFAULT_REGION: 'eu-west-1' },
  ],
])('uses %s', async (_, signer, flags, variables) => {
  const aws = await refusingAws();
  const files = { 'serverless.yml': 'service: shop', '.env.prod': 'AWS_PROFILE=work' };
  await pacerAtHome(`status ${flags}`, { ...variables, AWS_ENDPOINT_URL: aws.url }, files);
  expect(signerOf(aws.requests[0])).toBe(signer);
});

it('a profile with MFA gets a way out, which works', async () => {
  const aws = await refusingAws();
  const env = { AWS_PROD_PROFILE: 'guarded', AWS_REGION: 'eu-west-1', AWS_ENDPOINT_URL: aws.url };
  const { code, stderr } = await pacerAtHome('pause --stage prod', env);
  expect([code, aws.requests]).toEqual([1, []]);
  expect(stderr).toContain("the AWS profile 'guarded' needs an MFA code");
  expect(stderr).toContain("aws configure export-credentials --profile 'guarded' --format env");

  const exported = /; export (.*)/.exec(stderr)[1].split(' ');
  const advised = Object.fromEntries(exported.map((pair) => pair.split('=')));
  await pacerAtHome('pause --stage prod', { ...env, ...SHELL_KEYS, ...advised });
  expect(signerOf(aws.requests[0])).toBe('shell in eu-west-1');
});

describe('behind a proxy', () => {
  afterEach(() => vi.unstubAllEnvs());

  it.each(['HTTPS_PROXY', 'proxy'])('a pause goes through %s', async (name) => {
    const cluster = await startCluster();
    await cluster.addApp('/web', HTTP_APP, { http: 0.5 });
    const aws = await startFunctions({ MARATHON_URL: cluster.marathon.url });
    const [{ pacer, cloudFormation }, proxy] = [await startLaptop(aws), await startProxy()];
    expect(await pacer('pause /web', { [name]: proxy.url })).toMatchObject({ code: 0, stderr: '' });
    expect(new Set(proxy.asked)).toEqual(
      new Set([cloudFormation, aws].map(({ url }) => `CONNECT ${new URL(url).host}`)),
    );

    proxy.asked.length = 0;
    const direct = await pacer('status --json', { [name]: proxy.url, NO_PROXY: '127.0.0.1' });
    expect([direct.json().pauses.length, proxy.asked]).toEqual([1, []]);
  });

  it('a login by SSO goes through it', async () => {
    const [aws, proxy] = [await refusingAws(), await startProxy()];
    const roleCredentials = {
      accessKeyId: 'sso',
      secretAccessKey: 'secret',
      sessionToken: 'token',
      expiration: Date.now() + 3_600_000,
    };
    const sso = await serve(() => ({ roleCredentials }));
    const hash = createHash('sha1').update('https://sso.invalid/start').digest('hex');
    const token = { accessToken: 'token', expiresAt: new Date(roleCredentials.expiration) };
    await pacerAtHome(
      'status --stage prod --aws-profile sso',
      { AWS_ENDPOINT_URL: aws.url, AWS_ENDPOINT_URL_SSO: sso.url, HTTPS_PROXY: proxy.url },
      { [`.aws/sso/cache/${hash}.json`]: JSON.stringify(token) },
    );
    expect(proxy.asked).toEqual([`CONNECT ${sso.address}`, `CONNECT ${aws.address}`]);
    expect(signerOf(aws.requests[0])).toBe('sso in us-east-1');
  });

  it("trusts the framework's authorities, and no others", async () => {
    const tls = certificateFor('IP:127.0.0.1');
    const [aws, proxy] = [await refusingAws(tls), await startProxy()];
    for (const [variables, calls] of [
      [{ HTTPS_PROXY: proxy.url }, 0],
      [{ HTTPS_PROXY: proxy.url, cafile: 'ca.pem' }, 1],
      [{ HTTPS_PROXY: proxy.url, NO_PROXY: '*', HTTPS_CAFILE: 'ca.pem' }, 1],
      [{ HTTPS_CA: tls.cert.replaceAll('\n', '\\n') }, 1],
    ]) {
      const env = { AWS_ENDPOINT_URL: aws.url, ...variables };
      const { stderr } = await pacerAtHome('status --stage prod', env, { 'ca.pem': tls.cert });
      expect(aws.requests.splice(0), stderr).toHaveLength(calls);
    }
  });

  it('names a proxy that fails, without its password', async () => {
    const [aws, proxy, silent] = [await refusingAws(), await startProxy(), await serve(() => HANG)];
    silent.server.on('connect', (_, socket) => socket.on('error', () => {}));
    const failures = {
      [`me:s3cret@${proxy.address}`]: `the proxy ${proxy.address} answered 407`,
      'http://me:s3cret@127.0.0.1:1': 'cannot use the proxy 127.0.0.1:1',
      [`http://me:s3cret@${silent.address}`]: `the proxy ${silent.address}: no answer in time`,
      'socks5://me:s3cret@127.0.0.1:1': '_PROXY is wrong',
    };
    for (const [HTTPS_PROXY, message] of Object.entries(failures)) {
      const env = { AWS_ENDPOINT_URL: aws.url, HTTPS_PROXY };
      const { code, stderr } = await pacerAtHome('status --stage prod', env);
      expect([code, stderr]).toEqual([1, expect.stringContaining(message)]);
      expect(stderr).not.toContain('s3cret');
    }
    expect(aws.requests).toEqual([]);
  });

  it.each(['https', 'http'])(
    'a webhook on %s uses it, and the cluster does not',
    async (scheme) => {
      const tls = scheme === 'https' ? certificateFor('IP:127.0.0.1') : undefined;
      const [hook, proxy] = [await serve(() => ({}), tls), await startProxy()];
      const cluster = await startCluster();
      await cluster.addApp('/web', HTTP_APP, { http: 0.97 });
      await cluster.run('', {
        HTTP_PROXY: proxy.url,
        HTTPS_PROXY: proxy.url,
        PACER_CREDENTIALS: JSON.stringify({ webhook: `${hook.url}/hook?a=b`, ca: tls?.cert }),
      });
      expect(hook.requests).toMatchObject([
        { url: '/hook?a=b', body: expect.stringContaining('/web') },
      ]);
      expect(proxy.asked).toEqual([tls ? `CONNECT ${hook.address}` : `POST ${hook.url}/hook?a=b`]);
    },
  );
});
