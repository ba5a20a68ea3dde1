/** What may happen to a calm cluster with the apps /a, /b and /c, and the alarms that it raises. */

import { MINUTE } from '../../lib/base/clock.js';
import { HTTP_APP } from '../support/cluster.js';
import { reply } from '../support/servers.js';
import { startLaptop } from '../support/stage.js';

const THROTTLED = [429, { 'x-amzn-errortype': 'TooManyRequestsException' }, '{}'];
const ON_CPU = { PACER_MAX: '50', PACER_CPU: '80%' };
const BUSY = { http: 1.2, instances: 2 };

const refuse = (cluster, status, ids) => {
  cluster.intercept = ({ method, path }) =>
    method === 'PUT' && ids.some((id) => path.endsWith(id)) ? reply(status, {}) : undefined;
};

export const takeMarathonDown = ({ cluster }) => {
  cluster.intercept = () => reply(503);
};

/** Lets one pass see the commands, and then skips the half hour for which Pacer is patient. */
async function commandAndWait({ aws, stack }, ...commands) {
  const laptop = await startLaptop(aws);
  for (const command of commands) await laptop.pacer(command);
  await stack.run(1);
  aws.clockAhead += 30 * MINUTE;
}

const WITH_POOL = { withPool: true, cluster: { version: '1.11' } };

/** Five apps, each with a trouble of its own. */
export async function troubleSomeApps({ cluster }) {
  await cluster.addApp('/typo', { PACER_MAX: 'many' });
  await cluster.addApp('/blind', HTTP_APP, { http: reply(500), instances: 2 });
  await cluster.addApp('/capped', { ...HTTP_APP, PACER_MAX: '2' }, BUSY);
  await cluster.addApp('/forbidden', HTTP_APP, BUSY);
  await cluster.addApp('/huge', HTTP_APP, { ...BUSY, instances: 1, cpus: 60 });
  refuse(cluster, 403, ['/forbidden']);
}

/**
 * `begin` runs after two calm minutes, or before the first pass with `fromTheStart`. To save time,
 * the stack has `monitor` only where that matters.
 */
