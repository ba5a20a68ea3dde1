import { readConfig } from '../../lib/config/config.js';
import { troublesOf } from '../../lib/decision/trouble.js';
import { freeOf } from '../model/offers.js';
import { ALL_VERSIONS } from '../model/versions.js';
import { chanceFrom } from './chance.js';
import { Court } from './court.js';
import { VARIABLES } from './endpoints.js';
import { runPass } from './pass.js';
import { DEFAULT_CPU, TARGET } from './signals.js';
import { virtualClock } from './virtual-clock.js';
import { MINUTE, World } from './world.js';

const AGENTS = Array(4).fill({ cpus: 128 });

export const POLICIES = ['target', 'predictive'];

export const isOverloaded = ({ load, serving }) => load > serving;

/** No more than the load needs within the tolerance. A forecast also keeps headroom for its misses. */
export function isNearNeed({ policy, target }, { instances, load }) {
  const need = Math.max(1, Math.ceil((1.05 * load) / (0.9 * target)));
  return instances <= (policy === 'target' ? need : 1.25 * need + 2);
}

/** Where one incident or scenario plays out. No request fails, so each rule can be held to the minute. */
class Scene {
  /** Minutes since midnight, when the scene began. */
  minute = 0;
  passes = 0;
  config = readConfig(VARIABLES);
  /** How many rules were judged. */
  judged = 0;
  /** When the passes of each minute start, in milliseconds. */
  passTimes;
  /** How far the clock of the next passes is ahead. */
  ahead = 0;
  /** Called just before Marathon gets a request. */
  beforeRequest = (_request) => {};

  constructor(world) {
    const { chance } = world;
    chance.faultiness = 0;
    Object.assign(this, { world, chance, court: new Court(world, { isFleet: true }) });
    this.noise = chance.pick([0, 0.04]);
    this.passTimes = [chance.whole(1, 55) * 1000];
  }

  /** An app at its target. Its load is its `usual` one times its `share`, which the incident moves. */
  addApp(name, instances, { signal = 'cpu', ...fields } = {}) {
    const target = signal === 'cpu' ? DEFAULT_CPU : TARGET;
    return this.world.addApp(`/${name}-${++this.world.serial}`, {
      signal,
      target,
      policy: 'target',
      min: 1,
      max: 40,
      startup: this.chance.whole(60, 180) * 1000,
      instances,
      baseline: instances,
      usual: instances * target * 0.95,
      share: 1,
      ...fields,
    });
  }

  /** One such app under each policy. */
  addApps = (name, instances, fields = {}) =>
    POLICIES.map((policy) => this.addApp(name, instances, { policy, ...fields }));

  /** Stores settings, as `pacer set` does. */
  store(app, settings) {
    this.world.stored.set(app.id, { ...this.world.stored.get(app.id), ...settings });
  }

  limitDeployments(most) {
    this.court.maxDeployments = most;
    this.config = readConfig({ ...VARIABLES, PACER_MAX_DEPLOYMENTS: String(most) });
  }

  /** Starts a pass whose clock is `ahead`, and which crashes once it holds the lease. */
  dieWithLease(ahead) {
    void runPass(
      { court: this.court, config: this.config, beforeRequest() {} },
      { ahead, crashesAfter: 1 },
    );
  }

  /** A minute whose only pass crashes after so many writes, to the store or to Marathon. */
  async playCrash(crashesAfter) {
    const { court, config, world } = this;
    void runPass({ court, config, beforeRequest() {} }, { crashesAfter });
    await world.clock.sleep(MINUTE);
    world.update();
    this.minute++;
  }

  /** Takes away all the room that is free. */
  fillCluster() {
    for (const agent of this.world.agents) agent.cpus -= freeOf(agent, '*', 'cpus');
  }

  /** Lets time pass. Gives a function from an app to what the model knew of it in each minute. */
  async play(minutes, eachMinute = (_elapsed) => {}) {
    const { world, chance } = this;
    const apps = [...world.apps.values()];
    const rows = new Map(apps.map((app) => [app, []]));
    for (let elapsed = 0; elapsed < minutes; elapsed++, this.minute++) {
      eachMinute(elapsed);
      for (const app of apps) {
        app.demand = app.usual * app.share * (1 + chance.between(-this.noise, this.noise));
      }
      world.noteLoadServed();
      const before = new Map(apps.map((app) => [app, app.instances]));
      const [, ...passes] = await Promise.all([
        world.clock.sleep(MINUTE),
        ...this.passTimes.map((delay) => this.#passAfter(delay)),
      ]);
      world.update();
      for (const app of apps) {
        const report = passes[0].report?.apps.find(({ id }) => id === app.id);
        rows.get(app).push({
          minute: this.minute,
          load: app.load,
          serving: app.tasks.filter(world.isServing).length,
          before: before.get(app),
          instances: app.instances,
          afterFirstPass: passes[0].counts.get(app.id),
          deployment: app.deployment,
          hasRoom: world.model.hasRoomFor(app.listed),
          // These are what Pacer told people, to be compared with the facts above.
          troubles: report ? troublesOf(report) : [],
          outageDeclared: passes[0].outageUntil !== undefined,
          report,
        });
      }
    }
    return (app) => rows.get(app);
  }

  async #passAfter(delay) {
    await this.world.clock.sleep(delay);
    this.passes++;
    const pass = await runPass(
      { court: this.court, config: this.config, beforeRequest: this.beforeRequest },
      { ahead: this.ahead },
    );
    return {
      ...pass,
      counts: new Map([...this.world.apps].map(([id, app]) => [id, app.instances])),
    };
  }

  /** The rule must hold in each of these minutes. With no minute to judge, the run fails too. */
  always(rule, app, rows, holds) {
    this.#judge(
      rule,
      app,
      rows,
      rows.findIndex((row, at) => !holds(row, at)),
    );
  }

  /** The rule may be broken in no more than `allowed` of these minutes. */
  mostly(rule, app, rows, holds, allowed) {
    this.#judge(rule, app, rows, rows.indexOf(rows.filter((row) => !holds(row))[allowed]));
  }

  #judge(rule, app, rows, brokenAt) {
    const { violations } = this.court;
    this.judged++;
    if (rows.length === 0) violations.push(`${rule}: never applied to ${app.id}`);
    if (brokenAt < 0) return;
    const lines = rows.slice(Math.max(0, brokenAt - 4), brokenAt + 1).map(describe);
    violations.push(`${rule}: ${app.id} under ${app.policy}${lines.join('')}`);
  }
}

const describe = ({ minute, load, serving, before, instances, report }) =>
  `\n  minute ${minute}: load ${load.toFixed(2)} on ${serving}, ${before} -> ${instances}: ` +
  (report?.reasons.map(({ text }) => text).join('; ') ?? 'no decision');

/** Drives the real pass through one of `plays`. Seeds take them in turn, and each meets every version. */
export async function playScene(plays, seed) {
  const [name, play] = plays[seed % plays.length];
  const turn = Math.floor(seed / plays.length) + (seed % plays.length);
  const clock = virtualClock(Date.UTC(2026, 2, 2));
  const version = ALL_VERSIONS[turn % ALL_VERSIONS.length];
  const scene = new Scene(new World(clock, chanceFrom(seed), version, AGENTS));
  let isOver = false;
  const played = play(scene).finally(() => {
    isOver = true;
  });
  await Promise.all([played, clock.runUntil(() => isOver)]);
  const { court, passes, judged } = scene;
  if (judged === 0) court.violations.push(`${name}: no rule was judged`);
  return { judged, ...court.verdict(passes) };
}
