// What sqs_wait costs beside sqs=N tuned in hindsight, on every trace in a folder.
import { printCases } from './queue-cases.js';
import { runQueue } from './queue-model.js';
import { printPartitions } from './queue-partitions.js';
import { printResults, record } from './results.js';
import { printTable, total } from './tables.js';
import { loadTraces } from './traces.js';

const GOALS = [30, 60, 300];
const JOB_TIMES = [1, 10, 30];
const STARTUPS = [1, 3];
/** Days 3 to 8 are run, and their first six hours are not scored. */
const [FROM, UNTIL, SKIP] = [2 * 1440, 8 * 1440, 360];
/** The first targets to try for sqs=N, in seconds of one worker's messages. */
const COARSE = [8, 16, 32, 64, 128, 256, 512, 1024];
const REFINEMENTS = 3;
/** The other sources are run with this goal, and compared with SQS. */
const SOURCES_GOAL = 60;
const SOURCES = ['lag', 'lag and rate', 'list', 'list and rate'];

const [dir] = process.argv.slice(2);
const traces = dir ? loadTraces(dir).filter(({ trace }) => trace.loads.length > FROM + SKIP) : [];
if (traces.length === 0) {
  console.error(
    'usage: npm run bench:queue -- DIR, where DIR has timestamp,load CSV files of three days or more',
  );
  process.exit(2);
}

/** For each goal, the cheapest run of sqs=N that meets it, if any does. */
function tuneInHindsight(model) {
  const runs = new Map();
  const tryTarget = (seconds) => {
    const target = (seconds / model.jobTime).toFixed(2);
    if (runs.has(target)) return;
    runs.set(target, { seconds, ...runQueue({ ...model, pairs: [`sqs=${target}`] }) });
  };
  const cheapest = (goal) =>
    [...runs.values()].filter(({ p95 }) => p95 <= goal).sort((a, b) => a.cost - b.cost)[0];
  COARSE.forEach(tryTarget);
  for (const goal of GOALS) {
    for (let lower = COARSE[0] / 2; lower >= 1 && !cheapest(goal); lower /= 2) tryTarget(lower);
    for (let round = 1; round <= REFINEMENTS && cheapest(goal); round++) {
      const [{ seconds }, factor] = [cheapest(goal), 2 ** (0.5 ** round)];
      tryTarget(seconds * factor);
      tryTarget(seconds / factor);
    }
  }
  return GOALS.map(cheapest);
}

const results = traces.flatMap(({ name, trace, model: { capacity } }) => {
  console.error(`Running ${name}`);
  const loads = trace.loads.slice(FROM, UNTIL).map((load) => load / capacity);
  return JOB_TIMES.flatMap((jobTime) =>
    STARTUPS.flatMap((startup) => {
      const model = { loads, jobTime, startup, skip: SKIP };
      return tuneInHindsight(model).map((tuned, index) => {
        const goal = GOALS[index];
        const pairs = [`sqs_wait=${goal}s`, `sqs_job_time=${jobTime}s`];
        const ours = runQueue({ ...model, pairs });
        const run = `${name}, ${jobTime} s jobs, ${startup} min start-up`;
        const sources = goal === SOURCES_GOAL ? SOURCES : [];
        const others = sources.map((source) => runQueue({ ...model, pairs, source }));
        return { run, goal, ours, others, tuned, ratio: ours.cost / tuned?.cost };
      });
    }),
  );
});

const mean = (values) => total(values) / values.length;

function summaryOf(goal) {
  const runs = results.filter((result) => result.goal === goal);
  const compared = runs.filter(({ tuned }) => tuned);
  return {
    runs: runs.length,
    compared: compared.length,
    missed: runs.filter(({ ours }) => ours.p95 > goal).length,
    ratio: Math.exp(mean(compared.map(({ ratio }) => Math.log(ratio)))),
    losses: compared.filter(({ ratio }) => ratio > 1).length,
    actions: mean(runs.map(({ ours }) => ours.actionsADay)),
    tunedActions: mean(compared.map(({ tuned }) => tuned.actionsADay)),
    slowest: runs.toSorted((a, b) => b.ours.p95 - a.ours.p95)[0],
    dearest: compared.toSorted((a, b) => b.ratio - a.ratio)[0],
  };
}

console.log('sqs_wait with no tuning; instance-minutes relative to sqs=N tuned in hindsight\n');
printTable(
  [
    'Goal',
    'Met in',
    'Longest p95',
    'Cost',
    'Dearer in',
    'Dearest run',
    'Actions a day',
    'Those of sqs=N',
  ],
  GOALS.map((goal) => {
    const { runs, compared, missed, ratio, losses, actions, tunedActions, slowest, dearest } =
      summaryOf(goal);
    return [
      `${goal} s`,
      `${runs - missed} of ${runs}`,
      `${slowest.ours.p95} s (${slowest.run})`,
      ratio.toFixed(3),
      `${losses} of ${compared}`,
      dearest ? `${dearest.ratio.toFixed(2)} (${dearest.run})` : 'none',
      actions.toFixed(0),
      tunedActions.toFixed(0),
    ];
  }),
);

console.log(`\nA goal of ${SOURCES_GOAL} s by other sources; instance-minutes relative to SQS\n`);
printTable(
  ['Source', 'Met in', 'Longest p95', 'Cost', 'Actions a day'],
  SOURCES.map((source, index) => {
    const runs = results
      .filter(({ goal }) => goal === SOURCES_GOAL)
      .map(({ run, ours, others }) => ({ run, sqs: ours, ...others[index] }));
    const [slowest] = runs.toSorted((a, b) => b.p95 - a.p95);
    return [
      source,
      `${runs.filter(({ p95 }) => p95 <= SOURCES_GOAL).length} of ${runs.length}`,
      `${slowest.p95} s (${slowest.run})`,
      Math.exp(mean(runs.map(({ cost, sqs }) => Math.log(cost / sqs.cost)))).toFixed(3),
      mean(runs.map(({ actionsADay }) => actionsADay)).toFixed(0),
    ];
  }),
);

printCases();
printPartitions();

const { runs, compared, missed, ratio, actions } = summaryOf(60);
record('Runs that miss a goal of 60 s', missed, 0, `of ${runs}`);
record('Cost relative to sqs=N', ratio, 0.8, `geometric mean of ${compared} runs`);
record('Actions a day', actions, 220, `mean of ${runs} runs`);
printResults();
