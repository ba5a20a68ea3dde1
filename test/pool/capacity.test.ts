import { describe, expect, it } from 'vitest';
import { agentsToAdd, planCapacity, proveDrain } from '../../lib/pool/capacity.js';
import { StoredSettings } from '../../lib/settings/stored.js';
import { clusterOf } from './pictures.js';

const agents = (count, cpus = 4) => Array(count).fill({ cpus });
const inZones = (zones, cpus = 4) => [...zones].map((zone) => ({ cpus, region: 'west', zone }));
const UNIQUE = [['hostname', 'UNIQUE']];
const SHIPPER = { id: '/logs', constraints: UNIQUE, labels: { PACER_PER_AGENT: 'true' } };
const codesOf = ({ pins }) => pins.map(({ code }) => code);

describe('a drain', () => {
  it('names the tasks to move, and leaves out an app that runs on every agent', async () => {
    const { add, ids, picture } = await clusterOf(agents(2));
    add({ on: [0, 0, 1] });
    add({ ...SHIPPER, on: [0, 1] });
    expect(proveDrain(await picture(), ['agent-0'])).toEqual({
      moves: [{ app: '/web', agentId: 'agent-0', taskIds: ids().slice(0, 2) }],
      pins: [],
    });
  });

  it('is refused if a small task could take the only place of a large one', async () => {
    const { add, picture } = await clusterOf([{ cpus: 4 }, { cpus: 3 }, { cpus: 1 }]);
    add({ on: [0], cpus: 3 });
    expect(codesOf(proveDrain(await picture(), ['agent-0']))).toEqual([]);
    add({ id: '/small', on: [0] });
    expect(proveDrain(await picture(), ['agent-0']).pins).toMatchObject([
      { code: 'no-room', app: '/web' },
    ]);
  });

  it('may fill the other agents to the last CPU with tasks of one size', async () => {
    const { add, picture } = await clusterOf([{ cpus: 3 }, ...agents(3, 1)]);
    add({ on: [0, 0] });
    add({ id: '/api', on: [0] });
    expect(codesOf(proveDrain(await picture(), ['agent-0']))).toEqual([]);
  });

  it.each([
    ['UNIQUE', 'xyy', ['@zone', 'UNIQUE'], [1, 0], ['constraint']],
    ['UNIQUE with a zone to spare', 'xyyz', ['@zone', 'UNIQUE'], [1, 0], []],
    ['MAX_PER', 'xyy', ['@zone', 'MAX_PER', '1'], [1, 0], ['constraint']],
    ["GROUP_BY, on a zone's last agent", 'xyx', ['@zone', 'GROUP_BY', '2'], [1, 0], ['constraint']],
    ['GROUP_BY', 'xyy', ['@zone', 'GROUP_BY', '2'], [1, 0], []],
    ['CLUSTER', 'xxx', ['hostname', 'CLUSTER'], [1], ['constraint']],
    ['an unknown operator', 'xxx', ['hostname', 'NEAR'], [1], ['not-understood']],
  ])('counts the old task under %s', async (_name, zones, constraint, on, codes) => {
    const { add, picture } = await clusterOf(inZones(zones));
    add({ on }).constraints = [constraint];
    expect(codesOf(proveDrain(await picture(), ['agent-1']))).toEqual(codes);
  });

  it.each([
    [{ labels: {} }, 'it is not managed, and does not have move=true'],
    [{ labels: { PACER_MAX: '5' } }, undefined],
    [{ labels: { PACER_MOVE: 'true', PACER_MANAGED: 'false' } }, undefined],
    [{ labels: { PACER_MAX: '5', PACER_MOVE: 'false' } }, 'it has move=false'],
    [{ labels: { PACER_MAX: '5', PACER_SHADOW: 'true', PACER_MOVE: 'true' } }, 'it is in shadow'],
    [{ labels: { PACER_MOVE: 'maybe' } }, 'PACER_MOVE="maybe" is wrong'],
    [{ labels: { PACER_PER_AGENT: 'true' } }, 'needs the constraint hostname:UNIQUE'],
    [{ ...SHIPPER, labels: { ...SHIPPER.labels, PACER_MAX: '5' } }, "can't be used with per_agent"],
    [{ labels: { PACER_MOVE: 'true', MARATHON_SINGLE_INSTANCE_APP: 'true' } }, 'SINGLE_INSTANCE'],
  ])('follows the settings %j', async (fields, why) => {
    const { add, picture } = await clusterOf(agents(2));
    add({ on: [0], ...fields });
    const texts = proveDrain(await picture(), ['agent-0']).pins.map(({ text }) => text);
    expect(texts).toEqual(why ? [expect.stringContaining(why)] : []);
  });

  it("ignores a pattern's max and signal for an app that runs on every agent", async () => {
    const { add, picture } = await clusterOf(agents(2));
    add({ ...SHIPPER, on: [0, 1] });
    const values = { max: { text: '1' }, cpu: { text: '50%' } };
    const [logs] = (await picture(new StoredSettings(new Map([['*', { values }]])))).apps;
    expect([logs.perAgent, logs.settings.cpu, logs.settings.max > 1]).toEqual([
      true,
      undefined,
      true,
    ]);
  });

  it.each([
    ['framework', (model, agent) => model.addOtherTask(agent)],
    ['pod', (model, agent) => model.addPod({ id: '/pod' }, [agent])],
    ['reservation', (model, agent) => model.reserve(agent)],
    ['reservation', (model, agent) => model.reserve(agent, { hidden: true })],
    ['volume', (model, agent) => model.reserve(agent, { volume: true })],
  ])('is refused for a %s', async (code, occupy) => {
    const { add, model, picture } = await clusterOf(agents(2));
    add({ on: [0] });
    occupy(model, model.agents[0]);
    expect(codesOf(proveDrain(await picture(), ['agent-0']))).toEqual([code]);
  });

  it('is refused if the quota does not hold the surge', async () => {
    const quota = { shop: { cpus: 3 } };
    const { add, picture } = await clusterOf(agents(2), { role: 'shop', quota });
    add({ on: [0, 0] });
    expect(proveDrain(await picture(), ['agent-0']).pins[0].text).toMatch('quota of role shop');
  });
});

