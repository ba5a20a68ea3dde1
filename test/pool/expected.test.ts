import { describe, expect, it } from 'vitest';
import { learnMisses } from '../../lib/decision/policies/season.js';
import { expectedCounts, loadOutlooks } from '../../lib/pool/expected.js';
import { seasonItem } from '../../lib/store/seasons.js';
import { MINUTE, pooled } from './pool.setup.js';

const NINE = Date.UTC(2027, 2, 8, 9);

/** An app at five instances, whose load has risen from 4 to 12 at nine on each of seven days. */
async function expectedAt(now, settings = {}, reasons = []) {
  const table = (await pooled()).table();
  const misses = Array.from({ length: 7 * 1440 }, (_, index) => {
    const minute = NINE / MINUTE - 7 * 1440 + index;
    return [minute, index % 1440 < 3 ? 8 : 0];
  });
  await table.putMany([seasonItem('/web', 'cpu', learnMisses(undefined, misses, 0.1), NINE)]);
  const forecast = { quick: 4, load: 4, error: 0.1 };
  const record = {
    settings: { max: '50', policy: 'seasonal', ...settings },
    needed: 5,
    report: { id: '/web', from: 5, to: 5, signals: [{ name: 'cpu', target: 0.8 }], reasons },
    state: {
      prediction: { startup: { takes: 2 * MINUTE }, outlooks: [{ signal: 'cpu', forecast }] },
    },
  };
  return expectedCounts(await loadOutlooks(table, [record]), now, 7 * MINUTE);
}

describe('what an app is expected to need', () => {
  it("includes its season's rise, one start-up before the rise is due", async () => {
    expect(await expectedAt(NINE - 10 * MINUTE)).toEqual([]);
    const [{ count, cause }] = await expectedAt(NINE - 9 * MINUTE);
    expect(cause).toBe('season');
    // A load of 12 needs 15 instances at 80%, and the season has learnt most of the rise.
    expect(count).toBeGreaterThanOrEqual(14);
    expect(count).toBeLessThanOrEqual(16);
  });

  it.each([[{ max: '9' }], [{ schedule: '08:00-10:00 UTC max=9' }]])(
    'stays within %o',
    async (settings) => {
      expect(await expectedAt(NINE - MINUTE, settings)).toMatchObject([{ count: 9 }]);
    },
  );

  it.each([
    [{ shadow: 'true' }, []],
    [{ paused: 'out' }, []],
    [{ max: 'many' }, []],
    [{}, [{ code: 'suspended' }]],
  ])('is nothing if no pass would order it: %o %o', async (settings, reasons) => {
    expect(await expectedAt(NINE - MINUTE, settings, reasons)).toEqual([]);
  });
});
