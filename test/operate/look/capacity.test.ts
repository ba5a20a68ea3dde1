import { randomUUID } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { expect, it } from 'vitest';
import { keepCapacity } from '../../../lib/collect/capacity.js';
import { loadAgentUse, loadFigure, saveAgentUse } from '../../../lib/store/capacity.js';
import { HTTP_APP, startCluster } from '../../support/cluster.js';
import { inProcessPacer } from '../../support/pass.js';
import { startServing } from '../../support/serving.js';

/** Six agents of four CPUs in two racks, with one task of one CPU on each. */
async function sparseCluster(labels = HTTP_APP) {
  const agents = [...'ababab'].map((rack) => ({ cpus: 4, mem: 4096, attributes: { rack } }));
  const cluster = await startCluster({ version: '1.10', agents });
  const upgradeStrategy = { minimumHealthCapacity: 0.5, maximumOverCapacity: 0 };
  await cluster.addApp('/web', labels, { instances: 6, cpus: 1, upgradeStrategy });
  return cluster;
}

it('says how many agents each loss needs, and changes nothing', async () => {
  const cluster = await sparseCluster();
  const look = async (flags, env) => (await cluster.pacer(`capacity --json${flags}`, env)).json();
  expect(await look('')).toMatchObject({ agents: 6, needed: 3, survive: 'agent', survives: true });
  expect((await look('', { PACER_SURVIVE: 'rack' })).needed).toBe(4);
  const cheapest = await look(' --survive None --agent-price 0,5', { PACER_SURVIVE: 'rack' });
  expect(cheapest).toMatchObject({ needed: 2, saving: { hourly: 2, monthly: 1460 } });
  expect(cheapest.removable).toHaveLength(4);
  expect([cluster.writes(), readdirSync(cluster.env.PACER_STATE_DIR)]).toEqual([[], []]);
});

it('names the agents that could go, what pins the others, and the worth', async () => {
  const cluster = await sparseCluster();
  cluster.model.addOtherTask(cluster.model.agents[0]);
  const { stdout } = await cluster.pacer('capacity --agent-price 1');
  expect(stdout.match(/^agent-[1-5].invalid +1 of 4 +256M of 4G$/gm)).toHaveLength(3);
  expect(stdout).toMatch(/PINNED +BY\nagent-0.invalid .*framework/);
  expect(stdout).toContain('3 of 6 agents are needed to survive the loss of the largest agent.');
  expect(stdout).toContain('Without 3 agents, you would save 3.00 an hour, or 2,190.00 a month.');
});

it('names the apps that a loss would leave short', async () => {
  const cluster = await sparseCluster();
  await cluster.addApp('/big', HTTP_APP, { instances: 6, cpus: 2 });
  expect((await cluster.pacer('capacity --survive rack')).stdout).toMatch(
    /would not survive the loss of one rack.*\nThat loss would leave tasks of .*\/(big|web)/,
  );
});

it.each([
  ['--survive rakc', 'rakc'],
  ['--survive rack:a', 'the name of an attribute'],
  ['--agent-price free', '--agent-price'],
])('refuses %s', async (flags, cause) => {
  const { code, stderr } = await (await sparseCluster()).pacer(`capacity ${flags}`);
  expect([code, stderr]).toEqual([2, expect.stringContaining(cause)]);
});

it('gives a first survey its line, which says what moving the apps would be worth', async () => {
  const cluster = await sparseCluster({});
  expect((await cluster.pacer('survey')).stdout).toMatch(
    /6 of 6 agents are needed.* 6 are pinned. If every stateless app might be moved, 3 would do/,
  );
  const { code, stdout } = await cluster.pacer('survey', { PACER_SURVIVE: 'rakc' });
  expect([code, stdout]).toEqual([0, expect.stringMatching(/needed is not known: .*rakc/)]);
});

it('shows the figure of a pass on the fleet page and in the metrics', async () => {
  const cluster = await sparseCluster();
  await cluster.run();
  const { get } = await startServing(['serve'], cluster.env);
  expect((await get('')).text).toContain('3 of 6 agents are needed');
  expect((await get('metrics')).text).toContain('\npacer_agents_needed 3\n');
});

it('works the figure out in every tenth pass, and drops it while the master is away', async () => {
  const cluster = await sparseCluster();
  const { context, pass, skip, table } = await inProcessPacer(cluster.env);
  async function after(minutes) {
    skip(60 * minutes);
    const report = await pass();
    const before = cluster.marathon.requests.length;
    const figure = await keepCapacity(context, report);
    return [figure?.needed, cluster.marathon.requests.length > before];
  }
  expect(await after(0)).toEqual([3, true]);
  const { agents } = await loadAgentUse(table());
  expect(agents.map(({ turn }) => turn)).toEqual([1, 2, 3, undefined, undefined, undefined]);
  expect(agents[0]).toMatchObject({ cpus: 4, usedCpus: 1, mem: 4096, usedMem: 256, pins: [] });
  expect(await after(9)).toEqual([3, false]);

  cluster.model.master = () => ({ status: 503, body: 'No leader elected' });
  expect(await after(1)).toEqual([undefined, true]);
  expect((await loadFigure(table())).fault).toContain('503');
  expect(await after(1)).toEqual([undefined, false]);
});

it('stores as many agents as fit in an item, and counts what it leaves out', async () => {
  const { table } = await inProcessPacer((await startCluster()).env);
  const pin = () => ({ code: 'volume', text: randomUUID() });
  const use = { takesTasks: true, cpus: 4, usedCpus: 1, mem: 4096, usedMem: 256 };
  const agent = () => ({ id: randomUUID(), hostname: 'host', ...use, pins: [pin(), pin(), pin()] });
  await saveAgentUse(table(), Date.now(), Array.from({ length: 8000 }, agent));
  const { agents, omitted } = await loadAgentUse(table());
  expect([agents.length > 4000, agents.length + omitted]).toEqual([true, 8000]);
  expect([agents[0].pins.length, agents[0].morePins]).toEqual([1, 2]);
  const item = await table().get({ pk: 'cluster', sk: 'capacity-agents' });
  expect(item.body.length).toBeLessThanOrEqual(256 * 1024);
});
