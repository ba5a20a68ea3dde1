import { describe, expect, it } from 'vitest';
import { overTime } from '../support/over-time.js';
import { reply } from '../support/servers.js';

const UNIQUE = ['hostname', 'UNIQUE'];
const PATIENT = { inactiveAfterSeconds: 900, expungeAfterSeconds: 900 };

async function shipperOn(version, agents, fields = {}, labels = {}) {
  const { cluster, add, minute } = await overTime({ version, agents });
  const { model } = cluster;
  const { app } = await add(
    '/shipper',
    { PACER_PER_AGENT: 'true', ...labels },
    { instances: agents.length, demand: 0, constraints: [UNIQUE], ...fields },
  );
  return {
    cluster,
    model,
    app,
    running: () => app.tasks.filter(({ state }) => state === 'TASK_RUNNING').map(({ id }) => id),
    join: () => model.addAgent({ address: cluster.agents[0].address }),
    leave: (index) => model.setReachable(model.agents[index], false),
    /** Gives the app's last report. */
    async minutes(count) {
      for (let passed = 1; passed < count; passed++) await minute();
      return (await minute())['/shipper'];
    },
  };
}

const said = ({ reasons }) => reasons.map(({ text }) => text).join('; ');

it('grows to the agents that it can run on', async () => {
  const rack = (name, more) => ({ attributes: { rack: name }, ...more });
  const agents = [rack('a'), rack('a'), rack('a'), rack('b'), rack('a', { deactivated: true })];
  const constraints = [UNIQUE, ['rack', 'IS', 'a']];
  const { minutes, running } = await shipperOn('1.10', agents, { instances: 1, constraints });
  const report = await minutes(1);
  expect(report).toMatchObject({ from: 1, to: 3, outcome: 'scaled' });
  expect(said(report)).toBe('the app can run on 3 agents');
  expect(running()).toHaveLength(3);
});

describe.each([
  ['1.7', undefined, 3],
  ['1.10', undefined, 4],
  ['1.7', PATIENT, 3],
  ['1.10', PATIENT, 3],
  ['1.10', 'disabled', 3],
])('on Marathon %s, with the unreachable strategy %j', (version, unreachableStrategy, left) => {
  it('kills no other task when an agent leaves, and covers those that join', async () => {
    const fields = unreachableStrategy && { unreachableStrategy };
    const { app, leave, join, minutes, running } = await shipperOn(
      version,
      Array(4).fill({}),
      fields,
    );
    await minutes(1);
    leave(0);
    const survivors = running();
    expect(survivors).toHaveLength(3);
    expect((await minutes(3)).to).toBe(4);

    const report = await minutes(5);
    expect([app.instances, running(), app.deployments]).toEqual([left, survivors, []]);
    expect(report.reasons.map(({ code }) => code)).not.toContain('cluster-full');
    expect(said(report).includes('keeping 1 instance for agents that join later')).toBe(left === 4);

    join();
    join();
    await minutes(2);
    expect([app.instances, running().length]).toEqual([5, 5]);
    expect(running()).toEqual(expect.arrayContaining(survivors));
  });
});

it.each([
  ['joins', undefined, ({ join }) => join()],
  ['comes back', PATIENT, ({ model }) => model.setReachable(model.agents[0], true)],
])('kills nothing if an agent %s just before the scale-in', async (_, strategy, happen) => {
  const fields = strategy && { unreachableStrategy: strategy };
  const scene = await shipperOn('1.7', [{}, {}, {}], fields, { PACER_DOWN_WINDOW: '0s' });
  scene.leave(0);
  scene.cluster.intercept = ({ path }) => {
    if (path === '/v2/apps/shipper') happen(scene);
  };
  expect((await scene.minutes(1)).reasons.at(-1).code).toBe('changed-meanwhile');
  expect([scene.cluster.writes(), scene.running().length]).toEqual([[], 3]);
});

it('covers a new agent while a lost task still holds its place', async () => {
  const fields = { unreachableStrategy: 'disabled' };
  const { leave, join, minutes, running } = await shipperOn('1.10', [{}, {}], fields);
  leave(0);
  join();
  await minutes(1);
  expect(running()).toHaveLength(2);
});

it('does not shrink while the master is recovering, or cannot be read', async () => {
  const { cluster, model, leave, minutes } = await shipperOn('1.7', [{}, {}, {}]);
  leave(0);
  model.failOver(({ id }) => (id === 'agent-1' ? Infinity : 0));
  expect(said(await minutes(8))).toContain('the master waits for 1 agent after a failover');

  const { master } = model;
  model.master = () => reply(503, 'No leader elected');
  expect(said(await minutes(8))).toMatch(/the agents that the app can run on are not known: .*503/);
  expect(cluster.writes()).toEqual([]);

  model.master = master;
  model.failOver();
  expect((await minutes(7)).to).toBe(2);
});

it('does not replace a task that is stopping on a deactivated agent', async () => {
  const { model, app, minutes } = await shipperOn('1.10', [{}, {}, {}]);
  const [instance] = model.runOf(app).instances;
  Object.assign(instance, { stop: 600_000 }).agent.deactivated = true;
  const { body } = model.marathon('POST', '/v2/tasks/delete?scale=true', {
    ids: [instance.task.id],
  });
  model.marathon('DELETE', `/v2/deployments/${body.deploymentId}?force=true`);
  const report = await minutes(2);
  expect(report).toMatchObject({ from: 2, to: 2 });
  expect(said(report)).toContain('the app can run on 2 agents');
});

it('orders only what fits, and says that an agent is full', async () => {
  const { minutes } = await shipperOn('1.10', [{}, {}, { cpus: 0.5 }], { instances: 1 });
  const report = await minutes(1);
  expect([report.to, said(report)]).toEqual([
    2,
    expect.stringContaining('no room for its task on 1 agent'),
  ]);
});

it.each([
  [{ PACER_PAUSED: 'true' }, 1],
  [{ PACER_SHADOW: 'true' }, 1],
  [{}, 0],
])('orders nothing with %j at %i instances', async (labels, instances) => {
  const { cluster, minutes } = await shipperOn('1.10', [{}, {}], { instances }, labels);
  expect((await minutes(2)).outcome).not.toBe('failed');
  expect(cluster.writes()).toEqual([]);
});
