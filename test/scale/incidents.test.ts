import { describe, expect, it } from 'vitest';
import { collect } from '../../lib/collect/collect.js';
import { summarizeExternal } from '../../lib/signals/reading.js';
import { clockAhead, codes, pacer } from '../support/cli.js';
import { HTTP_APP, startCluster } from '../support/cluster.js';
import { passes, times } from '../support/deciding.js';
import { seedHistory } from '../support/history.js';
import { inProcessPacer } from '../support/pass.js';
import { serve, tempDir } from '../support/servers.js';

const MINUTE = 60_000;
const textOf = ({ reasons }) => reasons.map(({ text }) => text).join('; ');

/** A cluster, real passes a minute apart, and the built command on the same clock and store. */
async function world(options = {}, env = {}) {
  let running;
  const now = () => running?.context.clock.now() ?? Date.now();
  const cluster = await startCluster({ ...options, clock: { now } });
  running = await inProcessPacer({ ...cluster.env, ...env });
  async function run(minutes = 1) {
    let pass;
    for (let minute = 0; minute < minutes; minute++) {
      running.skip(60);
      cluster.model.update();
      pass = await collect(running.context, { dryRun: false });
    }
    return { ...pass, ...Object.fromEntries(pass.report.apps.map((app) => [app.id, app])) };
  }
  const command = (words) => cluster.pacer(words, { ...env, ...clockAhead(now() - Date.now()) });
  return { cluster, run, command, now };
}

describe('an app whose database hangs', () => {
  it('keeps its count, is in trouble, shows the hold as a step, and shrinks after a resume', async () => {
    const { cluster, run, command } = await world();
    const { app, load } = await cluster.addApp('/web', HTTP_APP, { instances: 20 });
    await run(11);
    load.http = 0.1;
    expect((await run(5)).notifications).toMatchObject([
      { text: expect.stringMatching(/^\/web: collapsed \(/) },
    ]);
    await run(3);
    expect(app.instances).toBe(20);
    expect(await command('status --trouble')).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/collapsed\s+at/),
    });
    const { steps } = (await command('explain /web --json')).json();
    expect(steps.find(({ rule }) => rule === 'collapse').count).toBe(20);
    expect(steps.map(({ rule }) => rule)).toEqual(
      expect.arrayContaining(['impossible value', 'one core', 'going back', 'over target at max']),
    );

    expect((await command('resume /web')).stdout).toContain('hold for the collapsed load of 1 app');
    await run(8);
    expect(app.instances).toBe(1);
    load.http = 1;
    expect((await run())['/web'].to).toBe(20);
  });

  it('is held in the replay of a report too', async () => {
    const env = { PACER_STATE_DIR: tempDir() };
    const pointAt = (pass) => ({
      ...(pass >= 60 && pass < 105 ? { load: 1, signal: 'http' } : { load: 16 }),
      instances: 20,
    });
    const settings = { max: '20', cpu: '80%', http: '70%' };
    await seedHistory(env, [{ id: '/web', passes: 120, pointAt, settings }]);
    const hours = async (words) =>
      (await pacer(`report --json${words}`, env)).json().totals.replayedInstanceHours;
    expect(await hours('')).toBeCloseTo(40, 1);
    expect(await hours(' collapse_hold=0s')).toBeLessThan(30);
  });
});

