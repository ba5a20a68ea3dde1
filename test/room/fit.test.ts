import { expect, it } from 'vitest';
import { clusterOf, constraint, placementOf, short } from './setup.js';

const four = (more = {}) => ({ cpus: 4, ...more });
const rack = (name, cpus = 4) => ({ cpus, attributes: { rack: name } });
const racks = [rack('a'), rack('a'), rack('ab'), four()];
const reserved = four({ reserved: { shop: { cpus: 2 }, other: { cpus: 9 } } });
const regions = { region: 'west', agents: [four({ region: 'west' }), four({ region: 'east' })] };
const by = (...constraints) => ({ constraints: constraints.map((text) => text.split(':')) });
const mapped = (...portMappings) => ({
  networks: [{ mode: 'container' }],
  container: { portMappings },
});
const NOW = Date.UTC(2026, 0, 1);

async function fitOf(cluster, fields, version?) {
  const options = Array.isArray(cluster) ? { agents: cluster } : cluster;
  const { add, placement, room } = await clusterOf(options, version);
  add({ instances: 0, ...fields });
  return (await room()).fit(placement(), 20);
}

// biome-ignore format: one case a line
it.each([
  ['nothing', [{}], {}, 20, undefined],
  ['CPUs', [four(), four({ others: { cpus: 2.5 } })], {}, 5, short({ cpus: 15 })],
  ['tenths of a CPU', [{ cpus: 0.3 }], { cpus: 0.1 }, 3, short({ cpus: 1.7 })],
  ['memory', [{ mem: 300 }], {}, 2, short({ mem: 18 * 128 })],
  ['disk', [{ disk: 250 }], { disk: 100 }, 2, short({ disk: 1800 })],
  ['fragments', Array(50).fill({ cpus: 0.9 }), {}, 0, short({ cpus: 20 })],
  ['CPUs here and memory there', [{ cpus: 0.5 }, { mem: 9 }], {}, 0, short({ cpus: 20, mem: 2560 })],
  ['a custom executor', [four()], { executor: '/run', executorResources: { cpus: 1 } }, 2, short({ cpus: 36 })],
  ['ports', [{ ports: [31_000, 31_004] }], mapped({ hostPort: 0 }, { hostPort: 0 }, {}), 2, short({ ports: 36 })],
  ['a required port', [{}, {}], { requirePorts: true, portDefinitions: [{ port: 31_500 }] }, 2, constraint('fixed port 31500')],
  ['a port that one agent lacks', [{}, { ports: [80, 90] }], mapped({ hostPort: 80 }), 1, constraint('fixed port 80')],
  ["others' reservations", [reserved], {}, 4, short({ cpus: 16 })],
  ['its own reservation', [reserved], { role: 'shop', cpus: 1.2 }, 5, short({ cpus: 18 })],
  ['accepted roles', [reserved], { role: 'shop', acceptedResourceRoles: ['shop'], mem: 0, portDefinitions: [] }, 2, short({ cpus: 18 })],
  ['draining', [four(), four({ draining: true }), four({ active: false })], {}, 4, short({ cpus: 16 })],
  ['maintenance', [four(), four({ maintenance: { start: NOW - 1000 } })], {}, 4, short({ cpus: 16 })],
  ['no past or coming maintenance', [four({ maintenance: { start: 0, duration: 9 } }), four({ maintenance: { start: NOW + 1000 } })], {}, 8, short({ cpus: 12 })],
  ['GPUs', [{ gpus: 3 }, {}], { gpus: 1 }, 3, short({ gpus: 17 })],
  ['agents kept for GPU apps', [four(), { gpus: 1 }], {}, 4, short({ cpus: 16 })],
  ['no GPUs, with the label', [{ gpus: 1 }], { labels: { GPU_SCHEDULING_BEHAVIOR: 'unrestricted' } }, 20, undefined],
  ['its region', regions, {}, 4, short({ cpus: 16 })],
  ['every region', regions, by('@region:LIKE:.*'), 8, short({ cpus: 12 })],
  ['UNIQUE', racks, { instances: 1, ...by('hostname:UNIQUE') }, 3, constraint('hostname:UNIQUE')],
  ['MAX_PER', racks, { instances: 1, ...by('rack:MAX_PER:3') }, 5, constraint('rack:MAX_PER:3')],
  ['LIKE', racks, by('rack:LIKE:a|b'), 8, constraint('rack:LIKE:a|b')],
  ['LIKE with a flag', racks, by('rack:LIKE:(?i)AB'), 4, constraint('rack:LIKE:(?i)AB')],
  ['UNLIKE', racks, by('rack:UNLIKE:a'), 8, constraint('rack:UNLIKE:a')],
  ['IS', [rack(1.5), rack(2)], by('rack:IS:1.50'), 4, constraint('rack:IS:1.50')],
  ['CLUSTER', racks, by('rack:CLUSTER:ab'), 4, constraint('rack:CLUSTER:ab')],
  ['CLUSTER on any value', racks, by('rack:CLUSTER'), 8, constraint('rack:CLUSTER')],
  ["CLUSTER on its tasks' value", [rack('a'), rack('b', 9)], { instances: 1, ...by('rack:CLUSTER') }, 3, constraint('rack:CLUSTER')],
  ['GROUP_BY', [rack('a', 2), rack('b', 9)], { instances: 2, ...by('rack:GROUP_BY') }, 3, constraint('rack:GROUP_BY')],
  ['GROUP_BY with enough groups', [rack('a', 2), rack('b', 9)], by('rack:GROUP_BY:2'), 5, constraint('rack:GROUP_BY:2')],
  ['GROUP_BY with too few groups', racks, by('rack:GROUP_BY:3'), 2, constraint('rack:GROUP_BY:3')],
  ['CPUs, under a harmless constraint', [rack('a'), rack('b')], by('rack:GROUP_BY:2'), 8, short({ cpus: 12 })],
  ['the tighter constraint', racks, by('rack:MAX_PER:5', 'hostname:MAX_PER:4', 'rack:UNIQUE'), 2, constraint('rack:UNIQUE')],
  ['a quota', { quota: { shop: { cpus: 5 } } }, { role: 'shop', instances: 2 }, 3, short({ cpus: 17 }, 'shop')],
  ["an ancestor's quota", { quota: { shop: { mem: 256 } } }, { role: 'shop/eu' }, 2, short({ mem: 2304 }, 'shop')],
  ["no other role's quota", { quota: { shop: { cpus: 1 } } }, { role: 'shopping' }, 20, undefined],
])('room is bounded by %s', async (_name, cluster, fields, count, limit) => {
  const fit = await fitOf(cluster, fields);
  expect([fit.count, fit.limit, fit.doubt]).toEqual([count, limit, undefined]);
});

