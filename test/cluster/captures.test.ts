import { expect, it } from 'vitest';
import { systemClock } from '../../lib/base/clock.js';
import { readStatistics } from '../../lib/cluster/agent.js';
import { Cluster } from '../../lib/cluster/cluster.js';
import { findPort, taskAddress } from '../../lib/cluster/ports.js';
import { isHealthyAt } from '../../lib/cluster/standing.js';
import { readConfig } from '../../lib/config/config.js';
import { uwsgiValue } from '../../lib/signals/uwsgi.js';
import { capture, describeWith } from '../support/needs.js';
import { network } from '../support/pass.js';
import { serve } from '../support/servers.js';

const soon = () => Date.now() + 10_000;

/** Replies are only parsed here: nothing connects to a host that they name. */
async function answering(routes) {
  const { url, address } = await serve(({ path }) => routes[path]);
  return Object.assign(
    new Cluster(readConfig({ MARATHON_URL: url, MESOS_URL: url }), network(), systemClock),
    {
      address,
    },
  );
}
const appsOf = async (apps) =>
  (await answering({ '/v2/apps': { apps } })).marathon().listApps(soon());
const queueOf = async (queue) =>
  (await answering({ '/v2/queue': { queue } })).marathon().launchQueue(soon());
const addresses = (app, port) =>
  app.tasks.map((task) => taskAddress(task, findPort(app.ports, port)));

describeWith(['../shared'], 'recorded Marathon replies', () => {
  it('0.15, bridged, with no task state', async () => {
    const [app] = await appsOf(capture('apps-bridge-old').apps);
    expect(app).toMatchObject({
      id: '/nginx-green',
      instances: 3,
      launched: 3,
      cpus: 0.1,
      mem: 65,
      version: '2016-02-01T22:57:48.784Z',
    });
    expect(app.lastConfigChangeAt).toBe(Date.parse('2016-02-01T22:13:42.538Z'));
    expect(app.tasks[0]).toMatchObject({
      healthy: true,
      servingSince: Date.parse('2016-02-01T22:14:08.666Z'),
    });
    expect(addresses(app, 0)).toEqual(['10.0.6.25:16916', '10.0.6.25:31184', '10.0.6.25:23336']);
  });

  it('1.5, bridged, with a named port and no health checks', async () => {
    const [app] = await appsOf(capture('apps-bridge-1.5').apps);
    expect(addresses(app, 'test')).toEqual(['10.0.2.148:1565']);
    expect(app.tasks[0]).toMatchObject({
      healthy: true,
      servingSince: Date.parse('2017-07-19T17:35:15.654Z'),
    });
  });

  it('1.5, host mode, in every condition', async () => {
    const apps = await appsOf(capture('apps-host-1.5-array'));
    expect(
      apps.map(({ id, instances, launched, tasks, deployments }) => [
        id,
        instances,
        launched,
        tasks[0] && isHealthyAt(tasks[0], tasks[0].startedAt + 60_000),
        deployments.length,
      ]),
    ).toEqual([
      ['/sensu-test', 1, 1, true, 0],
      ['/sensu-test-running-healthy', 1, 1, true, 0],
      ['/sensu-test-unhealthy', 1, 1, false, 0],
      ['/sensu-test-suspended', 0, 0, undefined, 0],
      ['/sensu-test-deploying', 1, 1, false, 1],
      ['/sensu-test-delayed', 1, 0, undefined, 0],
      ['/non-sensu-compliant-test', 1, 0, undefined, 0],
    ]);
    expect([apps[2].tasks[0].servingSince, apps[4].tasks[0].unchecked]).toEqual([undefined, true]);
  });

  it('1.7, on an overlay network', async () => {
    const [app] = await appsOf(capture('groups-container-net').apps);
    expect(addresses(app, 'ping')).toEqual(['9.0.2.130:10']);
  });

  it('1.10, with instance task ids', async () => {
    const [app] = await appsOf(capture('groups-limits-1.10').groups[0].apps);
    expect(app.tasks).toMatchObject([
      {
        id: 'limit-group_alpine.instance-2cb50f32-3df0-11ea-99ee-ba7b72a6ee63._app.1',
        healthy: true,
      },
    ]);
  });

  it('launch queues: back-off, old and new, and a full cluster', async () => {
    const backOff = { count: 1, forOffers: false, shortOf: [] };
    expect(Object.fromEntries(await queueOf(capture('queue-backoff-array')))).toEqual({
      '/sensu-test-delayed': backOff,
    });
    expect(Object.fromEntries(await queueOf(capture('queue-old').queue))).toEqual({
      '/infra/otherapp': backOff,
      '/dev/waiting': backOff,
    });

    const { queue: ofPod } = capture('pod-status-no-room');
    expect((await queueOf([ofPod])).size).toBe(0);
    expect((await queueOf([{ ...ofPod, app: { id: '/a' } }])).get('/a')).toMatchObject({
      forOffers: true,
      shortOf: ['InsufficientCpus'],
    });
  });

  it('the Mesos leader in /v2/info', async () => {
    const cluster = await answering({ '/v2/info': capture('info-1.5') });
    expect(await cluster.marathon().mesosLeaderUrl(soon())).toBe('http://localhost:5050/');
  });
});

