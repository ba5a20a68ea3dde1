import { expect, it } from 'vitest';
import { isSumOfRates } from '../../lib/signals/promql.js';
import { pacer } from '../support/cli.js';
import { startCluster } from '../support/cluster.js';
import { seedHistory } from '../support/history.js';
import { tempDir } from '../support/servers.js';

async function storeWith(...apps) {
  const env = { PACER_STATE_DIR: tempDir() };
  await seedHistory(env, apps);
  return (args) => pacer(args, env);
}
const reportOf = async (run, args = '') =>
  (await run(`report --json ${args}`.trim())).json().apps[0];

it.each([
  ['sum(rate(http_requests_total{app="web", path=~"/(a|b)}"}[5m]))', true],
  ['60 * sum by (app) (irate(a_total[1m])) + sum(increase(b[5m])) / 5 or vector(0)', true],
  ['sum(job:http_requests:rate5m)', true],
  ['sum(kafka_consumergroup_lag{group="rate(x[1m])"})', false],
  ['sum(increase(kafka_consumergroup_lag[5m]))', false],
  ['sum(jobs) / sum(rate(done_total[5m]))', false],
  ['sum(rate(seconds_sum[5m])) / sum(rate(seconds_count[5m]))', false],
  ['sum(rate(in_total[5m])) - sum(rate(out_total[5m]))', false],
  ['sum(jobs_ready)', false],
])('knows whether %s is a sum of rates', (query, expected) => {
  expect(isSumOfRates(query)).toBe(expected);
});

it('takes no saving and no advice from the lag of an oversized shadow app', async () => {
  const app = (id, prometheus_query) => ({
    id,
    passes: 600,
    pointAt: () => ({ load: 0.1, instances: 11, signal: 'prometheus', atTarget: true }),
    period: { shadow: true },
    settings: { max: '20', min: '2', shadow: 'true', prometheus: '100', prometheus_query },
  });
  const run = await storeWith(app('/lag', 'sum(lag)'), app('/rate', 'sum(rate(hits_total[1m]))'));
  expect(await reportOf(run, '/lag')).toMatchObject({
    replayedInstanceHours: null,
    advice: [],
    notes: expect.arrayContaining([
      { code: 'not-replayed', text: expect.stringContaining('may be a backlog') },
    ]),
  });
  expect((await reportOf(run, '/rate')).replayedInstanceHours).toBeCloseTo(20, -0.5);
});

it('lets a shadow app sleep by its schedule', async () => {
  const run = await storeWith({
    id: '/dev',
    passes: 1440,
    pointAt: () => ({ load: 0.5, instances: 2 }),
    settings: { max: '4', min: '2', shadow: 'true', schedule: '20:00-07:00 UTC max=0' },
  });
  expect((await reportOf(run)).replayedInstanceHours).toBeCloseTo(2 * 13, 0);
});

it('replays no instance that could not have launched', async () => {
  const run = await storeWith({
    id: '/stuck',
    passes: 600,
    pointAt: () => ({ load: 3.8, instances: 10, serving: 4, waiting: 6 }),
  });
  expect((await reportOf(run)).replayedInstanceHours).toBeCloseTo(40, 1);
});

it('reads a load by the target that it was recorded under', async () => {
  const run = await storeWith({
    id: '/web',
    passes: 600,
    pointAt: () => ({ load: 8, instances: 4, signal: 'haproxy', atTarget: true }),
    period: { terms: { haproxy: 50 } },
    settings: { max: '20', haproxy: '100' },
  });
  expect((await reportOf(run)).replayedInstanceHours).toBeCloseTo(40, 1);
});

it('leaves timed settings out of the replay and the advice', async () => {
  const cluster = await startCluster({ agents: [{ cpus: 100, mem: 100_000 }] });
  await cluster.addApp('/web', { PACER_MAX: '50', PACER_MIN: '2', PACER_SHADOW: 'true' });
  await seedHistory(cluster.env, [
    { id: '/web', passes: 600, pointAt: () => ({ load: 8, instances: 10 }) },
  ]);
  await cluster.pacer('set /web min=40 cpu=20% --for 2h');
  await cluster.run();
  const app = await reportOf(cluster.pacer);
  expect(app.shadow).toBe(true);
  expect(app.advice.filter(({ code }) => ['held-by-min', 'at-max'].includes(code))).toEqual([]);
  expect(app.replayedInstanceHours).toBeCloseTo(100, 0);
});

it('counts overloaded minutes by one measure in both rows of history --html', async () => {
  const run = await storeWith({
    id: '/web',
    passes: 300,
    pointAt: (pass) => ({ load: pass < 170 ? 5 : 3, instances: 5 }),
  });
  const { stdout } = await run('history web --html');
  expect(stdout).toMatch(/What happened<\/th><td[^>]*>[^<]*<\/td><td[^>]*>170</);
  expect(stdout).toMatch(/Fixed at 5<\/th><td[^>]*>[^<]*<\/td><td[^>]*>170</);
});
