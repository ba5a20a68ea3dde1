import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { DAY, HOUR, startOfDay } from '../../../lib/base/clock.js';
import { dateOf } from '../../../lib/base/format.js';
import { addPoolHours } from '../../../lib/store/pool.js';
import { Table } from '../../../lib/store/table.js';
import { pacer } from '../../support/cli.js';
import { seedHistory } from '../../support/history.js';
import { inProcessPacer } from '../../support/pass.js';
import { tempDir } from '../../support/servers.js';

const today = startOfDay(Date.now());

/** The pool had ten machines before Pacer. It ran ten hours on each of these days, at these sizes. */
async function storeWith(sizes) {
  const env = { PACER_STATE_DIR: tempDir(), MARATHON_URL: 'http://127.0.0.1:1' };
  await seedHistory(env, [
    { id: '/web', passes: 3000, pointAt: () => ({ load: 4, instances: 5 }) },
  ]);
  const { store, clock } = (await inProcessPacer(env)).context;
  for (const [day, agents] of sizes) {
    const table = new Table(store, clock, Infinity);
    await addPoolHours(table, day, day + 10 * HOUR, { agents, baseline: 10, needed: 5 });
  }
  return (args) => pacer(args, env);
}

it("prices the pool's hours against its size before Pacer, for the days that are asked for", async () => {
  const run = await storeWith([
    [today - 62 * DAY, 1],
    [today - 2 * DAY, 6],
    [today - DAY, 12],
  ]);
  expect((await run('report --agent-price 0,5 --json')).json().agents).toEqual({
    from: dateOf(today - 2 * DAY),
    agentHours: 180,
    baselineAgentHours: 200,
    savedAgentHours: 20,
    neededAgentHours: 100,
    cost: 90,
    baselineCost: 100,
    savedCost: 10,
  });
  const page = `${tempDir()}/report.html`;
  await run(`report --from ${dateOf(today - DAY)} --agent-price 0.5 --html ${page}`);
  expect(readFileSync(page, 'utf8')).toContain(
    '120 agent-hours, costing 60.00: 20 (20%) more than at its size before Pacer, which added 10.00.',
  );
  const { stdout } = await run(`report --to ${dateOf(today - 2 * DAY)}`);
  expect(stdout.replace(/\s+/g, ' ')).toContain('70 agent-hours: 130 (65%) fewer than');

  const lastDay = dateOf(today - DAY);
  const hours = dateOf(today - 2 * DAY).slice(0, 7) === lastDay.slice(0, 7) ? 180 : 120;
  const month = (await run(`report --month ${lastDay.slice(0, 7)} --json`)).json();
  expect(month.agents).toMatchObject({ agentHours: hours, cost: null });
  expect((await run('report /web --json')).json().agents).toBeUndefined();
});

it('says why a price is of no use without a pool', async () => {
  const { code, stdout, stderr } = await (await storeWith([]))('report --agent-price 1');
  expect([code, stdout.includes('agent-hours')]).toEqual([0, false]);
  expect(stderr).toContain('a pool that ran in that time');
});