describeWith(['../shared'], 'recorded Mesos and uWSGI replies', () => {
  it.each([
    ['master-slaves-1.4', '/master/slaves', 6, { address: '10.168.200.95:5051', version: '1.4.1' }],
    [
      'master-state-1.9',
      '/master/state',
      5,
      { address: '10.0.2.242:5051', id: '00efdea9-7551-4e15-83fe-5b8cd36d2216-S4' },
    ],
    [
      'master-state-0.22',
      '/master/state.json',
      1,
      { address: '127.0.0.1:5051', hostname: 'localhost' },
    ],
  ])('agents in %s', async (name, path, count, first) => {
    const agents = await (await (await answering({ [path]: capture(name) })).master(soon())).agents(
      soon(),
    );
    expect(agents).toHaveLength(count);
    expect(agents[0]).toMatchObject(first);
  });

  async function statistics(name, path, ids) {
    const cluster = await answering({ [path]: capture(name) });
    const agent = { id: 'a', address: cluster.address };
    return readStatistics(cluster.agent(agent), agent, ids, soon());
  }

  it('statistics from 0.21, matched by whole ids', async () => {
    expect(
      await statistics('agent-statistics', '/monitor/statistics.json', [
        'com.domain.group_anotherApp.08002432371b',
        'task_name',
      ]),
    ).toMatchObject([
      {
        timestamp: 1422535725.82344,
        userSeconds: 7.74,
        systemSeconds: 2.19,
        rssBytes: 103_456_768,
      },
      null,
    ]);
  });

  it('statistics from 1.4, two tasks of one app', async () => {
    const ids = [
      '7e5d20eb-248a-11e9-91ea-024286d5b96a',
      '323a6f04-1d75-11e9-91ea-024286d5b96a',
    ].map((id) => `dev_infra_asgard_api.${id}`);
    expect(await statistics('agent-containers', '/monitor/statistics', ids)).toMatchObject([
      {
        timestamp: 1549377483.72588,
        userSeconds: 6.98,
        rssBytes: 4_493_312,
        periods: 21_233,
        throttledPeriods: 14,
      },
      { timestamp: 1549377483.75575, userSeconds: 176541.14, rssBytes: 184_496_128 },
    ]);
  });

  it('rows with gaps', async () => {
    const ids = capture('agent-containers-gaps').map((row) => row.executor_id);
    expect(await statistics('agent-containers-gaps', '/monitor/statistics', ids)).toEqual([
      { userSeconds: 0.22, systemSeconds: 0.31 },
      null,
    ]);
  });

  it('an idle uWSGI', () => expect(uwsgiValue(capture('uwsgi-stats'))).toEqual({ value: 0 }));
});
