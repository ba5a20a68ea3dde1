// One run of the real passes, and of the real pool, on the models of a cluster and its group.
// Every figure is counted on the models.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { HOUR, MINUTE, MINUTES_A_DAY } from '../lib/base/clock.js';
import { clockTime } from '../lib/base/format.js';
import { Cluster } from '../lib/cluster/cluster.js';
import { collect } from '../lib/collect/collect.js';
import { inProcess } from '../lib/collect/context.js';
import { readConfig } from '../lib/config/config.js';
import { runPool } from '../lib/pool/pool.js';
import { openStore } from '../lib/store/open.js';
import { AutoScaling } from '../test/model/auto-scaling.js';
import { counts, isRunning } from '../test/model/instances.js';
import { Model } from '../test/model/model.js';
import { AGENT, FLOOR, ZONES } from './pool-fleet.js';
import { total } from './tables.js';

const START = Date.UTC(2026, 2, 2);

function statisticsOf(agent, at) {
  const body = [...(agent?.instances ?? [])].map(({ task, cpuSeconds }) => ({
    executor_id: task.id,
    statistics: { timestamp: at / 1000, cpus_user_time_secs: cpuSeconds, cpus_system_time_secs: 0 },
  }));
  return { status: agent ? 200 : 503, body };
}

/** Answers at once, and from memory. */
const networkOf =
  (model) =>
  async ({ origin, method = 'GET', path, body }) => {
    const { host } = new URL(origin);
    const agentAt = () => model.agents.find(({ address, ended }) => address === host && !ended);
    let answer;
    if (host.startsWith('marathon')) answer = model.marathon(method, path, body);
    else if (host.startsWith('master')) answer = model.master(path, body);
    else answer = statisticsOf(agentAt(), model.now());
    const text = typeof answer.body === 'string' ? answer.body : JSON.stringify(answer.body);
    return { status: answer.status, text: text ?? '' };
  };

/** Pairs each launch with at most one machine that was ended in the hour before it. */
function boughtAgain(endedAt, launchedAt) {
  const unpaired = [...endedAt];
  return launchedAt.filter((at) => {
    const index = unpaired.findIndex((ended) => ended <= at && at - ended <= HOUR);
    return index >= 0 && unpaired.splice(index, 1);
  }).length;
}

/** A pass, and then the pool if there is one. What the pool does goes to the log. */
async function runPacer(context, cloud, minute) {
  const { report } = await collect(context, { dryRun: false });
  const failed = report.error ?? report.apps.find(({ outcome }) => outcome === 'failed');
  if (failed) throw new Error(`the pass of minute ${minute} failed: ${JSON.stringify(failed)}`);
  if (!cloud) return;
  const { at, actions, troubles, reasons } = (await runPool(context, cloud)).report;
  const news = [...actions, ...troubles, ...(minute % 30 === 0 ? reasons : [])];
  for (const { text } of news) console.error(`${clockTime(at)}: ${text}`);
}

/** Without `survive` there is no pool, and the group keeps its size. */
export async function simulate(fleet, { size, minutes, warmUp, minutesAPass, survive }) {
  let now = START;
  const clock = {
    now: () => now,
    async sleep(duration) {
      now += duration;
    },
  };
  const onLaunch = (instance) => Object.assign(instance, { cpuSeconds: 0 });
  const model = new Model({ version: '1.10', clock, agents: [], region: 'region', onLaunch });
  const cloud = new AutoScaling(model, { bootTime: 5 * MINUTE });
  const agent = ({ zone }) => ({ ...AGENT, region: 'region', zone });
  cloud.addGroup({ name: 'agents', size, min: ZONES.length, max: 2 * size, zones: ZONES, agent });
  const apps = fleet.map(({ definition, timing, ...app }) => {
    const instances = app.isPerAgent ? size : definition.instances;
    return { ...app, listed: model.addOldApp({ ...definition, instances }, timing) };
  });
  const tasksOf = ({ listed }) => model.runOf(listed).instances.filter(counts);
  const ordinary = apps.filter(({ isPerAgent }) => !isPerAgent);
  const batch = apps.find(({ listed }) => listed.id === FLOOR.id);

  const dir = mkdtempSync(join(tmpdir(), 'pacer-pool-'));
  const config = readConfig({
    MARATHON_URL: 'marathon',
    MESOS_URL: 'master',
    PACER_STATE_DIR: dir,
    PACER_INTERVAL: `${minutesAPass}m`,
    PACER_SURVIVE: survive,
    ...(survive && { PACER_AGENT_GROUPS: 'agents', PACER_AGENT_SCALING: 'all' }),
  });
  const store = await openStore(config, 'write');
  const send = networkOf(model);
  const context = inProcess(
    { config, clock, send, cluster: new Cluster(config, send, clock) },
    store,
  );

  const isScored = (at = now) => at >= START + warmUp * MINUTE;
  const result = {
    agents: [],
    cpus: [],
    load: 0,
    unserved: 0,
    floorWaited: 0,
    moved: 0,
    undone: 0,
    harmed: 0,
  };
  const endedAt = [];
  const launches = new Map();
  let closed = [];
  cloud.onEnd = (machine) => {
    if (machine.agent?.instances.size > 0) result.harmed++;
    if (isScored()) endedAt.push(now);
  };

  function serve(minute) {
    for (const app of apps.filter(({ loads }) => loads)) {
      const { cpus } = app.listed;
      const load = app.loads[minute];
      const serving = tasksOf(app).filter((task) => isRunning(task) && task.servesAt <= now);
      for (const task of serving) task.cpuSeconds += 60 * cpus * Math.min(1, load / serving.length);
      if (!isScored()) continue;
      result.load += cpus * load;
      result.unserved += cpus * Math.max(0, load - serving.length);
    }
  }

  function count(minute, tasksBefore) {
    const machines = cloud.instances.filter(({ state }) => state !== 'Terminating');
    for (const { id, launchedAt } of machines) launches.set(id, launchedAt);
    result.agents.push(machines.length);
    result.cpus.push(total(ordinary.map(({ listed }) => listed.instances * listed.cpus)));
    const kept = new Set(ordinary.flatMap(tasksOf));
    result.moved += tasksBefore.filter((task) => task.agent.deactivated && !kept.has(task)).length;
    result.undone += closed.filter(({ deactivated, ended }) => !deactivated && !ended).length;
    closed = model.agents.filter(({ deactivated }) => deactivated);
    const ofDay = minute % MINUTES_A_DAY;
    const hasFloor = ofDay >= FLOOR.from && ofDay < FLOOR.until;
    if (hasFloor && tasksOf(batch).length < FLOOR.min) result.floorWaited++;
  }

  try {
    for (let minute = 0; minute < minutes; minute++) {
      now = START + minute * MINUTE;
      model.update();
      serve(minute);
      const tasksBefore = ordinary.flatMap(tasksOf);
      if (minute % minutesAPass === 0) await runPacer(context, survive && cloud, minute);
      if (isScored()) count(minute, tasksBefore);
    }
  } finally {
    await store.close();
    rmSync(dir, { recursive: true });
  }
  const again = boughtAgain(endedAt, [...launches.values()]);
  const floorAt = START + FLOOR.from * MINUTE;
  const forFloor = [...launches.values()].filter(
    (at) => at < floorAt && floorAt - at <= 15 * MINUTE,
  );
  return {
    ...result,
    removed: endedAt.length,
    boughtAgain: again,
    boughtForFloor: forFloor.length,
  };
}
