import { expect, it } from 'vitest';
import { runPool } from '../../lib/pool/pool.js';
import { pooled } from './pool.setup.js';

const EFFECTS = ['putIf', 'putMany', 'setDesired', 'terminate'];

/**
 * A pool that ends one machine and later buys one. Its process dies just after the write or call with
 * this number, which is also just before the next. It gives those of the runs that took a step.
 */
async function dyingAt(fatal) {
  const pool = await pooled({}, { size: 3, min: 2 });
  const app = pool.addApp('/web', 3, { PACER_SCHEDULE: '02:00-04:00 UTC min=9' });
  const ended = [];
  pool.aws.onEnd = ({ agent }, by) => ended.push([by, agent.instances.size, agent.deactivated]);

  const effects = [];
  const ofSteps = [];
  let fewest = Infinity;
  pool.run = async () => {
    fewest = Math.min(fewest, app.tasks.filter(({ state }) => state === 'TASK_RUNNING').length);
    const first = effects.length;
    const isDead = () => first < fatal && effects.length === fatal;
    const mortal = (target) =>
      new Proxy(target, {
        get:
          (_, name) =>
          async (...args) => {
            if (isDead()) throw new Error('dead');
            const result = await target[name](...args);
            if (EFFECTS.includes(name)) effects.push(name);
            if (isDead()) throw new Error('dead');
            return result;
          },
      });
    const context = { ...pool.context(), store: mortal(pool.store) };
    const run = await runPool(context, mortal(pool.aws)).catch((error) => {
      if (!isDead()) throw error;
      return { report: { actions: [] }, notifications: [] };
    });
    if (run.report.actions.length > 0) {
      ofSteps.push(...effects.slice(first).map((name, index) => [first + index + 1, name]));
    }
    return run;
  };
  await pool.minutes(126);

  const died = `after a death at effect ${fatal}, ${effects[fatal - 1]}`;
  expect(ended, died).toEqual([['call', 0, true]]);
  expect(pool.calls('terminate'), died).toHaveLength(1);
  expect(pool.calls('setDesired'), died).toMatchObject([{ desired: 3 }]);
  expect([fewest, app.tasks.length, app.instances], died).toEqual([3, 9, 9]);
  expect(
    pool.aws.instances.map(({ agent }) => Boolean(agent.deactivated)),
    died,
  ).toEqual([false, false, false]);
  return ofSteps;
}

it('ends one empty machine and buys one, whatever write or call the process dies at', async () => {
  const effects = await dyingAt(0);
  expect(effects.map(([, name]) => name)).toEqual(expect.arrayContaining(EFFECTS.slice(2)));
  for (const [fatal] of effects) await dyingAt(fatal);
}, 600_000);
