// Runs the fault simulation on every core. It fails if a check is broken, or if one never applied.
import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { parseArgs } from 'node:util';
import { isMainThread, parentPort, Worker } from 'node:worker_threads';
import { CHECKS } from '../test/simulation/checks.js';
import { INCIDENTS, RUNS } from '../test/simulation/runs.js';
import { SCENARIOS } from '../test/simulation/scenarios.js';

/** How many seeds each kind gets. A fleet has about 6,000 app-passes, and a small run 1,000. */
const FULL = {
  fleet: 160,
  incidents: 32 * INCIDENTS.length,
  pool: 160,
  small: 200,
  workers: 200,
  scenarios: 16 * SCENARIOS.length,
};
const SHORT = {
  fleet: 8,
  incidents: INCIDENTS.length,
  pool: 6,
  small: 12,
  workers: 8,
  scenarios: 4 * SCENARIOS.length,
};

function addTo(totals, counts) {
  for (const [name, count] of Object.entries(counts)) totals[name] = (totals[name] ?? 0) + count;
}

/** Gives how many times each check applied. */
async function soak(kind, seeds, workers) {
  const totals = {};
  const allApplied = {};
  let broken = 0;
  async function work(worker) {
    while (seeds.length > 0) {
      const seed = seeds.shift();
      worker.postMessage([kind, seed]);
      const [{ violations, applied, ...counts }] = await once(worker, 'message');
      if (violations.length > 0) {
        console.log(violations.slice(0, 3).join('\n'));
        console.log(`Replay it with: npm run soak -- --kind ${kind} --seed ${seed}`);
        broken++;
      }
      addTo(totals, { runs: 1, ...counts });
      addTo(allApplied, applied);
      if (totals.runs % 50 === 0) console.error(`${kind}: ${seeds.length} runs to go`);
    }
  }
  await Promise.all(workers.map(work));
  console.log(`${kind}: ${broken} of ${totals.runs} runs broke a check.`, JSON.stringify(totals));
  if (broken > 0) process.exitCode = 1;
  return allApplied;
}

async function main() {
  const [text, flag] = [{ type: 'string' }, { type: 'boolean' }] as const;
  const { values } = parseArgs({
    options: { kind: text, seed: text, from: text, runs: text, threads: text, short: flag },
  });
  const { kind, seed, from = seed ?? 1, runs = seed && 1, short } = values;
  if (kind && !(kind in RUNS)) throw new Error(`--kind is one of ${Object.keys(RUNS).join(', ')}`);
  const kinds = kind ? [kind] : Object.keys(RUNS);
  const workers = Array.from(
    { length: Number(values.threads ?? (seed ? 1 : availableParallelism())) },
    () =>
      new Worker(new URL(import.meta.url), { resourceLimits: { maxYoungGenerationSizeMb: 192 } }),
  );

  const applied = {};
  for (const one of kinds) {
    const length = Number(runs ?? (short ? SHORT : FULL)[one]);
    const seeds = Array.from({ length }, (_, index) => Number(from) + index);
    addTo(applied, await soak(one, seeds, workers));
  }
  await Promise.all(workers.map((worker) => worker.terminate()));

  // One seed is a replay, and can't be expected to meet everything.
  if (seed) return;
  for (const check of kinds.flatMap((one) => CHECKS[one])) {
    console.log(`${String(applied[check] ?? 'NEVER APPLIED').padStart(13)}  ${check}`);
    if (!applied[check]) process.exitCode = 1;
  }
}

if (isMainThread) await main();
else
  parentPort.on('message', async ([kind, seed]) => parentPort.postMessage(await RUNS[kind](seed)));
