import { describe, expect, it } from 'vitest';
import { collect } from '../../lib/collect/collect.js';
import { clockAhead, codes } from '../support/cli.js';
import { HTTP_APP, startCluster } from '../support/cluster.js';
import { inProcessPacer, putDamaged } from '../support/pass.js';
import { reply, serve } from '../support/servers.js';

const vector = (value) => ({ data: { resultType: 'scalar', result: [0, String(value)] } });

/** Apps whose load, in instances at target, is `loadOf(index, minute)`. Prometheus reports it. */
async function fleet(size, loadOf, { labels = {}, instances = 20 } = {}) {
  const cluster = await startCluster();
  let minute = 0;
  const prometheus = await serve(({ url }) => {
    const load = loadOf(Number(url.split('query=app')[1]), minute);
    return typeof load === 'number' ? vector(load) : load;
  });
  for (let index = 0; index < size; index++) {
    const own = { PACER_MAX: '50', PACER_PROMETHEUS: '1', PACER_PROMETHEUS_QUERY: `app${index}` };
    await cluster.addApp(`/app-${index}`, { ...own, ...labels }, { instances, http: 0.3 });
  }
  const env = { PACER_PROMETHEUS_URL: prometheus.url };
  const { context, pass } = await inProcessPacer({ ...cluster.env, ...env });
  const { clock } = context;
  const startedAt = Math.ceil(Date.now() / 60_000) * 60_000 + 1000;

  /** Runs the pass of each minute up to `last`, and says what the guard did in each. */
  async function runUntil(last) {
    const seen = [];
    for (; minute <= last; minute++) seen.push(await passAt(minute));
    return seen;
  }
  async function passAt(at) {
    const ahead = startedAt + at * 60_000 - Date.now();
    clock.now = () => Date.now() + ahead;
    const { report, outageUntil } = await collect(context, { dryRun: false });
    expect(report).toMatchObject({ skipped: false, apps: { length: size } });
    if (outageUntil) return 'outage';
    return report.apps.some((app) => codes(app).includes('outage')) ? 'hold' : 'quiet';
  }
  const counts = () => cluster.apps.map((app) => app.instances);
  return { cluster, store: context.store, runUntil, passAt, pass, counts };
}

const all = (length, value) => Array(length).fill(value);
const NO_WINDOW = { labels: { PACER_DOWN_WINDOW: '0' } };
const fallAt = (start) => (_index, minute) => (minute < start ? 20 : 0.4);