describe('capacity', () => {
  // Twelve tasks and one more for a deploy need four agents. Zones of two leave four when one goes.
  it.each([
    ['none', 4],
    ['agent', 4],
    ['@zone', 5],
  ])('keeps room for a deploy, or to survive the loss of %s', async (survive, needed) => {
    const { add, picture } = await clusterOf(inZones('xxxyyyzzz'));
    add({ instances: 12 });
    expect(planCapacity(await picture(), { survive })).toMatchObject({
      agents: 9,
      needed,
      survives: true,
    });
  });

  it('takes from the largest zone first, and only the agents that it may', async () => {
    const { model, picture } = await clusterOf(inZones('xyyzzzz'));
    const zones = async (only?) =>
      planCapacity(await picture(), { survive: 'none', only })
        .removable.map((id) => model.agents.find((agent) => agent.id === id).zone)
        .join('');
    expect(await zones()).toBe('zzyzxy');
    expect(await zones(['agent-0'])).toBe('x');
  });

  it('keeps room for expected tasks', async () => {
    const { add, picture } = await clusterOf(agents(6));
    add({ instances: 2 });
    const plan = planCapacity(await picture(), { survive: 'none', expected: { '/web': 15 } });
    expect(plan.needed).toBe(4);
  });

  it('keeps an agent whose drain the expected tasks could stall', async () => {
    const { add, picture } = await clusterOf(inZones('xxyyy'));
    add({ on: [0, 2], constraints: [['@zone', 'GROUP_BY', '2']] });
    add({ id: '/batch', on: [3] });
    const removable = async (expected) =>
      planCapacity(await picture(), { survive: 'none', only: ['agent-0'], expected }).removable;
    expect(await removable({})).toEqual(['agent-0']);
    // Four more tasks could fill the only other agent of zone x.
    expect(await removable({ '/batch': 5 })).toEqual([]);
  });

  it('gives up nothing while expected tasks of mixed sizes lack room', async () => {
    const { add, picture } = await clusterOf(agents(3));
    add({ instances: 0 });
    add({ id: '/large', instances: 0, cpus: 4 });
    const expected = { '/web': 8, '/large': 2 };
    expect(planCapacity(await picture(), { survive: 'none', expected }).removable).toEqual([]);
  });

  it('keeps an agent that the pool would buy again', async () => {
    const { add, picture } = await clusterOf(agents(3));
    add({ id: '/large', cpus: 1.5, on: [0, 1, 1] });
    add({ id: '/small', cpus: 0.5, on: [0, 2, 2] });
    // Scattered, the last agent's tasks leave room to deploy /large. Packed, they don't.
    const plan = planCapacity(await picture(), { survive: 'none', only: ['agent-2'] });
    expect(plan.removable).toEqual([]);
  });

  it('tries the loss of the agent with the largest task too', async () => {
    const { add, picture } = await clusterOf(Array(4).fill({ cpus: 8 }));
    add({ id: '/encoder', cpus: 6, on: [0] });
    const on = [7, 3, 3].flatMap((tasks, index) => Array(tasks).fill(index + 1));
    add({ id: '/web', cpus: 1, on });
    const plan = planCapacity(await picture(), { survive: 'agent' });
    expect(plan).toMatchObject({ survives: false, atRisk: ['/encoder'] });
  });

  it('gives up nothing while the loss would not be survived', async () => {
    const { add, picture } = await clusterOf(inZones('xxxy'));
    add({ on: [0, 0, 0, 1, 1, 1] });
    const plan = planCapacity(await picture(), { survive: '@zone', only: ['agent-3'] });
    expect(plan).toMatchObject({ survives: false, atRisk: ['/web'], removable: [] });
  });

  it('refuses a mistyped attribute', async () => {
    const picture = await (await clusterOf(inZones('xy'))).picture();
    expect(() => planCapacity(picture, { survive: 'zone' })).toThrow('did you mean @zone?');
  });
});

