import { isRunning } from '../model/instances.js';
import { Model } from '../model/model.js';
import { labelsOf } from './labels.js';
import { leastCapacity, PER_INSTANCE, SIGNALS, TARGET, usableShare } from './signals.js';
import { IDLE_CPU, jobsOf } from './workers.js';

export const MINUTE = 60_000;

/** In instance-seconds. Older messages expire. */
const LARGEST_BACKLOG = 1200;
const HEALTH_CHECK = { gracePeriodSeconds: 120, intervalSeconds: 10, maxConsecutiveFailures: 0 };

/**
 * What goes on around the model cluster: each app's settings and load, and the troubles of tasks
 * and agents. An app's `listed` is its JSON in the model, and its `tasks` are the model's instances.
 */
export class World {
  apps = new Map();
  /** What people have stored, by id or pattern. Text stands for a damaged item. */
  stored = new Map();
  /** While it lasts, all apps lose nearly all their load. */
  outage = { from: 0, until: 0 };
  /** Whether DynamoDB leaves each item of a batch unprocessed at the first try. */
  throttlesBatches = false;
  fullUntil = 0;
  leaderlessUntil = 0;
  leader = 0;
  serial = 0;
  /** What a kind of run chooses for each new app. */
  drawSettings = () => ({});

  constructor(clock, chance, version, agents = [{}, {}]) {
    const skew = chance.whole(-90, 90) * 1000;
    const model = new Model({
      version,
      clock: { now: () => clock.now() + skew },
      agents: agents.map((agent) => ({ ...agent, skew: 0, until: 0 })),
      onLaunch: (task) => Object.assign(task, { cpuSeconds: 0 }),
    });
    Object.assign(this, { clock, chance, model, agents: model.agents, updatedAt: clock.now() });
  }

  addApp(id, given = {}) {
    const { instances = this.chance.whole(2, 5), ...fields } = {
      ...this.drawSettings(given),
      ...given,
    };
    const world = this;
    const { chance, model } = this;
    const signal = fields.signal ?? chance.pick(['cpu', 'cpu', 'http', 'http', 'prometheus']);
    const { shownBy, isQueue } = SIGNALS[signal];
    const canWake = shownBy === 'total' || shownBy === 'backlog';
    const app = {
      id,
      signal,
      shownBy,
      isQueue,
      canWake,
      target: TARGET,
      upWindow: 0,
      backlog: 0,
      cpus: 1,
      requests: 0,
      policy: chance.of(0.2) ? 'predictive' : 'target',
      min: canWake ? 0 : chance.whole(1, 2),
      max: chance.whole(5, 9),
      demand: chance.between(0.3, 4),
      startup: chance.whole(10, 120) * 1000,
      paused: false,
      crashingUntil: 0,
      ...fields,
      served: [],
      loads: [],
      /** The part of each minute's load that the tasks could show. */
      carried: [],
      get load() {
        return app.demand * (world.clock.now() < world.outage.until ? 0.02 : 1);
      },
      get instances() {
        return app.listed.instances;
      },
      get version() {
        return app.listed.version;
      },
      get deployment() {
        return app.listed.deployments[0]?.id;
      },
      get tasks() {
        return model.runOf(app.listed).instances;
      },
      get waiting() {
        return model.runOf(app.listed).waiting.length;
      },
    };
    const inactiveAfterSeconds = chance.pick([0, 300, 900]);
    const definition = {
      id,
      instances,
      cpus: app.cpus,
      mem: 64,
      ...(app.constraint && { constraints: [app.constraint] }),
      ...(app.readiness && { readinessChecks: [{ name: 'ready' }] }),
      labels: labelsOf(app),
      healthChecks: [{ ...HEALTH_CHECK, protocol: chance.pick(['HTTP', 'MESOS_HTTP']) }],
      unreachableStrategy: { inactiveAfterSeconds, expungeAfterSeconds: 2 * inactiveAfterSeconds },
      backoffSeconds: chance.whole(1, 120),
      maxLaunchDelaySeconds: 240,
      ...(chance.of(0.4) && { resourceLimits: { cpus: app.cpus, mem: 128 } }),
      ...(chance.of(0.2) && { executorResources: { cpus: 0.1, mem: 32, disk: 10 } }),
    };
    app.listed = model.addApp(definition, () => this.timingOf(app));
    this.apps.set(id, app);
    return app;
  }

