import { expect, it, onTestFinished, vi } from 'vitest';
import { openGroups } from '../../lib/pool/open-groups.js';
import { MINUTE, modelOf } from '../model/setup.js';
import { startGroups } from '../support/groups.js';

const soon = () => Date.now() + 10_000;

async function start(fields = {}) {
  const { model, wait } = modelOf('1.10', { agents: 0 });
  const aws = await startGroups(model);
  const group = aws.addGroup({ name: 'web & co', size: 2, min: 1, ...fields });
  for (const [name, url] of Object.entries(aws.env)) vi.stubEnv(name, url);
  onTestFinished(() => void vi.unstubAllEnvs());
  const client = openGroups();
  const look = async () => (await client.describe([group.name], soon()))[0];
  return { model, wait, aws, group, client, look };
}

it('reads a machine from its launch until its agent has joined, and a launch that fails', async () => {
  const { model, wait, aws, group, client, look } = await start();
  await client.setDesired(group.name, 3, soon());
  expect(await look()).toEqual(aws.view(group));
  expect((await look()).instances[2]).toMatchObject({ state: 'Pending', launchedAt: model.now() });
  wait(4 * MINUTE);
  expect(model.agents).toHaveLength(2);
  wait(MINUTE);
  expect(model.agents[2].address).toBe(`${(await look()).instances[2].privateIp}:5051`);

  aws.failsLaunches = true;
  await client.setDesired(group.name, 4, soon());
  const { desired, instances, activities } = await look();
  expect([desired, instances.length]).toEqual([4, 3]);
  expect(activities[0]).toMatchObject({
    status: 'failed',
    text: expect.stringMatching(/capacity/),
  });
});

it('reads the address of every machine of a large group', async () => {
  const { look } = await start({ size: 201, max: 300 });
  const addresses = (await look()).instances.flatMap(({ privateIp }) => privateIp ?? []);
  expect(new Set(addresses).size).toBe(201);
});

it('shows a rebalance, which ends a machine that nobody chose', async () => {
  const { wait, aws, group, client, look } = await start({
    size: 4,
    zones: ['a', 'b'],
    suspended: [],
  });
  const ended = [];
  aws.onEnd = ({ zone }, by) => ended.push(`${zone} ${by}`);
  for (const { id } of group.instances.filter(({ zone }) => zone === 'a')) {
    await client.terminate(id, soon());
  }
  wait(MINUTE);
  expect((await look()).activities[0]).toMatchObject({ isRebalance: true, status: 'running' });
  wait(MINUTE);
  expect(ended).toEqual(['a call', 'a call', 'b rebalance']);
});

it.each([
  ['throttled', true, 2],
  ['lost-request', false, 2],
  ['lost-reply', false, 1],
])('never repeats a change after the fault %s', async (fault, isRefusal, desired) => {
  const { aws, group, client } = await start();
  aws.faultOf = () => fault;
  await expect(client.terminate(group.instances[0].id, soon())).rejects.toMatchObject({
    isRefusal,
  });
  expect(group.desired).toBe(desired);
  await expect(client.setDesired(group.name, 5, soon())).rejects.toMatchObject({ isRefusal });
  expect(aws.server.requests).toHaveLength(2);
});

it('repeats a read, and names a group that does not exist', async () => {
  const { aws, client, look } = await start();
  const faults = ['lost-reply'];
  aws.faultOf = () => faults.pop();
  expect((await look()).desired).toBe(2);
  await expect(client.describe(['web'], soon())).rejects.toThrow('no Auto Scaling group web');
});
