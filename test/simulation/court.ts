import { ALL_CHECKS } from './checks.js';
import { MINUTE } from './world.js';

const timeOf = (at) => new Date(at).toISOString();

/** Judges every write by what its pass had been shown. It shares no code with Pacer. */
export class Court {
  violations = [];
  /** Live passes that got the list of apps, oldest first. */
  witnesses = [];
  /** Whether each may be released. */
  deploymentsOfPacer = new Map();
  versionsOrderedOn = new Set();
  stoppedTasks = new Set();
  /** The apps that are at zero for their ceiling, or by Pacer's order. */
  asleep = new Set();
  overloads = new Map();
  /** The timed `max` that has left each app above its own, even if it is no longer stored. */
  expiredMax = new Map();
  latestReports = new Map();
  /** The deployments that Pacer's orders began, even if it never learnt their ids. */
  deploymentsBegun = new Set();
  /** When the model last saw the cluster keep each app from growing. */
  heldUpAt = new Map();
  /** When an app that `low` ones must give way to last lacked room. */
  wayNeededAt = -Infinity;
  /** When each app last gave way. */
  gaveWayAt = new Map();
  /** When an item, the `records` or the `clock` last went wrong. */
  damagedAt = new Map();
  /** How many times each check applied. */
  applied = {};
  counts = {
    appPasses: 0,
    orders: 0,
    scaleIns: 0,
    stoppedByName: 0,
    forced: 0,
    releases: 0,
    gaveWay: 0,
    crashes: 0,
  };

  constructor(world, { isFleet = false, maxDeployments = Infinity } = {}) {
    Object.assign(this, { world, isFleet, maxDeployments, items: new Map(), clock: world.clock });
  }

  /** Call this only where the rule applies, since each call counts as a time that it did. */
  require(holds, rule, detail = '') {
    if (!ALL_CHECKS.has(rule)) throw new Error(`checks.ts does not list "${rule}"`);
    this.applied[rule] = (this.applied[rule] ?? 0) + 1;
    if (holds) return;
    const reports = this.latestReports.get(String(detail).split(' ')[0]) ?? [];
    const lines = reports.map(
      ({ at, outcome, from, to, reasons }) =>
        `\n  ${timeOf(at)} ${outcome} ${from} -> ${to}: ${reasons.map(({ text }) => text).join('; ')}`,
    );
    this.violations.push(`${rule}: ${detail} at ${timeOf(this.clock.now())}${lines.join('')}`);
  }

  /** An app's last few reports are shown beside a rule that it breaks. */
  noteReport(report) {
    const earlier = this.latestReports.get(report.id) ?? [];
    this.latestReports.set(report.id, [...earlier.slice(-4), { ...report, at: this.clock.now() }]);
  }

  verdict(passes) {
    return { passes, ...this.counts, applied: this.applied, violations: this.violations };
  }

  wasDamaged(minutes, ...keys) {
    return keys.some((key) => this.clock.now() - this.damagedAt.get(key) < minutes * MINUTE);
  }

  storedOrder(id) {
    const item = this.items.get(`app#${id}|order`);
    return item?.body.S.includes('"version"') ? JSON.parse(item.body.S) : {};
  }
}