describe('cpu', () => {
  it('of one-thread tasks is replayed as a share of one core, also from before that was known', async () => {
    const env = { PACER_STATE_DIR: tempDir() };
    const reservation = { cpus: 2, mem: 256 };
    const pointAt = () => ({ load: 4, instances: 10 });
    await seedHistory(env, [{ id: '/web', passes: 120, pointAt, reservation }]);
    const { totals } = (await pacer('report --json cpu_cores=1', env)).json();
    expect(totals.replayedInstanceHours).toBeCloseTo(20, 1);
  });

  it('shows one-thread tasks through real passes', async () => {
    const { cluster, run } = await world();
    const { app, load } = await cluster.addApp('/web', { PACER_MAX: '30' }, { cpus: 2 });
    let last;
    for (let minute = 0; minute < 30; minute++) {
      load.cpu = Math.min(1, 8 / app.instances) / 2;
      last = await run();
    }
    expect([app.instances, codes(last['/web'])]).toEqual([10, ['within-tolerance', 'one-core']]);
  });

  it('that falls because the app got more cpus is no collapse', async () => {
    const { cluster, run } = await world();
    const { app, load } = await cluster.addApp('/web', { PACER_MAX: '30' }, { cpus: 0.25 });
    await run(12);
    [app.cpus, load.cpu] = [1, 0.2];
    expect((await run(6))['/web'].to).toBeLessThan(10);
  });

  it("takes a lone task's impossible value only from a second pass", async () => {
    const { cluster, run } = await world();
    const { load } = await cluster.addApp('/web', { PACER_MAX: '30' }, { instances: 1, cpus: 1 });
    const countAt = async (cpu) => {
      load.cpu = cpu;
      return (await run())['/web'];
    };
    await run(2);
    const doubted = await countAt(40);
    expect([doubted.to, codes(doubted)]).toEqual([1, ['first-sample']]);
    expect(textOf(doubted)).toContain('a second pass must confirm it');
    await countAt(0.8);
    expect([(await countAt(40)).to, (await countAt(40)).to]).toEqual([1, 3]);
  });

  it("names heavy throttling in a scale-in's reason", async () => {
    const { cluster, run } = await world();
    await cluster.addApp('/web', { PACER_MAX: '30', PACER_DOWN_WINDOW: '0s' }, { cpu: 0.3 });
    const [agent] = cluster.agents;
    let periods = 0;
    agent.intercept = (request) => {
      periods += 600;
      const { intercept } = agent;
      agent.intercept = () => undefined;
      const rows = agent.handle(request);
      agent.intercept = intercept;
      const throttling = { cpus_nr_periods: periods, cpus_nr_throttled: periods / 2 };
      return rows.map((row) => ({ ...row, statistics: { ...row.statistics, ...throttling } }));
    };
    const web = (await run(2))['/web'];
    expect([web.to, textOf(web)]).toEqual([7, expect.stringContaining('throttled in 50%')]);
  });
});

it("names a task that is full in a scale-in's reason", async () => {
  const { cluster, run } = await world();
  const labels = { ...HTTP_APP, PACER_DOWN_WINDOW: '0s' };
  const { app } = await cluster.addApp('/web', labels, { http: 0.2 });
  app.tasks[0].ports = [(await serve(() => ({ utilization: 1 }))).port];
  const web = (await run())['/web'];
  expect([web.to, textOf(web)]).toEqual([
    7,
    expect.stringContaining('one task is full (http at 100%)'),
  ]);
});

describe('an app that its owner stopped', () => {
  const evening = '2026-01-10T21:30:00.000Z';
  const asleepThen = 'schedule=2026-01-10..2026-01-10 UTC max=0';

  it.each([
    ['a schedule would have put it to sleep at that time', [asleepThen]],
    ['it may now sleep', ['min=0', 'prometheus=1', 'prometheus_query=up']],
  ])('stays stopped when %s', async (_name, pairs) => {
    const { url } = await serve(() => ({ data: { resultType: 'scalar', result: [0, '5'] } }));
    const { cluster, run, command } = await world({}, { PACER_PROMETHEUS_URL: url });
    const versionInfo = { lastScalingAt: evening, lastConfigChangeAt: evening };
    await cluster.addApp('/old', HTTP_APP, { instances: 0, versionInfo });
    await run();
    expect((await command(['set', '/old', ...pairs])).code).toBe(0);
    expect(codes((await run(2))['/old'])).toEqual(['suspended']);
  });

  it('stays stopped with min=0, unless it was deployed with a count of 0', () => {
    const extraReadings = [summarizeExternal('sqs', 10, [{ value: 30 }])];
    const settings = { min: 0, sqs: 10, sqs_queue: 'mail' };
    const countAfter = (lastConfigChangeAt) => {
      const next = passes({ signals: {}, extraReadings, settings });
      next({ instances: 3, lastConfigChangeAt: 1000 });
      return next({ instances: 0, lastScalingAt: 5 * MINUTE, lastConfigChangeAt }).count;
    };
    expect([countAfter(1000), countAfter(5 * MINUTE)]).toEqual([0, 3]);
  });
});

