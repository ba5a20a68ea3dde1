import { readFileSync } from 'node:fs';
import { expect, it, onTestFinished } from 'vitest';
import { TROUBLES } from '../../lib/decision/trouble.js';
import { startServer } from '../../lib/web/server.js';
import { ALARMS, alertFor, RULES } from '../support/alerts.js';
import { HTTP_APP, startCluster } from '../support/cluster.js';
import { inProcessPacer } from '../support/pass.js';
import { eventually, reply, serve } from '../support/servers.js';
import { startServing } from '../support/serving.js';

async function scraper(env) {
  const { get } = await startServing(['serve'], env);
  return async () => (await get('metrics')).text.split('\n');
}

it("has each app's team, its baseline, and what its launched tasks reserve", async () => {
  const cluster = await startCluster({ agents: [{ cpus: 12, mem: 64_000 }] });
  await cluster.addApp('/shop/web', HTTP_APP, { instances: 4, cpus: 1, mem: 512, http: 1.2 });
  await cluster.run();
  const big = { ...HTTP_APP, PACER_TEAM: 'Data', PACER_MIN: '5', PACER_BASELINE: '7' };
  const { app } = await cluster.addApp('/big', big, { instances: 1, cpus: 3, mem: 1024 });
  cluster.resize(app, 5);
  await cluster.addApp('/typo', { PACER_MAX: 'many', PACER_TEAM: 'Data' }, { instances: 0 });
  await cluster.run('', { PACER_SHADOW: 'true' });
  expect(await (await scraper(cluster.env))()).toEqual(
    expect.arrayContaining([
      'pacer_app_instances{app="/shop/web"} 6',
      'pacer_app_baseline_instances{app="/shop/web",team="shop"} 4',
      'pacer_app_baseline_cpus{app="/shop/web",team="shop"} 4',
      'pacer_app_reserved_cpus{app="/shop/web",team="shop"} 6',
      `pacer_app_reserved_memory_bytes{app="/shop/web",team="shop"} ${3 * 2 ** 30}`,
      'pacer_app_instances{app="/big"} 5',
      'pacer_app_reserved_cpus{app="/big",team="data"} 6',
      `pacer_app_baseline_memory_bytes{app="/big",team="data"} ${7 * 2 ** 30}`,
      'pacer_app_info{app="/typo",team="data"} 1',
    ]),
  );
});

it('shows refused orders, a lost message and a failing pass, and their end', async () => {
  const cluster = await startCluster();
  for (const id of ['/a', '/b']) await cluster.addApp(id, HTTP_APP, { http: 0.96 });
  let answer = reply(500);
  const env = { PACER_WEBHOOK_URL: (await serve(() => answer)).url };
  cluster.intercept = ({ method }) => (method === 'PUT' ? reply(403) : undefined);
  await cluster.run('', env);
  const scrape = await scraper(cluster.env);
  const expectLines = async (...lines) =>
    expect(await scrape()).toEqual(expect.arrayContaining(lines));
  await expectLines('pacer_apps_refused 2', 'pacer_webhook_failing 1', 'pacer_pass_failing 0');

  cluster.intercept = () => reply(403);
  await cluster.pacer('run', env);
  await expectLines('pacer_pass_failing 1');

  cluster.intercept = () => undefined;
  answer = 'ok';
  await cluster.run('', env);
  await expectLines(
    'pacer_apps_refused 0',
    'pacer_apps_scaled 2',
    'pacer_webhook_failing 0',
    'pacer_pass_failing 0',
  );
});

it.each([
  [503, 'pacer_mesos_leader_elected 0'],
  [401, 'pacer_mesos_check_failing 1'],
])('shows a master that answers %i', async (status, line) => {
  const cluster = await startCluster();
  const master = await serve(() => reply(status));
  const { context } = await inProcessPacer({ ...cluster.env, MESOS_URL: master.url });
  const server = await startServer(context, { host: '127.0.0.1', port: 0, watchesMesos: true });
  onTestFinished(server.stop);
  await eventually(async () =>
    expect(await (await fetch(`${server.url}metrics`)).text()).toContain(line),
  );
});

it('has every metric that an alert rule names', async () => {
  const cluster = await startCluster();
  await cluster.addApp('/typo', { PACER_MAX: 'many' });
  // No AWS answers here, so the pool has trouble too.
  const env = { ...cluster.env, PACER_AGENT_GROUPS: 'agents' };
  const { get } = await startServing(['serve', '--run'], env);
  const expressions = RULES.map(({ expr }) => expr).join(' ');
  const named = [...new Set(expressions.match(/\bpacer_\w+/g))];
  expect(named.length).toBeGreaterThan(10);
  await eventually(async () => {
    const served = (await get('metrics')).text.match(/^\w+/gm);
    expect(named.filter((name) => !served.includes(name))).toEqual([]);
  });
  for (const [, trouble] of expressions.matchAll(/app_trouble\{trouble="(.*?)"/g))
    expect(TROUBLES).toContain(trouble);
});

it('ships a rule for every alarm, except those of functions that only Lambda has', () => {
  const names = ALARMS.map(({ name }) => name);
  expect(names.filter((name) => !alertFor(name))).toEqual([
    'probe-fails',
    'probe-calls-fail',
    'monitor-silent',
  ]);
  const cited = RULES.flatMap(({ alert, annotations }) =>
    alert ? annotations.alarm.split(', ') : [],
  );
  expect(names).toEqual(expect.arrayContaining(cited));
  expect(JSON.parse(readFileSync('package.json', 'utf8')).files).toContain('prometheus');
});
