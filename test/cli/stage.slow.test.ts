import { readFileSync, writeFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { SCHEDULED } from '../support/lambda/aws.js';
import { reply, tempDir } from '../support/servers.js';
import { deployed, SECRET } from './stage.setup.js';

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

it('asks the stack how many agents are needed', async () => {
  const { pacer } = await deployed();
  // The stand-in's agents state no resources, which only the function can have found out.
  expect((await pacer('capacity --survive none')).stderr).toContain("show its agents' resources");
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
