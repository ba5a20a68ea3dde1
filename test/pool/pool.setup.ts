import { onTestFinished } from 'vitest';
import { Cluster } from '../../lib/cluster/cluster.js';
import { collect } from '../../lib/collect/collect.js';
import { inProcess } from '../../lib/collect/context.js';
import { notify } from '../../lib/collect/webhook.js';
import { readConfig } from '../../lib/config/config.js';
import { noteLostNews, runPool } from '../../lib/pool/pool.js';
import { loadDrains } from '../../lib/store/drains.js';
import { openStore } from '../../lib/store/open.js';
import { Table } from '../../lib/store/table.js';
import { AutoScaling } from '../model/auto-scaling.js';
import { Model } from '../model/model.js';
import { tempDir } from '../support/servers.js';

export const MINUTE = 60_000;
export const AGENT = { cpus: 4, mem: 16_384 };

/** The real passes and the real pool, from midnight on, over the models of a cluster and its groups. */
export async function pooled(env = {}, ...wanted) {
  let now = Date.UTC(2027, 2, 1);
  const clock = { now: () => now, sleep: async () => {}, after: () => () => {} };
  const model = new Model({ version: '1.10', clock, agents: [] });
  const aws = new AutoScaling(model);
  const groups = wanted.map((fields) => aws.addGroup({ agent: AGENT, ...fields }));
  const used = new Map();
  /** A task uses the share `cpu` of its app's CPUs, if the app has one. */
  function statistics(origin) {
    const agent = model.agents.find(({ address }) => origin.endsWith(address));
    const busy = [...(agent?.instances ?? [])].filter(({ app }) => app.cpu !== undefined);
    return JSON.stringify(
      busy.map(({ app, task: { id } }) => {
        const { at, seconds } = used.get(id) ?? { at: now, seconds: 0 };
        used.set(id, { at: now, seconds: seconds + (app.cpu * app.cpus * (now - at)) / 1000 });
        const times = { cpus_user_time_secs: used.get(id).seconds, cpus_system_time_secs: 0 };
        return { executor_id: id, statistics: { timestamp: now / 1000, ...times } };
      }),
    );
  }
  async function send({ origin, path, method = 'GET', body: sent = undefined }) {
    if (origin.includes('hook')) return pool.webhook(origin, sent);
    if (!/marathon|master/.test(origin)) return { status: 200, text: statistics(origin) };
    const { status, body } = origin.includes('marathon')
      ? model.marathon(method, path, sent)
      : model.master(path, sent);
    return { status, text: typeof body === 'string' ? body : JSON.stringify(body) };
  }
  const variables = {
    MARATHON_URL: 'marathon',
    MESOS_URL: 'master',
    PACER_STATE_DIR: tempDir(),
    PACER_AGENT_GROUPS: groups.map(({ name }) => name).join(),
    PACER_AGENT_SCALING: 'all',
    PACER_SURVIVE: 'none',
    ...env,
  };
  const store = await openStore(readConfig(variables), 'write');
  onTestFinished(() => store.close());
  function context() {
    const config = readConfig(variables);
    return inProcess({ config, clock, send, cluster: new Cluster(config, send, clock) }, store);
  }
  const table = () => new Table(store, clock, now + MINUTE);
  const runs = [];
  const pool = {
    model,
    aws,
    group: groups[0],
    groups,
    variables,
    context,
    store,
    table,
    runs,
    runsPasses: true,
    webhook: (_origin, _body) => ({ status: 200, text: '' }),
    run: () => runPool(context(), aws),
    drains: () => loadDrains(table()),
    /** Its count is `instances`, unless the labels say more. */
    addApp: (id, instances, labels = {}, fields = {}) =>
      model.addOldApp({
        id,
        instances,
        cpus: 1,
        mem: 64,
        labels: { PACER_MIN: String(instances), PACER_MAX: '100', ...labels },
        ...fields,
      }),
    addUnmanaged: (id, instances, fields = {}) =>
      pool.addApp(id, instances, {}, { labels: {}, ...fields }),
    /** Gives the last report. */
    async minutes(count = 1, until = () => false) {
      for (let minute = 0; minute < count && !(await until()); minute++) {
        now += MINUTE;
        const pass = pool.runsPasses && (await collect(context(), { dryRun: false }));
        if (pass) await notify(context(), pass.notifications ?? [], now);
        const run = await pool.run();
        await noteLostNews(context(), (await notify(context(), run.notifications, now)).lost);
        runs.push(run);
      }
      return runs.at(-1).report;
    },
    untilEmpty: () =>
      pool.minutes(40, async () => (await pool.drains()).some(({ step }) => step === 'empty')),
    untilDraining: () => pool.minutes(40, async () => (await pool.drains()).length > 0),
    calls: (call) => aws.calls.filter((one) => one.call === call),
    actions: (kind) =>
      runs.flatMap(({ report }) => report.actions).filter((action) => action.kind === kind),
    told: () => runs.flatMap(({ notifications }) => notifications).map(({ text }) => text),
  };
  return pool;
}

export const codes = (notes) => notes.map(({ code }) => code);
