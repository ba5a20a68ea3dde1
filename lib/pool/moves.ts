// The next step in moving one app's tasks: raise the count, wait until the new tasks serve, and stop
// the old ones by name. It is pure, and the look before the call asks it again.

import { HOUR, MINUTE } from '../base/clock.js';
import { clockTime } from '../base/format.js';
import { plural } from '../base/text.js';
import type { App } from '../cluster/app.js';
import type { PlacedTask } from '../cluster/placement.js';
import { hasSurplus, isHealthyAt, type Standing } from '../cluster/standing.js';
import { isLockedByOthers } from '../decision/clamp.js';
import type { OwnDeployment } from '../decision/types.js';
import type { AppSettings } from '../settings/keys.js';
import type { Move } from '../store/drains.js';

/** By then Pacer has released the surge's deployment. The app's warm-up comes on top. */
const PATIENCE = 15 * MINUTE;
/** That release ends the readiness checks, so their last word has to be noted before it. */
const PATIENCE_WITH_READINESS = 13 * MINUTE;
/** Each try locks the app for a quarter of an hour. */
export const RETRY_AFTER = HOUR;

export type MoveSettings = Pick<AppSettings, 'paused' | 'shadow' | 'scale_in' | 'warmup'>;

export type MoveInput = {
  app: App;
  standing: Standing;
  settings: MoveSettings;
  move?: Move;
  /** How many of the instances are extra. */
  surge: number;
  /** The agents that the app's tasks are to leave. */
  leaves: ReadonlySet<string>;
  /** The agents that Mesos has lost touch with. Marathon shows their tasks as healthy for a while. */
  disconnected: ReadonlySet<string>;
  /** Why no surge may start, if none may. One that is under way is still seen through. */
  whyNoSurge?: string;
  /** Such a task is stopped, and gets no successor. */
  perAgent?: boolean;
  /** The ids of the tasks that were idle a moment ago. It is absent if nothing measures that. */
  idle?: readonly string[];
  ownDeployment?: OwnDeployment;
  /** Whether the reply to the last order was lost, and with it the id of its deployment. */
  lacksReply?: boolean;
  /** Whether this pass has released the app's deployment. */
  wasReleased?: boolean;
  keepsWaitingInstances: boolean;
  now: number;
};

export type MoveStep = {
  /** What is done, or what is waited for. */
  text: string;
  order?: { count: number; surge: number; stops?: string[] };
  /** Set once Pacer no longer waits for the surge to serve. */
  givesUp?: boolean;
};

const tasksOf = (app: App): PlacedTask[] =>
  app.placement().tasks.filter(({ beingKilled }) => !beingKilled);

export const tasksOn = (app: App, agents: ReadonlySet<string>): PlacedTask[] =>
  tasksOf(app).filter(({ agentId }) => agents.has(agentId));

export function planMove(input: MoveInput): MoveStep {
  const { settings, standing, surge, perAgent } = input;
  const givesUp = surge > 0 && hasFailed(input);
  const holds = (why: string): MoveStep => ({ text: `the move waits, since ${why}`, givesUp });
  const raises = surge === 0 && !perAgent;

  if (settings.shadow) return holds('the app is in shadow');
  // A surge must not start if its end would be held.
  if (settings.paused && (raises || settings.paused !== 'out')) return holds('the app is paused');
  if (isLockedByOthers(standing, input.ownDeployment)) {
    return holds(
      input.lacksReply && givesUp && !standing.isRestart
        ? `a reply was lost, so Pacer cannot prove that the unfinished deployment is its own: if it is, release it with DELETE /v2/deployments/${standing.deployments[0]}?force=true`
        : "a deployment is running that is not known to be Pacer's",
    );
  }
  // Marathon would then kill further tasks, and by default the youngest: the replacements.
  if (hasSurplus(standing)) return holds('more tasks are listed than the count');
  if (surge > 0) return { ...endSurge(input, givesUp), givesUp };
  if (standing.deployments.length > 0) return holds("Pacer's last order is being carried out");
  if (input.whyNoSurge) return holds(input.whyNoSurge);

  const { app, leaves } = input;
  const old = tasksOn(app, leaves);
  if (perAgent) {
    const stops = old.filter((task) => mayStop(task, input)).map(({ id }) => id);
    if (stops.length === 0) return holds('only idle tasks are stopped');
    return {
      text: `stopping its task on ${hostsOf(old)}, which is being drained`,
      order: { count: app.instances - stops.length, surge: 0, stops },
    };
  }
  const obstacle = obstacleToSurge(input);
  if (obstacle) return holds(obstacle);
  const count = app.instances + old.length;
  return {
    text: `starting ${plural(old.length, 'task')} to take over from ${hostsOf(old)}, which raises the count to ${count} for now`,
    order: { count, surge: old.length },
  };
}

const hostsOf = (tasks: readonly PlacedTask[]): string =>
  [...new Set(tasks.map(({ host }) => host))].join(', ');

