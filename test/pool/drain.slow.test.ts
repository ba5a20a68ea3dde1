import { describe, expect, it } from 'vitest';
import { requestDrain, sealDrain } from '../../lib/store/drains.js';
import { codes } from '../support/cli.js';
import { putDamaged } from '../support/pass.js';
import { draining, FIXED } from './drain.setup.js';

const FREE = { ...FIXED, PACER_MIN: '1', PACER_MAX: '12', PACER_DOWN_WINDOW: '0s' };
const NOTHING = { drains: [], moves: [] };

/** A drain whose surge has just been ordered. */
async function surging(labels = FIXED, fields = {}, options = {}) {
  const scene = await draining(options);
  const web = await scene.add('/web', labels, fields);
  await scene.drain();
  await scene.minutes(3, () => web.app.instances > 4);
  expect(web.app.instances).toBe(6);
  return { ...scene, web };
}

describe('a drain', () => {
  it.each(['1.4', '1.7', '1.10', '1.11'])('moves tasks without a dip on %s', async (version) => {
    const { web, agent, untilEmpty, cluster, passes, minutes, stored } = await surging(
      FIXED,
      {},
      { version },
    );
    expect((await cluster.pacer('status')).stdout).toMatch(/agent-0.invalid is being drained/);
    const { dryRun } = (await cluster.pacer('explain /web --json')).json();
    expect(codes(dryRun)).toContain('moving');
    await untilEmpty();
    expect([agent.instances.size, web.app.instances, web.fewest, web.most]).toEqual([0, 4, 4, 6]);
    expect(cluster.writes()).toHaveLength(2);

    const reports = passes.map(({ report }) => report.apps[0]);
    expect(new Set(reports.map(({ from, to }) => `${from} ${to}`))).toEqual(new Set(['4 4']));
    const { changes } = (await cluster.pacer('history /web --json')).json();
    expect(changes.map(({ kind }) => kind)).toEqual(['moving', 'moving']);

    await cluster.pacer(['undrain', ' Agent-0.invalid. ']);
    await minutes();
    expect([agent.deactivated, await stored()]).toEqual([false, NOTHING]);
  });

  it('moves an app that has only move=true, and never scales it', async () => {
    const { web, agent, untilEmpty } = await surging({ PACER_MOVE: 'true' }, { demand: 40 });
    await untilEmpty();
    expect([agent.instances.size, web.app.instances, web.fewest, web.most]).toEqual([0, 4, 4, 6]);
  });

  it('proves again before a surge, and is trouble after half an hour', async () => {
    const { add, model, drain, minutes, cluster, passes, untilEmpty, agent } = await draining();
    await add('/web', FIXED);
    await drain();
    await minutes();
    const hogs = model.agents.slice(1).map((one) => model.addOtherTask(one, { cpus: 15 }));
    expect((await minutes(33)).stalledDrains).toBe(1);
    expect(cluster.writes()).toEqual([]);
    expect(passes.flatMap(({ notifications }) => notifications)).toMatchObject([
      { text: expect.stringMatching(/agent-0.invalid has made no progress.*room/) },
    ]);
    const trouble = await cluster.pacer('status --trouble');
    expect(trouble).toMatchObject({ code: 1, stdout: expect.stringMatching(/Stalled/) });
    for (const end of hogs) end();
    expect((await untilEmpty()).stalledDrains).toBe(0);
    expect(agent.instances.size).toBe(0);
  });

  it('empties several agents, beside one that is pinned and one that is damaged', async () => {
    const scene = await draining({ agents: Array(5).fill({ cpus: 16 }) });
    const { add, model, table, store, minutes, status } = scene;
    const web = await add('/web', FIXED, { on: [0, 1, 2, 3] });
    model.addOtherTask(model.agents[0]);
    for (const agent of model.agents.slice(0, 3)) await requestDrain(table(), agent, 'person');
    await putDamaged(store, 'drains', 'agent#agent-3');
    await minutes(8);
    expect(model.agents.map(({ deactivated }) => +deactivated)).toEqual([0, 1, 1, 0, 0]);
    expect((await status()).drains.map(({ step }) => step).join()).toBe('asked,empty,empty,asked');
    expect([web.app.instances, web.fewest]).toEqual([4, 4]);
  });

  it('stops a one-per-agent task last, and without a surge', async () => {
    const { add, drain, minutes, agent, untilEmpty, cluster } = await draining();
    await add('/web', FIXED);
    const constraints = [['hostname', 'UNIQUE']];
    const logs = await add('/logs', { PACER_PER_AGENT: 'true' }, { on: [0, 1, 2], constraints });
    await drain();
    await minutes(12, () => agent.instances.size <= 1);
    expect([...agent.instances].map(({ app }) => app.id)).toEqual(['/logs']);
    await untilEmpty();
    await minutes(2);
    expect([agent.instances.size, logs.app.instances, logs.most]).toEqual([0, 2, 3]);
    const { changes } = (await cluster.pacer('history /logs --json')).json();
    expect(changes).toMatchObject([{ kind: 'scaled', from: 3, to: 2 }]);
  });
});

