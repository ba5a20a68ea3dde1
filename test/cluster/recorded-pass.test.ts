import { expect, it } from 'vitest';
import { codes, pacer } from '../support/cli.js';
import { capture, describeWith, sharedText } from '../support/needs.js';
import { reply, serve, tempDir } from '../support/servers.js';

const HOST = /(?:localhost|\b\d{1,3}(?:\.\d{1,3}){3})(:\d+)?/g;

/**
 * Serves the recordings as one cluster, with every address in them replaced by this server's own.
 * They come from different clusters, so the ids and ports that join them are replaced too.
 */
async function serveRecordings(masterPath, masterName) {
  const routes = {};
  const server = await serve(({ method, path }) =>
    // No reply to an order was recorded, so this one is made up.
    method === 'PUT' ? { deploymentId: 'd', version: new Date().toISOString() } : routes[path],
  );
  const local = (name) =>
    JSON.parse(
      sharedText(`captures/${name}.json`).replace(HOST, (_host, port) =>
        port ? server.address : '127.0.0.1',
      ),
    );

  const master = local(masterName);
  const apps = [
    ...local('apps-bridge-old').apps,
    ...local('apps-bridge-1.5').apps,
    ...local('apps-host-1.5-array'),
    ...local('groups-container-net').apps,
    ...local('groups-limits-1.10').groups[0].apps,
  ];
  const tasks = apps.flatMap((app) => app.tasks ?? []);
  for (const task of tasks) {
    task.slaveId = master.slaves[0].id;
    task.ports = task.ports?.map(() => server.port);
  }
  const rows = capture('agent-containers');
  Object.assign(routes, Object.fromEntries(apps.map((app) => [`/v2/apps${app.id}`, { app }])), {
    '/v2/apps': { apps },
    '/v2/pods/::status': [],
    '/v2/info': local('info-1.5'),
    '/v2/queue': { queue: local('queue-backoff-array') },
    [masterPath]: master,
    '/metrics/snapshot': capture('master-snapshot'),
    '/monitor/statistics': tasks.map(({ id }, index) => ({
      ...rows[index % rows.length],
      executor_id: id,
      source: id,
    })),
    '/status/uwsgi': capture('uwsgi-stats'),
    '/haproxy': reply(200, sharedText('captures/haproxy-stats.csv')),
  });
  return { ...server, apps };
}

describeWith(['../shared'], 'the built command, on recorded replies', () => {
  const withRoom = {
    '/net': 3,
    '/nginx-green': 5,
    '/sensu-test': 2,
    '/sensu-test-running-healthy': 5,
  };

  it.each([
    ['master-slaves-1.4', '/master/slaves', withRoom],
    ['master-state-1.9', '/master/state', withRoom],
    // This one agent has too little memory for the rest.
    [
      'master-state-0.22',
      '/master/state.json',
      { '/nginx-green': 4, '/sensu-test-running-healthy': 2 },
    ],
  ])('runs a pass with the agents of %s', async (name, path, orders) => {
    const { url, apps, requests } = await serveRecordings(path, name);
    for (const { labels } of apps) {
      Object.assign(labels, { PACER_MAX: '5', PACER_MEMORY: '80%', PACER_DOWN_WINDOW: '0' });
    }
    const [nginx, python] = apps;
    nginx.labels.PACER_UWSGI = '50%';
    Object.assign(python.labels, { PACER_HAPROXY: '50', PACER_HAPROXY_BACKEND: 'app-domain-com' });

    const env = { MARATHON_URL: url, PACER_HAPROXY_URL: url, PACER_STATE_DIR: tempDir() };
    const { code, stderr, json } = await pacer('run --json', env);

    const reported = Object.fromEntries(json().apps.map((app) => [app.id, app]));
    expect(Object.keys(reported).sort()).toEqual(apps.map(({ id }) => id).sort());
    expect(reported['/nginx-green'].signals).toMatchObject([
      // Its tasks have the first three rows, and 65 MiB each.
      {
        name: 'memory',
        value: expect.closeTo((4_493_312 + 55_033_856 + 253_603_840) / 3 / 65 / 2 ** 20),
      },
      { name: 'uwsgi', value: 0, measured: 3 },
    ]);
    expect(codes(reported['/pywebserver'])).toEqual(['below-target', 'first-sample']);
    expect(codes(reported['/sensu-test-suspended'])).toEqual(['suspended']);
    expect(codes(reported['/sensu-test-deploying'])).toContain('starting');
    // Marathon holds this one to a single instance.
    expect(codes(reported['/sleep'])).toEqual(['invalid-settings']);
    expect(json().apps.filter(({ outcome }) => outcome === 'failed')).toHaveLength(1);
    expect({ code, stderr }).toEqual({ code: 1, stderr: '' });

    const ordered = requests
      .filter(({ method }) => method !== 'GET')
      .map(({ path, body }) => [path.replace('/v2/apps', ''), JSON.parse(body).instances]);
    expect(Object.fromEntries(ordered)).toEqual(orders);
  });

  it.each([
    ['master-slaves-1.4', '/master/slaves'],
    ['master-state-1.9', '/master/state'],
    ['master-state-0.22', '/master/state.json'],
  ])('keeps the agent of %s that runs unmanaged apps', async (name, path) => {
    const { url, requests } = await serveRecordings(path, name);
    const env = { MARATHON_URL: url, MESOS_URL: url, PACER_STATE_DIR: tempDir() };
    const { agents, needed, removable, pinned } = (await pacer('capacity --json', env)).json();
    const { slaves } = capture(name);
    expect([agents, needed + removable.length]).toEqual([slaves.length, slaves.length]);
    expect(pinned.find(({ id }) => id === slaves[0].id).by.map(({ app }) => app)).toContain('/net');
    expect(requests.filter(({ method }) => method !== 'GET')).toEqual([]);
  });
});