it.each([
  ["Marathon's role", { role: 'shop', agents: [reserved] }, 6],
  ['a guarantee as the limit', { role: 'shop', quota: { shop: { cpus: 3 } } }, 3],
  ['agents with GPUs', [four({ gpus: 1 })], 4],
  ['agents in maintenance', [four({ maintenance: { start: 0 } })], 4],
])('Marathon 1.4 uses %s', async (_name, cluster, count) => {
  expect((await fitOf(cluster, {}, '1.4')).count).toBe(count);
});

it.each([
  ['1.10.26', 3],
  ['1.10.33', 3],
  ['1.10.34', 0],
  ['1.11.24', 0],
  [undefined, 3],
])(
  'with two full groups of GROUP_BY:2, Marathon %s takes %i in a third',
  async (version, count) => {
    const agents = [rack('a', 2), rack('b', 2), rack('c', 9)];
    const { add, model, placement, room } = await clusterOf({ agents }, '1.11');
    add({ instances: 4, ...by('rack:GROUP_BY:2') });
    model.traits = { ...model.traits, marathon: version };
    const fit = (await room()).fit(placement(), 20);
    expect([fit.count, fit.limit]).toEqual([count, constraint('rack:GROUP_BY:2')]);
  },
);

// biome-ignore format: one case a line
it.each([
  ['the roomiest groups', [rack('a', 1), rack('b', 3), rack('c', 9)], by('rack:GROUP_BY:2'), 7, constraint('rack:GROUP_BY:2')],
  ['too few groups', [rack('a', 9), rack('b', 9)], by('rack:GROUP_BY:3'), 2, constraint('rack:GROUP_BY:3')],
  ['CPUs, in even groups', [rack('a'), rack('b')], by('rack:GROUP_BY:2'), 8, short({ cpus: 12 })],
  ['the lack of a number', racks, by('rack:GROUP_BY'), 0, constraint(expect.stringContaining('until it has a number'))],
])('on 1.11, GROUP_BY is bounded by %s', async (_name, cluster, fields, count, limit) => {
  const fit = await fitOf(cluster, fields, '1.11');
  expect([fit.count, fit.limit]).toEqual([count, limit]);
});

