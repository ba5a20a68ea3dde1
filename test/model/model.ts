import { definitionOf, deploy, without } from './changes.js';
import { counts, end, iso } from './instances.js';
import { answerMarathon } from './marathon-api.js';
import { answerMaster, answerOperator } from './mesos-api.js';
import { makeAgent, matchOffers, rounded, SCALARS } from './offers.js';
import { beginDeployment, isCurrent, schedule } from './scheduler.js';
import { TRAITS } from './versions.js';

const DAY = 86_400_000;
/** Five missed pings of 15 s. Mesos's master/constants.hpp */
const PING_TIMEOUT = 75_000;

/** state/AppDefinition.scala */
const appDefaults = () => ({
  instances: 1,
  cpus: 1,
  mem: 128,
  disk: 0,
  gpus: 0,
  labels: {},
  portDefinitions: [{ port: 10_000, protocol: 'tcp' }],
  requirePorts: false,
  networks: [{ mode: 'host' }],
  killSelection: 'YOUNGEST_FIRST',
  unreachableStrategy: { inactiveAfterSeconds: 0, expungeAfterSeconds: 0 },
});

function split(url) {
  const [path, query] = url.split('?');
  return [path, new URLSearchParams(query)];
}

/**
 * Marathon and Mesos, without sockets. Comments name the source files, at Marathon's tags v1.4.13,
 * v1.7.236, v1.10.26 and releases/1.11.
 * Times are in milliseconds. Nothing happens between calls: each one first
 * catches up with the clock.
 */
export class Model {
  /** Each app is the JSON that Marathon lists. `runOf` has what Marathon does not show. */
  apps = [];
  pods = [];
  agents = [];
  /** Marathon's --mesos_role, and the master's region. */
  role = '*';
  region = undefined;
  /** Limits by role, such as `{ shop: { cpus: 10 } }`. */
  quota = {};
  /** The top-level groups that have enforceRole on. */
  enforcedGroups = new Set();
  /** Items of a 422's `details` that any update meets. */
  treeFaults = [];
  leaderless = false;
  masterAddress = 'master:5050';
  frameworkId = '00000000-0000-4000-8000-000000000000-0000';
  mayUpdate = (_appId) => true;
  mayOperate = (_type) => true;
  onLaunch = (_instance) => {};

  allocated = new Map();
  nextOffer = 0;
  roomFreed = false;
  #runs = new WeakMap();
  #vanishing = new Map();
  #serial = 0;
  #versionAt = 0;

  /** `agents` is a count, or a list of what `makeAgent` takes. */
  constructor({ version = '1.10', clock = Date, agents = 1, ...fields } = {}) {
    const traits = TRAITS[version];
    if (!traits) throw new Error(`The model has no Marathon ${version}`);
    Object.assign(this, { version, clock, traits, maxDeployments: traits.maxDeployments }, fields);
    for (const agent of Array.isArray(agents) ? agents : Array(agents).fill({})) {
      this.addAgent({ registeredAt: this.now() - DAY, ...agent });
    }
  }

  /** These two answer a request with `{status, body}`. The body shares the model's objects. */
  marathon(method, url, body?) {
    this.update();
    const text = typeof body === 'object' ? JSON.stringify(body) : body;
    return answerMarathon(this, method, ...split(url), text);
  }

  /** A request with a body is a POST. */
  master(url, body?) {
    this.update();
    const [path] = split(url);
    if (this.leaderless) return { status: 503, body: 'No leader elected' };
    if (!/^(\/master)?\/api\/v1$/.test(path)) return answerMaster(this, path);
    return answerOperator(this, typeof body === 'object' ? JSON.stringify(body) : body);
  }

  addAgent(fields = {}) {
    const id = `agent-${this.agents.length}`;
    this.agents.push(makeAgent(id, { registeredAt: this.now(), ...fields }));
    this.roomFreed = true;
    return this.agents.at(-1);
  }

  /** Switches its machine off. The master lists it as inactive until its pings have timed out. */
  endAgent(agent) {
    this.update();
    if (!agent.ended) this.#vanishing.set(agent, this.now() + PING_TIMEOUT);
    Object.assign(agent, { ended: true, active: false });
  }

  /** A new leader knows each agent only by its id, until it is back. master/master.cpp */
  failOver(delayOf = (_agent) => 0) {
    this.update();
    for (const agent of this.agents.filter(({ unreachable }) => !unreachable)) {
      agent.returnsAt = agent.ended ? Infinity : this.now() + delayOf(agent);
      agent.registeredAt = agent.returnsAt;
    }
  }

  /** Starts another framework's task, and gives a function that ends it. */
  addOtherTask(agent, amounts = { cpus: 0.1, mem: 32 }) {
    return this.#occupy(agent, agent.otherTasks, { ...amounts });
  }

  /**
   * Reserves dynamically for a `role`, perhaps with a `volume`, or `hidden` from the caller by an
   * ACL. It gives a function that undoes that.
   */
  reserve(agent, fields = {}) {
    return this.#occupy(agent, agent.reservations, { role: 'db', disk: 1024, ...fields });
  }

  /** Runs one instance of a pod on each of the agents. */
  addPod({ id, cpus = 0.1, mem = 32, ...fields }, on) {
    for (const agent of on) this.addOtherTask(agent, { cpus, mem });
    this.pods.push({ id, cpus, mem, ...fields, instances: on.length, on });
  }

