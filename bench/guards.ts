// Shows that the simulation's checks can fail: takes out one guard at a time, and expects to be caught.

import { readFileSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import { build } from 'esbuild';
import { chanceFrom } from '../test/simulation/chance.js';
import { drawSize } from '../test/simulation/fleet.js';
import { ALL_GUARDS, patternOf } from '../test/simulation/guards.js';
import { RUNS } from '../test/simulation/runs.js';
import { printTable } from './tables.js';

/** The seed that last caught each guard's removal. `--record` brings it up to date. */
const SEEDS_FILE = 'test/simulation/guard-seeds.json';

async function simulationWithout({ name, file, edits }) {
  let contents = readFileSync(`lib/${file}`, 'utf8');
  for (let at = 0; at < edits.length; at += 2) {
    const pattern = patternOf(edits[at]);
    if (!pattern.test(contents)) throw new Error(`lib/${file} no longer has: ${edits[at]}`);
    contents = contents.replace(pattern, () => edits[at + 1]);
  }
  const plugin = {
    name,
    setup: (bundler) =>
      bundler.onLoad({ filter: /\.ts$/ }, ({ path }) =>
        path === resolve('lib', file) ? { contents, loader: 'ts' } : undefined,
      ),
  };
  const outfile = resolve('node_modules/.cache/pacer', `without-${name.replace(/\W+/g, '-')}.mjs`);
  await build({
    entryPoints: ['test/simulation/runs.ts'],
    outfile,
    bundle: true,
    packages: 'external',
    platform: 'node',
    format: 'esm',
    plugins: [plugin],
    logLevel: 'error',
  });
  return (await import(pathToFileURL(outfile))).RUNS;
}

const { values, positionals: chosen } = parseArgs({
  options: { record: { type: 'boolean' }, seeds: { type: 'string', default: '300' } },
  allowPositionals: true,
});
const readSeeds = () => JSON.parse(readFileSync(SEEDS_FILE, 'utf8'));

const inOrder = Array.from({ length: 300 }, (_, index) => index + 1);
const sizeOf = (seed) => drawSize(chanceFrom(seed));
/** A small fleet is quick to run, so those go first. */
const SEEDS = {
  incidents: inOrder,
  small: inOrder,
  workers: inOrder,
  fleet: inOrder.toSorted((a, b) => sizeOf(a) - sizeOf(b)),
};

async function firstCatch(simulate, seeds) {
  for (const seed of [...new Set(seeds)].slice(0, Number(values.seeds))) {
    const [violation] = (await simulate(seed)).violations;
    if (violation) return { seed, rule: violation.split(':')[0] };
  }
  return { seed: 'none', rule: 'NOT CAUGHT' };
}

const soundRuns = new Set();

/** A run that fails with every guard in place shows nothing about one of them. */
async function requireSound(kind, seed) {
  const flags = `--kind ${kind} --seed ${seed}`;
  if (soundRuns.has(flags)) return;
  const [violation] = (await RUNS[kind](seed)).violations;
  if (violation) throw new Error(`npm run soak -- ${flags} fails as it is: ${violation}`);
  soundRuns.add(flags);
}

const rows = [];
for (const guard of ALL_GUARDS) {
  const { name, kind } = guard;
  if (chosen.length > 0 && !chosen.includes(name) && !chosen.includes(kind)) continue;
  const runs = await simulationWithout(guard);
  const { seed, rule } = await firstCatch(
    runs[kind],
    [readSeeds()[name] ?? [], SEEDS[kind]].flat(),
  );
  if (seed !== 'none') await requireSound(kind, seed);
  rows.push([name, seed, rule]);
  console.error(rows.at(-1).join(' | '));
  if (values.record && seed !== 'none') {
    writeFileSync(SEEDS_FILE, `${JSON.stringify({ ...readSeeds(), [name]: seed }, null, 2)}\n`);
  }
}
printTable(['Guard taken out', 'Seed', 'Check that failed'], rows);
process.exitCode = rows.some(([, seed]) => seed === 'none') ? 1 : 0;
