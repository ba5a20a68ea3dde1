import { describe, expect, it } from 'vitest';
import { endDrain, requestDrain, sealDrain } from '../../lib/store/drains.js';
import { POOL } from '../../lib/store/pool.js';
import { editSettings } from '../../lib/store/settings.js';
import { putDamaged } from '../support/pass.js';
import { codes, pooled } from './pool.setup.js';

const ZONES = ['a', 'b', 'c'];

/** Three agents of four CPUs, for tasks that need one. */
async function tooLarge(env = {}, group = {}) {
  const pool = await pooled(env, { size: 3, min: 2, ...group });
  return Object.assign(pool, { app: pool.addApp('/web', 3) });
}

const agentOf = (pool, { id }) => pool.model.agents.find((agent) => agent.id === id);

/** Runs until an agent is drained and empty, while AWS refuses to end it. */
async function withEmptyAgent() {
  const pool = await tooLarge();
  pool.aws.faultOf = (call) => call === 'terminate' && 'throttled';
  await pool.untilEmpty();
  pool.aws.faultOf = () => undefined;
  const [drain] = await pool.drains();
  return Object.assign(pool, { drain, agent: agentOf(pool, drain) });
}

describe('the pool shrinks', () => {
  it('after 15 minutes, by a drain, to its minimum, and ends only empty machines', async () => {
    const pool = await tooLarge({}, { size: 4 });
    const tasksLost = [];
    pool.aws.onEnd = ({ agent }) =>
      tasksLost.push(pool.app.tasks.filter(({ slaveId }) => slaveId === agent.id).length);
    expect(codes((await pool.minutes(15)).reasons)).toEqual(['watching']);
    expect(await pool.drains()).toEqual([]);
    await pool.minutes();
    expect(await pool.drains()).toMatchObject([{ by: 'pool' }]);
    const { reasons, troubles } = await pool.minutes(40);
    expect(tasksLost).toEqual([0, 0]);
    expect(pool.calls('setDesired')).toEqual([]);
    expect([codes(reasons), troubles]).toEqual([['at-min'], []]);
    expect(pool.app.tasks).toHaveLength(3);
  });

  it('by a tenth at once, and keeps the zones level', async () => {
    const pool = await pooled({}, { size: 22, min: 15, zones: ZONES });
    pool.addApp('/web', 3);
    const spreads = [];
    let most = 0;
    await pool.minutes(45, async () => {
      most = Math.max(most, (await pool.drains()).filter(({ sealedAt }) => !sealedAt).length);
      const live = pool.group.instances.filter(({ state }) => state === 'InService');
      const sizes = ZONES.map((name) => live.filter(({ zone }) => zone === name).length);
      spreads.push(Math.max(...sizes) - Math.min(...sizes));
      return false;
    });
    expect([pool.group.desired, most, Math.max(...spreads)]).toEqual([15, 2, 1]);
  });

  it('only 15 minutes after an agent was last needed', async () => {
    const pool = await tooLarge();
    const batch = pool.addUnmanaged('/batch', 8);
    await pool.minutes(20);
    pool.model.removeApp(batch);
    expect(codes((await pool.minutes(14)).reasons)).toEqual(['lately-needed']);
    await pool.minutes();
    expect(pool.actions('drain')).toHaveLength(1);
  });

  it('to a twentieth more than it needs', async () => {
    const pool = await pooled({}, { size: 12, min: 2 });
    pool.addApp('/web', 39);
    expect(codes((await pool.minutes(45)).reasons)).toEqual(['slack']);
    expect(pool.group.desired).toBe(11);
  });

  const label = (name, value) => (pool) => Object.assign(pool.app.labels, { [name]: value });
  it.each([
    ['grow-only', (pool) => Object.assign(pool.variables, { PACER_AGENT_SCALING: 'grow' })],
    ['needed', label('PACER_SCHEDULE', '01:10-02:00 UTC min=11')],
    ['needed', label('PACER_SCHEDULE', '01:25-02:00 UTC min=11')],
    ['rebalance', (pool) => Object.assign(pool.group, { zones: ZONES, suspended: [] })],
    ['suspended', (pool) => pool.group.suspended.push('Terminate')],
    [
      'paused',
      (pool) => editSettings(pool.table(), 'cluster', () => ({ pause: { direction: 'in' } }), 0),
    ],
    ['watching', (pool) => pool.model.failOver()],
    ['disagree', (pool) => Object.assign(pool.group.instances[0], { privateIp: '127.9.9.9' })],
  ])('not at all, and says %s', async (code, arrange) => {
    const pool = await tooLarge();
    await pool.minutes(12);
    await arrange(pool);
    expect(codes((await pool.minutes(8)).reasons)).toContain(code);
    expect(await pool.drains()).toEqual([]);
  });

  it.each([
    ['outage', 10],
    ['collapse', 1],
  ])('not while its apps look idle, and says %s', async (code, fallen) => {
    const pool = await pooled({}, { size: 5, min: 1 });
    const labels = { PACER_MIN: '1', PACER_MAX: '4', PACER_CPU: '50%' };
    const apps = [...'abcdefghij'].map((name) =>
      pool.addApp(`/${name}`, 4, labels, { cpus: 0.05 }),
    );
    for (const app of apps) app.cpu = 0.5;
    const batch = pool.addUnmanaged('/batch', 16);
    await pool.minutes(20);
    for (const app of apps.slice(0, fallen)) app.cpu = 0.01;
    pool.model.removeApp(batch);
    expect(codes((await pool.minutes(20)).reasons)).toEqual([code]);
    expect(await pool.drains()).toEqual([]);
  });

  it.each([
    ['a pause', label('PACER_PAUSED', 'true')],
    ['a deployment that never ends', ({ model, app }) => model.change(app, { instances: 4 })],
  ])('by no drain that %s would stall', async (_what, arrange) => {
    const pool = await tooLarge({}, { size: 3, max: 3 });
    const fields = { labels: { PACER_PER_AGENT: 'true' }, constraints: [['hostname', 'UNIQUE']] };
    pool.app = pool.addUnmanaged('/shipper', 3, { cpus: 0.1, ...fields });
    arrange(pool);
    const { reasons } = await pool.minutes(18);
    expect(reasons.map(({ text }) => text).join()).toContain('stuck deployment (/shipper)');
    expect(await pool.drains()).toEqual([]);
  });

  it('in shadow only on paper', async () => {
    const pool = await tooLarge({ PACER_AGENT_SCALING: 'shadow' });
    expect((await pool.minutes(18)).actions).toMatchObject([{ kind: 'drain', outcome: 'would' }]);
    expect([await pool.drains(), pool.aws.calls]).toEqual([[], []]);
  });

  it.each(['MESOS_TASK_ID', 'HOST', 'MESOS_AGENT_ENDPOINT'])(
    'but keeps the agent that %s says Pacer runs on, and a protected machine',
    async (name) => {
      const pool = await tooLarge({}, { min: 0 });
      const [task] = pool.app.tasks;
      const own = agentOf(pool, { id: task.slaveId });
      const values = {
        MESOS_TASK_ID: task.id,
        HOST: own.hostname,
        MESOS_AGENT_ENDPOINT: own.address,
      };
      pool.variables[name] = values[name];
      const [guarded, third] = pool.group.instances.filter(({ agent }) => agent !== own);
      guarded.isProtected = true;
      await pool.minutes(40);
      expect(pool.calls('terminate')).toMatchObject([{ id: third.id }]);
    },
  );
});

