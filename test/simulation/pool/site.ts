import { AutoScaling } from '../../model/auto-scaling.js';
import { isRunning } from '../../model/instances.js';
import { Model } from '../../model/model.js';
import { takesTasks } from '../../model/offers.js';
import { labelsOf } from '../labels.js';
import { TARGET } from '../signals.js';
import { MINUTE } from '../world.js';

const HEALTH_CHECK = { gracePeriodSeconds: 120, intervalSeconds: 10, maxConsecutiveFailures: 0 };
const ONE_PER_HOST = { constraints: [['hostname', 'UNIQUE']] };
const VOLUME = { containerPath: 'data', mode: 'RW', persistent: { size: 512 } };

/**
 * A model cluster on the machines of an Auto Scaling group, with one app of each kind. An app's
 * `need` is the count that its load or its owner asks for, and `listed` is its JSON in the model.
 */
export class Site {
  apps = [];
  leader = 0;
  leaderlessUntil = 0;
  /** What undoes each trouble that is going on. */
  #undoings = new Set();

  constructor(clock, chance, version) {
    const model = new Model({ version, clock, agents: [] });
    const cloud = new AutoScaling(model, { bootTime: chance.whole(2, 6) * MINUTE });
    cloud.faultOf = () =>
      chance.fault(0.03) ? chance.pick(['throttled', 'lost-request', 'lost-reply']) : undefined;
    const group = cloud.addGroup({
      size: chance.whole(10, 13),
      min: 3,
      max: 24,
      zones: chance.pick([['a'], ['a', 'b', 'c']]),
      agent: ({ zone }) => ({ cpus: 6, mem: 16_384, attributes: { zone } }),
    });
    Object.assign(this, { clock, chance, model, cloud, group });
    this.#addApps();
  }

  #addApps() {
    const { chance, model, agents } = this;
    const scaled = (id, peak, fields?) => {
      const labels = labelsOf({
        id,
        signal: 'prometheus',
        policy: 'target',
        target: TARGET,
        min: 1,
        max: 20,
      });
      this.#add({ id, peak, need: peak }, { labels, ...fields });
    };
    const fixed = (id, need, labels, fields?) => this.#add({ id, need }, { labels, ...fields });
    scaled('/web', chance.whole(8, 14));
    scaled('/api', chance.whole(6, 12), { cpus: 0.5, readinessChecks: [{ name: 'ready' }] });
    scaled('/cache', chance.whole(3, 5), ONE_PER_HOST);
    fixed('/pinned-count', 4, { PACER_MIN: '4', PACER_MAX: '4' }, { cpus: 0.5 });
    fixed('/movable', chance.whole(3, 6), { PACER_MOVE: 'true' }, { cpus: 0.5 });
    fixed('/single', 1, { PACER_MOVE: 'true' });
    fixed('/unmanaged', 1, {}).mayNotMove = true;
    const container = { type: 'MESOS', volumes: [VOLUME] };
    const resident = { container, disk: 512, unreachableStrategy: 'disabled' };
    const database = fixed('/database', 2, { PACER_MOVE: 'true' }, resident);
    // This leaves a volume without a task.
    model.change(database.listed, { instances: 1 });
    Object.assign(database, { need: 1, mayNotMove: true });
    if (chance.of(0.7)) {
      const fields = { cpus: 0.1, ...ONE_PER_HOST };
      fixed('/shipper', agents.length, { PACER_PER_AGENT: 'true' }, fields).isPerAgent = true;
    }
    if (chance.of(0.5)) model.addPod({ id: '/pod' }, [chance.pick(agents)]);
  }

  #add(app, fields) {
    const { chance } = this;
    const inactiveAfterSeconds = chance.pick([0, 300]);
    const definition = {
      id: app.id,
      instances: app.need,
      healthChecks: [{ ...HEALTH_CHECK, protocol: chance.pick(['HTTP', 'MESOS_HTTP']) }],
      unreachableStrategy: { inactiveAfterSeconds, expungeAfterSeconds: 2 * inactiveAfterSeconds },
      ...fields,
    };
    const startup = chance.whole(5, 90) * 1000;
    app.listed = this.model.addOldApp(definition, () => ({
      pull: chance.fault(0.1) ? chance.between(0.5, 4) * MINUTE : 0,
      startup: chance.fault(0.02) ? chance.between(5, 25) * MINUTE : startup,
      readiness: fields.readinessChecks ? 45_000 : 0,
      stop: chance.fault(0.2) ? chance.between(0.5, 6) * MINUTE : 0,
    }));
    this.apps.push(app);
    return app;
  }

  /** The agents that the master can reach. */
  get agents() {
    return this.model.agents.filter(({ unreachable, ended }) => !unreachable && !ended);
  }

  get openAgents() {
    return this.agents.filter((agent) => takesTasks(this.model, agent));
  }

  app = (id) => this.apps.find((app) => app.id === id);

  tasksOf = (app) => this.model.runOf(app.listed).instances;

  serves = (task) =>
    isRunning(task) && !task.doomed && !task.agent.ended && task.readyAt <= this.clock.now();

  /** A load lies well inside the range for which its `need` is the right count. */
  loadOf = (app) => (app.need - 0.1) * TARGET;

  setTide(tide) {
    for (const app of this.apps.filter(({ peak }) => peak)) {
      app.need = Math.max(2, Math.round(app.peak * tide));
    }
  }

  /** Calls `undo` after that many minutes, or when the faults end. */
  lasts(minutes, undo) {
    const end = () => this.#undoings.delete(end) && undo();
    this.#undoings.add(end);
    this.clock.after(minutes * MINUTE, end);
  }

  endTroubles() {
    this.chance.faultiness = 0;
    for (const end of this.#undoings) end();
  }

  update() {
    this.model.leaderless = this.clock.now() < this.leaderlessUntil;
    this.model.update();
  }
}
