import { expect, it, onTestFinished, vi } from 'vitest';
import { startCluster } from '../../support/cluster.js';
import { addGroupTo } from '../../support/groups.js';

async function start(fields = {}, version = '1.11') {
  const cluster = await startCluster({ version, agents: [{}] });
  const groups = await addGroupTo(cluster, { size: 2, max: 4, ...fields });
  for (const [name, url] of Object.entries(groups.env)) vi.stubEnv(name, url);
  onTestFinished(() => void vi.unstubAllEnvs());
  async function check(mode, names = 'agents') {
    const env = { PACER_AGENT_GROUPS: names, PACER_AGENT_SCALING: mode };
    const { checks } = (await cluster.pacer('check --json', env)).json();
    expect([groups.calls, cluster.writes()]).toEqual([[], []]);
    return checks.filter(({ name }) => name === 'groups' || name === 'pool');
  }
  return { cluster, groups, check };
}

it('passes a sound pool, and asks AWS nothing without one', async () => {
  const { groups, check } = await start({ zones: ['a', 'b'] });
  expect(await check('all', '')).toEqual([]);
  expect(groups.server.requests).toEqual([]);
  expect(await check('all')).toEqual([
    { name: 'groups', level: 'ok', detail: 'agents wants 2 machines, of 0 to 4' },
    {
      name: 'pool',
      level: 'ok',
      detail: 'all: one machine each for 2 agents, and it would never end the other 1',
    },
  ]);
});

it('names a group that is missing, even in shadow', async () => {
  const { check } = await start();
  expect(await check('shadow', 'agents,agent')).toMatchObject([
    { level: 'fault', detail: 'this account and region have no Auto Scaling group agent' },
  ]);
});

const GROWING = ['warning', 'fault', 'fault'];
const SHRINKING = ['warning', 'warning', 'fault'];

it.each([
  ['counts weights', GROWING, { fields: { isWeighted: true } }],
  ['its minimum and its maximum', GROWING, { fields: { min: 2, max: 2 } }],
  ['Launch suspended', GROWING, { fields: { suspended: ['Launch'] } }],
  ['Terminate suspended', SHRINKING, { fields: { suspended: ['Terminate'] } }],
  ['AZRebalance', SHRINKING, { fields: { zones: ['a', 'b'], suspended: [] } }],
  ['older than 1.10', SHRINKING, { version: '1.7' }],
  [
    'no agent has the private IP of 1 machine (i-0',
    GROWING,
    { change: (model, agent) => model.setReachable(agent, false) },
  ],
  [
    'share the private IP',
    SHRINKING,
    {
      change: (model, { address }) =>
        model.addAgent({ id: 'twin', address, registeredAt: model.now() }),
    },
  ],
])(
  '"%s" is a fault where the mode is hindered',
  async (words, levels, { fields, version, change }) => {
    const { cluster, groups, check } = await start(fields, version);
    change?.(cluster.model, groups.instances[0].agent);
    for (const [index, mode] of ['shadow', 'grow', 'all'].entries()) {
      expect((await check(mode)).slice(1)).toMatchObject([
        { level: levels[index], detail: expect.stringContaining(words) },
      ]);
    }
  },
);