export const INCIDENTS = {
  'calm, with scalings, a pause, a dry run and a failing inspect': {
    withMonitor: true,
    minutes: 16,
    async begin({ cluster, aws, loads, stack }) {
      loads[0].http = 0.1;
      await cluster.addApp('/paused', { ...HTTP_APP, PACER_PAUSED: 'true' }, { http: 0.2 });
      await aws.invoke('collect', { dryRun: true });
      stack.failing.push('inspect');
    },
    latest: { AppsPaused: 1, AppsWithData: 4 },
  },
  'Marathon is away for one minute': {
    withMonitor: true,
    minutes: 7,
    async begin(world) {
      takeMarathonDown(world);
      await world.stack.run(1);
      world.cluster.intercept = () => undefined;
    },
  },
  'Marathon is down': {
    withMonitor: true,
    minutes: 11,
    begin: takeMarathonDown,
    pages: ['collect-fails', 'monitor-fails', 'no-pass'],
  },
  'the secret is unreadable': {
    withMonitor: true,
    minutes: 9,
    fromTheStart: true,
    begin: ({ aws }) => delete aws.secrets.login,
    pages: ['collect-fails', 'monitor-fails', 'no-pass'],
  },
  'both schedules stop': {
    withMonitor: true,
    minutes: 20,
    begin: ({ stack }) => stack.scheduled.splice(0),
    pages: ['no-pass'],
  },
  "monitor's schedule stops": {
    withMonitor: true,
    minutes: 11,
    begin: ({ stack }) => stack.scheduled.pop(),
    notices: ['monitor-silent'],
  },
  'scale is throttled': {
    minutes: 11,
    begin({ aws }) {
      aws.intercept = (name) => (name === 'scale' ? THROTTLED : undefined);
    },
    pages: ['no-pass', 'scale-calls-fail'],
  },
  'scale fails': {
    minutes: 3,
    fromTheStart: true,
    variables: { scale: { PACER_TABLE: 'deleted' } },
    pages: ['scale-calls-fail', 'scale-fails'],
  },
  'probe fails': {
    minutes: 10,
    variables: { probe: { MESOS_URL: 'ftp://' } },
    cluster: { agents: 1 },
    // With this many tasks, all of them are read through probe.
    begin: ({ cluster }) =>
      cluster.addApp('/big', { ...HTTP_APP, PACER_MAX: '400' }, { instances: 301 }),
    pages: ['blind', 'probe-fails'],
    notices: ['no-data', 'probe-calls-fail'],
  },
  'every agent is unreachable, beside apps at zero': {
    withMonitor: true,
    minutes: 6,
    labels: ON_CPU,
    async begin({ cluster }) {
      for (const id of 'wxyz') await cluster.addApp(`/${id}`, ON_CPU, { instances: 0 });
      for (const agent of cluster.agents) agent.stop();
    },
    pages: ['blind'],
  },
  'two of five apps have no data': {
    minutes: 10,
    async begin({ cluster }) {
      for (const id of 'yz') {
        await cluster.addApp(`/${id}`, HTTP_APP, { http: reply(500), instances: 2 });
      }
    },
    notices: ['no-data'],
  },
  'the only running app has no data': {
    minutes: 10,
    begin({ cluster, loads }) {
      cluster.apps.splice(1);
      loads[0].http = reply(500);
    },
    notices: ['no-data'],
  },
  'one app gets 403': {
    minutes: 10,
    begin({ cluster, loads }) {
      loads[0].http = 1.2;
      refuse(cluster, 403, ['/a']);
    },
    notices: ['apps-fail'],
  },
  'every order gets 403': {
    minutes: 3,
    begin({ cluster, loads }) {
      for (const load of loads) load.http = 1.2;
      refuse(cluster, 403, ['/a', '/b', '/c']);
    },
    pages: ['orders-refused'],
  },
  'there is no route to Mesos': {
    withMonitor: true,
    minutes: 3,
    begin: ({ cluster }) => cluster.master.stop(),
    pages: ['no-leader'],
  },
  'there is no route to Mesos, with monitor=false': {
    minutes: 16,
    begin: ({ cluster }) => cluster.master.stop(),
  },
  'the master denies access': {
    withMonitor: true,
    minutes: 4,
    masterAnswers: reply(401),
    pages: ['monitor-fails'],
  },
  'the cluster is short of room': {
    minutes: 10,
    begin: ({ cluster }) => cluster.addApp('/huge', HTTP_APP, { ...BUSY, instances: 1, cpus: 60 }),
    notices: ['cluster-full'],
    latest: { AppsWaitingForOffers: 1, CpusShort: 60 },
  },
  'an app is limited by its constraint': {
    minutes: 10,
    begin: ({ cluster }) =>
      cluster.addApp('/unique', HTTP_APP, {
        ...BUSY,
        instances: 1,
        constraints: [['hostname', 'UNIQUE']],
      }),
    notices: ['limited-by-constraint'],
  },
  'an order waits for a slot': {
    minutes: 8,
    variables: { scale: { PACER_MAX_DEPLOYMENTS: '1' } },
    async begin({ cluster }) {
      const slow = { timing: { startup: 3_600_000 }, readinessChecks: [{ name: 'ready' }] };
      for (const id of 'yz') await cluster.addApp(`/${id}`, HTTP_APP, { ...BUSY, ...slow });
    },
    notices: ['waiting-for-slot'],
  },
  'the webhook fails': {
    minutes: 8,
    webhookAnswers: reply(410),
    begin({ loads }) {
      loads[0].http = 0.1;
    },
    notices: ['webhook-fails'],
  },
  'the load of many apps vanishes': {
    minutes: 6,
    cluster: { agents: 1 },
    async begin({ cluster, loads, stack }) {
      for (const id of 'defghij') {
        loads.push((await cluster.addApp(`/${id}`, HTTP_APP, { instances: 2 })).load);
      }
      await stack.run(11);
      for (const load of loads) load.http = 0.1;
    },
    pages: ['outage'],
  },
  'the load of one app collapses': {
    minutes: 8,
    async begin({ loads, stack }) {
      await stack.run(11);
      loads[0].http = 0.1;
    },
    notices: ['collapsed'],
    latest: { AppsCollapsed: 1 },
  },
  "an overloaded app waits behind its owner's deployment": {
    minutes: 18,
    async begin({ cluster }) {
      const { app } = await cluster.addApp('/stuck', HTTP_APP, {
        ...BUSY,
        timing: { pull: 3_600_000 },
      });
      cluster.model.change(app, { cmd: 'new' });
    },
    notices: ['overloaded'],
    latest: { AppsOverloaded: 1 },
  },
  'a blue/green deploy is left unfinished': {
    minutes: 62,
    begin({ cluster }) {
      for (const app of cluster.apps) {
        app.labels = { ...app.labels, HAPROXY_DEPLOYMENT_GROUP: 'shop' };
      }
    },
    notices: ['blue-green-hold'],
  },
  'an app cannot leave': {
    minutes: 3,
    async begin(world) {
      world.cluster.resize(world.cluster.apps[0], 1);
      await commandAndWait(world, 'pause /a', 'leave /a');
    },
    notices: ['cannot-leave'],
  },
  'the master refuses to deactivate a draining agent': {
    minutes: 3,
    cluster: { version: '1.11', agents: 2 },
    async begin(world) {
      world.cluster.model.mayOperate = () => false;
      await commandAndWait(world, 'drain agent-0');
    },
    notices: ['drain-stalled'],
  },
  'calm, with a pool': { ...WITH_POOL, minutes: 11, latest: { PoolAgents: 1 } },
  "the pool's group is deleted": {
    ...WITH_POOL,
    minutes: 3,
    begin: ({ aws }) => aws.groups.groups.pop(),
    notices: ['pool-fails'],
  },
  "pool's schedule stops": {
    ...WITH_POOL,
    minutes: 11,
    begin: ({ stack }) => stack.scheduled.pop(),
    notices: ['pool-silent'],
  },
  'a machine does not join': {
    ...WITH_POOL,
    minutes: 18,
    async begin({ aws }) {
      aws.groups.failsBoots = true;
      await aws.groups.setDesired('agents', 2);
    },
    notices: ['machine-not-joined'],
  },
  "the pool's group gets weights": {
    ...WITH_POOL,
    minutes: 10,
    begin({ aws }) {
      aws.groups.groups[0].isWeighted = true;
    },
    notices: ['pool-trouble'],
  },
};
