import { describe, expect, it } from 'vitest';
import { MINUTE, modelOf } from './setup.js';
import { ALL_VERSIONS } from './versions.js';

const CHECKED = { healthChecks: [{ intervalSeconds: 10, maxConsecutiveFailures: 0 }] };
const LIMITS = { resourceLimits: { cpus: 2 } };
const EXECUTOR = { executorResources: { cpus: 0.1, mem: 32 } };

/** Three tasks run, and two instances wait for room. */
function fullCluster(version) {
  const setup = modelOf(version, { agents: [{ cpus: 3 }] });
  setup.add();
  return { ...setup, before: setup.ids(), ...setup.put({ instances: 5 }).body };
}

describe('a partial update', () => {
  it.each([
    ['1.4', { ...LIMITS, ...EXECUTOR }, false, 3],
    ['1.7', EXECUTOR, true, 3],
    ['1.10', EXECUTOR, true, 3],
    ['1.10', LIMITS, true, 0],
  ])('on %s drops %j', (version, fields, wasKnown, survivors) => {
    const { add, app, ids, put } = modelOf(version);
    add(fields);
    const [field] = Object.keys(fields);
    const before = ids();
    expect(field in app()).toBe(wasKnown);
    put({ instances: 4 });
    expect([field in app(), app().cmd, ids().length]).toEqual([false, 'serve', 4]);
    expect(ids().filter((id) => before.includes(id))).toHaveLength(survivors);
  });

  it('restarts nothing if it sends the limits back, and everything if it changes a label', () => {
    const { add, app, ids, put, get, wait } = modelOf('1.10');
    add({ ...LIMITS, ...CHECKED }, { startup: MINUTE });
    const { lastConfigChangeAt } = app().versionInfo;
    put({ instances: 2, ...LIMITS });
    expect(app().versionInfo).toEqual({ lastConfigChangeAt, lastScalingAt: app().version });
    const before = ids();
    put({ labels: { a: 'b' }, ...LIMITS });
    expect(get('/v2/deployments')[0].currentActions[0].action).toBe('RestartApplication');
    expect(ids()).toHaveLength(4);
    wait(MINUTE);
    expect([ids().length, ids().some((id) => before.includes(id))]).toEqual([2, false]);
  });

  it('is refused with details, and a deleted app is invalid too', () => {
    const { add, put, model } = modelOf('1.10');
    add({ instances: 1, labels: { MARATHON_SINGLE_INSTANCE_APP: 'true' } });
    expect(put({ instances: 2 })).toMatchObject({
      status: 422,
      body: { details: [{ path: '/instances' }] },
    });
    expect(put({ instances: 2 }, '/gone').status).toBe(422);
    expect(model.marathon('PATCH', '/v2/apps/gone', { instances: 2 }).status).toBe(404);
  });
});

describe('a deployment', () => {
  it.each(ALL_VERSIONS)('on %s locks the app until new tasks are ready', (version) => {
    const { add, app, put, wait } = modelOf(version);
    add({ ...CHECKED, readinessChecks: [{}] }, { startup: MINUTE, readiness: MINUTE });
    const { deploymentId } = put({ instances: 4 }).body;
    wait(MINUTE);
    expect(app()).toMatchObject({ tasksHealthy: 4, readinessCheckResults: [{ ready: false }] });
    expect(put({ instances: 5 })).toMatchObject({
      status: 409,
      body: { deployments: [{ id: deploymentId }] },
    });
    expect(put({ instances: 4 }).status).toBe(200);
    wait(MINUTE);
    expect(app().deployments).toEqual([]);
  });

  it.each([
    ['1.4', 200],
    ['1.7', 403],
    ['1.10', 403],
  ])('on %s, beside 100 others, gets %i', (version, status) => {
    const { add, model, put } = modelOf(version);
    add();
    for (let app = 0; app < 100; app++) model.addApp({ id: `/big-${app}`, cpus: 1000 });
    expect(put({ instances: 4 }, '/web?force=true').status).toBe(status);
  });

  it.each([
    ['1.4', 0],
    ['1.7', 0],
    ['1.10', 2],
  ])('released on %s leaves %i queued until the scale check', (version, left) => {
    const { app, deploymentId, queued, release, wait } = fullCluster(version);
    expect(release(deploymentId).status).toBe(202);
    expect([app().instances, app().deployments, queued()]).toEqual([5, [], left]);
    wait(5 * MINUTE);
    expect(queued()).toBe(2);
  });

  it('deleted without force is rolled back', () => {
    const { app, deploymentId, model } = fullCluster('1.7');
    model.marathon('DELETE', `/v2/deployments/${deploymentId}`);
    expect(app().instances).toBe(3);
  });
});

