import { describe, expect, it } from 'vitest';
import { systemClock } from '../../lib/base/clock.js';
import { readCapacity } from '../../lib/cluster/capacity.js';
import { Cluster } from '../../lib/cluster/cluster.js';
import { canDeactivateAgents } from '../../lib/cluster/traits.js';
import { readConfig } from '../../lib/config/config.js';
import { startCluster } from '../support/cluster.js';
import { network } from '../support/pass.js';
import { freePort, reply, serve } from '../support/servers.js';

const soon = () => Date.now() + 10_000;

async function setUp({ version = '1.10', agents = [{}, {}] } = {}) {
  const served = await startCluster({ version, agents });
  const connect = (MESOS_URL = served.master.url) =>
    new Cluster(readConfig({ ...served.env, MESOS_URL }), network(), systemClock);
  return {
    served,
    model: served.model,
    masterAt: (url?) => connect(url).master(soon()),
    capacity: () => readCapacity(connect(), soon()),
  };
}

describe('deactivating', () => {
  it('keeps new tasks off an agent until it is reactivated', async () => {
    const { model, masterAt, capacity } = await setUp();
    const master = await masterAt();
    const app = model.addOldApp({ id: '/web', instances: 2 });
    expect(await master.deactivate('agent-0', soon())).toEqual({ status: 'accepted' });
    model.change(app, { instances: 4 });
    expect([...(await master.taskCounts(soon())).values()]).toEqual([1, 3]);
    expect((await capacity()).agents).toMatchObject([
      { deactivated: true, takesTasks: false, connected: undefined },
      { deactivated: false, takesTasks: true, connected: true },
    ]);
    expect(await master.reactivate('agent-0', soon())).toEqual({ status: 'accepted' });
    model.change(app, { instances: 6 });
    expect([...(await master.taskCounts(soon())).values()]).toEqual([2, 4]);
  });

  it("gives Mesos's cause for a refusal", async () => {
    const { model, masterAt } = await setUp();
    const master = await masterAt();
    const refused = (text) => ({ status: 'refused', message: expect.stringContaining(text) });
    expect(await master.deactivate('other', soon())).toEqual(refused('400 (Unknown agent)'));
    expect(await master.reactivate('agent-0', soon())).toEqual(refused('not deactivated'));
    model.mayOperate = () => false;
    expect(await master.deactivate('agent-0', soon())).toEqual(refused('lacks the permission'));
  });

  it('does not take the conflict over an agent that is away for a refusal', async () => {
    const { model, masterAt } = await setUp();
    const [agent] = model.agents;
    agent.deactivated = true;
    model.setReachable(agent, false);
    const { status } = await (await masterAt()).reactivate(agent.id, soon());
    expect([status, agent.deactivated]).toEqual(['unknown', false]);
  });

  it('reaches the leader past a dead master and a standby, with the login', async () => {
    const { served, masterAt } = await setUp();
    const location = `//${served.master.address}/api/v1`;
    const standby = await serve(() => reply(307, '', { location }));
    const master = await masterAt(
      `127.0.0.1:${await freePort()},http://me:secret@${standby.address}`,
    );
    expect(await master.deactivate('agent-1', soon())).toEqual({ status: 'accepted' });
    expect(served.master.requests).toMatchObject([
      {
        method: 'POST',
        headers: {
          authorization: `Basic ${btoa('me:secret')}`,
          'content-type': 'application/json',
        },
        body: '{"type":"DEACTIVATE_AGENT","deactivate_agent":{"agent_id":{"value":"agent-1"}}}',
      },
    ]);
  });

  it.each([
    ['a broken connection', ({ socket }) => void socket.destroy()],
    ["a proxy's timeout", () => reply(504)],
    ['a login page', () => reply(200, '<html>')],
  ])('is not repeated after %s', async (_what, handle) => {
    const { served, masterAt } = await setUp();
    const first = await serve(handle);
    const master = await masterAt(`${first.url},${served.master.url}`);
    expect((await master.deactivate('agent-0', soon())).status).toBe('unknown');
    expect([first.requests.length, served.master.requests.length]).toEqual([1, 0]);
  });

  it('needs a master that is known to be 1.10 or later', async () => {
    expect(['1.9.0', '1.10.0', 'odd', undefined].map(canDeactivateAgents)).toEqual([
      false,
      true,
      false,
      false,
    ]);
    expect((await (await setUp()).capacity()).canDeactivate).toBe(true);
    expect((await (await setUp({ version: '1.7' })).capacity()).canDeactivate).toBe(false);
  });
});

it('tells what each agent holds and whether it is in use', async () => {
  const agents = [{}, { reserved: { shop: { cpus: 1, ports: [80, 80] } } }, {}, {}, {}, {}];
  const { model, capacity, masterAt } = await setUp({ agents });
  const container = { volumes: [{ containerPath: 'data', persistent: { size: 64 } }] };
  model.change(model.addOldApp({ id: '/db', disk: 64, container, portDefinitions: [] }), {
    instances: 0,
  });
  model.reserve(model.agents[2]);
  model.reserve(model.agents[3], { volume: true });
  model.reserve(model.agents[4], { volume: true, hidden: true });
  model.addOtherTask(model.agents[5]);
  expect((await capacity()).agents.map(({ holds, inUse }) => [holds, inUse])).toEqual([
    ['volume', false],
    [undefined, false],
    ['reservation', false],
    ['volume', false],
    ['hidden-reservation', false],
    [undefined, true],
  ]);
  const counts = await (await masterAt()).taskCounts(soon());
  expect([...counts.values()]).toEqual([0, 0, 0, 0, 0, 1]);
});

it('tells of a failover, and of an agent that has been switched off', async () => {
  const { model, capacity } = await setUp({ agents: [{}, {}, {}] });
  const before = await capacity();
  model.failOver(({ id }) => (id === 'agent-0' ? 60_000 : 0));
  model.endAgent(model.agents[1]);
  const after = await capacity();
  expect([before.returning, after.returning]).toEqual([[], ['agent-0']]);
  expect(after.ledSince - before.ledSince).toBeGreaterThanOrEqual(86_400_000);
  expect(after.agents.map(({ connected }) => connected)).toEqual([false, true]);
});
