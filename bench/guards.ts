// Shows that the simulation's checks can fail: takes out one guard at a time, and expects to be caught.
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import { printTable } from './tables.js';

const MOST_SEEDS = 300;

/** Each guard is its file under lib/, the code that is taken out, and what stands in its place. */
const GUARDS = {
  max: ['decision/bounds.ts', 'proposal.count > max', 'false'],
  min: ['decision/bounds.ts', 'proposal.count < min', 'false'],
  'coverage of 70%': ['decision/coverage.ts', 'LEAST_COVERAGE = 0.7', 'LEAST_COVERAGE = 0'],
  'unmeasured tasks count at target': [
    'decision/need.ts',
    '- reading.measured) * netTarget(reading)',
    '- reading.measured) * 0',
  ],
  'a whole window is watched': ['decision/down-window.ts', 'watched < settings.down_window', 'false'],
  "the window's peak": ['decision/down-window.ts', 'Math.min(instances, peak)', '0'],
  'a gap restarts the window': ['decision/down-window.ts', 'IN_INTERVALS = 3', 'IN_INTERVALS = 300'],
  "another's scaling restarts it": ['decision/down-window.ts', 'return untouched &&', 'return'],
  pause: ['decision/pause.ts', 'paused === true ||', ''],
  suspension: ['decision/pause.ts', 'instances === 0 &&', 'false &&'],
  'blue/green': ['decision/safe-to-act.ts', 'if (twin)', 'if (false)'],
  'a full cluster': ['decision/safe-to-act.ts', 'if (queued?.forOffers)', 'if (false)'],
  'unlaunched instances': ['decision/safe-to-act.ts', '(launched < instances || queued)', 'false'],
  "no force over another's deployment": [
    'decision/safe-to-act.ts',
    'deployments.some((id) => id !== own?.id)',
    '(own = { scaleOut: true }) && false',
    'const { instances',
    'let { instances',
  ],
  'release after 15 minutes': ['decision/safe-to-act.ts', '15 * MINUTE', '1500 * MINUTE'],
  'release with force': ['cluster/marathon.ts', '(id)}?force=true`', '(id)}`'],
  'ownership by deployment id': [
    'store/orders.ts',
    'deployment && running[id]?.includes(deployment.id)',
    'deployment && (deployment.id = running[id][0])',
  ],
  'the second look': ['pass/order.ts', 'fresh.version !== app.version || fresh.instances !== app.instances', 'false'],
  'the stored intent': [
    'pass/order.ts',
    'await writeOrder(table, app.id, seen, { ...order, pendingUntil: answerBy })',
    'seen ?? {}',
  ],
  'no retry of a lost PUT': ['cluster/failover.ts', '&& neverSent(error)', ''],
  'the lease': ['store/lease.ts', 'now < held.until', 'false'],
  'one scale call a pass': ['store/lease.ts', '&& held.until > 0 && !held.scaling', ''],
  'a dry run orders nothing': ['pass/carry-out.ts', 'if (request.dryRun)', 'if (false)'],
  'a dry run stores nothing': ['pass/survey.ts', '!options.dryRun &&', ''],
  'unprocessed batch items': ['store/table.ts', 'rest.length > 0;', 'false;'],
  'an error status is no value': ['sources/task-probe.ts', 'status >= 300', 'false'],
  'the bogus-CPU filter': ['signals/cpu.ts', 'sample.value > bound', 'false'],
  'a falling counter is no value': ['signals/cpu.ts', 'used < 0 ?', 'false ?'],
  'a clock that stepped back': ['signals/cpu.ts', 'steppedBack || ', ''],
  'a percentage is no value': ['signals/http.ts', 'value > LARGEST_VALUE', 'false'],
  'an empty result is no value': [
    'sources/prometheus.ts',
    "{ missing: 'the query matches no series' }",
    '{ value: 0 }',
  ],
  'an unreachable task is not launched': ['cluster/parse-app.ts', 'LAUNCHED.has(stateOf(task))', 'true'],
  'one colour wakes': ['pass/twins.ts', 'running.length > 0 ?', 'true ?'],
  'scale-out': ['decision/need.ts', 'grown > instances &&', 'false &&'],
};

async function simulationWithout(name, [file, ...edits]) {
  let contents = readFileSync(`lib/${file}`, 'utf8');
  for (let at = 0; at < edits.length; at += 2) {
    if (!contents.includes(edits[at])) throw new Error(`lib/${file} no longer has: ${edits[at]}`);
    contents = contents.replace(edits[at], () => edits[at + 1]);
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
    entryPoints: ['test/simulation/simulate.ts'],
    outfile,
    bundle: true,
    packages: 'external',
    platform: 'node',
    format: 'esm',
    plugins: [plugin],
    logLevel: 'error',
  });
  return (await import(pathToFileURL(outfile))).simulate;
}

const chosen = process.argv.slice(2);
const rows = [];
for (const [name, guard] of Object.entries(GUARDS).filter(([name]) => chosen.length === 0 || chosen.includes(name))) {
  const simulate = await simulationWithout(name, guard);
  let [seed, violation] = [0, undefined];
  while (!violation && seed < MOST_SEEDS) [violation] = (await simulate(++seed)).violations;
  rows.push([name, violation ? seed : 'none', violation?.split(':')[0] ?? 'NOT CAUGHT']);
  console.error(rows.at(-1).join(' | '));
}
printTable(['Guard taken out', 'First seed', 'Check that failed'], rows);
process.exitCode = rows.some(([, seed]) => seed === 'none') ? 1 : 0;
