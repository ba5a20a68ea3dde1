import { isRunning } from '../../model/instances.js';
import { taskCountOf } from '../../model/mesos-api.js';
import { MINUTE } from '../world.js';

/** A decision may rest on a reading this old. */
const OLDEST_READING = 3 * MINUTE;
/** An app that follows its load does not shrink while it is this near its target. */
const TOLERANCE = 0.11;
/** A drain stalls after half an hour, and a surge is given up sooner. */
const LONGEST_DRAIN = 45 * MINUTE;
/** By then the operators have undone the drains that they asked for. */
const LAST_COMMANDS = 5 * MINUTE;
/** By then the slowest task and machine of the faulty hours have started. */
const AFTERMATH = 30 * MINUTE;

/** Judges each of Pacer's calls by what it does to the model. It reads nothing that Pacer stores. */
export class Judge {
  /** Since when Pacer has had each agent deactivated. */
  deactivated = new Map();
  calmFrom = Infinity;
  #ended = new Set();
  #drainedInCalm = new Set();
  #shrankAt = -Infinity;
  #books = new Map();
  /** How many orders there had been when each agent was deactivated. */
  #ordersBefore = new Map();
  #hasMisjudged = false;
  /** The agents that have a task of the per-agent app, and those where Pacer has stopped it. */
  #covered = new Set();
  #emptied = new Set();
  #waiting = 0;

  constructor(site, court) {
    Object.assign(this, { site, court, clock: site.clock });
    for (const app of site.apps) {
      // `kept` is never more than the app's count without a surge.
      this.#books.set(app, { kept: app.need, needs: [], rightAt: site.clock.now() });
    }
    site.cloud.onEnd = (instance, by) => this.#machineEnds(instance, by);
  }

  count(name, amount = 1) {
    this.court.counts[name] = (this.court.counts[name] ?? 0) + amount;
  }

  /** Pacer can't know what happens to an app between its last look and its call. */
  disturb(app) {
    this.#books.get(app).isDisturbed = true;
  }

  ownerScales(app) {
    this.#books.get(app).kept = app.need;
  }

  /** Call it each minute, after the loads have changed. */
  watch() {
    const now = this.clock.now();
    for (const [app, book] of this.#books) {
      book.needs = [...book.needs.slice(-OLDEST_READING / MINUTE), app.need];
      const most = app.peak ? app.need / (1 - TOLERANCE) : app.need;
      const right = app.isPerAgent ? this.site.agents.length + this.#stranded(app) : most;
      if (app.listed.instances <= right) book.rightAt = now;
    }
  }

