import { readCapacity } from '../../lib/cluster/capacity.js';
import { connect } from '../../lib/cluster/cluster.js';
import { parseApp } from '../../lib/cluster/parse-app.js';
import { readConfig } from '../../lib/config/config.js';
import { Room } from '../../lib/room/room.js';
import { modelOf } from '../model/setup.js';
import { network } from '../support/pass.js';
import { reply, serve } from '../support/servers.js';

/** One server that stands for both Marathon and the master. */
export async function reader(handle) {
  const { url, requests } = await serve(handle);
  const { cluster } = connect(readConfig({ MARATHON_URL: url, MESOS_URL: url }), network());
  return { requests, read: () => readCapacity(cluster, Date.now() + 20_000) };
}

export async function roomFrom(replies) {
  const { read } = await reader(({ path }) => replies[path]);
  return new Room(await read(), Date.now());
}

export function answer(model, { path }) {
  const { status, body } = path.startsWith('/v2')
    ? model.marathon('GET', path)
    : model.master(path);
  return reply(status, body);
}

/** A model cluster, with ways to read its room and its apps as Pacer does. */
export async function clusterOf(options, version = '1.10') {
  const made = modelOf(version, options);
  const { read, requests } = await reader((request) => answer(made.model, request));
  return {
    ...made,
    requests,
    room: async () => new Room(await read(), made.model.now()),
    placement: (id?) => parseApp(made.app(id)).placement(),
  };
}

export const placementOf = (fields = {}) =>
  parseApp({ id: '/web', version: 'v', instances: 0, cpus: 1, mem: 128, ...fields }).placement();

export const short = (amounts, quota?) => ({
  kind: 'resources',
  short: Object.entries(amounts).map(([resource, amount]) => ({ resource, amount })),
  ...(quota && { quota }),
});
export const constraint = (text) => ({ kind: 'constraint', text });
