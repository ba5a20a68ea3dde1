import fc from 'fast-check';
import { connect } from '../../lib/cluster/cluster.js';
import { readConfig } from '../../lib/config/config.js';
import { readPicture } from '../../lib/pool/picture.js';
import { StoredSettings } from '../../lib/settings/stored.js';
import { modelOf } from '../model/setup.js';
import { answer } from '../room/setup.js';
import { clock } from '../support/clock.js';
import { network } from '../support/pass.js';
import { serve } from '../support/servers.js';

export const MOVABLE = { PACER_MOVE: 'true' };

/** Gives a function that reads the picture of any model, through one server. */
export async function camera(variables = {}) {
  let shown;
  const { url } = await serve((request) => answer(shown, { path: request.url }));
  const config = readConfig({ MARATHON_URL: url, MESOS_URL: url, ...variables });
  const connection = connect(config, network());
  return (model, stored = new StoredSettings()) => {
    shown = model;
    return readPicture(connection, stored, clock.now() + 60_000);
  };
}

/** A model whose apps may be moved unless they say otherwise. `on` names the agent of each task. */
export async function clusterOf(agents, options = {}, version = '1.10') {
  const made = modelOf(version, { agents, ...options });
  const { model } = made;
  const read = await camera();
  function add({ on = undefined, ...fields }) {
    const next = [...(on ?? [])];
    model.onLaunch = () => {
      model.nextOffer = next.shift() ?? model.nextOffer;
    };
    model.onLaunch();
    return made.add({ labels: MOVABLE, ...(on && { instances: on.length }), ...fields });
  }
  return { ...made, add, picture: (stored?) => read(model, stored) };
}

const one = fc.constantFrom;
const rarely = (value, usual?) => one(usual, usual, usual, usual, usual, usual, usual, value);

const agent = fc.record({
  cpus: one(2, 4, 4, 8, 8),
  mem: one(2048, 8192, 8192),
  gpus: fc.oneof({ arbitrary: one(0), weight: 15 }, one(2)),
  ports: rarely([31_000, 31_003], [31_000, 32_000]),
  reserved: fc.oneof(rarely({ shop: { cpus: 2, mem: 512 } }, {}), rarely({ db: { cpus: 4 } }, {})),
  attributes: one({ rack: 'a' }, { rack: 'b' }, { rack: 'c' }, { rack: 'd' }),
  region: fc.constant('west'),
  zone: one('x', 'y', 'z'),
});
const CONSTRAINTS = [
  'hostname:UNIQUE',
  'hostname:MAX_PER:2',
  'hostname:GROUP_BY',
  'rack:UNIQUE',
  'rack:MAX_PER:2',
  'rack:GROUP_BY',
  '@zone:MAX_PER:3',
  '@zone:GROUP_BY:2',
  '@zone:GROUP_BY:3',
  'rack:CLUSTER',
  'rack:LIKE:[ab]',
  'rack:UNLIKE:a',
].map((text) => text.split(':'));
const app = fc.record({
  instances: fc.integer({ min: 1, max: 6 }),
  cpus: one(0.1, 0.5, 1, 1.5, 3),
  mem: one(64, 256, 700, 1800),
  acceptedResourceRoles: fc.oneof(rarely(['*']), rarely(['*', 'db'])),
  constraints: fc.oneof(fc.constant([]), fc.subarray(CONSTRAINTS, { minLength: 1, maxLength: 2 })),
  requirePorts: rarely(true, false),
  portDefinitions: fc.constant([{ port: 31_900 }]),
});

export const clusters = fc.record({
  version: one('1.10', '1.10', '1.11'),
  agents: fc.array(agent, { minLength: 3, maxLength: 12, size: 'max' }),
  apps: fc.array(app, { minLength: 1, maxLength: 7, size: 'max' }),
  role: one('*', 'shop'),
  quota: rarely({ shop: { cpus: 12 } }, {}),
  survive: one('none', 'none', 'agent', '@zone'),
  /** Which agent's offer comes first, launch after launch. A short list favours a few agents. */
  offers: fc.array(fc.nat(11), { minLength: 1, maxLength: 23 }),
});

/** Fills a model with one of `clusters`. Each app keeps only the instances that found an agent. */
export function populate(model, { apps, offers }) {
  let launches = 0;
  model.onLaunch = () => {
    model.nextOffer = offers[launches++ % offers.length];
  };
  for (const [index, fields] of apps.entries()) {
    const definition = { ...fields, id: `/app-${index}`, cmd: 'serve', labels: MOVABLE };
    let added = model.addOldApp(definition);
    while (added.tasks.length < added.instances) {
      model.removeApp(added);
      added = model.addOldApp({ ...definition, instances: added.instances - 1 });
    }
  }
}
