// Sizes a pool of agents through a day of recorded load, and compares it with a fixed one.
// Its arguments are a folder of traces, the loss to survive, and the minutes from one pass to the next.
import { once } from 'node:events';
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads';
import { MINUTES_A_DAY } from '../lib/base/clock.js';
import { fewestAgents, fleetOf, ZONES } from './pool-fleet.js';
import { simulate } from './pool-run.js';
import { printResults, record } from './results.js';
import { total } from './tables.js';
import { loadTraces } from './traces.js';

const LOSSES = ['agent', '@zone'];
const WARM_UP = 120;
const minutes = WARM_UP + MINUTES_A_DAY;

async function compare() {
  const [dir, survive = 'agent', interval = '1'] = process.argv.slice(2);
  if (!dir || !LOSSES.includes(survive) || !/^[1-5]$/.test(interval)) {
    console.error(`Usage: npm run bench:pool -- DIR [${LOSSES.join('|')}] [MINUTES, from 1 to 5]`);
    process.exit(2);
  }

  const fleet = fleetOf(loadTraces(dir), minutes);
  const cpusAtFirst = total(fleet.map(({ definition }) => definition.instances * definition.cpus));
  const size = ZONES.length * Math.ceil(fewestAgents(cpusAtFirst, survive) / ZONES.length);
  const options = { size, minutes, warmUp: WARM_UP, minutesAPass: Number(interval) };
  const worker = new Worker(new URL(import.meta.url), { workerData: { fleet, options } });
  const [[fixed], pool] = await Promise.all([
    once(worker, 'message'),
    simulate(fleet, { ...options, survive }),
  ]);

  // The fixed pool's counts are packed, since no surge raised them and no wait for a machine held them.
  const perfect = fixed.cpus.map((cpus) => fewestAgents(cpus, survive));
  const peak = Math.max(...perfect);
  const hours = (agents) => total(agents) / 60;
  const used = hours(pool.agents);
  const against = (what, other, limit, note = '') =>
    record(
      `Agent-hours, times ${what}`,
      used / other,
      limit,
      `${used.toFixed(0)} against ${other.toFixed(0)}${note}`,
    );
  const unserved = (run) => `${((100 * run.unserved) / run.load).toFixed(3)}%`;

  against('a perfect packing', hours(perfect), 1.25);
  against('the fixed pool', hours(fixed.agents), 0.67, `, of ${size} agents`);
  against("a pool fixed at that packing's peak", peak * 24, undefined, `, of ${peak} agents`);
  record(
    'Unserved load, times the fixed pool',
    pool.unserved / fixed.unserved,
    1,
    `${unserved(pool)} against ${unserved(fixed)}`,
  );
  record('Minutes that the floor waited', pool.floorWaited, 0, `against ${fixed.floorWaited}`);
  record('Machines bought just before the floor', pool.boughtForFloor, undefined, 'in 15 minutes');
  record('Drains undone', pool.undone, undefined, '');
  record(
    'Tasks moved for each agent removed',
    pool.moved / pool.removed,
    undefined,
    `${pool.moved} for ${pool.removed}`,
  );
  record('Agents bought again within an hour', pool.boughtAgain, undefined, `of ${pool.removed}`);
  record('Machines ended with a task', pool.harmed, 0, '');
  printResults();
}

// The fixed pool runs beside the other, in a thread of its own.
if (isMainThread) await compare();
else parentPort.postMessage(await simulate(workerData.fleet, workerData.options));
