// Times whole passes beside their baselines, in one run.
import { spawn } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { startDeployed, startStandIn, unitsOf } from './harness.js';
import { record } from './results.js';
import { total } from './tables.js';

const CPU = { apps: 1000, tasks: 10, agents: 200, signal: 'cpu' };
const HTTP = { apps: 200, tasks: 10, agents: 40, signal: 'http' };
const MIB = 2 ** 20;
/** With five rounds, the ratio of the medians moved by 4% either way between runs. */
const ROUNDS = 15;

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
export const seconds = (ms) => `${(ms / 1000).toFixed(2)} s`;
const measuredIn = ({ apps }) => total(apps.map(({ signals }) => signals[0].measured));

export async function timed(args, env = {}) {
  const start = performance.now();
  const child = spawn(process.execPath, ['-r', './bench/peak-memory.cjs', ...args], {
    env: { ...process.env, ...env },
    stdio: ['ignore', 'pipe', 'inherit', 'pipe'],
  });
  const [output, peak] = await Promise.all([text(child.stdout), text(child.stdio[3])]);
  return { ms: performance.now() - start, bytes: Number(peak), output };
}

/**
 * Starts a stand-in cluster, and calls `use` with a function that times `pacer run` against it. A
 * first pass has stored the snapshots by then, unless the cluster is meant to hang.
 */
async function withCluster(shape, use, interval = 12_000) {
  const [standIn, dir] = [await startStandIn(shape), mkdtempSync(join(tmpdir(), 'pacer-bench-'))];
  const env = { MARATHON_URL: standIn.url, PACER_STATE_DIR: dir, PACER_INTERVAL: `${interval}ms` };
  let endedAt = 0;
  async function run(measured = shape.apps * shape.tasks) {
    if (shape.signal === 'cpu') await sleep(Math.max(0, endedAt + interval / 6 - Date.now()));
    const result = await timed(['dist/cli/pacer.js', 'run', '--json'], env);
    endedAt = Date.now();
    const report = JSON.parse(result.output);
    if (measured !== null && measuredIn(report) !== measured) {
      throw new Error(`measured ${measuredIn(report)} tasks of ${measured}`);
    }
    return { ...result, report };
  }
  try {
    if (!shape.hungTasks && !shape.hungAgents) await run(null);
    return await use(run, standIn.url);
  } finally {
    standIn.stop();
    rmSync(dir, { recursive: true });
  }
}

const compareWithBaselines = (name, shape, limit) =>
  withCluster(shape, async (run, url) => {
    const baseline = (...mode) => timed(['bench/floor.js', url, shape.signal, ...mode]);
    const rounds = [];
    for (let round = 0; round < ROUNDS; round++) {
      rounds.push([(await baseline()).ms, (await run()).ms]);
    }
    const [floor, pacer] = [0, 1].map((index) => median(rounds.map((round) => round[index])));
    const serial = (await baseline('--one-at-a-time')).ms;
    record(
      `${name}: times the floor`,
      pacer / floor,
      limit,
      `${seconds(pacer)} against ${seconds(floor)}`,
    );
    record(
      `${name}: times one app at a time`,
      pacer / serial,
      undefined,
      `against ${seconds(serial)}`,
    );
  });

export const SPEED = {
  cpu: () => compareWithBaselines('1,000 x 10, cpu', CPU),
  http: () => compareWithBaselines('200 x 10, http', HTTP, 2),

  async survey() {
    const [standIn, dir] = [await startStandIn(CPU), mkdtempSync(join(tmpdir(), 'pacer-bench-'))];
    const env = { MARATHON_URL: standIn.url, PACER_STATE_DIR: dir };
    const pacer = (...args) => timed(['dist/cli/pacer.js', ...args, '--json'], env);
    const rounds = [];
    try {
      for (let round = 0; round < 5; round++) {
        rounds.push([await pacer('run', '--dry-run'), await pacer('survey')]);
      }
    } finally {
      standIn.stop();
      rmSync(dir, { recursive: true });
    }
    const known = JSON.parse(rounds[0][1].output).apps.filter(({ needed }) => needed !== null);
    if (known.length !== CPU.apps) throw new Error(`surveyed ${known.length} apps of ${CPU.apps}`);
    const [dryRun, survey] = [0, 1].map((index) => median(rounds.map((round) => round[index].ms)));
    record(
      'Survey of 1,000 x 10: times a dry run',
      survey / dryRun,
      1.5,
      `${seconds(survey)} against ${seconds(dryRun)}`,
    );
  },

  async growth() {
    const small = await withCluster(CPU, (run) => run());
    const large = await withCluster({ ...CPU, apps: 10_000, agents: 2000 }, (run) => run(), 30_000);
    record(
      '10 times the tasks: times the time',
      large.ms / small.ms,
      12,
      `${seconds(large.ms)} for 100,000 tasks`,
    );
    record(
      '10 times the tasks: times the memory',
      large.bytes / small.bytes,
      12,
      `${Math.round(large.bytes / MIB)} MiB`,
    );
    const one = await withCluster({ ...CPU, apps: 1, tasks: 10_000 }, (run) => run());
    record(
      'One app of 10,000 tasks: times 1,000 x 10',
      one.ms / small.ms,
      undefined,
      'all measured',
    );
  },

  async lambda() {
    const deployed = await startDeployed({ apps: 5000, tasks: 20, agents: 2000, signal: 'cpu' });
    await deployed.minute();
    const report = await deployed.minute();
    const { runs } = deployed.aws;
    deployed.stop();
    if (measuredIn(report) !== 100_000) {
      throw new Error(`measured ${measuredIn(report)} tasks of 100,000`);
    }
    const probes = runs.filter(({ name }) => name === 'probe').length / 2;
    record(
      '5,000 apps, 100,000 tasks, bundles: share of the interval',
      report.durationMs / 60_000,
      0.5,
      `${seconds(report.durationMs)}, ${probes} probe calls`,
    );
    record(
      'The same: largest function, GiB',
      Math.max(...runs.map(({ peakBytes }) => peakBytes)) / 1024 / MIB,
      1,
      '',
    );
  },

  async hangs() {
    const withHung = (hungAgents) =>
      withCluster({ ...CPU, hungAgents }, async (run) => (await run(null)).ms, 60_000);
    const [one, most] = [await withHung(1), await withHung(150)];
    record(
      '150 hung agents: times one hung agent',
      most / one,
      1.2,
      `${seconds(most)} against ${seconds(one)}`,
    );
    const { report } = await withCluster({ ...HTTP, hungTasks: true }, (run) => run(), 60_000);
    const decided = report.apps.filter(({ reasons }) => reasons[0].code === 'above-target').length;
    record(
      '2,000 hung tasks: share of the interval',
      report.durationMs / 60_000,
      0.83,
      `${decided} of 200 apps decided`,
    );
  },

  async writes() {
    const deployed = await startDeployed({ ...CPU, apps: 100, agents: 20 });
    for (let pass = -15; pass < 60; pass++) {
      if (pass === 0) deployed.forget();
      await deployed.minute();
    }
    record(
      'Write units a quiet app a pass',
      unitsOf(deployed.aws.calls, /Put|Write/) / 60 / 100,
      2.1,
      '100 apps, over an hour',
    );
    deployed.stop();
    const sizes = readdirSync('dist/functions')
      .filter((file) => file.endsWith('.mjs'))
      .map((file) => statSync(`dist/functions/${file}`).size);
    record('Largest bundle, MB', Math.max(...sizes) / 1e6, 1.7, '');
  },
};