describe('a scale-in', () => {
  it.each([
    ['1.4', 3],
    ['1.7', 3],
    ['1.10', 1],
  ])('past two waiting instances on %s spares %i of three tasks', (version, spared) => {
    const { before, ids, put, queued } = fullCluster(version);
    put({ instances: 3 }, '/web?force=true');
    expect([ids().filter((id) => before.includes(id)).length, queued()]).toEqual([spared, 0]);
  });

  it('takes the youngest, however healthy', () => {
    const { add, ids, model, put } = modelOf('1.10');
    const [sick] = model.runOf(add({ instances: 1, ...CHECKED })).instances;
    put({ instances: 2 });
    model.setHealthy(sick, false);
    put({ instances: 1 });
    expect(ids()).toEqual([sick.task.id]);
  });

  it('keeps GROUP_BY even', () => {
    const { add, app, model, put } = modelOf('1.10', { agents: [{}] });
    add({ constraints: [['hostname', 'GROUP_BY']] });
    model.addAgent();
    put({ instances: 4 });
    put({ instances: 2 });
    expect(app().tasks.map(({ host }) => host)).toEqual(['agent-0', 'agent-1']);
  });
});

it.each([
  ['1.7', 0],
  ['1.10', 2],
])('of two tasks that pull their image, the queue of %s counts %i', (version, count) => {
  const { add, app, put, queued } = modelOf(version);
  add({}, { pull: MINUTE });
  put({ instances: 5 });
  expect([app().tasksStaged, queued()]).toEqual([2, count]);
});

it.each([
  ['1.4', 503, 0],
  ['1.7', 502, 0],
  ['1.10', 502, 3],
])(
  '%s gives %i without a leader, and then checks %i tasks of a purged version',
  (version, status, checked) => {
    const { add, app, model, put, wait } = modelOf(version);
    add(CHECKED);
    for (let scaling = 0; scaling < 50; scaling++) put({ instances: 4 + (scaling % 2) });
    put({ instances: 3 });
    model.leaderless = true;
    expect(put({ instances: 4 }).status).toBe(status);
    model.leaderless = false;
    model.changeLeader();
    expect(app().tasksHealthy).toBe(0);
    wait(10_000);
    const passes = app().tasks.flatMap((task) => task.healthCheckResults);
    expect(passes.map(({ firstSuccess }) => Date.parse(firstSuccess))).toEqual(
      Array(checked).fill(model.now()),
    );
  },
);

it.each(ALL_VERSIONS)('%s replaces an unreachable task, and later forgets it', (version) => {
  const { add, app, model, wait } = modelOf(version, { agents: 2 });
  add({
    instances: 2,
    unreachableStrategy: { inactiveAfterSeconds: 60, expungeAfterSeconds: 120 },
  });
  const states = () => app().tasks.map(({ state }) => state.slice('TASK_'.length));
  model.setReachable(model.agents[0], false);
  expect(states()).toEqual(['UNREACHABLE', 'RUNNING']);
  wait(MINUTE);
  expect(states()).toEqual(['UNREACHABLE', 'RUNNING', 'RUNNING']);
  wait(MINUTE);
  expect(states()).toEqual(['RUNNING', 'RUNNING']);
});

describe('stopping chosen tasks', () => {
  it('lowers the count by those that are there, and keeps the limits', () => {
    const { add, app, ids, stop } = modelOf('1.10');
    add(LIMITS);
    const [first, ...others] = ids();
    expect(stop([first, 'web.gone']).status).toBe(200);
    expect([app(), ids()]).toMatchObject([{ instances: 2, ...LIMITS }, others]);
    expect(stop(['nonsense']).status).toBe(400);
  });

  it.each([
    ['1.7', 3],
    ['1.10', 2],
  ])('named after a relaunch on %s leaves %i', (version, left) => {
    const { add, ids, model, stop, wait } = modelOf(version);
    const [crashed] = model.runOf(add()).instances;
    model.crash(crashed);
    wait(MINUTE);
    stop([crashed.task.id]);
    expect(ids()).toHaveLength(left);
  });

  it('kills another task if it is forced again', () => {
    const { add, ids, put, stop, wait } = modelOf('1.10');
    add({ instances: 0 }, { stop: MINUTE });
    put({ instances: 3 });
    const named = ids().slice(0, 1);
    expect([stop(named), stop(named), stop(named, '&force=true')].map((r) => r.status)).toEqual([
      200, 409, 200,
    ]);
    wait(MINUTE);
    expect(ids()).toHaveLength(1);
  });

  it.each([
    ['1.7', 403, undefined],
    ['1.10', 200, false],
    ['1.11', 200, true],
  ])(
    'on %s, by one who may update only that app, gets %i and leaves enforceRole %s',
    (version, status, enforceRole) => {
      const { add, get, ids, model, stop } = modelOf(version, { mayUpdate: (id) => id === '/web' });
      add();
      add({ id: '/shop/api' });
      model.enforcedGroups.add('/shop');
      expect(stop(ids().slice(0, 1)).status).toBe(status);
      expect(get('/v2/groups').groups[0].enforceRole).toBe(enforceRole);
    },
  );
});