describe('fresh agents', () => {
  async function toAdd(fields, options = {}, more = (_made) => {}) {
    const made = await clusterOf(inZones('xyz'));
    more(made);
    made.add(fields);
    const picture = await made.picture();
    const templates = picture.capacity.agents;
    return agentsToAdd(picture, { templates, coming: 0, survive: 'none', ...options });
  }

  it.each([
    ['a cluster with room', { instances: 11 }, {}, 0],
    ['waiting instances', { instances: 19 }, {}, 2],
    ['what is coming already', { instances: 19 }, { coming: 1 }, 1],
    ['expected instances', { instances: 3 }, { expected: { '/web': 99 } }, 22],
    ["a zone's loss", { instances: 11 }, { survive: '@zone' }, 2],
    ['one task a host', { instances: 5, constraints: UNIQUE }, {}, 2],
    ['a task that no agent holds', { instances: 5, cpus: 5 }, {}, 0],
    ['one task a zone', { instances: 5, constraints: [['@zone', 'UNIQUE']] }, {}, 0],
    ['an app that runs on every agent', { ...SHIPPER, instances: 5 }, {}, 0],
  ])('are counted for %s', async (_name, fields, options, count) => {
    expect(await toAdd(fields, options)).toBe(count);
  });

  it('lose the share of an app that runs on every agent', async () => {
    const addShipper = ({ add }) => add({ ...SHIPPER, instances: 3, cpus: 2 });
    expect(await toAdd({ instances: 13 }, {}, addShipper)).toBe(4);
  });
});
