import { counts } from '../model/instances.js';
import { judgeGrowth, pressureOn } from './growth.js';
import { judgeOrder, watchLanding } from './orders.js';
import { seesOutage } from './outage.js';
import { roomShownBy } from './room.js';
import { judgeSharing } from './sharing.js';
import { judgeNamed } from './stops.js';
import { settingsInForce } from './stored.js';
import { judgeUpWindow, noteExpiredMax, noteSleep } from './timing.js';
import { never } from './virtual-clock.js';
import { MINUTE } from './world.js';

/** DynamoDB's limit. */
const LARGEST_ITEM = 400 * 1024;

const glanceAt = (app, world) => ({
  ...app,
  ...pressureOn(app, world),
  counted: app.tasks.filter(counts).length,
  unreachable: app.tasks.filter((task) => task.agent.unreachable && counts(task)).length,
  taskIds: app.tasks.filter(({ agent }) => !agent.unreachable).map(({ task }) => task.id),
});

/** What one pass was shown, and what it did. */
export class Witness {
  listed = new Map();
  looks = new Map();
  values = new Map();
  rows = new Map();
  inFlight = new Map();
  waiting = [];
  /** The apps with an instance in the queue, also one that backs off after a crash. */
  queued = [];
  orders = new Map();
  cancellations = new Set();
  /** How many reads of each app got no answer. */
  unanswered = new Map();
  listings = 0;
  /** The deployments with no waiting instance at the latest look. A task may have died since. */
  seenLaunched = [];
  /** The scale-ins that the app's own load does not explain. */
  gaveWay = [];
  /** The apps that were lowered by more than `max` asks. */
  shrunk = [];
  /** The apps that had a deployment of Pacer's when the pass began. */
  ownDeployments = [];
  launchedMeanwhile = new Set();
  /** The apps for which the pass began an order, which starts with the order's item. */
  tried = new Set();

  /** `ahead` is how far the pass's clock is wrong. */
  constructor(court, { dryRun, writesBeforeCrash, ahead = 0 }) {
    Object.assign(this, { court, dryRun, writesBeforeCrash, ahead, startedAt: court.clock.now() });
  }

  whileAlive() {
    return this.crashed ? never() : undefined;
  }

  beforeWrite() {
    this.hasWritten = true;
    if (this.dryRun) this.court.require(false, 'no write in a dry run');
    if (this.writesBeforeCrash-- === 0) {
      this.crashed = true;
      this.court.counts.crashes++;
    }
    return this.whileAlive();
  }

  asksFor({ pk, sk } = {}) {
    if (sk?.S === 'order') this.tried.add(pk.S.slice('app#'.length));
  }

  stores(key, bytes) {
    this.court.require(
      bytes < LARGEST_ITEM,
      'stored items stay bounded',
      `${key} has ${bytes} bytes`,
    );
  }

  /** These give what to call if the reply arrives. */
  listingRoom() {
    const room = roomShownBy(this.court.world);
    // A master that lists no agents may just have taken over, so that proves nothing.
    const listsNone = room.every(({ agent }) => agent.unreachable);
    return () => {
      if (this.calledScale && !listsNone) this.room ??= room;
    };
  }

  listing(apps) {
    if (this.calledScale) {
      const launched = apps.filter(({ waiting }) => waiting === 0).map((app) => app.deployment);
      return () => {
        this.listings++;
        this.seenLaunched = launched;
      };
    }
    const glances = new Map(apps.map((app) => [app.id, glanceAt(app, this.court.world)]));
    const { court } = this;
    if (!this.dryRun && !this.done && !court.witnesses.includes(this)) {
      const rival = court.witnesses.findLast(
        (other) => !other.scaled && !other.done && this.startedAt - other.startedAt < MINUTE,
      );
      court.require(
        !rival || Math.abs(this.startedAt - rival.startedAt) >= MINUTE || this.leaseIsVoid(),
        'one pass at a time',
      );
      court.witnesses = [...court.witnesses.slice(-30), this];
    }
    return () => {
      if (this.listed.size > 0) return;
      this.listed = glances;
      const isOwn = (id) => court.deploymentsBegun.has(glances.get(id).deployment);
      this.ownDeployments = [...glances.keys()].filter(isOwn);
    };
  }

  look(app) {
    const glance = glanceAt(app, this.court.world);
    return () => {
      this.looks.set(app.id, glance);
      this.unanswered.set(app.id, this.unanswered.get(app.id) - 1);
    };
  }

  leaseIsVoid = () => this.court.wasDamaged(3, 'cluster|lease', 'clock');
  asked = (id) => this.unanswered.set(id, (this.unanswered.get(id) ?? 0) + 1);

  sawValue = (taskId, value) => this.values.set(taskId, value);
  sawRows = (rows) => rows.map((row) => this.rows.set(row.executor_id, row.statistics));
  askedVersion = () => Object.assign(this, { wasDeniedVersion: true });
  sawVersion = () => Object.assign(this, { wasDeniedVersion: false });
  owns = (deploymentId, mayBeReleased) =>
    this.court.deploymentsOfPacer.set(deploymentId, mayBeReleased);

