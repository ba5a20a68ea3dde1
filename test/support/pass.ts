import { onTestFinished } from 'vitest';
import { systemClock } from '../../lib/base/clock.js';
import { Cluster } from '../../lib/cluster/cluster.js';
import { collect } from '../../lib/collect/collect.js';
import { inProcess } from '../../lib/collect/context.js';

import { readConfig } from '../../lib/config/config.js';
import { openNetwork } from '../../lib/http/network.js';
import { openStore } from '../../lib/store/open.js';
import { Table } from '../../lib/store/table.js';
import { clock } from './clock.js';

export function network() {
  const opened = openNetwork(clock);
  onTestFinished(opened.close);
  return opened.send;
}

/** Writes an item past Pacer's checks. Its body is not even JSON, unless `fields` says otherwise. */
export const putDamaged = (store, pk, sk, fields = {}) =>
  store.putMany([{ pk, sk, format: 1, body: '{', ...fields }], soon());

export const soon = () => ({ clock: systemClock, deadline: Date.now() + 30_000 });

/** The real pass in this process, over real sockets and the embedded store, on a clock that can jump ahead. */
export async function inProcessPacer(env, given = undefined) {
  const config = readConfig(env);
  const store = given ?? (await openStore(config, 'write'));
  onTestFinished(() => store.close());
  let ahead = 0;
  const own = { ...clock, now: () => clock.now() + ahead };
  const send = network();
  const cluster = new Cluster(config, send, own);
  const context = inProcess({ config, clock: own, send, cluster }, store);
  const pass = async (options = {}) =>
    (await collect(context, { dryRun: false, ...options })).report;
  return {
    context,
    pass,
    table: () => new Table(store, own, own.now() + 20_000),
    skip(seconds) {
      ahead += seconds * 1000;
    },
    /** Jumps ahead, runs a pass, and gives the first app's report. */
    async passIn(seconds) {
      ahead += seconds * 1000;
      return (await pass()).apps[0];
    },
  };
}
