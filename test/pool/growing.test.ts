import { describe, expect, it } from 'vitest';
import { runPool } from '../../lib/pool/pool.js';
import { loadPool, loadPoolDays } from '../../lib/store/pool.js';
import { editSettings } from '../../lib/store/settings.js';
import { AGENT, codes, MINUTE, pooled } from './pool.setup.js';

const desires = (pool) => pool.calls('setDesired').map(({ desired }) => desired);

describe('the pool grows', () => {
  it("once for any app's waiting instances, and counts the machines on their way", async () => {
    const pool = await pooled({}, { size: 2 });
    const app = pool.addUnmanaged('/batch', 15);
    const first = await pool.minutes();
    expect(first.actions).toMatchObject([
      { outcome: 'done', text: 'Grew agents from 2 to 4 machines: /batch has 7 waiting.' },
    ]);
    expect(codes((await pool.minutes()).reasons)).toContain('coming');
    await pool.minutes(7);
    expect(desires(pool)).toEqual([4]);
    expect(app.tasks).toHaveLength(15);
    expect(pool.told()).toEqual([`Pool: ${first.actions[0].text}`]);
  });

  it('for what the room check held back', async () => {
    const pool = await pooled({}, { size: 2 });
    const app = pool.addApp('/web', 4, { PACER_MIN: '15' });
    await pool.minutes(2);
    expect([app.instances, ...desires(pool)]).toEqual([8, 4]);
    await pool.minutes(6);
    expect(app.tasks).toHaveLength(15);
  });

  it('one boot time before a scheduled floor, by the boot time that it has seen', async () => {
    const pool = await pooled({}, { size: 0 });
    pool.aws.bootTime = 12 * MINUTE;
    const group = pool.aws.addGroup({ name: 'slow', size: 2, agent: AGENT });
    pool.variables.PACER_AGENT_GROUPS = 'slow';
    const app = pool.addApp('/web', 6, { PACER_SCHEDULE: '00:20-02:00 UTC min=15' });
    await pool.minutes(5);
    expect(group.desired).toBe(2);
    const { actions } = await pool.minutes();
    expect(actions[0].text).toContain('/web needs 15 instances for its schedule');
    await pool.minutes(14);
    pool.model.update();
    expect(app.tasks).toHaveLength(15);
  });

  it("and keeps a new agent's room for the app that runs on every agent", async () => {
    const pool = await pooled({}, { size: 1, max: 2 });
    const fields = { labels: { PACER_PER_AGENT: 'true' }, constraints: [['hostname', 'UNIQUE']] };
    const shipper = pool.addUnmanaged('/shipper', 1, fields);
    const app = pool.addApp('/api', 3, { PACER_MIN: '9', PACER_PRIORITY: 'high' });
    await pool.minutes(9);
    pool.model.update();
    expect([shipper.tasks.length, app.tasks.length]).toEqual([2, 6]);
  });

  it('to survive the named loss', async () => {
    const pool = await pooled({ PACER_SURVIVE: 'agent' }, { size: 2 });
    pool.addApp('/web', 7);
    const { actions } = await pool.minutes();
    expect(actions[0].text).toMatch(/2 to 3 machines: .* survive the loss of one agent/);
  });

  it('not for instances that no new agent would take, nor for a per-agent app', async () => {
    const pool = await pooled({}, { size: 2 });
    pool.addApp('/web', 2);
    pool.addUnmanaged('/huge', 1, { cpus: 5 });
    pool.addUnmanaged('/gpu', 1, { constraints: [['kind', 'CLUSTER', 'gpu']] });
    const unique = { constraints: [['hostname', 'UNIQUE']], labels: { PACER_PER_AGENT: 'true' } };
    pool.addUnmanaged('/logs', 5, unique);
    const { reasons } = await pool.minutes(2);
    expect(desires(pool)).toEqual([]);
    expect(reasons.find(({ code }) => code === 'no-help').text).toMatch(/huge.*gpu|gpu.*huge/);
  });

  it('the group that helps, also from 0, if it has ever seen one of its agents', async () => {
    const large = { name: 'large', size: 0, agent: { ...AGENT, cpus: 16 } };
    const pool = await pooled({}, { size: 1 }, large);
    expect(codes((await pool.minutes()).reasons)).toContain('never-seen');
    pool.groups[1].desired = 1;
    await pool.minutes(7);
    pool.groups[1].desired = 0;
    await pool.minutes(4);
    pool.addUnmanaged('/huge', 1, { cpus: 6 });
    await pool.minutes(2);
    expect(pool.calls('setDesired')).toMatchObject([{ name: 'large', desired: 1 }]);
  });

  it("the next group for what passes a group's maximum, and is in trouble if all are full", async () => {
    const pool = await pooled({}, { size: 1, max: 2 }, { name: 'more', size: 1, max: 3 });
    const app = pool.addUnmanaged('/batch', 15);
    expect((await pool.minutes(2)).troubles).toEqual([]);
    expect(pool.groups.map(({ desired }) => desired)).toEqual([2, 2]);
    pool.model.change(app, { instances: 30 });
    expect(codes((await pool.minutes(3)).troubles)).toContain('at-max');
    expect(pool.groups.map(({ desired }) => desired)).toEqual([2, 3]);
  });

  it.each([
    ['boots', { failsBoots: true }, /i-\w+ did not join Mesos within 15m/],
    ['launches', { failsLaunches: true }, /not launched 1 machine .*sufficient capacity/],
  ])('no further once %s have failed for 15 minutes, and tells once', async (_, fault, text) => {
    const pool = await pooled({ PACER_NOTIFY: 'trouble' }, { size: 1 });
    Object.assign(pool.aws, fault);
    pool.addUnmanaged('/batch', 7);
    expect((await pool.minutes(14)).troubles).toEqual([]);
    expect(codes((await pool.minutes(6)).troubles)).toEqual(['not-joined']);
    expect(desires(pool)).toEqual([2]);
    expect(pool.told()).toEqual([expect.stringMatching(text)]);
  });

  it('in place of a machine whose agent has died', async () => {
    const pool = await pooled({}, { size: 2 });
    pool.addUnmanaged('/batch', 7, {
      unreachableStrategy: { inactiveAfterSeconds: 0, expungeAfterSeconds: 0 },
    });
    await pool.minutes();
    pool.model.endAgent(pool.model.agents[0]);
    expect(codes((await pool.minutes(4)).troubles)).toEqual(['disagree']);
    expect(desires(pool)).toEqual([3]);
  });

  it.each(['throttled', 'lost-request', 'lost-reply'])('once after a call is %s', async (fault) => {
    const pool = await pooled({}, { size: 1 });
    pool.addUnmanaged('/batch', 7);
    pool.aws.faultOf = (call) => call === 'setDesired' && fault;
    expect(codes((await pool.minutes()).troubles)).toEqual(['failed']);
    pool.aws.faultOf = () => undefined;
    await pool.minutes(3);
    expect(desires(pool)).toEqual([2]);
  });

  it('without lowering a capacity that someone raises meanwhile', async () => {
    const pool = await pooled({}, { size: 1 });
    pool.addUnmanaged('/batch', 7);
    let looks = 0;
    pool.aws.faultOf = () => {
      if (++looks === 2) pool.group.desired = 9;
    };
    expect(codes((await pool.minutes()).reasons)).toContain('changed');
    expect(pool.group.desired).toBe(9);
  });

  it('without lowering its own order, which AWS does not show yet', async () => {
    const pool = await pooled({}, { size: 1 });
    const app = pool.addUnmanaged('/batch', 15);
    const stale = await pool.aws.describe(['agents']);
    await pool.minutes();
    pool.aws.describe = async () => stale;
    pool.model.change(app, { instances: 7 });
    await pool.minutes(2);
    expect(Math.min(...desires(pool))).toBe(4);
  });
});

