import { get as httpGet } from 'node:http';
import { json } from 'node:stream/consumers';
import { createGunzip } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { HTTP_APP, startCluster } from '../support/cluster.js';
import { capture, describeWith } from '../support/needs.js';
import { ramlAt } from './raml.js';
import { MINUTE, modelOf } from './setup.js';
import { TRAITS, VERSIONS } from './versions.js';

/** Running, staging and waiting instances, on agents that have something of everything. */
function busyCluster(version) {
  const agent = { cpus: 2, region: 'west', zone: 'a', reserved: { shop: { cpus: 1 } } };
  const setup = modelOf(version, { agents: [agent, agent] });
  const checks = { healthChecks: [{ protocol: 'HTTP' }], readinessChecks: [{ name: 'warm' }] };
  setup.add({ instances: 2, ...checks }, { pull: MINUTE });
  const accepted = setup.put({ instances: 6 }).body;
  return { ...setup, accepted };
}

const source = process.env.CLONE_OF_MARATHON;
if (!source) {
  process.stderr.write('Skipping "Marathon\'s RAML types": CLONE_OF_MARATHON is not set\n');
}

describe.skipIf(!source).each(VERSIONS)("Marathon %s's RAML types", (version) => {
  const faultsOf = ramlAt(source, `v${TRAITS[version].marathon}`);

  it('describe the queue, with its apps', () => {
    const { queue } = busyCluster(version).get('/v2/queue');
    expect(queue).toHaveLength(1);
    expect(faultsOf('queue.raml', 'Queue', { queue })).toEqual([]);
    expect(faultsOf('queue.raml', 'Queue', { queue: [{ ...queue[0], count: '1', x: 1 }] })).toEqual(
      ['.queue[].count is no number', '.queue[].x is not declared'],
    );
  });

  // 1.4 has no types for these.
  it.skipIf(version === '1.4')('describe tasks and an accepted order', () => {
    const { app, accepted } = busyCluster(version);
    expect(app().tasks).toHaveLength(4);
    expect(faultsOf('task.raml', 'Task[]', app().tasks)).toEqual([]);
    expect(faultsOf('deploymentResult.raml', 'DeploymentResult', accepted)).toEqual([]);
  });

  it.runIf(version === '1.10')('describe the list of apps', () => {
    const { get, wait } = busyCluster(version);
    wait(MINUTE);
    const list = get('/v2/apps?embed=apps.tasks&embed=apps.readiness');
    expect(faultsOf('app.raml', 'AppList', list)).toEqual([]);
  });
});

/** Every path in some JSON with its type, such as `.tasks[].id string`. */
function shapeOf(value, path = '') {
  if (Array.isArray(value)) return value.flatMap((item) => shapeOf(item, `${path}[]`));
  if (value === null) return [];
  if (typeof value !== 'object') return [`${path} ${typeof value}`];
  return Object.entries(value).flatMap(([key, inner]) => shapeOf(inner, `${path}.${key}`));
}

function unrecorded(reply, recorded) {
  const known = new Set(recorded.flatMap((one) => shapeOf(one)));
  expect(shapeOf(reply).length).toBeGreaterThan(5);
  return [...new Set(shapeOf(reply))].filter((path) => !known.has(path));
}

const appsIn = (group) => [...group.apps, ...(group.groups ?? []).flatMap(appsIn)];

describeWith(['../shared'], 'each field of a reply is in a recorded one, with its type', () => {
  it('apps and tasks', () => {
    const { add, app } = modelOf('1.10');
    add({ resourceLimits: { cpus: 2 }, healthChecks: [{ protocol: 'HTTP' }] });
    const recorded = [
      ...['groups-limits-1.10', 'groups-container-net', 'apps-bridge-1.5', 'apps-bridge-old'].map(
        capture,
      ),
      { apps: capture('apps-host-1.5-array') },
    ];
    expect(unrecorded(app(), recorded.flatMap(appsIn))).toEqual([]);
  });

  it('the queue, whose reasons come in the same order', () => {
    const [entry] = busyCluster('1.4').get('/v2/queue').queue;
    const [recorded] = capture('queue-backoff-array');
    const reasons = ({ processedOffersSummary }) =>
      processedOffersSummary.rejectSummaryLastOffers.map(({ reason }) => reason);
    expect(unrecorded({ ...entry, app: null }, [recorded])).toEqual([]);
    expect(reasons(entry)).toEqual(reasons(recorded));
  });

  it('deployments and /v2/info', () => {
    const { get, wait } = busyCluster('1.4');
    wait(MINUTE);
    expect(unrecorded(get('/v2/deployments')[0], capture('deployments'))).toEqual([]);
    expect(unrecorded(get('/v2/info'), [capture('info-1.5')])).toEqual([]);
  });

  it('agents', () => {
    const { model, add } = modelOf('1.10', { agents: [{ region: 'west', zone: 'a' }] });
    add();
    const recorded = ['master-slaves-1.4', 'master-state-1.9'].flatMap(
      (one) => capture(one).slaves,
    );
    const [agent] = model.master('/master/slaves').body.slaves;
    // The recorded full lists are empty, so room.test.ts checks their items.
    const emptied = { ...agent, unreserved_resources_full: [], used_resources_full: [] };
    expect(unrecorded(emptied, recorded)).toEqual([]);
  });
});

describe('over sockets', () => {
  it('replies are compressed on request', async () => {
    const cluster = await startCluster({ version: '1.7' });
    const response = await new Promise((done) =>
      httpGet(`${cluster.marathon.url}/v2/info`, { headers: { 'accept-encoding': 'gzip' } }, done),
    );
    expect((await json(response.pipe(createGunzip()))).version).toBe('1.7.236');
  });

  it.each(VERSIONS)(
    'the command scales an app on %s, whose agents take the tasks',
    async (version) => {
      const cluster = await startCluster({ version, agents: [{ cpus: 4 }, { cpus: 4 }] });
      const { app } = await cluster.addApp('/web', HTTP_APP, { http: 0.97 });
      expect((await cluster.run()).apps).toMatchObject([{ from: 10, to: 13 }]);
      const { slaves } = cluster.handleMaster({ path: '/master/slaves' });
      expect(slaves.map(({ used_resources }) => used_resources.cpus)).toEqual([3.5, 3]);
      expect(app.tasks).toHaveLength(13);
    },
  );
});
