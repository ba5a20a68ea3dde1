// Runs the fault simulation on every core: a million app-passes of fleets, and then the smaller runs.
import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { parseArgs } from 'node:util';
import { isMainThread, parentPort, Worker } from 'node:worker_threads';
import { RUNS } from '../test/simulation/runs.js';

const APP_PASSES = { fleet: 1_000_000, incidents: 200_000, small: 200_000, workers: 200_000 };

async function soak(
  kind,
  { seed, from = 1, passes = APP_PASSES[kind], threads = availableParallelism() },
) {
  const totals = { runs: 0, appPasses: 0 };
  let next = Number(seed ?? from);
  let isBroken = false;
  const isOver = () => (seed ? next > Number(seed) : totals.appPasses >= Number(passes));

  async function work() {
    const worker = new Worker(new URL(import.meta.url), {
      resourceLimits: { maxYoungGenerationSizeMb: 192 },
    });
    while (!isOver()) {
      const runSeed = next++;
      worker.postMessage([kind, runSeed]);
      const [{ violations, ...counts }] = await once(worker, 'message');
      if (violations.length > 0) {
        console.log(violations.slice(0, 3).join('\n'));
        console.log(`Replay it with: npm run soak -- --kind ${kind} --seed ${runSeed}`);
        isBroken = true;
      }
      for (const [name, count] of Object.entries({ ...counts, runs: 1 })) {
        totals[name] = (totals[name] ?? 0) + count;
      }
      if (totals.runs % 10 === 0) console.error(`${totals.appPasses} app-passes`);
    }
    await worker.terminate();
  }
  await Promise.all(Array.from({ length: seed ? 1 : Number(threads) }, work));
  console.log(
    `${kind}: ${isBroken ? 'rules were' : 'no rule was'} broken.`,
    JSON.stringify(totals),
  );
  if (isBroken) process.exitCode = 1;
}

if (isMainThread) {
  const text = { type: 'string' } as const;
  const { values } = parseArgs({
    options: { kind: text, seed: text, from: text, passes: text, threads: text },
  });
  if (values.kind && !(values.kind in RUNS))
    throw new Error(`--kind is one of ${Object.keys(RUNS).join(', ')}`);
  for (const kind of values.kind ? [values.kind] : Object.keys(RUNS)) await soak(kind, values);
} else {
  parentPort.on('message', async ([kind, seed]) => parentPort.postMessage(await RUNS[kind](seed)));
}
