import { describe, expect, it } from 'vitest';
import { requestDrain } from '../../lib/store/drains.js';
import { pooled } from './pool.setup.js';

const WEBHOOKS = {
  PACER_WEBHOOK_URL: 'http://hook-general',
  PACER_CREDENTIALS: JSON.stringify({ webhooks: { shop: 'http://hook-shop' } }),
};

async function stalledDrain() {
  const pool = await pooled(WEBHOOKS, { size: 2, min: 2 });
  const [agent] = pool.model.agents;
  pool.model.addOtherTask(agent);
  await requestDrain(pool.table(), agent, 'person');
  await pool.minutes(29);
  return pool;
}

async function fullPool() {
  const pool = await pooled(WEBHOOKS, { size: 1, max: 1 });
  pool.addUnmanaged('/batch', 7);
  return pool;
}

describe.each([
  ['a stalled drain', stalledDrain, 'no progress'],
  ['a pool at its maximum', fullPool, 'its maximum is 1'],
])('the news of %s', (_name, arrange, words) => {
  /** Gives how often the general webhook was sent it. */
  async function tries(statusOf) {
    const pool = await arrange();
    let count = 0;
    pool.webhook = (origin, body) => {
      if (origin.includes('general') && body.includes(words)) count++;
      return { status: statusOf(origin, count), text: '' };
    };
    await pool.minutes(6);
    return count;
  }

  it('is sent again until a webhook takes it', async () => {
    expect(await tries((_origin, count) => (count < 3 ? 500 : 200))).toBe(3);
  });

  it('is sent twice at most to a webhook that may have shown it', async () => {
    const hangUp = () => {
      throw new Error('the reply was lost');
    };
    expect(await tries(hangUp)).toBe(2);
  });

  it("is not repeated because a team's webhook is broken", async () => {
    expect(await tries((origin) => (origin.includes('shop') ? 404 : 200))).toBe(1);
  });
});
