import { readFileSync, writeFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { HTTP_APP, startCluster } from '../support/cluster.js';
import { SCHEDULED } from '../support/lambda/aws.js';
import { reply, serve, tempDir } from '../support/servers.js';
import { startFunctions } from '../support/stack.js';
import { startLaptop } from '../support/stage.js';

const SECRET = 's3cr3t-word';

async function deployed() {
  const cluster = await startCluster();
  const labels = { ...HTTP_APP, HAPROXY_0_AUTH: `realm:user:${SECRET}` };
  await cluster.addApp('/web', labels, { http: 0.97, env: { PASSWORD: SECRET } });
  await cluster.addApp('/other', {}, { instances: 2 });
  const aws = await startFunctions({
    MARATHON_URL: cluster.marathon.url.replace('//', `//pacer:${SECRET}@`),
  });
  const laptop = await startLaptop(aws);
  // The laptop's own variables name another cluster, which must be left alone.
  const elsewhere = await serve(() => ({}));
  laptop.env.MARATHON_URL = laptop.env.MESOS_URL = elsewhere.url;
  return { cluster, aws, elsewhere, ...laptop };
}

it('looks at the cluster through inspect, which writes nothing and shows no secret', async () => {
  const { cluster, aws, elsewhere, pacer } = await deployed();
  const expected = {
    'run --dry-run': { dryRun: true, apps: [{ id: '/web', outcome: 'would-scale', to: 13 }] },
    'explain web': { dryRun: { to: 13 }, store: 'DynamoDB table pacer-test-table' },
    check: { ok: true },
    'survey min=3': {
      apps: [{ id: '/other', needed: 3 }, { needed: 13 }],
      next: { command: expect.stringMatching(/^pacer --stage test .* && pacer --stage test /) },
    },
    'export --all': { apps: { '/other': { max: 4, shadow: true } } },
    kpis: { state: { leader: expect.stringContaining(cluster.master.address) } },
    agents: { agents: [{ id: cluster.agents[0].id }] },
    'top /other': { tasks: [{ app: '/other', cpuRate: expect.any(Number) }, {}] },
  };
  const ask = async ([command, answer]) => {
    const { code, stdout, stderr, json } = await pacer(`${command} --json`);
    expect([command, code, stderr]).toEqual([command, 0, '']);
    expect(json()).toMatchObject(answer);
    expect(stdout).not.toContain(SECRET);
  };
  await Promise.all(Object.entries(expected).map(ask));

  const { answer } = await aws.invoke('inspect', { question: 'apps', input: {} });
  expect(answer[0].labels).toEqual(HTTP_APP);
  expect(JSON.stringify(answer)).not.toContain(SECRET);
  const byInspect = aws.calls.filter(({ by }) => by === 'inspect');
  expect(byInspect.filter(({ action }) => !/^dynamodb:(.*Get|Query)/.test(action))).toEqual([]);
  expect([cluster.writes(), elsewhere.requests]).toEqual([[], []]);
});

it("edits the stack's table, checked against the apps, and reads what passes did", async () => {
  const { aws, elsewhere, pacer } = await deployed();
  expect(await pacer('set web min=60')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('PACER_MAX'),
  });
  expect((await pacer('pause /wbe')).stderr).toContain('did you mean /web');
  const file = `${tempDir()}/pacer.yml`;
  writeFileSync(file, 'apps:\n  /web: { max: 12 }\n');
  expect(await pacer(`apply ${file}`)).toMatchObject({ code: 0, stderr: '' });

  await aws.invoke('collect', SCHEDULED);
  // A flag wins over a variable.
  const status = await pacer('--stage test status --json', { PACER_TABLE: 'another' });
  expect(status.json().apps).toMatchObject([{ id: '/web', to: 12 }]);

  // An emergency pause must work without the function.
  aws.intercept = () => [404, { 'x-amzn-errortype': 'ResourceNotFoundException' }, '{}'];
  expect((await pacer('pause /web')).code).toBe(0);
  expect((await pacer('explain /web')).stderr).toContain('there is no function pacer-test-inspect');
  expect(elsewhere.requests).toEqual([]);
});

it('refuses what contradicts a stage, or would scale from the laptop', async () => {
  const { cluster, cloudFormation, pacer } = await deployed();
  const refusals = [
    ['status --table other', "--table can't be used with PACER_STAGE"],
    ['--stage test run --dry-run --marathon-url a:1', "--marathon-url can't be used with --stage"],
    ['status', "PACER_TABLE can't be used", { PACER_TABLE: 'other' }],
    [['--stage', '', 'status'], '--stage needs a name'],
    ['run', 'add --dry-run'],
    ['serve --run', 'leave out --run'],
    ['kpis -m 127.0.0.1:1', 'its own master'],
  ];
  for (const [command, message, env] of refusals) {
    const { code, stderr } = await pacer(command, env);
    expect([code, stderr]).toEqual([2, expect.stringContaining(message)]);
  }
  expect([cluster.marathon.requests, cloudFormation.requests]).toEqual([[], []]);
  expect((await pacer('--stage prod --region eu-west-2 status')).stderr).toContain(
    'there is no stack pacer-prod in eu-west-2',
  );
});

it('lets no caller choose a host or a path, and fails without an error of the function', async () => {
  const { cluster, aws, elsewhere, pacer } = await deployed();
  const [unlisted, listed, path] = await Promise.all([
    pacer(`agents --agent ${elsewhere.address}`),
    pacer(`agents --agent ${cluster.agents[0].address}`),
    pacer('survey http=80% http_path=/quit'),
  ]);
  expect([unlisted.stderr, elsewhere.requests]).toEqual([expect.stringContaining('no agent'), []]);
  expect(listed.code).toBe(0);
  expect([path.code, path.stderr]).toEqual([2, expect.stringContaining('http_path')]);

  // `invoke` would throw if Lambda had counted an error.
  for (const payload of [SCHEDULED, { question: 'dryRun', input: { dryRun: false } }, null]) {
    expect((await aws.invoke('inspect', payload)).error).toContain('refused the payload');
  }
  cluster.intercept = () => reply(401, { message: `${SECRET} is wrong` });
  const { code, stderr } = await pacer('run --dry-run');
  expect([code, stderr]).toEqual([1, expect.stringContaining('401: *** is wrong')]);
  expect([cluster.writes(), aws.metrics()]).toEqual([[], []]);
});

it("restores a backup into the stack's table, and takes it out again whole", async () => {
  const { cluster, pacer } = await deployed();
  await cluster.pacer('pause /web --reason moving');
  await cluster.run();
  const [up, down] = [`${tempDir()}/up.backup`, `${tempDir()}/down.backup`];
  await cluster.pacer(`backup ${up}`);
  expect((await pacer(`restore ${up}`)).code).toBe(0);
  expect((await pacer('status --json')).json().pauses).toMatchObject([{ reason: 'moving' }]);
  expect((await pacer(`backup ${down}`)).code).toBe(0);
  const itemsIn = (file) =>
    String(gunzipSync(readFileSync(file)))
      .split('\n')
      .slice(1)
      .sort();
  expect(itemsIn(down)).toEqual(itemsIn(up));
});
