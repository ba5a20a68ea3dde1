import { expect, it } from 'vitest';
import { draining, FIXED } from './drain.setup.js';

/** To die after one effect is to die before the next. What every pass writes is left out. */
const isOfInterest = (what) => /^after (drains|app#|history|\/)/.test(what);

/** A drain and its undrain, in which the process dies at the effect with this number. */
async function dyingAt(fatal, labels) {
  const { add, drain, untilEmpty, minutes, watch, agent, cluster, stored } = await draining();
  const web = await add('/web', labels);
  const effects = [];
  watch.effect = (what) => {
    if (isOfInterest(what)) watch.isDead = effects.push(what) === fatal;
  };
  await drain();
  await untilEmpty(20);
  const died = `after a death ${effects[fatal - 1]}`;
  const counts = [agent.instances.size, web.app.instances, web.fewest, web.most];
  expect(counts, died).toEqual([0, 4, 4, 6]);
  await cluster.pacer('undrain agent-0');
  await minutes(8, async () => Object.values(await stored()).flat().length === 0);
  expect([agent.deactivated, await stored()], died).toEqual([false, { drains: [], moves: [] }]);
  const { changes = [] } = (await cluster.pacer('history /web --json')).json();
  expect(
    changes.filter(({ kind }) => kind !== 'moving'),
    died,
  ).toEqual([]);
  return effects;
}

it.each([
  ['managed', FIXED],
  ['only movable', { PACER_MOVE: 'true' }],
])(
  'drains an app that is %s, whatever write or call the process dies at',
  async (_, labels) => {
    const effects = await dyingAt(0, labels);
    expect(effects).toContain('after /v2/tasks/delete?scale=true');
    for (let fatal = 1; fatal <= effects.length; fatal++) await dyingAt(fatal, labels);
  },
  300_000,
);