it.each([
  ['one of two queues is unreadable', [{ value: 0 }, { missing: 'access denied' }]],
  ['the result is partial', [{ value: 0, partial: 'a shard is down' }]],
])('takes a zero for no value, and wakes to the fallback, when %s', (_name, sources) => {
  const settings = { min: 0, sqs: 10, sqs_queue: 'a,b', fallback: 3 };
  const extraReadings = [summarizeExternal('sqs', 10, sources)];
  const results = passes({ signals: {}, extraReadings, settings }).repeat(6, { instances: 0 });
  expect(results).toEqual([
    ...times(5, { count: 0, codes: ['no-data'] }),
    { count: 3, codes: ['no-data', 'fallback'] },
  ]);
});

describe('a pause', () => {
  it('hides neither trouble nor a shortage, and takes no room from others', async () => {
    const { cluster, run, command } = await world({ agents: [{ cpus: 10, mem: 64_000 }] });
    const fields = { instances: 4, cpus: 1, http: 1 };
    const paused = { ...HTTP_APP, PACER_MIN: '9', PACER_PAUSED: 'true', PACER_PRIORITY: 'high' };
    await cluster.addApp('/paused', paused, fields);
    await cluster.addApp('/web', HTTP_APP, fields);
    const pass = await run();
    expect([pass['/paused'].to, pass['/web'].to, pass.room.shortage.cpus]).toEqual([4, 5, 3]);
    const status = await command('status --trouble --json');
    expect(status.code).toBe(1);
    expect(status.json().apps).toMatchObject([
      { id: '/paused', troubles: ['cluster-full', 'below-min'] },
    ]);
  });
});

describe('the outage guard', () => {
  async function tenApps(options = {}) {
    const made = await world(options);
    const loads = [];
    for (let index = 0; index < 10; index++) {
      const fields = { instances: 8, cpus: 1 };
      loads.push((await made.cluster.addApp(`/dev/${index}`, HTTP_APP, fields)).load);
    }
    return { ...made, loads };
  }

  it.each(['schedule=daily UTC max=1', 'schedule=daily UTC max=0', 'max=1'])(
    'takes no vote from apps that %s holds down',
    async (setting) => {
      const { cluster, run, command } = await tenApps();
      await run(11);
      await command(['set', '/dev/*', setting]);
      for (let minute = 0; minute < 5; minute++) expect((await run()).outageUntil).toBeUndefined();
      expect(cluster.apps.filter(({ instances }) => instances > 1)).toEqual([]);
    },
  );

  it('fails status --trouble, lets nobody give way, and lets a ceiling apply', async () => {
    const { cluster, run, command, loads } = await tenApps({ agents: [{ cpus: 84, mem: 64_000 }] });
    const web = await cluster.addApp('/web', HTTP_APP, { instances: 4, cpus: 1 });
    await command(['set', '/dev/*', 'priority=low', 'collapse_hold=0s']);
    await run(11);
    for (const load of loads) load.http = 0.05;
    expect((await run(3)).notifications).toMatchObject([
      { text: expect.stringContaining('only max and scheduled ceilings lower a count') },
    ]);
    expect((await command('status --trouble')).code).toBe(1);

    web.load.http = 2;
    await run(2);
    expect(cluster.writes()).toEqual([]);
    await command(['set', '/dev/0', 'schedule=daily UTC max=2']);
    expect((await run())['/dev/0'].to).toBe(2);
  });
});
