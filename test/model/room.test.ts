import { expect, it } from 'vitest';
import { modelOf } from './setup.js';

const four = (more = {}) => ({ cpus: 4, ...more });
const rack = (name, cpus = 4) => ({ cpus, attributes: { rack: name } });
const reserved = four({ reserved: { shop: { cpus: 2 } } });
const constrained = (...constraint) => ({ constraints: [constraint] });

it.each([
  ['CPUs', [four(), four({ others: { cpus: 2.5 } })], {}, 5, 'InsufficientCpus'],
  ['memory', [{ mem: 300 }], {}, 2, 'InsufficientMemory'],
  ['ports', [{ ports: [31_000, 31_002] }], {}, 3, 'InsufficientPorts'],
  [
    'a fixed port',
    [four(), four()],
    { requirePorts: true, portDefinitions: [{ port: 31_500 }] },
    2,
    'InsufficientPorts',
  ],
  ["another role's reservation", [reserved], {}, 4, 'InsufficientCpus'],
  ['its own reservation', [reserved], { role: 'shop', cpus: 1.2 }, 5, 'InsufficientCpus'],
  ['accepted roles', [four()], { acceptedResourceRoles: ['shop'] }, 0, 'UnfulfilledRole'],
  ['draining', [four({ draining: true }), four({ active: false })], {}, 0, undefined],
  ['maintenance', [four({ maintenance: { start: 0 } })], {}, 0, 'AgentMaintenance'],
  ['GPUs', [four({ gpus: 1 })], {}, 0, 'DeclinedScarceResources'],
  ['UNIQUE', [four(), four()], constrained('hostname', 'UNIQUE'), 2, 'UnfulfilledConstraint'],
  [
    'MAX_PER',
    [rack('a'), rack('a')],
    constrained('rack', 'MAX_PER', '3'),
    3,
    'UnfulfilledConstraint',
  ],
  [
    'LIKE',
    [rack('a'), rack('ab'), four()],
    constrained('rack', 'LIKE', 'a'),
    4,
    'UnfulfilledConstraint',
  ],
  ['UNLIKE', [rack('a'), four()], constrained('rack', 'UNLIKE', 'a'), 4, 'UnfulfilledConstraint'],
  ['CLUSTER', [rack('a'), rack('b')], constrained('rack', 'CLUSTER'), 4, 'UnfulfilledConstraint'],
  [
    'GROUP_BY',
    [rack('a', 2), rack('b', 9)],
    constrained('rack', 'GROUP_BY'),
    5,
    'UnfulfilledConstraint',
  ],
])('room is bounded by %s', (_name, agents, fields, launched, reason) => {
  const { add, get, ids } = modelOf('1.10', { agents });
  add({ instances: 20, ...fields });
  const [{ count, processedOffersSummary }] = get('/v2/queue').queue;
  const first = processedOffersSummary.rejectSummaryLastOffers.find(({ declined }) => declined);
  expect([ids().length, count, first?.reason]).toEqual([launched, 20 - launched, reason]);
});

it.each([
  ['fills a group to its quota, whatever the others have', ['2'], 9, 1 + 5],
  ['opens no further group', ['1'], 9, 1],
  ['gives the remainder to one group', ['3'], 10, 1 + 4 + 3],
  ['places nothing without a number', [], 9, 0],
])('GROUP_BY on 1.11 %s', (_name, groups, instances, launched) => {
  const { add, ids } = modelOf('1.11', { agents: [rack('a', 1), rack('b', 9), rack('c', 9)] });
  add({ instances, ...constrained('rack', 'GROUP_BY', ...groups) });
  expect(ids()).toHaveLength(launched);
});

it('apps share the agents, and one takes what another gives up', () => {
  const { add, ids, model, put } = modelOf('1.7', { agents: [four()] });
  add();
  add({ id: '/api' });
  expect(ids('/api')).toHaveLength(1);
  put({ instances: 1 });
  expect(ids('/api')).toHaveLength(3);
  expect(model.master('/master/slaves').body.slaves[0].used_resources).toMatchObject({
    cpus: 4,
    mem: 512,
    ports: '[31000-31000, 31003-31005]',
  });
});

it.each([
  ['1.7', '/master/quota', { infos: [{ guarantee: [{ name: 'cpus', scalar: { value: 2 } }] }] }],
  ['1.10', '/master/roles', { roles: [{ quota: { limit: { cpus: 2 }, consumed: { cpus: 2 } } }] }],
])('a quota binds on %s, and shows in %s', (version, path, shown) => {
  const { add, ids, model } = modelOf(version, { role: 'shop', quota: { shop: { cpus: 2 } } });
  add();
  expect([ids().length, model.master(path).body]).toMatchObject([2, shown]);
});

it('a task with a persistent volume keeps its room, and comes back to it', () => {
  const { add, app, ids, put } = modelOf('1.10', { agents: [{ cpus: 2 }] });
  add({ instances: 2, container: { volumes: [{ persistent: { size: 1 } }] } });
  put({ instances: 1 });
  add({ id: '/api' });
  expect([app().tasksRunning, ids().length, ids('/api')]).toEqual([1, 2, []]);
  put({ instances: 2 });
  expect([app().tasksRunning, ids().length]).toEqual([2, 2]);
});

it("the full lists have each role's items, as Mesos's Resource message has them", () => {
  const { add, model } = modelOf('1.10', { agents: [reserved] });
  add({ instances: 1, role: 'shop', cpus: 3, mem: 0 });
  const cpus = (value, role) => ({ name: 'cpus', type: 'SCALAR', scalar: { value }, role });
  const ports = {
    name: 'ports',
    type: 'RANGES',
    ranges: { range: [{ begin: 31_000, end: 31_000 }] },
  };
  expect(model.master('/master/slaves').body.slaves[0]).toMatchObject({
    reserved_resources_full: { shop: [cpus(2, 'shop')] },
    used_resources_full: [cpus(1, '*'), ports, cpus(2, 'shop')],
  });
});
