import { expect, it } from 'vitest';
import { MIB } from '../../lib/base/limits.js';
import { probeTask } from '../../lib/collect/probe.js';
import { fitReport } from '../../lib/lambda/replies.js';
import { queryValue } from '../../lib/signals/prometheus.js';
import { HTTP_APP, startCluster } from '../support/cluster.js';
import { network } from '../support/pass.js';
import { reply, serve } from '../support/servers.js';
import { pour, serveRaw, why } from './large-replies.setup.js';

const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth);

it('refuses endless and deep replies and a gigantic label, and scales the other app', async () => {
  const cluster = await startCluster();
  const add = async (id, labels, port) => {
    const { app } = await cluster.addApp(id, labels, { instances: 2 });
    for (const task of port ? app.tasks : []) task.ports = [port];
  };
  cluster.agents[0].intercept = ({ socket }) => pour(socket);
  await add('/agent', { PACER_MAX: '5' });
  await add('/deep', HTTP_APP, (await serve(() => reply(200, nested(400_000)))).port);
  await add('/http', HTTP_APP, await serveRaw((socket) => socket.once('data', () => pour(socket))));
  await add('/label', { ...HTTP_APP, PACER_WARMUP: `1${' '.repeat(5 * MIB)}1` });
  await add('/name', { ...HTTP_APP, [`PACER_${'X'.repeat(MIB)}`]: '1' });
  const uwsgi = { PACER_MAX: '5', PACER_UWSGI: '80%', PACER_UWSGI_PROTOCOL: 'tcp' };
  await add('/uwsgi', uwsgi, await serveRaw((socket) => pour(socket, '')));
  await cluster.addApp('/web', HTTP_APP, { http: 0.97 });

  const report = await cluster.run();
  expect(Object.fromEntries(report.apps.map((app) => [app.id, why(app)]))).toMatchObject({
    '/agent': expect.stringContaining('over the limit of 16 MiB'),
    '/deep': expect.stringContaining('deeper than the limit of 64 levels'),
    '/http': expect.stringContaining('over the limit of 1 MiB'),
    '/label': expect.stringContaining('over the limit of 4096 characters'),
    '/name': expect.stringContaining('is not a setting'),
    '/uwsgi': expect.stringContaining('over the limit of 4 MiB'),
  });
  expect(JSON.stringify(report).length).toBeLessThan(10_000);
  expect(cluster.writes()).toEqual(['PUT /v2/apps/web {"instances":13}']);
});

it("refuses a query's reply that is far more than one series", async () => {
  const cluster = await startCluster();
  await cluster.addApp('/jobs', {
    PACER_MAX: '5',
    PACER_PROMETHEUS: '1',
    PACER_PROMETHEUS_QUERY: 'jobs',
  });
  const { url } = await serve(({ socket }) => pour(socket));
  expect(why((await cluster.run('', { PACER_PROMETHEUS_URL: url })).apps[0])).toContain(
    'over the limit of 1 MiB',
  );
});

it('refuses an endless list of apps', async () => {
  const cluster = await startCluster();
  cluster.intercept = ({ path, socket }) => (path === '/v2/apps' ? pour(socket) : undefined);
  expect(await cluster.pacer('run')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^pacer: .*Marathon.*over the limit of 128 MiB\n$/),
  });
});

it('fails only the app whose definition is deeply nested', async () => {
  const cluster = await startCluster();
  await cluster.addApp('/deep', { ...HTTP_APP, PACER_MIN: 'DEEP' });
  await cluster.addApp('/web', HTTP_APP, { http: 0.97 });
  const body = JSON.stringify({ apps: cluster.apps }).replace('"DEEP"', nested(100_000));
  cluster.intercept = ({ path }) => (path === '/v2/apps' ? reply(200, body) : undefined);
  await cluster.run();
  expect(cluster.writes()).toEqual(['PUT /v2/apps/web {"instances":13}']);
});

it('counts values, but not what is inside strings, and frees the budget after each reply', async () => {
  const bodies = {
    '/dense': `[${'0,'.repeat(510_000)}0]`,
    '/text': JSON.stringify({ note: '"[{,'.repeat(180_000), load: 0.5 }),
  };
  const { url } = await serve(({ path }) => reply(200, bodies[path]));
  const send = network();
  const probe = (path) =>
    probeTask(send, { signal: 'http', origin: url, path, field: 'load' }, Date.now() + 30_000);
  expect(await probe('/dense')).toEqual({ missing: 'reply is over the limit of 500000 values' });
  for (let round = 0; round < 80; round++) expect(await probe('/text')).toEqual({ value: 0.5 });
});

it.each([
  [0, { missing: 'the query matches no series' }],
  [1, { value: 2 }],
  [50_000, { missing: expect.stringContaining('gives 50000 series') }],
])('reads a query that gives %i series', async (count, sample) => {
  const text = JSON.stringify({
    data: { resultType: 'vector', result: Array(count).fill({ value: [1, '2'] }) },
  });
  expect(await queryValue(async () => ({ status: 200, text }), 'up', 0)).toEqual(sample);
});

it("fits collect's answer into an invoke, and keeps the apps that were scaled", () => {
  const reasons = [{ code: 'no-data', text: 'é'.repeat(600) }];
  const apps = Array.from({ length: 6000 }, (_, id) => ({
    id,
    outcome: id < 5990 ? 'held' : 'scaled',
    reasons,
  }));
  const fitted = fitReport({ apps });
  expect(Buffer.byteLength(JSON.stringify(fitted))).toBeLessThan(6_000_000);
  expect(fitted.apps.length + fitted.omittedApps).toBe(6000);
  expect(fitted.apps.slice(-10)).toEqual(apps.slice(-10));
  expect(fitReport({ apps: apps.slice(0, 5) })).toEqual({ apps: apps.slice(0, 5) });
});
