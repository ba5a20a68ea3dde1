import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { loadPods } from '../../../lib/store/pods.js';
import { HTTP_APP, startCluster } from '../../support/cluster.js';
import { inProcessPacer } from '../../support/pass.js';
import { reply, tempDir } from '../../support/servers.js';

const IS_A_POD = '/shop/pod is a pod, and Pacer does not scale pods';
const isForPods = ({ path }) => path.startsWith('/v2/pods');

async function startWithPod() {
  const cluster = await startCluster();
  await cluster.addApp('/web', HTTP_APP);
  cluster.pods = [{ id: '/shop/pod', instances: 3, cpus: 2.1, mem: 1056 }];
  return cluster;
}

it('a survey shows a pod with its reservation, and counts none of it as a saving', async () => {
  const cluster = await startWithPod();
  const { apps, totals } = (await cluster.pacer('survey --json')).json();
  expect(apps[0]).toMatchObject({
    id: '/shop/pod',
    pod: true,
    scalable: false,
    instances: 3,
    reservedCpus: 6.3,
    reservedMem: 3168,
  });
  expect(totals).toMatchObject({ reservedCpus: 11.3, neededCpus: 11.3 });
  expect((await cluster.pacer('survey')).stdout).toContain('1 app and 1 pod, 1 managed');
  expect((await cluster.pacer('survey /shop/pod')).stdout).toMatch(
    /^\/shop\/pod +3 .* of 6.3 .* pod$/m,
  );
});

it('every command that is given a pod says that it is one', async () => {
  const cluster = await startWithPod();
  for (const command of [
    'set /shop/pod max=5',
    'check',
    'pause /shop/*',
    'resume /shop/pod',
    'explain /shop/pod',
    'run --dry-run --app /shop/pod',
    'top /shop/pod',
  ]) {
    const { stdout, stderr } = await cluster.pacer(command);
    expect(`${stdout} ${stderr}`.replace(/\s+/g, ' '), command).toContain(IS_A_POD);
  }
  await cluster.pacer('unset /shop/pod');
  expect((await cluster.pacer('check')).stdout).toContain('1 pod, which Pacer does not scale');
});

it('a settings file that names a pod is told so, apart from an id that is missing', async () => {
  const cluster = await startWithPod();
  const file = join(tempDir(), 'pacer.yml');
  writeFileSync(file, 'apps:\n  /shop/pod: { max: 5 }\n  /gone: { max: 5 }\n');
  for (const command of [`report --settings ${file}`, `apply ${file}`]) {
    const { stderr } = await cluster.pacer(command);
    expect(stderr, command).toContain(IS_A_POD);
    expect(stderr, command).toMatch(/has no app for \/gone$/m);
    expect(stderr, command).not.toContain('no app for /shop/pod');
  }
});

it('passes note the pods once in a quarter of an hour, and forget those that have gone', async () => {
  const cluster = await startWithPod();
  const { passIn, table } = await inProcessPacer(cluster.env);
  await passIn(0);
  expect(await loadPods(table())).toEqual([
    { id: '/shop/pod', instances: 3, cpus: 6.3, mem: 3168 },
  ]);
  cluster.pods = [];
  for (let minute = 0; minute < 16; minute++) await passIn(minute === 0 ? 1 : 60);
  expect(await loadPods(table())).toEqual([]);
  expect(cluster.marathon.requests.filter(isForPods).length).toBeOneOf([2, 3]);
});

it.each([200, 403, 404, 500])(
  'a Marathon that gives no pods, with %i, costs a pass nothing',
  async (status) => {
    const cluster = await startWithPod();
    cluster.intercept = (request) => (isForPods(request) ? reply(status, []) : undefined);
    const { pass, table } = await inProcessPacer(cluster.env);
    const { error, apps } = await pass();
    expect([error, apps[0].signals[0].value]).toEqual([undefined, expect.closeTo(0.8)]);
    expect(await table().get({ pk: 'cluster', sk: 'pods' })).toBeUndefined();

    const survey = (await cluster.pacer('survey --json')).json();
    expect([survey.apps.length, survey.podsUnknown ?? false]).toEqual([
      1,
      [403, 500].includes(status),
    ]);
    expect((await cluster.pacer('set /shop/pod max=5')).stderr).toContain('Marathon has no app');
  },
);

it('a pass scales and is recorded although Marathon never answers about pods', async () => {
  const cluster = await startCluster();
  await cluster.addApp('/web', HTTP_APP, { http: 0.96 });
  cluster.intercept = (request) => (isForPods(request) ? new Promise(() => {}) : undefined);
  const { error, apps } = await cluster.run('', { PACER_INTERVAL: '10s' });
  expect([error, apps[0].to]).toEqual([undefined, 12]);
  expect((await cluster.pacer('status --json')).json().apps).toMatchObject([{ to: 12 }]);
});

it('a report shows the pods that a pass saw, without asking Marathon', async () => {
  const cluster = await startWithPod();
  await cluster.run();
  cluster.intercept = () => reply(503);
  const file = join(tempDir(), 'report.html');
  const { stdout } = await cluster.pacer(['report', '--html', file]);
  const line = 'Not scalable, and in no total: 1 pod, now reserving 6.3 CPUs and 3.1 GiB.';
  expect(stdout).toContain(line);
  expect(stdout).toMatch(/^\/shop\/pod +3 +6.3 +3.1$/m);
  expect(readFileSync(file, 'utf8')).toContain(line);
  expect((await cluster.pacer('report --json')).json().pods).toEqual([
    { id: '/shop/pod', scalable: false, instances: 3, reservedCpus: 6.3, reservedMem: 3168 },
  ]);
  expect((await cluster.pacer('report /web --json')).json().pods).toEqual([]);
  expect((await cluster.pacer('report /shop/pod')).stderr).toContain(IS_A_POD);
});