  #occupy(agent, list, part) {
    const book = (sign) => {
      const after = (name) => rounded((agent.others[name] ?? 0) + sign * (part[name] ?? 0));
      agent.others = Object.fromEntries(SCALARS.map((name) => [name, after(name)]));
      this.roomFreed = true;
    };
    list.add(part);
    book(1);
    return () => list.delete(part) && book(-1);
  }

  /**
   * `timing`, or a function that gives it for each task, says how long a task takes to `pull` its
   * image, then to pass its health checks (`startup`), then its `readiness` checks; its `lifetime`
   * before it crashes; and how long it takes to `stop`.
   */
  addApp(definition, timing = {}) {
    const app = without(
      { ...appDefaults(), role: this.role, ...definition, instances: 0 },
      this.traits.unknownFields,
    );
    const version = this.newVersion();
    app.versionInfo = { lastScalingAt: version, lastConfigChangeAt: version };
    Object.assign(app, { version, tasks: [], deployments: [] });
    this.apps.push(app);
    const run = Object.assign(this.runOf(app), { timing });
    run.firstDeployment = this.change(app, { instances: definition.instances ?? 1 });
    app.versionInfo.lastConfigChangeAt = app.version;
    return app;
  }

  /** Adds an app whose tasks have run for a day. `timing` is for the later ones. */
  addOldApp(definition, timing = {}) {
    const app = this.addApp(definition);
    const run = Object.assign(this.runOf(app), { timing });
    const at = this.now() - DAY;
    const version = iso(at);
    Object.assign(app, {
      version,
      versionInfo: { lastScalingAt: version, lastConfigChangeAt: version },
    });
    run.versions[0].version = version;
    for (const instance of run.instances) {
      Object.assign(instance, { version, firstSuccess: version, stagedAt: at, runsAt: at });
      Object.assign(instance.task, { version, stagedAt: version, startedAt: version });
    }
    this.#revisit(run.instances);
    return app;
  }

  /** What an owner does: a forced update that keeps every other field. Gives the deployment's id. */
  change(app, fields) {
    const to = without({ ...definitionOf(app), ...fields }, this.traits.unknownFields);
    return deploy(this, [{ app, to }]).id;
  }

  removeApp(app) {
    const run = Object.assign(this.runOf(app), { deleted: true });
    for (const instance of run.instances) end(this, instance);
    this.apps = this.apps.filter((other) => other !== app);
  }

  crash(instance) {
    instance.diesAt = this.now();
    this.#revisit([instance]);
  }

  setHealthy(instance, healthy) {
    if (healthy && instance.sickSince !== undefined) instance.curedAt = this.now();
    instance.sickSince = healthy ? undefined : (instance.sickSince ?? this.now());
    this.#revisit([instance]);
  }

  setReachable(agent, reachable) {
    agent.unreachable = !reachable;
    this.roomFreed = true;
    this.#revisit(agent.instances);
  }

  /** Leaves only the newest version, as 50 scalings would. storage/repository/GcActor.scala */
  purgeVersions(app) {
    this.runOf(app).versions.splice(0, this.runOf(app).versions.length - 1);
  }

  /**
   * Health lives in the leader's memory, so each task is checked anew. Up to 1.7, one whose version
   * was purged never is. core/health/impl/MarathonHealthCheckManager.scala
   */
  changeLeader() {
    this.update();
    for (const app of this.apps) {
      const run = Object.assign(this.runOf(app), { dueAt: -Infinity, scaleCheckAt: -Infinity });
      const nextCheckAt = this.now() + (app.healthChecks?.[0]?.intervalSeconds ?? 60) * 1000;
      for (const instance of run.instances) {
        const isChecked =
          this.traits.schedulesInstances ||
          run.versions.some(({ version }) => version === instance.version);
        instance.checkedFrom = isChecked ? Math.max(instance.runsAt, nextCheckAt) : Infinity;
        instance.firstSuccess = undefined;
        instance.task.healthCheckResults = [];
      }
    }
    this.update();
  }

  /** Whether one more instance of the app would find an agent. */
  hasRoomFor(app) {
    const placed = this.runOf(app).instances.filter(counts).filter(isCurrent);
    return Boolean(matchOffers(this, app, placed).agent);
  }

  update() {
    const now = this.now();
    for (const [agent, at] of this.#vanishing) {
      if (at <= now && this.#vanishing.delete(agent)) this.setReachable(agent, false);
    }
    do {
      const { roomFreed } = this;
      this.roomFreed = false;
      for (const app of this.apps) {
        const { dueAt, waiting } = this.runOf(app);
        if (dueAt <= now || (roomFreed && waiting.length > 0)) schedule(this, app);
      }
    } while (this.roomFreed);
  }

  begin(app, plan) {
    beginDeployment(this, app, plan);
  }

  app(id) {
    return this.apps.find((app) => app.id === id);
  }

  runOf(app) {
    if (!this.#runs.has(app)) {
      this.#runs.set(app, {
        instances: [],
        waiting: [],
        versions: [],
        declined: {},
        timing: {},
        plan: undefined,
        backOffUntil: -Infinity,
        scaleCheckAt: -Infinity,
        dueAt: -Infinity,
      });
    }
    return this.#runs.get(app);
  }

  now() {
    return this.clock.now();
  }

  /** Ids are serial, so that a run can be repeated. */
  uuid() {
    return `${(++this.#serial).toString(16).padStart(8, '0')}-0000-4000-8000-000000000000`;
  }

  newVersion() {
    this.#versionAt = Math.max(this.#versionAt + 1, this.now());
    return iso(this.#versionAt);
  }

  #revisit(instances) {
    for (const { app } of instances) this.runOf(app).dueAt = -Infinity;
    this.update();
  }
}