describe("the pool's drain", () => {
  it('is undone before a machine is bought', async () => {
    const pool = await withEmptyAgent();
    const batch = pool.addUnmanaged('/batch', 8);
    await pool.minutes(4);
    expect(pool.actions('undrain')[0].text).toContain('it is needed again');
    expect([batch.tasks.length, pool.aws.calls]).toEqual([8, []]);
  });

  it('buys no machine for the room that its own surge holds', async () => {
    const pool = await pooled({}, { size: 3, min: 2 });
    const web = pool.addApp('/web', 6, { PACER_WARMUP: '10m' });
    await pool.minutes(40, () => web.instances > 6);
    // These and a rolling deploy fill the three agents, once the surge has gone.
    const batch = pool.addUnmanaged('/batch', 5);
    await pool.minutes(8);
    expect([web.tasks.length, batch.tasks.length, pool.aws.calls]).toEqual([6, 5, []]);
  });

  it('is undone if the agent is now expected to be needed within the hour', async () => {
    const pool = await withEmptyAgent();
    pool.app.labels.PACER_SCHEDULE = '01:10-02:00 UTC min=11';
    await pool.minutes(3);
    expect([pool.agent.deactivated, await pool.drains(), pool.aws.calls]).toEqual([false, [], []]);
  });

  it('is undone by the passes an hour after the pool was put in shadow', async () => {
    const pool = await withEmptyAgent();
    pool.variables.PACER_AGENT_SCALING = 'shadow';
    await pool.minutes(55);
    expect(pool.agent.deactivated).toBe(true);
    await pool.minutes(8);
    expect([pool.agent.deactivated, await pool.drains(), pool.aws.calls]).toEqual([false, [], []]);
  });

  it('is not undone while AWS takes its time to end the machine', async () => {
    const pool = await withEmptyAgent();
    await sealDrain(pool.table(), pool.drain.id);
    pool.variables.PACER_AGENT_SCALING = 'shadow';
    await pool.minutes(63);
    expect(pool.agent.deactivated).toBe(true);
  });

  it('is undone when it stalls, and that agent is then left alone', async () => {
    const pool = await tooLarge();
    pool.addApp('/slow', 3);
    await pool.untilDraining();
    const [drain] = await pool.drains();
    pool.model.addOtherTask(agentOf(pool, drain));
    await pool.minutes(60);
    expect(pool.actions('undrain')[0].text).toContain('no progress for 30m');
    expect(agentOf(pool, drain).deactivated).toBeFalsy();
    expect(pool.actions('drain').filter(({ text }) => text.includes(drain.hostname))).toHaveLength(
      1,
    );
  });

  it.each([
    ['pacer undrain', (pool) => endDrain(pool.table(), pool.drain.id, 'person')],
    ['a reactivation by hand', ({ agent }) => Object.assign(agent, { deactivated: false })],
  ])('is not begun again after %s', async (_, takeBack) => {
    const pool = await withEmptyAgent();
    await takeBack(pool);
    await pool.minutes(25);
    const drains = pool.actions('drain').filter(({ text }) => text.includes(pool.drain.hostname));
    expect([drains.length, pool.agent.deactivated, pool.agent.ended]).toEqual([
      1,
      false,
      undefined,
    ]);
  });

  it('is undone when the pool may only grow', async () => {
    const pool = await withEmptyAgent();
    pool.variables.PACER_AGENT_SCALING = 'grow';
    await pool.minutes(3);
    expect([await pool.drains(), pool.aws.calls]).toEqual([[], []]);
  });

  it('is neither ended nor undone once a person has asked for it', async () => {
    const pool = await tooLarge();
    await pool.untilDraining();
    await requestDrain(pool.table(), (await pool.drains())[0], 'person');
    await pool.untilEmpty();
    pool.addUnmanaged('/batch', 8);
    await pool.minutes(35);
    expect(await pool.drains()).toMatchObject([{ by: 'person', step: 'empty' }]);
    expect(pool.aws.calls).toMatchObject([{ call: 'setDesired', desired: 4 }]);
  });
});