  /**
   * A task that ends by itself leaves an instance that waits, until an agent without one takes it.
   * From Marathon 1.8 it has to stay in the count, since a lower one could kill a live task.
   */
  #stranded(app) {
    const { site } = this;
    const [before, now] = [this.#covered, new Set(site.tasksOf(app).map(({ agent }) => agent))];
    const lost = [...before].filter((agent) => !now.has(agent) && !this.#emptied.delete(agent));
    const gained = [...now].filter((agent) => !before.has(agent));
    this.#covered = now;
    this.#waiting = Math.max(0, this.#waiting + lost.length - gained.length);
    return site.model.traits.schedulesInstances ? this.#waiting : 0;
  }

  marathon(method, route, body, answer) {
    const { site } = this;
    const [named] = JSON.parse(body ?? '{}').ids ?? [];
    const app = site.app(named ? `/${named.split('.')[0]}` : route.slice('/v2/apps'.length));
    if (!app) return answer();
    const book = this.#books.get(app);
    if (method === 'GET') {
      book.isDisturbed = false;
      return answer();
    }

    this.court.require(!app.mayNotMove, 'no app is moved that may not be', app.id);
    // The task of a one-per-agent app is meant to end with its agent.
    const serving = () =>
      site
        .tasksOf(app)
        .filter((task) => site.serves(task) && !(app.isPerAgent && task.agent.deactivated)).length;
    const leaving = site.tasksOf(app).filter(({ agent, doomed }) => agent.deactivated && !doomed);
    const [countBefore, before] = [app.listed.instances, serving()];
    const reply = answer();
    const count = app.listed.instances;
    if (count === countBefore) return reply;
    this.count('orders');
    if (count > countBefore) {
      if (app.peak) book.kept = Math.max(book.kept, Math.min(count - leaving.length, app.need));
      return reply;
    }

    const stopped = leaving.filter(({ doomed }) => doomed);
    this.count('tasksMoved', stopped.length);
    if (app.isPerAgent) for (const { agent } of stopped) this.#emptied.add(agent);
    if (app.peak) book.kept = Math.min(book.kept, app.need, ...book.needs);
    // Mesos does not show that a deactivated agent has died, and its tasks are lost with or without a move.
    const lostUnseen = leaving.filter((task) => task.agent.ended && isRunning(task)).length;
    const least = app.isPerAgent ? before : Math.min(before, book.kept - lostUnseen);
    if (book.isDisturbed) return reply;
    this.court.require(
      serving() >= least,
      'no app has fewer serving tasks because of a move',
      `${app.id} went from ${countBefore} to ${count} instances and from ${before} to ${serving()} serving tasks, and needs ${least}`,
    );
    return reply;
  }

  master({ type, ...call }, answer) {
    const { value: id } = call[type.toLowerCase()].agent_id;
    const agent = this.site.model.agents.find((one) => one.id === id);
    const wasDeactivated = agent.deactivated;
    const reply = answer();
    if (agent.deactivated === wasDeactivated) return reply;
    this.count(agent.deactivated ? 'deactivated' : 'reactivated');
    if (agent.deactivated) {
      this.deactivated.set(agent, this.clock.now());
      this.#ordersBefore.set(agent, this.court.counts.orders);
      this.#requireSteady(!this.#drainedInCalm.has(agent), `${id} is drained again`);
      if (this.clock.now() >= this.calmFrom + LAST_COMMANDS) this.#drainedInCalm.add(agent);
      return reply;
    }
    const since = this.deactivated.get(agent);
    this.court.require(
      this.deactivated.delete(agent),
      'Pacer reactivates only what it deactivated',
      id,
    );
    if (!(since > this.calmFrom + AFTERMATH)) return reply;
    // Tasks may land worse than planned. That shows only after a surge, and must not happen twice.
    const hasSurged = this.court.counts.orders !== this.#ordersBefore.get(agent);
    this.#requireSteady(hasSurged && !this.#hasMisjudged, `${id} was drained and taken back`);
    this.#hasMisjudged = true;
    return reply;
  }

  setDesired(_name, desired) {
    const { group } = this.site;
    const detail = `from ${group.desired} to ${desired}`;
    this.count('grew');
    this.court.require(desired >= group.desired, 'the desired capacity is never lowered', detail);
    this.#requireSteady(
      this.#shrankAt < this.calmFrom,
      `the group shrank, and then grew ${detail}`,
    );
  }

  terminate(id) {
    this.court.require(!this.#ended.has(id), 'no machine is ended twice', id);
  }

  #machineEnds({ id, agent }, by) {
    this.#ended.add(id);
    this.#shrankAt = this.clock.now();
    this.count('ended');
    const [tasks, volumes, reservations] = agent
      ? [taskCountOf(agent), agent.residents.size, agent.reservations.size]
      : [0, 0, 0];
    this.court.require(
      tasks + volumes + reservations === 0,
      'no machine with a task, volume or reservation is ended',
      `${id} had ${tasks} tasks, ${volumes} volumes and ${reservations} reservations (by ${by})`,
    );
  }

  #requireSteady(holds, detail) {
    const isCalm = this.clock.now() >= this.calmFrom;
    if (isCalm) this.court.require(holds, 'the pool does not see-saw', detail);
  }

  /** The pool may still be shrinking, so what is left behind is what has lasted too long. */
  requireSettled() {
    const { site, court } = this;
    const isRecent = (at) => this.clock.now() - at < LONGEST_DRAIN;
    for (const agent of site.agents) {
      const since = this.deactivated.get(agent) ?? Infinity;
      court.require(isRecent(since), 'no deactivation is left behind', agent.id);
    }
    for (const [app, { rightAt }] of this.#books) {
      const { instances } = app.listed;
      const detail = `${app.id} has ${instances} instances, and needs ${app.need}`;
      court.require(isRecent(rightAt), 'no surge is left behind', detail);
      const serving = site.tasksOf(app).filter(site.serves).length;
      const need = app.isPerAgent ? site.openAgents.length - 1 : app.need;
      const served = `${app.id} has ${serving} serving tasks of ${instances}, and needs ${need}`;
      court.require(serving >= need, 'every app ends with the tasks that it needs', served);
    }
  }
}
