import { expect, onTestFinished } from 'vitest';
import { Cluster } from '../../lib/cluster/cluster.js';
import { collect } from '../../lib/collect/collect.js';
import { inProcess } from '../../lib/collect/context.js';
import { readConfig } from '../../lib/config/config.js';
import { loadDraining } from '../../lib/store/drains.js';
import { openStore } from '../../lib/store/open.js';
import { StoreError } from '../../lib/store/store.js';
import { Table } from '../../lib/store/table.js';
import { isReady } from '../model/instances.js';
import { clock } from '../support/clock.js';
import { startCluster } from '../support/cluster.js';
import { network } from '../support/pass.js';

const MINUTE = 60_000;
const HEALTH = [{ protocol: 'MESOS_HTTP', gracePeriodSeconds: 3600, intervalSeconds: 10 }];
/** Held at four instances, so that only a move changes the count. */
export const FIXED = { PACER_MIN: '4', PACER_MAX: '4', PACER_HTTP: '50%' };

/** Three agents under the real pass. `watch.effect` hears of each write and call, before and after. */
export async function draining({ env = {}, ...options } = {}) {
  const cluster = await startCluster({
    version: '1.10',
    agents: Array(3).fill({ cpus: 16 }),
    ...options,
  });
  const { model } = cluster;
  // An old Marathon may run on a new Mesos.
  model.traits = { ...model.traits, mesos: '1.11.0', hasDraining: true };
  const config = readConfig({ ...cluster.env, ...env });
  const store = await openStore(config, 'write');
  onTestFinished(() => store.close());

  const watch = { effect: (_what) => {}, isDead: false };
  const watched =
    (call, nameOf) =>
    async (...args) => {
      const name = nameOf(...args);
      const step = (when) => {
        if (name && !watch.isDead) watch.effect(`${when} ${name}`);
        if (watch.isDead) throw new StoreError('the process has died');
      };
      step('before');
      const result = await call(...args);
      step('after');
      return result;
    };
  const send = watched(network(), ({ method = 'GET', path }) => method !== 'GET' && path);
  const watchedStore = Object.assign(Object.create(store), {
    putIf: watched(store.putIf.bind(store), ({ pk, sk }) => pk !== 'cluster' && `${pk} ${sk}`),
    putMany: watched(store.putMany.bind(store), ([{ pk }]) => pk),
  });
  const context = inProcess(
    { config, clock, send, cluster: new Cluster(config, send, clock) },
    watchedStore,
  );

  const apps = [];
  const serving = (app) =>
    model.runOf(app).instances.filter((one) => !one.doomed && isReady(app, one, clock.now()));
  function look() {
    model.update();
    for (const one of apps) {
      one.fewest = Math.min(one.fewest, serving(one.app).length);
      one.most = Math.max(one.most, one.app.instances);
    }
  }
  const passes = [];
  async function minutes(count = 1, until = () => false) {
    for (let minute = 0; minute < count && !(await until()); minute++) {
      await clock.sleep(MINUTE + 1000);
      look();
      for (const one of apps) one.load.http = one.demand / Math.max(1, serving(one.app).length);
      watch.isDead = false;
      passes.push(await collect(context, { dryRun: false }).catch((error) => ({ error })));
      look();
    }
    return passes.at(-1);
  }
  const table = () => new Table(store, clock, clock.now() + 20_000);
  const stored = () => loadDraining(table());

  return {
    cluster,
    model,
    watch,
    store,
    passes,
    table,
    stored,
    minutes,
    agent: model.agents[0],
    /** `on` has the index of each task's agent. New tasks take two minutes to serve. */
    async add(id, labels, { on = [0, 0, 1, 2], demand = on.length / 2, ...fields } = {}) {
      const onlyOn = (index) => {
        for (const [at, agent] of model.agents.entries()) agent.active = at === index;
      };
      const timing = { startup: 2 * MINUTE };
      onlyOn(on[0]);
      const definition = { cpus: 1, healthChecks: HEALTH, instances: 1, timing, ...fields };
      const added = await cluster.addApp(id, labels, definition);
      for (const [count, index] of [...on.entries()].slice(1)) {
        onlyOn(index);
        model.change(added.app, { instances: count + 1 });
        await clock.sleep(10 * MINUTE);
        model.update();
        await clock.sleep(10 * MINUTE);
        model.update();
      }
      for (const agent of model.agents) agent.active = true;
      expect(added.app.tasks.map(({ slaveId }) => slaveId)).toEqual(on.map((n) => `agent-${n}`));
      apps.push({ ...added, timing, demand, fewest: on.length, most: on.length });
      return apps.at(-1);
    },
    async drain(name = 'agent-0') {
      const result = await cluster.pacer(`drain ${name}`);
      expect(result.code, result.stderr).toBe(0);
      return result;
    },
    untilEmpty: (most = 12) =>
      minutes(most, async () => (await stored()).drains.every(({ step }) => step === 'empty')),
    status: async () => (await cluster.pacer('status --json')).json(),
  };
}