  /** Gives what to call if the queue's reply arrives. */
  listingQueue(apps, forOffers) {
    const hasNewTask = ({ id, tasks }) =>
      tasks.some(
        ({ task, agent }) => !agent.unreachable && !this.listed.get(id)?.taskIds.includes(task.id),
      );
    const launched = apps.filter(hasNewTask);
    const queued = apps.filter(({ waiting }) => waiting > 0).map(({ id }) => id);
    return () => {
      this.queued.push(...queued);
      this.waiting.push(...forOffers.map(({ id }) => id));
      for (const { id } of launched) this.launchedMeanwhile.add(id);
    };
  }

  /** Without the master's replies and a new list of apps, orders go out unchecked. */
  failedToRead(path) {
    const isForRoom = this.calledScale && this.orders.size === 0;
    if (isForRoom && !path.startsWith('/v2/apps/')) this.roomInDoubt = true;
  }

  cancelled(deploymentId, force) {
    this.cancellations.add(deploymentId);
    this.court.counts.releases++;
    this.court.require(
      this.court.deploymentsOfPacer.has(deploymentId),
      "no one else's deployment is cancelled",
      deploymentId,
    );
    this.court.require(force, 'no rollback', deploymentId);
    this.court.require(
      this.court.deploymentsOfPacer.get(deploymentId) !== false,
      'no scale-in is released',
      deploymentId,
    );
    const { apps, model } = this.court.world;
    const app = [...apps.values()].find(({ deployment }) => deployment === deploymentId);
    if (!app) return;
    const wasShownWaiting = this.listed.get(app.id)?.waiting > 0 || this.orders.has(app.id);
    // A scale-in that has no slot is worth an emptied queue.
    const isForScaleIn = this.listings > 0 && this.waiting.includes(app.id) && this.court.isFleet;
    if (!model.traits.schedulesInstances && !this.wasDeniedVersion && !isForScaleIn) {
      this.court.require(
        this.seenLaunched.includes(deploymentId) ||
          !(wasShownWaiting && app.waiting > 0 && app.instances > 0),
        'no release empties the queue',
        app.id,
      );
    }
    if (!app.readiness || this.waiting.includes(app.id)) return;
    const age = this.startedAt + this.ahead - this.court.storedOrder(app.id).deployment?.at;
    this.court.require(!(age < 15 * MINUTE), 'readiness checks are left to run', app.id);
  }

  ordered(id, count, force) {
    this.court.require(!this.done, 'one pass at a time', 'an order after the lease was released');
    judgeOrder(this, id, count, force);
  }

  appOfTask = (taskId) => [...this.listed.values()].find((app) => app.taskIds.includes(taskId))?.id;

  named(id, taskIds, force) {
    const app = this.listed.get(id);
    this.ordered(id, app?.instances - taskIds.length, force);
    if (app) judgeNamed(this, app, taskIds, force);
  }

  landing(id, named = []) {
    const { world } = this.court;
    const app = world.apps.get(id);
    return watchLanding(this, id, named, app && glanceAt(app, world));
  }

  /** A pass that failed may still note why. Any other use of a released lease is a fault. */
  releasedLease({ scaling }) {
    this.done ||= !this.calledScale || !scaling;
  }

  callingScale() {
    this.court.require(!this.done, 'one pass at a time', 'scale after the lease was released');
    this.calledScale = true;
    this.court.counts.appPasses += this.listed.size;
    for (const app of this.listed.values()) {
      const settings = settingsInForce(app, this.stored, this.startedAt + this.ahead);
      if (settings) Object.assign(app, settings);
      else this.listed.delete(app.id);
      noteSleep(this.court, app);
      noteExpiredMax(this.court, app);
    }
    this.isInOutage = !this.dryRun && seesOutage(this);
  }

  /** Called when `scale` has answered. */
  finishedScaling({ error, apps }) {
    const { court } = this;
    this.scaled = true;
    // What a pass under a wrong clock recorded is dropped.
    this.recorded ||= !error && !this.ahead;
    if (this.isInOutage)
      court.require(this.shrunk.length === 0, 'no scale-in during an outage', this.shrunk[0]);
    if (this.dryRun || error) return;
    this.took = court.clock.now() - this.startedAt;
    const reports = new Map(
      apps.map((app) => [app.id, { ...app, codes: app.reasons.map(({ code }) => code) }]),
    );
    for (const app of apps) court.noteReport(app);
    judgeSharing(this, reports);
    judgeGrowth(this);
    judgeUpWindow(this);
    for (const { id, deployment, instances, taskIds, waiting } of this.listed.values()) {
      const wouldEmptyQueue =
        !court.world.model.traits.schedulesInstances &&
        (taskIds.length < instances || waiting > 0 || this.queued.includes(id));
      if (wouldEmptyQueue || !court.deploymentsOfPacer.get(deployment)) continue;
      const stored = court.storedOrder(id).deployment;
      const isStored = stored?.id === deployment;
      if (isStored && !this.ahead && !court.wasDamaged(1, 'clock')) {
        const rule = 'a deployment from the future can grow old';
        court.require(stored.at < this.startedAt + 3 * MINUTE, rule, id);
      }
      const isOverdue =
        isStored &&
        (stored.scaleOut || this.waiting.includes(id)) &&
        this.startedAt + this.ahead - stored.at > 16 * MINUTE &&
        !court.wasDamaged(3, 'clock');
      const isReleased = this.cancellations.has(deployment);
      if (isOverdue || isReleased) court.require(isReleased, "Pacer's deployment is released", id);
    }
  }
}
