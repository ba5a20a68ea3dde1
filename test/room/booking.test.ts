import { expect, it } from 'vitest';
import { killOrder } from '../../lib/room/room.js';
import { clusterOf, placementOf } from './setup.js';

const rack = (name, cpus = 4) => ({ cpus, attributes: { rack: name } });
const fixedPort = { requirePorts: true, portDefinitions: [{ port: 31_500 }] };
const other = (fields = {}) => placementOf({ id: '/other', ...fields });

it('booked tasks take room from other apps, but not in a clone made before', async () => {
  const room = await (await clusterOf({ agents: [rack('a'), rack('b')] })).room();
  const before = room.clone();
  room.take(placementOf(), 5);
  expect([room.fit(other(), 9).count, before.fit(other(), 9).count]).toEqual([3, 8]);
  expect(room.totals()).toEqual({ cpus: 8, mem: 524_288, freeCpus: 3, freeMem: 524_288 - 640 });
  room.take(placementOf(), 99);
  expect(room.totals().freeCpus).toBe(0);
});

it.each([
  ['UNIQUE', { constraints: [['hostname', 'UNIQUE']] }, 2, 1],
  ['GROUP_BY', { constraints: [['rack', 'GROUP_BY', '2']] }, 6, 3],
  ['a fixed port', fixedPort, 1, 2],
  ['a quota', { role: 'shop' }, 2, 3],
])('booked tasks count for %s', async (_name, fields, taken, left) => {
  const agents = [rack('a'), rack('a'), rack('b')];
  const room = await (await clusterOf({ agents, quota: { shop: { cpus: 5 } } })).room();
  room.take(placementOf(fields), taken);
  expect(room.fit(placementOf(fields), 20).count).toBe(left);
});

it('on 1.11, tasks are booked only in the groups that GROUP_BY opens', async () => {
  const room = await (
    await clusterOf({ agents: ['a', 'b', 'c'].map((name) => rack(name)) }, '1.11')
  ).room();
  room.take(placementOf({ constraints: [['rack', 'GROUP_BY', '2']] }), 6);
  const left = (name) => room.fit(other({ constraints: [['rack', 'IS', name]] }), 9).count;
  expect(['a', 'b', 'c'].map(left)).toEqual([1, 1, 4]);
});

it.each([
  ['CPUs', { agents: [{ cpus: 1 }] }, {}],
  ['a reservation', { agents: [{ cpus: 0, reserved: { shop: { cpus: 1 } } }] }, { role: 'shop' }],
  ['a fixed port', {}, fixedPort],
  ['quota', { quota: { shop: { cpus: 1 } } }, { role: 'shop' }],
])('a released task gives back %s, once', async (_name, options, fields) => {
  const cluster = await clusterOf(options);
  cluster.add({ instances: 1, ...fields });
  const [room, placement] = [await cluster.room(), cluster.placement()];
  const before = room.clone();
  room.release(placement, placement.tasks[0]);
  room.release(placement, placement.tasks[0]);
  expect([before, room].map((each) => each.fit(other(fields), 9).count)).toEqual([0, 1]);
});

it("a released task's reservation is of no use to another role", async () => {
  const cluster = await clusterOf({ agents: [{ cpus: 0, reserved: { shop: { cpus: 1 } } }] });
  cluster.add({ instances: 1, role: 'shop' });
  const [room, placement] = [await cluster.room(), cluster.placement()];
  room.release(placement, placement.tasks[0]);
  expect(room.fit(other(), 1).count).toBe(0);
});

const task = (id, day, more = {}) => ({ id, startedAt: `2026-01-0${day}`, ...more });
const ids = (tasks) => tasks.map(({ id }) => id);

it.each([
  ['YOUNGEST_FIRST', ['lost', 'staging', 'young', 'old']],
  ['OLDEST_FIRST', ['lost', 'staging', 'old', 'young']],
])('tasks are killed by state, then %s', (killSelection, order) => {
  const tasks = [
    task('old', 1),
    task('young', 3),
    task('dying', 4, { state: 'TASK_KILLING' }),
    { id: 'staging', stagedAt: '2026-01-02' },
    task('lost', 2, { state: 'TASK_UNREACHABLE' }),
  ];
  expect(ids(killOrder(placementOf({ killSelection, tasks })))).toEqual(order);
});

it('GROUP_BY kills from the largest group first', async () => {
  const room = await (await clusterOf({ agents: [rack('a'), rack('b')] })).room();
  const on = (n) => ({ slaveId: `agent-${n}`, host: `agent-${n}` });
  const tasks = [
    task('a1', 1, on(0)),
    task('a2', 2, on(0)),
    task('a3', 3, on(0)),
    task('b', 4, on(1)),
  ];
  const grouped = (field) => placementOf({ tasks, constraints: [[field, 'GROUP_BY']] });
  expect(ids(room.killOrder(grouped('rack')))).toEqual(['a3', 'a2', 'b', 'a1']);
  expect(ids(killOrder(grouped('hostname')))).toEqual(['a3', 'a2', 'b', 'a1']);
});