it.each([
  [by('rack:NEAR:a'), 'rack:NEAR:a is not understood'],
  [by('rack:MAX_PER:few'), 'is not understood'],
  [by('rack:LIKE:('), 'cannot run'],
  [by('rack:LIKE:(?!a).*'), 'cannot run'],
  [by('rack:LIKE:[a-z&&[^b]]'), 'cannot run'],
  [by(`rack:LIKE:${'a|'.repeat(3000)}`), 'could take too long'],
  [{ constraints: 'hostname:UNIQUE' }, 'unexpected shape'],
  [{ container: { volumes: [{ persistent: { size: 1 } }] } }, 'reservations for their volumes'],
  [{ ...by('rack:IS:z'), tasks: [{ id: 't', slaveId: 'agent-0' }] }, 'runs on agent-0'],
  [{ acceptedResourceRoles: ['x'], tasks: [{ id: 't', slaveId: 'agent-0' }] }, 'its roles'],
])('in doubt, all that are wanted fit (%#)', async (fields, doubt) => {
  const { room } = await clusterOf({ agents: racks });
  const fit = (await room()).fit(placementOf(fields), 99);
  expect([fit.count, fit.limit, fit.doubt]).toEqual([
    99,
    undefined,
    expect.stringContaining(doubt),
  ]);
});

it('a pattern that would make a backtracking engine run for years gets its answer', async () => {
  const { room } = await clusterOf({ agents: [rack(`${'a'.repeat(80)}!`), rack('aa')] });
  expect((await room()).fit(placementOf(by('rack:LIKE:(a+)+')), 20).count).toBe(4);
});

it('tasks of an older configuration, and tasks being killed, do not count for UNIQUE', async () => {
  const { room } = await clusterOf({ agents: 3 });
  const task = (n, version, state) => ({ id: `t${n}`, slaveId: `agent-${n}`, version, state });
  const placement = placementOf({
    ...by('hostname:UNIQUE'),
    versionInfo: { lastConfigChangeAt: '2026-01-02' },
    tasks: [task(0, '2026-01-01'), task(1, '2026-01-02'), task(2, '2026-01-02', 'TASK_KILLING')],
  });
  expect((await room()).fit(placement, 9).count).toBe(2);
});

it('shows its calculation', async () => {
  const agents = [rack('a'), rack('a', 2.5), rack('b', 0), rack('a'), rack('a')];
  Object.assign(agents[3], { draining: true });
  Object.assign(agents[4], { gpus: 1 });
  expect((await fitOf(agents, by('rack:IS:a'))).lines).toEqual([
    'A task needs 1 CPU, 128 MiB of memory and 1 port.',
    'Usable agents: 2 of 5 (1 inactive or draining, 1 kept for apps with GPUs, 1 ruled out by rack:IS:a).',
    'Free on them: 6.5 CPUs, 524288 MiB of memory and 2002 ports. Agent by agent, that holds 6 tasks.',
    'There is room for 6 of the 20 tasks wanted: the rest lack 14 CPUs.',
  ]);
});

it('stops counting a large cluster once enough fit', async () => {
  const { count, lines } = await fitOf({ agents: 200 }, {});
  expect([count, lines[1]]).toEqual([20, 'Usable agents: 64 of the first 64 of 200.']);
});