describe('the agent', () => {
  it('is left alone once someone has reactivated it', async () => {
    const { agent, minutes, stored, web } = await surging();
    agent.deactivated = false;
    await minutes(7);
    expect([agent.deactivated, web.app.instances, await stored()]).toEqual([false, 4, NOTHING]);
  });

  it('is reactivated when it comes back from a reboot, after an undrain', async () => {
    const { agent, model, drain, untilEmpty, minutes, cluster, stored, status } = await draining();
    await drain();
    await untilEmpty();
    model.setReachable(agent, false);
    await minutes(2);
    expect((await status()).drains).toMatchObject([{ step: 'gone', stalled: false }]);
    await cluster.pacer('undrain agent-0.invalid');
    await minutes(2);
    model.setReachable(agent, true);
    await minutes(12, () => !agent.deactivated);
    expect([agent.deactivated, await stored()]).toEqual([false, NOTHING]);
  });

  it("can't be undrained while the pool ends it, and is forgotten when it has gone", async () => {
    const { agent, model, table, untilEmpty, minutes, cluster, stored } = await draining();
    await requestDrain(table(), agent, 'pool');
    expect(await sealDrain(table(), agent.id)).toBe(false);
    await untilEmpty();
    expect(await sealDrain(table(), agent.id)).toBe(true);
    expect((await cluster.pacer('undrain agent-0')).stderr).toMatch(/too late/);
    model.endAgent(agent);
    await minutes(3);
    expect(await stored()).toEqual(NOTHING);
  });

  it('leaves no surge behind if it vanishes in the middle', async () => {
    const { agent, model, minutes, stored, web } = await surging();
    model.endAgent(agent);
    await minutes(25);
    expect([web.app.instances, (await stored()).moves]).toEqual([4, []]);
  });
});