describe('a machine', () => {
  it.each(['lost-reply', 'lost-request'])('is ended once after a %s', async (fault) => {
    const pool = await withEmptyAgent();
    let attempts = 0;
    pool.aws.faultOf = (call) => call === 'terminate' && ++attempts === 1 && fault;
    await pool.minutes(4);
    expect(attempts).toBe(1);
    await pool.minutes(4);
    expect([pool.calls('terminate').length, pool.group.desired]).toEqual([1, 2]);
  });

  it("is not ended again when AWS lags behind, or the pool's memory is lost", async () => {
    const pool = await withEmptyAgent();
    const stale = await pool.aws.describe(['agents']);
    await pool.minutes();
    pool.aws.describe = async () => stale;
    await putDamaged(pool.store, POOL.pk, POOL.sk);
    await pool.minutes(4);
    expect(pool.calls('terminate')).toHaveLength(1);
  });

  it.each([
    ['a task', ({ model, agent }) => model.addOtherTask(agent)],
    ['a task without resources', ({ model, agent }) => model.addOtherTask(agent, {})],
    ['a volume', ({ model, agent }) => model.reserve(agent, { volume: true })],
    ['offers again', ({ agent }) => Object.assign(agent, { deactivated: false })],
    ['a twin', ({ model, agent }) => model.addAgent({ address: agent.address, registeredAt: 1 })],
    [
      'protection',
      ({ group }) => group.instances.map((one) => Object.assign(one, { isProtected: true })),
    ],
  ])('stays if it gets %s after the choice', async (_, change) => {
    const pool = await withEmptyAgent();
    let looks = 0;
    pool.aws.faultOf = (call) => {
      if (call === 'describe' && ++looks === 2) change(pool);
    };
    expect(codes((await pool.minutes()).reasons)).toEqual(['changed']);
    expect(pool.aws.calls).toEqual([]);
  });

  it('stays if its drain is ended after the choice', async () => {
    const pool = await tooLarge();
    await pool.untilDraining();
    const { describe } = pool.aws;
    pool.aws.describe = async (names) => {
      const [drain] = await pool.drains();
      if (drain?.step === 'empty') await endDrain(pool.table(), drain.id, 'person');
      return describe.call(pool.aws, names);
    };
    await pool.minutes(15, () => codes(pool.runs.at(-1).report.reasons).includes('changed'));
    expect(pool.runs.at(-1).report.reasons[0].text).toContain('its drain has just been ended');
    expect(pool.aws.calls).toEqual([]);
  });
});
