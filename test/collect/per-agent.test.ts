import { describe, expect, it } from 'vitest';
import { standingOf } from '../../lib/cluster/standing.js';
import { observePerAgent } from '../../lib/collect/per-agent.js';
import { followAgents } from '../../lib/decision/rules/per-agent.js';
import { MINUTE } from '../model/setup.js';
import { clusterOf } from '../pool/pictures.js';

const REPLACED_SOON = { inactiveAfterSeconds: 300, expungeAfterSeconds: 3600 };

/** A shipper on three agents. */
async function shipperOn(version, instances, unreachableStrategy) {
  const { add, model, picture, wait } = await clusterOf([{}, {}, {}], {}, version);
  add({ instances, unreachableStrategy, constraints: [['hostname', 'UNIQUE']] });
  return {
    model,
    leave(index, minutes = 0) {
      model.setReachable(model.agents[index], false);
      wait(minutes * MINUTE);
    },
    async proposal({ hasQueue = true } = {}) {
      const { apps, capacity, queue, now } = await picture();
      const [{ app }] = apps;
      const agents = { capacity, keepsWaitingInstances: version !== '1.7' };
      const seen = observePerAgent(app, standingOf(app, hasQueue ? queue : undefined), agents, now);
      return followAgents({ ...seen, instances } as Parameters<typeof followAgents>[0]);
    },
  };
}

describe('the count of a per-agent app', () => {
  it('falls for lost tasks, but never to zero', async () => {
    const { leave, model, proposal } = await shipperOn('1.10', 3, 'disabled');
    leave(0);
    expect((await proposal()).count).toBe(2);
    model.addAgent({ deactivated: true });
    leave(1);
    leave(2);
    expect((await proposal()).count).toBe(1);
  });

  it('stays while an instance waits beside the lost one', async () => {
    const { leave, proposal } = await shipperOn('1.10', 4, 'disabled');
    leave(0);
    expect((await proposal()).count).toBe(4);
  });

  it('stays while one of two lost tasks has been replaced', async () => {
    const { leave, model, proposal } = await shipperOn('1.10', 3, REPLACED_SOON);
    leave(0, 6);
    model.addAgent({});
    leave(1, 1);
    expect((await proposal()).count).toBe(3);
  });

  it('stays on Marathon 1.7 while a replaced task may come back', async () => {
    const { leave, proposal } = await shipperOn('1.7', 3, REPLACED_SOON);
    leave(0, 6);
    expect((await proposal()).count).toBe(3);
  });

  it('stays when a host comes back as a new agent, where its lost task still counts', async () => {
    const { leave, model, proposal } = await shipperOn('1.10', 3, 'disabled');
    leave(0);
    model.addAgent({ hostname: model.agents[0].hostname });
    expect((await proposal()).count).toBe(3);
  });

  it("stays while instances are missing and Marathon's queue can't be read", async () => {
    const { proposal } = await shipperOn('1.7', 4, 'disabled');
    expect((await proposal()).count).toBe(3);
    expect((await proposal({ hasQueue: false })).count).toBe(4);
  });
});
