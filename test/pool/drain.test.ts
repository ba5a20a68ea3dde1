import { describe, expect, it } from 'vitest';
import { draining, FIXED } from './drain.setup.js';

const NOTHING = { drains: [], moves: [] };

describe('a drain', () => {
  it('is refused with the cause, and a dry run stores nothing', async () => {
    const { add, cluster, stored } = await draining();
    await add('/web', FIXED);
    await add('/other', {}, { on: [1] });
    expect((await cluster.pacer('drain agent-0 --dry-run --json')).json().moves).toEqual([
      { app: '/web', tasks: 2 },
    ]);
    const refused = await cluster.pacer('drain agent-1');
    expect(refused).toMatchObject({ code: 1, stderr: expect.stringMatching(/.other may not be/) });
    const unknown = await cluster.pacer('drain agent-1.invalif');
    expect(unknown).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/mean agent-1.invalid/),
    });
    expect((await cluster.pacer('undrain agent-0')).code).toBe(2);
    expect(await stored()).toEqual(NOTHING);
  });

  it('changes nothing in shadow', async () => {
    const { add, drain, minutes, agent, cluster, status } = await draining({
      env: { PACER_SHADOW: 'true' },
    });
    await add('/web', { ...FIXED, PACER_MOVE: 'true' });
    await drain();
    await minutes(3);
    expect([agent.deactivated, cluster.writes()]).toEqual([false, []]);
    expect((await status()).drains[0].why).toMatch(/shadow/);
  });

  it('asks nothing of the cluster while there is none', async () => {
    const { add, minutes, cluster } = await draining();
    await add('/web', FIXED);
    await minutes();
    const paths = cluster.master.requests.map(({ path }) => path);
    expect(paths).not.toContain('/master/state-summary');
    expect(cluster.marathon.requests.filter(({ path }) => path === '/v2/apps')).toHaveLength(1);
  });

  it('leaves an agent deactivated if someone else had done that', async () => {
    const { agent, drain, untilEmpty, minutes, cluster, stored } = await draining();
    agent.deactivated = true;
    await drain();
    await untilEmpty();
    expect((await cluster.pacer('undrain agent-0')).stderr).toMatch(/stays deactivated/);
    await minutes();
    expect([agent.deactivated, await stored()]).toEqual([true, NOTHING]);
  });
});
