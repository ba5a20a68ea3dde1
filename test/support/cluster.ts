import { gzipSync } from 'node:zlib';
import { Model } from '../model/model.js';
import { pacer } from './cli.js';
import { clock } from './clock.js';
import { reply, serve, tempDir } from './servers.js';

const LONG_AGO = '2020-01-01T00:00:00.000Z';

/**
 * The model of Marathon and Mesos, and its agents, over real sockets.
 *
 * Given a `version`, or `agents` as a list of their resources, the model places the tasks and keeps
 * the queue, and a test acts through `cluster.model`. Otherwise the test does that by hand: it
 * changes `apps` and `queue` as it goes, and an order takes effect at once unless `slowDeployments`.
 */
export async function startCluster({ agents: wanted = 1, version = undefined, ...options } = {}) {
  const byHand = !version && !Array.isArray(wanted);
  const model = new Model({ version, agents: wanted, clock, ...options });
  const loads = new Map();
  const cluster = {
    get apps() {
      return model.apps;
    },
    set apps(apps) {
      model.apps = apps;
    },
    get pods() {
      return model.pods;
    },
    set pods(pods) {
      model.pods = pods;
    },
    queue: [],
    intercept: (_request) => undefined,
    metrics: { 'master/elected': 1 },
  };

  const agentRoutes = (agent) => ({
    '/metrics/snapshot': () => agent.metrics,
    '/monitor/statistics': () =>
      cluster.apps.flatMap((app) =>
        app.tasks
          .filter(({ slaveId }) => slaveId === agent.id)
          .map((task) => ({ executor_id: task.id, statistics: statisticsOf(app) })),
      ),
  });
  function statisticsOf(app) {
    const load = loads.get(app.id);
    if (!load) return undefined;
    const now = model.now() / 1000;
    load.seconds += (now - load.at) * load.cpu * app.cpus;
    load.at = now;
    const rss = load.memory * app.mem * 2 ** 20;
    return {
      timestamp: now,
      cpus_user_time_secs: load.seconds,
      cpus_system_time_secs: 1,
      mem_rss_bytes: rss,
    };
  }
  const agents = await Promise.all(
    model.agents.map(async (modelled) => {
      const agent = { id: modelled.id, metrics: {}, intercept: (_request) => undefined };
      agent.handle = (request) => agent.intercept(request) ?? agentRoutes(agent)[request.path]?.();
      Object.assign(agent, await serve(agent.handle));
      modelled.address = agent.address;
      if (modelled.hostname === agent.id) modelled.hostname = `${agent.id}.invalid`;
      return agent;
    }),
  );

  function handleMaster({ path, body: sent = undefined }) {
    if (path === '/metrics/snapshot') return cluster.metrics;
    const { status, body } = model.master(path, sent);
    if (status !== 200 || body === '') return reply(status, body);
    if (!byHand || !body.slaves) return body;
    // Tasks that are placed by hand hold no room, so these agents state none.
    const slaves = body.slaves.map(({ id, hostname, pid, active }) => ({
      id,
      hostname,
      pid,
      active,
    }));
    return { ...body, slaves };
  }
  const master = await serve(handleMaster);
  model.masterAddress = master.address;

  function placeByHand(app, instances, startedAt = LONG_AGO) {
    const name = app.id.slice(1).replaceAll('/', '_');
    const taken = new Set(app.tasks.map(({ id }) => id));
    const freeId = (index) =>
      taken.has(`${name}.${index}`) ? freeId(index + 1) : `${name}.${index}`;
    app.instances = instances;
    app.tasks = Array.from({ length: instances }, (_, index) => {
      const task = {
        id: freeId(index),
        slaveId: agents[index % agents.length].id,
        host: '127.0.0.1',
        ports: [loads.get(app.id).port],
        state: 'TASK_RUNNING',
        startedAt,
        ...app.tasks[index],
      };
      taken.add(task.id);
      return task;
    });
  }
  const resize = byHand ? placeByHand : (app, instances) => model.change(app, { instances });

  if (byHand) {
    model.update = () => {};
    model.begin = (app, { action, victims = [], version: startedAt }) => {
      if (cluster.slowDeployments) return;
      const restarts = action === 'RestartApplication';
      app.tasks = app.tasks.filter(({ id }) => !restarts && !victims.includes(id));
      app.deployments = [];
      placeByHand(app, app.instances, restarts ? startedAt : LONG_AGO);
    };
  }
  model.onLaunch = ({ app, task }) =>
    Object.assign(task, { host: '127.0.0.1', ports: [loads.get(app.id)?.port] });

  function handleMarathon({ method = 'GET', path, url = '?embed=apps.tasks', body }) {
    const answer = model.marathon(method, `${path}?${url.split('?')[1] ?? ''}`, body);
    if (answer.status !== 200) return reply(answer.status, answer.body, answer.headers);
    return path === '/v2/queue' ? { queue: [...answer.body.queue, ...cluster.queue] } : answer.body;
  }
  const marathon = await serve(async (request) => {
    const intercepted = await cluster.intercept(request);
    if (intercepted !== undefined && intercepted !== null) return intercepted;
    const answer = handleMarathon(request);
    // Marathon compresses what it is asked to. api/HttpModule.scala
    const compresses = !answer.status && /gzip/.test(request.headers['accept-encoding']);
    if (request.method !== 'GET' || !compresses) return answer;
    return reply(200, gzipSync(JSON.stringify(answer)), { 'content-encoding': 'gzip' });
  });
  const env = { MARATHON_URL: marathon.url, PACER_STATE_DIR: tempDir() };

  return Object.assign(cluster, {
    model,
    marathon,
    master,
    agents,
    env,
    resize,
    handleMarathon,
    handleMaster,
    /** `cpu` and `memory` are what its agents report; `http` is what each task serves; `timing` is the model's. */
    async addApp(
      id,
      labels,
      { instances = 10, cpu = 0.8, memory = 0.1, http = 0.8, timing = {}, ...fields } = {},
    ) {
      const load = { cpu, memory, http, seconds: 100, at: model.now() / 1000 };
      const tasks = await serve(() =>
        typeof load.http === 'number' ? { utilization: load.http } : load.http,
      );
      loads.set(id, Object.assign(load, { port: tasks.port, requests: tasks.requests }));
      const app = {
        id,
        labels,
        cpus: 0.5,
        mem: 256,
        version: LONG_AGO,
        deployments: [],
        tasks: [],
        portDefinitions: [{ name: 'web' }],
        ...fields,
      };
      if (!byHand) return { app: model.addOldApp({ ...app, instances }, timing), load };
      resize(app, instances);
      cluster.apps.push(app);
      return { app, load };
    },
    writes: () =>
      marathon.requests
        .filter(({ method }) => method !== 'GET')
        .map(({ method, url, body }) => `${method} ${url} ${body}`.trim()),
    pacer: (args, more = {}) => pacer(args, { ...env, ...more }),
    run: async (flags = '', more = {}) =>
      (await cluster.pacer(`run --json ${flags}`.trim(), more)).json(),
  });
}

export const HTTP_APP = { PACER_MAX: '50', PACER_HTTP: '80%' };