describe('in the middle of a move', () => {
  it('a scale-out goes out at once, and the surge stays on top of it', async () => {
    const { web, minutes, untilEmpty, agent } = await surging({ ...FREE, PACER_MAX: '6' });
    web.demand = 3;
    expect((await minutes()).report.apps[0]).toMatchObject({ from: 4, to: 6, outcome: 'scaled' });
    expect(web.app.instances).toBe(8);
    await untilEmpty();
    expect([agent.instances.size, web.app.instances, web.fewest]).toEqual([0, 6, 4]);
  });

  it("the new tasks' memory is not taken for load", async () => {
    const labels = { ...FREE, PACER_MIN: '4', PACER_MEMORY: '50%' };
    const { web, untilEmpty } = await surging(labels, { memory: 0.5 });
    await untilEmpty();
    expect([web.app.instances, web.most]).toEqual([4, 6]);
  });

  it('an undrain takes the surge back, and keeps the old tasks', async () => {
    const { web, minutes, agent, cluster, stored } = await surging();
    await cluster.pacer('undrain agent-0');
    await minutes(6);
    expect([agent.instances.size, web.app.instances, web.fewest]).toEqual([2, 4, 4]);
    expect([agent.deactivated, await stored()]).toEqual([false, NOTHING]);
  });

  it('a damaged order does not lose the surge', async () => {
    const { web, store, untilEmpty, agent } = await surging({ PACER_MOVE: 'true' });
    await putDamaged(store, 'app#/web', 'order');
    await untilEmpty();
    expect([agent.instances.size, web.app.instances, web.most]).toEqual([0, 4, 6]);
  });

  it('a pause holds it', async () => {
    const { web, minutes, cluster, untilEmpty } = await surging({ PACER_MOVE: 'true' });
    await cluster.pacer('pause');
    await minutes(6);
    expect(web.app.instances).toBe(6);
    await cluster.pacer('resume');
    await untilEmpty();
    expect([web.app.instances, web.fewest]).toEqual([4, 4]);
  });

  it('a leave waits for it, and hands the app back without the surge', async () => {
    const { web, minutes, cluster, status } = await surging();
    await cluster.pacer('leave /web');
    await minutes(10, async () => (await status()).left.length > 0);
    expect([(await status()).left, web.app.instances, web.fewest]).toEqual([['/web'], 4, 4]);
  });

  it.each([
    [{ cmd: 'new' }, 4],
    [{ cmd: 'new', instances: 4 }, 4],
    [{ instances: 7 }, 7],
  ])("the owner's change %o is respected", async (change, count) => {
    const { web, model, minutes, agent } = await surging({ PACER_MOVE: 'true' });
    model.marathon('PUT', '/v2/apps/web?force=true', change);
    await minutes(16);
    expect([agent.instances.size, web.app.instances]).toEqual([0, count]);
  });

  it('the death of an old task leaves the count as it was', async () => {
    const { web, model, agent, untilEmpty, minutes } = await surging({ PACER_MOVE: 'true' });
    model.crash([...agent.instances][0]);
    await untilEmpty();
    await minutes(2);
    expect([agent.instances.size, web.app.instances, web.fewest]).toEqual([0, 4, 3]);
  });

  it('a deploy after a stop that never went out does not keep the surge', async () => {
    const { web, model, watch, minutes, untilEmpty } = await surging({ PACER_MOVE: 'true' });
    watch.effect = (what) => {
      watch.isDead = what.startsWith('before /v2/tasks/delete');
    };
    await minutes(8, () => watch.isDead);
    expect([watch.isDead, web.app.instances]).toEqual([true, 6]);
    watch.effect = () => {};
    model.change(web.app, { env: { RELEASE: '2' } });
    await untilEmpty(20);
    await minutes(5);
    expect([web.app.instances, web.fewest]).toEqual([4, 4]);
  });

  it('no old task is stopped for a new one whose agent has just died', async () => {
    const { web, model, agent, minutes, watch } = await surging();
    const stops = [];
    watch.effect = (what) => what.startsWith('before /v2/tasks/delete') && stops.push(what);
    await minutes(2);
    // Marathon goes on showing that agent's tasks as healthy, until Mesos gives it up.
    model.endAgent(model.agents[1]);
    await minutes(1);
    expect([stops, agent.instances.size, web.app.instances]).toEqual([[], 2, 6]);
  });

  it.each([
    ['health', { startup: Infinity }, {}],
    ['readiness', { readiness: Infinity }, { readinessChecks: [{ portName: 'web' }] }],
  ])('replacements that never pass their %s checks are taken back', async (_, timing, fields) => {
    const { add, drain, minutes, agent, cluster } = await draining();
    const web = await add('/web', FIXED, fields);
    Object.assign(web.timing, timing);
    await drain();
    await minutes(35);
    expect([agent.instances.size, web.app.instances, web.fewest]).toEqual([2, 4, 4]);
    expect(cluster.writes().filter((call) => call.startsWith('PUT'))).toHaveLength(1);
  });

  it.each([
    ['1.7', 4],
    ['1.10', 6],
  ])("a surge that can't launch kills nothing on %s", async (version, count) => {
    const { add, drain, minutes, agent, model, watch, cluster } = await draining({ version });
    const web = await add('/web', FIXED);
    await drain();
    watch.effect = (what) => {
      if (what !== 'before /v2/apps/web' || web.most > 4) return;
      for (const other of model.agents.slice(1)) model.addOtherTask(other, { cpus: 15 });
    };
    await minutes(20);
    expect([agent.instances.size, web.app.instances, web.fewest]).toEqual([2, count, 4]);
    await cluster.pacer('undrain agent-0');
    await minutes(5);
    expect([web.app.instances, web.fewest]).toEqual([4, 4]);
  });

  it('scale_in=idle stops only idle tasks', async () => {
    const labels = { ...FIXED, PACER_SCALE_IN: 'idle', PACER_HTTP: '100%' };
    const { web, minutes, agent, untilEmpty } = await surging(labels);
    await minutes(8);
    expect([agent.instances.size, web.app.instances]).toEqual([2, 6]);
    web.demand = 0;
    await untilEmpty();
    expect([agent.instances.size, web.app.instances]).toEqual([0, 4]);
  });
});

it("an ordinary scale-in takes the draining agent's tasks, though they are the oldest", async () => {
  const { add, drain, minutes, agent } = await draining();
  const web = await add('/web', FREE);
  await drain();
  await minutes();
  web.demand = 1.5;
  await minutes();
  expect([agent.instances.size, web.app.instances, web.most]).toEqual([1, 3, 4]);
});
