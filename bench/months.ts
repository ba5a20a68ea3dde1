// Runs 200 apps for 60 simulated days in one process, on the embedded store, and watches it grow.
// Its two arguments are the days, and the minutes from one pass to the next.
import { mkdtempSync, readdirSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { DAY, MINUTE } from '../lib/base/clock.js';
import { MIB } from '../lib/base/limits.js';
import { Cluster } from '../lib/cluster/cluster.js';
import { collect } from '../lib/collect/collect.js';
import { inProcess } from '../lib/collect/context.js';
import { readConfig } from '../lib/config/config.js';
import { openStore } from '../lib/store/open.js';
import { printResults, record } from './results.js';

const APPS = 200;
/** This many of them are previews, which another app replaces each day. */
const PREVIEWS = 10;
const FLAT_FROM = 31;
const [days = 60, minutesAPass = 1] = process.argv.slice(2).map(Number);
const START = Date.UTC(2026, 2, 2);

let now = START;
const clock = {
  now: () => now,
  async sleep(duration) {
    now += duration;
  },
};

/** An app's load needs one task at night and three by day. An order takes effect at once. */
function newApp(id, index) {
  const version = new Date(now - DAY).toISOString();
  const app = { id, index, instances: 0, version, launches: 0, tasks: [] };
  resize(app, 2, version);
  return app;
}

function resize(app, instances, version) {
  const launch = () => ({
    id: `${app.id.slice(1)}.${app.launches++}`,
    startedAt: version,
    used: 0,
  });
  app.tasks = Array.from({ length: instances }, (_, index) => app.tasks[index] ?? launch());
  Object.assign(app, { instances, version });
}

const apps = Array.from({ length: APPS }, (_, index) => newApp(`/app-${index}`, index));

function useCpu() {
  for (const { index, tasks } of apps) {
    const daily = 1.3 + 0.8 * Math.sin(2 * Math.PI * (now / DAY + index / APPS));
    const load = daily * (1 + 0.02 * Math.sin((now / MINUTE + index) ** 2));
    for (const task of tasks) task.used += 60 * minutesAPass * Math.min(1, load / tasks.length);
  }
}

const definitionOf = ({ id, instances, version, tasks }) => ({
  id,
  instances,
  version,
  cpus: 1,
  mem: 512,
  labels: { PACER_MAX: '10' },
  deployments: [],
  tasks: tasks.map((task) => ({
    id: task.id,
    startedAt: task.startedAt,
    slaveId: 'agent',
    host: 'agent',
    state: 'TASK_RUNNING',
  })),
});

const statisticsOf = ({ id, used }) => ({
  executor_id: id,
  statistics: {
    timestamp: now / 1000,
    cpus_user_time_secs: used,
    cpus_system_time_secs: 0,
    mem_rss_bytes: 300 * MIB,
  },
});

let orders = 0;
function answer(method, path, body) {
  if (path === '/v2/apps') return { apps: apps.map(definitionOf) };
  if (path === '/v2/queue') return { queue: [] };
  if (path === '/v2/deployments') return [];
  if (path === '/monitor/statistics') return apps.flatMap(({ tasks }) => tasks.map(statisticsOf));
  if (path === '/master/slaves') {
    return {
      slaves: [{ id: 'agent', hostname: 'agent', pid: 'slave(1)@agent:5051', active: true }],
    };
  }
  const app = apps.find(({ id }) => path === `/v2/apps${id}`);
  if (!app || method === 'GET') return app && { app: definitionOf(app) };
  resize(app, JSON.parse(body).instances, new Date(now).toISOString());
  return { version: app.version, deploymentId: `deployment-${++orders}` };
}

async function send({ method = 'GET', path, body }) {
  const reply = answer(method, path.split('?')[0], body);
  return { status: reply ? 200 : 404, text: JSON.stringify(reply ?? {}) };
}

const dir = mkdtempSync(join(tmpdir(), 'pacer-months-'));
const config = readConfig({
  MARATHON_URL: 'marathon',
  MESOS_URL: 'master',
  PACER_STATE_DIR: dir,
  PACER_INTERVAL: `${minutesAPass}m`,
});
const store = await openStore(config, 'write');
const context = inProcess(
  { config, clock, send, cluster: new Cluster(config, send, clock) },
  store,
);

setFlagsFromString('--expose-gc');
const collectGarbage = runInNewContext('gc');

function sizes() {
  collectGarbage();
  const { rss, heapUsed } = process.memoryUsage();
  const folder = readdirSync(dir).reduce((sum, name) => sum + statSync(join(dir, name)).size, 0);
  return { folder: folder / MIB, resident: rss / MIB, heap: heapUsed / MIB };
}

const byDay = [];
for (let day = 1; day <= days; day++) {
  for (let index = 0; index < PREVIEWS; index++)
    apps[index] = newApp(`/preview-${day}-${index}`, index);
  for (let minute = 0; minute < DAY / MINUTE; minute += minutesAPass) {
    now = START + (day - 1) * DAY + minute * MINUTE;
    useCpu();
    const { report } = await collect(context, { dryRun: false });
    const failed = report.apps.find(({ outcome }) => outcome === 'failed');
    if (report.error || failed || report.apps.length !== APPS) {
      throw new Error(`a pass failed on day ${day}: ${report.error ?? JSON.stringify(failed)}`);
    }
  }
  byDay[day] = sizes();
  const figures = Object.entries(byDay[day]).map(
    ([name, size]) => `${name} ${size.toFixed(1)} MiB`,
  );
  console.error(`Day ${day}: ${figures.join(', ')}, ${orders} orders so far`);
}
await store.close();
rmSync(dir, { recursive: true });

for (const name of days > FLAT_FROM ? ['folder', 'resident', 'heap'] : []) {
  const later = byDay.slice(FLAT_FROM).map((day) => day[name]);
  const detail = `${later[0].toFixed(1)} MiB on day ${FLAT_FROM}, ${later.at(-1).toFixed(1)} on day ${days}`;
  record(
    `${name}: the largest from day ${FLAT_FROM}, times that day's`,
    Math.max(...later) / later[0],
    1.1,
    detail,
  );
}
record('folder for each app, MiB', byDay[days].folder / APPS, undefined, `${orders} orders in all`);
printResults();
