import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { startCluster } from '../support/cluster.js';
import { reply, serve, tempDir } from '../support/servers.js';

async function onPrometheus(labels, fields) {
  const answer = { value: 0 };
  const server = await serve(() =>
    answer.down
      ? reply(503)
      : {
          status: 'success',
          warnings: answer.warnings,
          data: { resultType: 'scalar', result: [1, String(answer.value)] },
        },
  );
  const cluster = await startCluster();
  cluster.env.PACER_PROMETHEUS_URL = server.url;
  const common = { PACER_MAX: '40', PACER_DOWN_WINDOW: '0s', PACER_PROMETHEUS_QUERY: 'sum(work)' };
  const { app } = await cluster.addApp('/web', { ...common, ...labels }, fields);
  const decide = async (next) => {
    Object.assign(answer, next);
    return (await cluster.run()).apps[0];
  };
  return { cluster, app, answer, decide };
}

it.each([
  ['store 2 is down', 50, 20, true],
  ['store 2 is down', 300, 30, true],
  ['PromQL info: metric might not be a counter', 50, 14, false],
])(
  'with the warning "%s" and a sum of %d, goes from 20 to %d',
  async (warning, value, count, isQuoted) => {
    const { decide } = await onPrometheus({ PACER_PROMETHEUS: '10' }, { instances: 20 });
    const report = await decide({ value, warnings: [warning] });
    expect(report.to).toBe(count);
    expect(JSON.stringify(report.reasons).includes(warning)).toBe(isQuoted);
  },
);

describe('a mean utilization from Prometheus', () => {
  const MEAN = { PACER_PROMETHEUS_QUERY: 'avg(busy_ratio)' };

  it.each([
    [0.95, 10, 14],
    [0.35, 10, 7],
    [0.5, 8, 8],
    [0.1, 6, 10],
    [95, 10, 10],
  ])('of %d, with %d of 10 serving, gives %d', async (value, serving, count) => {
    const { app, decide } = await onPrometheus({ ...MEAN, PACER_PROMETHEUS: '70 %' });
    for (const task of app.tasks.slice(serving)) task.startedAt = new Date().toISOString();
    expect((await decide({ value })).to).toBe(count);
  });

  it('is shown as a percentage', async () => {
    const { cluster, answer } = await onPrometheus({ ...MEAN, PACER_PROMETHEUS: '70%' });
    answer.value = 0.7;
    expect((await cluster.pacer('run')).stdout).toContain('prometheus 70%/70%');
  });

  it('keeps one instance, since it could not wake the app', async () => {
    const labels = { ...MEAN, PACER_PROMETHEUS: '70%', PACER_MIN: '0' };
    const { decide } = await onPrometheus(labels, { instances: 0 });
    expect((await decide({ value: 0 })).to).toBe(1);
  });

  it('is warned of where the target is a number', async () => {
    const { cluster } = await onPrometheus({ ...MEAN, PACER_PROMETHEUS: '0.7' });
    const file = join(tempDir(), 'pacer.yml');
    writeFileSync(
      file,
      'apps: {/web: {max: 5, prometheus: 0.7, prometheus_query: avg(busy_ratio)}}',
    );
    for (const command of ['set /web prometheus=0.7', 'check', `check ${file}`, 'explain /web']) {
      const { stdout, stderr } = await cluster.pacer(command);
      expect(stdout + stderr, command).toContain('prometheus=70%');
    }
    const { stdout, stderr } = await cluster.pacer('set /web prometheus_query=sum(busy_ratio)');
    expect(stdout + stderr).not.toContain('70%');
  });
});

it.each([
  [{}, 0, 1],
  [{ PACER_HAPROXY_BACKEND: 'web_10001' }, 0, 1],
  [{ PACER_HAPROXY_BACKEND: 'gateway_80' }, 0, 0],
])('wakes an app that only its own backend could wake: %o', async (labels, instances, count) => {
  const balancer = await serve(() => reply(200, '# pxname,svname,stot,\ngateway_80,BACKEND,5,\n'));
  const cluster = await startCluster();
  await cluster.addApp(
    '/web',
    { PACER_MAX: '9', PACER_MIN: '0', PACER_HAPROXY: '50', ...labels },
    { instances },
  );
  const [report] = (await cluster.run('', { PACER_HAPROXY_URL: balancer.url })).apps;
  expect(report.to).toBe(count);
  expect(/marathon-lb drops/.test(report.reasons.at(-1).text)).toBe(count === 1);
});

it('leaves a gap in history, and no dip, when the leading signal fails once', async () => {
  const { cluster, decide } = await onPrometheus(
    { PACER_PROMETHEUS: '10', PACER_HTTP: '80%' },
    { http: 0.4 },
  );
  for (const down of [false, true, false]) await decide({ value: 100, down });
  const { points } = (await cluster.pacer('history /web --json')).json();
  expect(points.map(({ load, signal }) => [load, signal])).toEqual([
    [10, 'prometheus'],
    [null, undefined],
    [10, 'prometheus'],
  ]);
});
