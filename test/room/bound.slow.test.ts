import fc from 'fast-check';
import { expect, it } from 'vitest';
import { parseApp } from '../../lib/cluster/parse-app.js';
import { Room } from '../../lib/room/room.js';
import { modelOf } from '../model/setup.js';
import { ALL_VERSIONS } from '../model/versions.js';
import { answer, reader } from './setup.js';

const WANTED = 25;
const one = fc.constantFrom;
const rarely = (value, usual?) => one(usual, usual, usual, usual, usual, value);

const agent = fc.record({
  cpus: one(0.3, 1, 2.5, 4, 8),
  mem: one(512, 2048, 8192),
  gpus: rarely(2, 0),
  ports: rarely([31_000, 31_002], [31_000, 31_100]),
  reserved: one({}, {}, { shop: { cpus: 2, mem: 512 } }, { other: { cpus: 4, mem: 512 } }),
  attributes: one({}, { rack: 'a' }, { rack: 'a' }, { rack: 'b' }, { rack: 'b' }, { rack: 3 }),
  region: rarely('east', 'west'),
  zone: one('x', 'y'),
  draining: rarely(true),
  maintenance: rarely({ start: 0 }),
});
const CONSTRAINTS = [
  'hostname:UNIQUE',
  'hostname:MAX_PER:2',
  'hostname:GROUP_BY',
  'rack:MAX_PER:3',
  'rack:GROUP_BY',
  'rack:GROUP_BY:2',
  'rack:GROUP_BY:3',
  '@zone:GROUP_BY:2',
  'rack:CLUSTER',
  'rack:CLUSTER:a',
  'rack:IS:3',
  'rack:LIKE:[ab]',
  'rack:UNLIKE:a',
].map((text) => text.split(':'));
const app = fc.record({
  instances: fc.nat(4),
  cpus: one(0.1, 0.5, 1, 1.5),
  mem: one(64, 256, 700),
  gpus: rarely(1, 0),
  acceptedResourceRoles: rarely(['*']),
  constraints: fc.subarray(CONSTRAINTS, { maxLength: 2 }),
  requirePorts: rarely(true, false),
  portDefinitions: fc.constant([{ port: 31_050 }]),
});
const cluster = fc.record({
  agents: fc.array(agent, { minLength: 1, maxLength: 8, size: 'max' }),
  role: one('*', 'shop'),
  region: fc.constant('west'),
  quota: rarely({ shop: { cpus: 5 } }, {}),
});

it('the figure is never below what the model places, and seldom above', async () => {
  let made = modelOf('1.10');
  const { read } = await reader((request) => answer(made.model, request));
  const exact = [];
  const property = fc.asyncProperty(
    one(...ALL_VERSIONS),
    cluster,
    app,
    app,
    async (version, options, neighbor, fields) => {
      made = modelOf(version, options);
      made.add({ ...neighbor, id: '/neighbor' });
      const web = made.add(fields);
      const before = made.ids().length;
      const room = new Room(await read(), made.model.now());
      const { count, doubt } = room.fit(parseApp(made.app()).placement(), WANTED);
      // On 1.11 a large order raises each group's quota, and launches more than a smaller one would.
      const ordered = version === '1.11' ? Math.min(WANTED, count + 1) : WANTED;
      made.model.change(web, { instances: before + ordered });
      const placed = made.ids().length - before;
      expect(doubt).toBeUndefined();
      expect(count).toBeGreaterThanOrEqual(placed);
      exact.push(count === placed);
    },
  );
  await fc.assert(property, { numRuns: 150 });
  // A figure that is always `wanted` would be an upper bound too.
  expect(exact.filter(Boolean).length / exact.length).toBeGreaterThan(0.75);
});

it('under the GROUP_BY of 1.11, the figure is the largest order that launches whole', async () => {
  const most = 12;
  let made = modelOf('1.11');
  const { read } = await reader((request) => answer(made.model, request));
  const zones = fc.array(fc.record({ tasks: fc.integer({ min: 1, max: 6 }), free: fc.nat(8) }), {
    minLength: 1,
    maxLength: 4,
  });
  const property = fc.asyncProperty(zones, fc.nat(2), async (used, groupsOver) => {
    const groups = Math.max(1, used.length - groupsOver);
    const instances = used.reduce((total, { tasks }) => total + tasks, 0);
    // Tasks from before an upgrade may lie in any way, so they are placed without the constraint.
    const start = () => {
      const agents = [...used, { tasks: 0 }].map(({ tasks }, n) => ({
        cpus: tasks,
        region: 'west',
        zone: `z${n}`,
      }));
      made = modelOf('1.11', { agents });
      const web = made.add({ instances });
      web.constraints = [['@zone', 'GROUP_BY', String(groups)]];
      for (const [n, agent] of made.model.agents.entries()) agent.cpus += used[n]?.free ?? 20;
      return web;
    };
    const launchesWhole = (more) => {
      const web = start();
      made.model.change(web, { instances: instances + more });
      return made.ids().length === instances + more;
    };
    const largest = Array.from({ length: most + 1 }, (_, more) => more).findLast(launchesWhole);
    start();
    const room = new Room(await read(), made.model.now());
    expect(room.fit(parseApp(made.app()).placement(), most).count).toBe(largest);
  });
  await fc.assert(property, { numRuns: 100 });
});
