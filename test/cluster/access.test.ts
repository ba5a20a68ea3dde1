import { execFileSync } from 'node:child_process';
import { generateKeyPairSync, verify } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { hurryTimeouts } from '../support/clock.js';
import { HTTP_APP, startCluster } from '../support/cluster.js';
import { describeWith } from '../support/needs.js';
import { inProcessPacer } from '../support/pass.js';
import { freePort, HANG, reply, serve, tempDir } from '../support/servers.js';

async function busyCluster(agents = 1) {
  const cluster = await startCluster({ agents });
  const { load } = await cluster.addApp(
    '/web',
    { ...HTTP_APP, PACER_MEMORY: '50%' },
    { http: 0.97, memory: 0.5 },
  );
  return Object.assign(cluster, { tasks: load });
}
const SCALED = { outcome: 'scaled', to: 13, signals: [{ measured: 10 }, { measured: 10 }] };
const logins = ({ requests }) => [...new Set(requests.map(({ headers }) => headers.authorization))];
const basic = (text) => `Basic ${btoa(text)}`;

describe('several addresses', () => {
  it('fail over past a dead, a leaderless and a hung one', async () => {
    hurryTimeouts(2);
    const cluster = await busyCluster();
    const [dead, leaderless, hung] = [
      `127.0.0.1:${await freePort()}`,
      await serve(() => reply(503)),
      await serve(() => HANG),
    ];
    const { apps } = await cluster.run('--interval 12s', {
      MARATHON_URL: `${dead}, ${leaderless.url},${hung.url},${cluster.marathon.url}`,
      MESOS_URL: `${dead},${cluster.master.address}`,
    });
    expect(apps).toMatchObject([SCALED]);
    expect(hung.requests).toHaveLength(1);
  });

  it('wait for a slow leader behind all of them', async () => {
    const cluster = await busyCluster();
    const slow = () =>
      serve(
        async (request) =>
          (await sleep(request.path === '/v2/apps' ? 3500 : 0)) ?? cluster.handleMarathon(request),
      );
    const MARATHON_URL = [await slow(), await slow(), await slow()].map(({ url }) => url).join();
    expect((await cluster.run('--interval 12s', { MARATHON_URL })).apps).toMatchObject([SCALED]);
  });

  it('never repeat an order that may have landed', async () => {
    const cluster = await busyCluster();
    const second = await serve(cluster.handleMarathon);
    cluster.intercept = ({ method }) => (method === 'PUT' ? reply(503) : undefined);
    await cluster.run('', { MARATHON_URL: `${cluster.marathon.url},${second.url}` });
    expect([cluster.writes().length, second.requests]).toEqual([1, []]);
  });
});

describe('redirects', () => {
  it("lead from a standby master to the leader, with the master's login", async () => {
    const cluster = await busyCluster();
    const standby = await serve(({ url }) =>
      reply(307, '', { location: `//${cluster.master.address}${url}` }),
    );
    expect((await cluster.run('', { MESOS_URL: `m:pw@${standby.address}` })).apps).toMatchObject([
      SCALED,
    ]);
    expect([cluster.master, cluster.agents[0], cluster.marathon].map(logins)).toEqual([
      [basic('m:pw')],
      [basic('m:pw')],
      [undefined],
    ]);
  });

  it('to a host that was not configured carry no login', async () => {
    const cluster = await busyCluster();
    const proxy = await serve(({ path }) =>
      reply(307, '', { location: cluster.marathon.url + path }),
    );
    expect((await cluster.run('', { MARATHON_URL: `m:pw@${proxy.address}` })).apps).toMatchObject([
      SCALED,
    ]);
    expect(logins(cluster.marathon)).toEqual([undefined]);
  });
});

it('gives Marathon, masters and agents each their own login, and tasks none', async () => {
  const cluster = await busyCluster();
  const roles = ['marathon', 'mesos', 'agent'];
  const PACER_CREDENTIALS = JSON.stringify(
    Object.fromEntries(roles.map((username) => [username, { username, password: 'pw' }])),
  );
  await cluster.run('', { PACER_CREDENTIALS });
  expect([cluster.marathon, cluster.master, cluster.agents[0], cluster.tasks].map(logins)).toEqual([
    ...roles.map((role) => [basic(`${role}:pw`)]),
    [undefined],
  ]);
});

