import { expect } from 'vitest';
import { collect } from '../../lib/collect/collect.js';
import { codes } from '../support/cli.js';
import { startCluster } from '../support/cluster.js';
import { inProcessPacer } from '../support/pass.js';
import { serve } from '../support/servers.js';

export const vector = (value) => ({ data: { resultType: 'scalar', result: [0, String(value)] } });

/** Apps whose load, in instances at target, is `loadOf(index, minute)`. Prometheus reports it. */
export async function fleet(size, loadOf, { labels = {}, instances = 20 } = {}) {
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

export const all = (length, value) => Array(length).fill(value);
export const fallAt = (start) => (_index, minute) => (minute < start ? 20 : 0.4);