describe('the pool orders nothing', () => {
  const pause = (pool) =>
    editSettings(pool.table(), 'cluster', () => ({ pause: { direction: true } }), 0);
  it.each([
    ['weights', (pool) => Object.assign(pool.group, { isWeighted: true })],
    ['suspended', (pool) => pool.group.suspended.push('Launch')],
    ['paused', pause],
    ['no-passes', (pool) => Object.assign(pool, { runsPasses: false })],
    ['failed', (pool) => Object.assign(pool.variables, { PACER_AGENT_GROUPS: 'typo' })],
  ])('and says %s', async (code, arrange) => {
    const pool = await pooled({}, { size: 1 });
    pool.addUnmanaged('/batch', 7);
    await arrange(pool);
    const { reasons, troubles } = await pool.minutes();
    expect(codes([...reasons, ...troubles])).toContain(code);
    expect(pool.aws.calls).toEqual([]);
  });

  it.each([{ PACER_AGENT_SCALING: '' }, { PACER_SHADOW: 'true' }])(
    'with %o, and records once what it would have done',
    async (env) => {
      const pool = await pooled(env, { size: 1 });
      pool.addUnmanaged('/batch', 7);
      await pool.minutes(3);
      expect(pool.aws.calls).toEqual([]);
      expect((await loadPool(pool.table())).recent).toMatchObject([
        { outcome: 'would', text: 'Would grow agents from 1 to 2 machines: /batch has 3 waiting.' },
      ]);
      expect(pool.told()).toEqual([]);
    },
  );

  it('twice when two runs meet, and stores nothing in a dry run', async () => {
    const pool = await pooled({}, { size: 1 });
    await pool.minutes();
    pool.addUnmanaged('/batch', 7);
    const before = await loadPool(pool.table());
    const { report } = await runPool(pool.context(), pool.aws, { dryRun: true });
    expect(report.actions).toMatchObject([{ outcome: 'would' }]);
    expect(await loadPool(pool.table())).toEqual(before);
    const runs = await Promise.all([0, 1].map(() => runPool(pool.context(), pool.aws)));
    expect(runs.filter((run) => run.report.skipped)).toHaveLength(1);
    expect(desires(pool)).toEqual([2]);
  });
});

it('counts agent-hours against the size before its first order', async () => {
  const pool = await pooled({}, { size: 1 });
  pool.addUnmanaged('/batch', 11);
  await pool.minutes(7);
  const [day] = await loadPoolDays(pool.table(), 0);
  expect(day.baselineHours).toBeCloseTo(0.1);
  expect(day.agentHours).toBeCloseTo(0.3);
});