function obstacleToSurge(input: MoveInput): string | undefined {
  const { app, standing, settings, move, idle, leaves, now } = input;
  if (standing.placed < app.instances) return 'not all of its instances have a task';
  if (app.tasks.some(({ healthy, agentId }) => !healthy && !leaves.has(agentId))) {
    return 'one of its other tasks is not healthy';
  }
  if (settings.scale_in === 'idle' && !idle) {
    return 'it has scale_in=idle, and Pacer does not measure which of its tasks are idle';
  }
  if (move?.failedAt !== undefined && Math.abs(now - move.failedAt) < RETRY_AFTER) {
    return `the last replacements did not come to serve: Pacer tries again at ${clockTime(move.failedAt + RETRY_AFTER)}`;
  }
  return undefined;
}

/** 0 for a task that is not healthy, 1 for one that is warming up, and 2 for one that serves. */
function fitnessOf(input: MoveInput): (task: PlacedTask) => number {
  const { app, settings, disconnected, now } = input;
  const healthy = new Map(
    app.tasks
      .filter((task) => isHealthyAt(task, now) && !task.unready && !disconnected.has(task.agentId))
      .map(({ id, servingSince = now }) => [id, now - servingSince >= settings.warmup ? 2 : 1]),
  );
  return ({ id }) => healthy.get(id) ?? 0;
}

/** How many of the instances that are to stay have no task that serves. */
function notServing(input: MoveInput): number {
  const { app, leaves } = input;
  const fitness = fitnessOf(input);
  const others = tasksOf(app).filter((task) => leaves.has(task.agentId) || fitness(task) === 2);
  return app.instances - others.length;
}

function hasFailed(input: MoveInput): boolean {
  const { app, move, settings, wasReleased, now } = input;
  if (!move) return false;
  if (move.failedAt !== undefined) return true;
  const age = now - move.since;
  if (app.hasReadinessChecks) {
    const isChecking = app.deployments.length > 0 && input.ownDeployment?.scaleOut === true;
    if (wasReleased || (isChecking && age >= PATIENCE_WITH_READINESS)) return true;
  }
  return age >= PATIENCE + settings.warmup && notServing(input) > 0;
}

/** A task that never served has taken no job. */
const mayStop = ({ id }: PlacedTask, { app, settings, idle = [] }: MoveInput): boolean =>
  settings.scale_in !== 'idle' ||
  idle.includes(id) ||
  app.tasks.find((task) => task.id === id)?.servingSince === undefined;

/**
 * Takes the extra instances out again, whether the move worked, failed or was called off. Tasks that
 * don't serve always go first. So either none that serves is stopped, or all that remain serve.
 */
function endSurge(input: MoveInput, givesUp: boolean): MoveStep {
  const { app, standing, surge, leaves } = input;
  const kept = app.instances - surge;
  const old = tasksOn(app, leaves);
  const missing = notServing(input);
  if (old.length > 0 && missing > 0 && !givesUp) {
    return {
      text: `the tasks on ${hostsOf(old)} stay until ${plural(missing, 'more task')} ${missing === 1 ? 'serves' : 'serve'}`,
    };
  }

  // Up to Marathon 1.7, a lower count only empties the queue. Later it would kill a running task.
  const listed = standing.placed + standing.lost;
  if (listed < app.instances && !input.keepsWaitingInstances) {
    const count = Math.max(kept, listed);
    return {
      text: `taking back ${plural(app.instances - count, 'extra instance')} that did not launch`,
      order: { count, surge: count - kept },
    };
  }
  if (standing.deployments.length > 0) return { text: "the move waits for Pacer's deployment" };
  const extra = standing.placed - kept;
  if (extra <= 0) {
    return {
      text: `${plural(surge, 'extra instance')} can't be taken back before a launch, since Marathon would kill a running task`,
    };
  }

  // After a release, a task that never passed its readiness checks looks like any other.
  const trustsNew = !(givesUp && app.hasReadinessChecks);
  const fitness = fitnessOf(input);
  const isDue = (task: PlacedTask): boolean =>
    fitness(task) < 2 || (trustsNew && leaves.has(task.agentId));
  const ranked = tasksOf(app)
    .filter(({ state }) => state !== 'TASK_UNREACHABLE')
    .sort((a, b) => fitness(a) - fitness(b) || (b.startedAt ?? 0) - (a.startedAt ?? 0));
  const due = ranked.filter(isDue).slice(0, extra);
  const youngest = ranked.filter((task) => !isDue(task) && mayStop(task, input));
  const stopped = [
    ...due.filter((task) => mayStop(task, input)),
    ...youngest.slice(0, extra - due.length),
  ];
  if (stopped.length === 0) return { text: 'the move waits, since only idle tasks are stopped' };
  const count = app.instances - stopped.length;
  let why = givesUp ? 'since the replacements did not come to serve' : 'to end the move';
  if (stopped.every(({ agentId }) => leaves.has(agentId))) why = 'now that others have taken over';
  return {
    text: `stopping ${plural(stopped.length, 'task')} on ${hostsOf(stopped)}, ${why}, which brings the count back to ${count}`,
    order: { count, surge: count - kept, stops: stopped.map(({ id }) => id).sort() },
  };
}
