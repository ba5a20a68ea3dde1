import type { App, Task } from './app.js';
import type { LaunchQueue } from './marathon.js';

/** Sorts an app's instances by what they are doing, from its tasks and Marathon's launch queue. */

export type Standing = {
  /** The count in the app's definition. */
  instances: number;
  /** Tasks that are staging, starting or running. */
  placed: number;
  /** Instances that have no task yet, and are in the launch queue. */
  waiting: number;
  /** Instances whose task is unreachable, and has not been replaced. */
  lost: number;
  /** Placed tasks that are about to end, which shows in their successors being queued. */
  stopping: number;
  /** Tasks that are listed beyond the count. Unreachable ones count, since they may still run. */
  surplus: number;
  /** What the app's entry in the queue waits for. It is `unknown` if the queue could not be read. */
  queue?: 'offers' | 'back-off' | 'unknown';
  /** Marathon's reasons for declining the last offers. */
  shortOf?: string[];
  deployments: string[];
  /** Whether the running deployment replaces the tasks, and does not only change their number. */
  isRestart: boolean;
  /** Absent if the app has no readiness checks. */
  readiness?: 'pending' | 'passed';
};

/** The standing of an app whose every instance runs. */
export const steadyAt = (instances: number): Standing => ({
  instances,
  placed: instances,
  waiting: 0,
  lost: 0,
  stopping: 0,
  surplus: 0,
  deployments: [],
  isRestart: false,
});

/**
 * The queue's count can be too high: from Marathon 1.8 it includes tasks that are pulling their
 * image, and up to 1.7 it can outlive a lower count. An unreachable task stays listed after it has
 * been replaced. `queue` is undefined if it could not be read.
 */
export function standingOf(app: App, queue: LaunchQueue | undefined): Standing {
  const { instances, launched: placed, deployments, version, lastConfigChangeAt = 0 } = app;
  const inState = (...states: string[]): number =>
    app.notRunning.filter(({ state }) => states.includes(state)).length;
  const entry = queue?.get(app.id);
  const queued = entry?.count ?? 0;
  const missing = Math.max(0, instances - placed);
  const unreachable = inState('TASK_UNREACHABLE');
  const notStaging = queued - inState('TASK_STAGING', 'TASK_STARTING');
  const waiting = Math.min(queued, missing, Math.max(0, missing - unreachable, notStaging));
  const waitsFor = entry && (entry.forOffers ? 'offers' : 'back-off');
  return {
    instances,
    placed,
    waiting,
    lost: Math.min(unreachable, missing - waiting),
    stopping: Math.max(0, notStaging - waiting),
    surplus: Math.max(0, placed + unreachable - instances),
    queue: queue ? waitsFor : 'unknown',
    shortOf: entry?.shortOf,
    deployments,
    // A deployment locks the app, so the app's version is the one that the deployment is for.
    isRestart: deployments.length > 0 && lastConfigChangeAt >= Date.parse(version),
    readiness: readinessOf(app),
  };
}

/**
 * The standing at a later look in the same pass. Unless the queue was read again, what only the
 * queue shows is taken from the earlier look. A task that has become unreachable since may have been
 * replaced by an instance that waits, so it counts as not launched.
 */
export function standingAgain(fresh: App, earlier: Standing, queue?: LaunchQueue): Standing {
  const now = standingOf(fresh, queue);
  const surplus = Math.max(now.surplus, earlier.surplus);
  const readiness = earlier.readiness === 'pending' ? 'pending' : now.readiness;
  if (queue) return { ...now, surplus, readiness };
  const { waiting, stopping, shortOf } = earlier;
  const lost = Math.min(now.lost, earlier.lost);
  return { ...now, surplus, readiness, waiting, stopping, lost, queue: earlier.queue, shortOf };
}

function readinessOf({ hasReadinessChecks, tasks }: App): Standing['readiness'] {
  if (tasks.some(({ unready }) => unready)) return 'pending';
  return hasReadinessChecks ? 'passed' : undefined;
}

/** Whether every instance has a task. Only the queue tells a lost task from one that was replaced. */
export const isLaunched = ({ instances, placed, lost, queue }: Standing): boolean =>
  placed + (queue === 'unknown' ? 0 : lost) >= instances;

/** How many of its instances reserve something on an agent. */
export const launchedOf = ({ instances, placed, lost }: Standing): number =>
  Math.min(instances, placed + lost);

/** Whether some of the listed tasks are on their way out, so that their number can mislead. */
export const hasSurplus = ({ surplus, stopping }: Standing): boolean => surplus + stopping > 0;

export const waitingForOffers = ({
  waiting,
  queue,
}: Pick<Standing, 'waiting' | 'queue'>): number => (queue === 'offers' ? waiting : 0);

/** The app as if the instances that wait for offers had not been ordered, since they carry no load. */
export function withoutWaiting<App extends Standing>(app: App): App {
  const waiting = waitingForOffers(app);
  return waiting > 0 ? { ...app, instances: app.instances - waiting } : app;
}

/** The app as if a move had not added `surge` instances. Those that lack a task are taken for them. */
export function withoutSurge<App extends Standing>(app: App, surge: number): App {
  if (surge === 0) return app;
  const instances = app.instances - surge;
  const placed = Math.min(app.placed, instances + app.surplus);
  const waiting = Math.max(0, app.waiting - surge);
  const lost = Math.min(app.lost, Math.max(0, instances - placed - waiting));
  return { ...app, instances, placed, waiting, lost };
}

export const isHealthyAt = ({ healthy, unchecked, servingSince = 0 }: Task, now: number): boolean =>
  healthy && (!unchecked || servingSince <= now);