describe('an outage', () => {
  it('of 30 busy apps beside 30 idle ones holds at once, and is declared after two minutes', async () => {
    const load = (index, minute) => (index < 30 ? fallAt(10)(index, minute) : 0.01);
    const { runUntil, counts } = await fleet(60, load, NO_WINDOW);
    expect(await runUntil(13)).toEqual([...all(10, 'quiet'), 'hold', 'hold', 'outage', 'outage']);
    expect(counts().slice(0, 30)).toEqual(all(30, 20));
  });

  it('that reaches 30 apps over 12 minutes is held before the first down window ends', async () => {
    const load = (index, minute) => fallAt(15 + index * 0.4)(index, minute);
    const { runUntil, counts } = await fleet(30, load);
    expect((await runUntil(33)).slice(21)).toEqual(all(13, 'outage'));
    expect(counts()).toEqual(all(30, 20));
  });

  it('ends after 30 minutes, and the same fall does not start another', async () => {
    const { runUntil, counts } = await fleet(10, fallAt(10), NO_WINDOW);
    expect((await runUntil(54)).slice(12)).toEqual([...all(30, 'outage'), ...all(13, 'quiet')]);
    expect(counts()).toEqual(all(10, 1));
  });

  it('outlasts the resume that lifts a pause, and ends with the next', async () => {
    const { cluster, runUntil, counts } = await fleet(10, fallAt(10), NO_WINDOW);
    await runUntil(12);
    const pacer = (words) => cluster.pacer(words, clockAhead(13 * 60_000));
    expect((await pacer('status')).stdout).toContain('Outage: no app scales in until');
    await pacer('pause');
    expect((await pacer('resume')).stderr).toContain('the hold for an outage goes on');
    expect(await runUntil(13)).toEqual(['outage']);
    await pacer('resume');
    expect(await runUntil(14)).toEqual(['quiet']);
    expect(counts()).toEqual(all(10, 14));
  });

  it('outlasts damage to its stored item, and ends on time', async () => {
    const { store, runUntil } = await fleet(10, fallAt(10), NO_WINDOW);
    await runUntil(12);
    await putDamaged(store, 'cluster', 'outage');
    expect(await runUntil(44)).toEqual([...all(29, 'outage'), ...all(3, 'quiet')]);
  });

  it('lowers no count right after a pass whose clock was a day ahead', async () => {
    const { runUntil, passAt, cluster } = await fleet(10, fallAt(11));
    await runUntil(10);
    expect(await passAt(24 * 60 + 10)).toBe('quiet');
    // The usual load is forgotten with the records, so only the down window holds the counts.
    await runUntil(15);
    expect(cluster.writes()).toEqual([]);
  });

  it('that is over in two minutes holds, says why for one app too, and is never declared', async () => {
    const dip = (_index, minute) => (minute >= 10 && minute < 12 ? 5 : 20);
    const { cluster, runUntil, pass } = await fleet(10, dip, NO_WINDOW);
    expect((await runUntil(10)).at(-1)).toBe('hold');
    const [app] = (await pass({ dryRun: true, apps: ['/app-0'] })).apps;
    expect(app.reasons.at(-1).text).toContain('in case this is an outage');
    expect(await runUntil(13)).toEqual(['hold', 'quiet', 'quiet']);
    expect(cluster.writes()).toEqual([]);
  });
});

describe('the guard stays quiet', () => {
  it('when most tasks of every app start their warm-up again', async () => {
    const labels = { ...HTTP_APP, PACER_MIN: '5', PACER_WARMUP: '1h' };
    const { cluster, runUntil } = await fleet(10, () => 0, { labels, instances: 5 });
    await runUntil(10);
    for (const { tasks } of cluster.apps) {
      for (const task of tasks.slice(1)) task.startedAt = new Date().toISOString();
    }
    expect(await runUntil(13)).toEqual(all(3, 'quiet'));
  });

  const job = (every) => (index, minute) => (index < 12 && minute % every >= every - 3 ? 8 : 0.5);
  const batch = (_index, minute) => Math.max(0, 20 - ((minute + 30) % 60));
  const failsOnce = (_index, minute) => (minute === 11 ? reply(503) : 4);
  const twoSignals = { labels: HTTP_APP, instances: 4 };

  it.each([
    ['12 workers drain an hourly batch', 12, batch, 55],
    ['12 of 20 apps run a job every 15 minutes', 20, job(15), 34],
    ['12 of 20 apps run a job every hour', 20, job(60), 64],
    ['Prometheus fails once for ten apps on two signals', 10, failsOnce, 14, twoSignals],
    ['an evening halves the load every half hour', 10, (_, at) => 20 / 2 ** (at / 30), 70],
    ['nine apps fall', 9, fallAt(10), 12],
    ['ten of 31 busy apps fall', 31, (index, at) => (index < 10 && at >= 10 ? 0.4 : 20), 12],
    ['every app keeps a third of its load', 10, (_, at) => (at < 10 ? 18 : 6), 12],
    ['idle apps go silent', 10, (_, at) => (at < 10 ? 0.19 : 0), 12],
  ])('when %s', async (_name, size, load, minutes, options = {}) => {
    const { runUntil } = await fleet(size, load, options);
    expect(await runUntil(minutes)).toEqual(all(minutes + 1, 'quiet'));
  });
});