  timingOf({ crashingUntil, startup, readiness, stopsIdle }) {
    const { chance } = this;
    if (this.clock.now() < crashingUntil) return { startup: Infinity, lifetime: MINUTE };
    return {
      pull: chance.fault(0.15) ? chance.between(0.5, 8) * MINUTE : 0,
      stop: chance.fault(stopsIdle ? 0.3 : 0.2) ? chance.between(0.5, 25) * MINUTE : 0,
      startup: startup * (chance.fault(0.05) ? 6 : 1),
      readiness,
    };
  }

  /** Starts a deployment, in place of any other. */
  scale(app, instances) {
    if (instances === 0 && app.instances > 0) app.stoppedByOwner = true;
    this.model.change(app.listed, { instances });
  }

  redeploy(app, { instances = app.instances, ...settings }) {
    Object.assign(app, settings);
    app.release = String(++this.serial);
    const env = { RELEASE: app.release };
    this.model.change(app.listed, { instances, env, labels: labelsOf(app) });
  }

  remove(app) {
    this.apps.delete(app.id);
    this.model.removeApp(app.listed);
  }

  troubleOf = (thing) => (this.clock.now() < thing.until ? thing.trouble : undefined);

  isServing = (task) => isRunning(task) && task.servesAt <= this.model.now();

  /** The true mean utilization of the serving tasks. */
  utilization(app) {
    return Math.min(1, app.load / Math.max(1, app.tasks.filter(this.isServing).length));
  }

  /** Gives each serving task's true utilization. */
  utilizations(app) {
    const mean = this.utilization(app);
    const jobs = app.stopsIdle && jobsOf(app, this);
    return (task) => (jobs ? (jobs.get(task) ?? 0) : mean);
  }

  /** Gives each serving task's use of its CPUs. */
  cpuUse(app) {
    const utilizationOf = this.utilizations(app);
    if (app.spins) return () => 1;
    if (!app.stopsIdle) return (task) => utilizationOf(task) * usableShare(app);
    return (task) =>
      this.clock.now() < app.waitsOnIoUntil ? IDLE_CPU : utilizationOf(task) || IDLE_CPU;
  }

  /** Brings counters, troubles and the model up to the present. */
  update() {
    const { model } = this;
    const now = this.clock.now();
    const seconds = (now - this.updatedAt) / 1000;
    if (seconds === 0) return;
    this.updatedAt = now;
    for (const app of this.apps.values()) {
      if (app.instances > 0) app.stoppedByOwner = false;
      const cpuUseOf = this.cpuUse(app);
      if (app.shownBy === 'backlog') {
        const unserved = app.load - app.tasks.filter(this.isServing).length;
        app.backlog = Math.min(LARGEST_BACKLOG, Math.max(0, app.backlog + seconds * unserved));
      }
      app.requests += seconds * app.load * PER_INSTANCE;
      for (const task of app.tasks) {
        // A starting task burns CPU, which says nothing about load.
        if (task.hasRun) {
          task.cpuSeconds +=
            seconds * app.cpus * (task.servesAt <= model.now() ? cpuUseOf(task) : 1.5);
        }
        const isSick = this.troubleOf(task) === 'sick';
        if (isSick !== (task.sickSince !== undefined)) model.setHealthy(task, !isSick);
      }
    }
    model.leaderless = now < this.leaderlessUntil;
    for (const agent of this.agents) {
      agent.others.cpus = now < this.fullUntil ? agent.cpus : 0;
      const isCutOff = this.troubleOf(agent) === 'cut off';
      if (isCutOff !== Boolean(agent.unreachable)) model.setReachable(agent, !isCutOff);
    }
    model.update();
  }

  noteLoadServed() {
    for (const app of this.apps.values()) {
      app.loads.push(app.load);
      app.carried.push(Math.min(app.load, app.tasks.filter(this.isServing).length));
      app.served = [
        ...app.served.slice(-15),
        Math.min(leastCapacity(app), app.tasks.filter(this.isServing).length) * usableShare(app),
      ];
    }
  }
}