it.each(['{"marathon": {"password": "hunter2"}}', '{"marathon": hunter2'])(
  'refuses the credentials %s without repeating them',
  async (text) => {
    const { code, stderr } = await (await busyCluster()).pacer('run', { PACER_CREDENTIALS: text });
    expect([code, stderr]).toEqual([2, expect.stringMatching(/^pacer: PACER_CREDENTIALS is /)]);
    expect(stderr).not.toContain('hunter2');
  },
);

async function startAdminRouter(cluster, admits, tls?) {
  const router = { issued: 0, token: undefined };
  const server = await serve((request) => {
    if (request.path === '/acs/api/v1/auth/login') {
      if (!admits(JSON.parse(request.body))) return reply(401, '<html>');
      router.token = `t${++router.issued}`;
      return { token: router.token };
    }
    if (request.headers.authorization !== `token=${router.token}`) return reply(401, '<html>');
    const [, service, path] = /^\/(service\/marathon|mesos|agent\/[^/]+)(.*)/.exec(request.path);
    const agent = cluster.agents.find(({ id }) => service === `agent/${id}`);
    return (agent?.handle ?? (service === 'mesos' ? cluster.handleMaster : cluster.handleMarathon))(
      {
        ...request,
        path,
      },
    );
  }, tls);
  const env = (credentials) => ({
    ...cluster.env,
    MARATHON_URL: '',
    DCOS_URL: server.url,
    PACER_CREDENTIALS: JSON.stringify(credentials),
  });
  return Object.assign(router, { env });
}

describe('DC/OS', () => {
  const hasPassword = ({ uid, password }) => uid === 'pacer' && password === 'pw';

  it('logs in with a password, and once more when the token is refused', async () => {
    const cluster = await busyCluster(5);
    const router = await startAdminRouter(cluster, hasPassword);
    const { passIn } = await inProcessPacer(router.env({ dcos: { uid: 'pacer', password: 'pw' } }));
    expect(await passIn(0)).toMatchObject(SCALED);
    router.token = 'revoked';
    expect((await passIn(60)).outcome).toBe('scaled');
    expect([router.issued, cluster.agents[0].requests, logins(cluster.tasks)]).toEqual([
      2,
      [],
      [undefined],
    ]);
  });

  it('says so when the password is wrong', async () => {
    const cluster = await busyCluster();
    const router = await startAdminRouter(cluster, hasPassword);
    const { code, stderr } = await cluster.pacer(
      'run',
      router.env({ dcos: { uid: 'pacer', password: 'no' } }),
    );
    expect([code, stderr]).toEqual([
      1,
      expect.stringMatching(/DC\/OS login at \S+ answered 401: check the credentials\n$/),
    ]);
  });

  it("logs in with a service account's secret as DC/OS makes it", async () => {
    const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
    const cluster = await busyCluster();
    const router = await startAdminRouter(cluster, ({ uid, token }) => {
      const [header, claims, signature] = token.split('.');
      const { uid: claimed, exp } = JSON.parse(Buffer.from(claims, 'base64url'));
      const signed = verify(
        'RSA-SHA256',
        Buffer.from(`${header}.${claims}`),
        publicKey,
        Buffer.from(signature, 'base64url'),
      );
      return signed && claimed === uid && exp - Date.now() / 1000 < 600;
    });
    const secret = {
      scheme: 'RS256',
      uid: 'pacer',
      private_key: privateKey.export({ type: 'pkcs1', format: 'pem' }),
    };
    expect((await cluster.run('', router.env(secret))).apps).toMatchObject([SCALED]);
  });

  describeWith(['openssl'], 'over TLS', () => {
    it('trusts a private CA only when given it', async () => {
      const dir = tempDir();
      const args =
        'req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=test -addext subjectAltName=IP:127.0.0.1';
      execFileSync('openssl', args.split(' '), { cwd: dir, stdio: 'ignore' });
      const [key, cert] = ['key', 'cert'].map((name) => readFileSync(`${dir}/${name}`, 'utf8'));
      const cluster = await busyCluster();
      const router = await startAdminRouter(cluster, hasPassword, { key, cert });
      const dcos = { uid: 'pacer', password: 'pw' };
      expect((await cluster.pacer('run', router.env({ dcos }))).stderr).toContain(
        'for a private CA',
      );
      expect((await cluster.run('', router.env({ dcos, ca: cert }))).apps).toMatchObject([SCALED]);
    });
  });
});
