// How Marathon brings an app's instances to its count.
import { victimsByConstraints } from './constraints.js';
import { advance, counts, isReady, kill, launch } from './instances.js';
import { matchOffers, takesTasks } from './offers.js';

/** --scale_apps_interval, in MarathonConf.scala */
const SCALE_CHECK_INTERVAL = 300_000;
/** How soon declined offers come again. */
const OFFER_INTERVAL = 5000;
const KILL_ORDER = ['TASK_UNREACHABLE', 'TASK_STAGING', 'TASK_STARTING', 'TASK_RUNNING'];

/** Tasks keep the version that they were launched with. state/VersionInfo.scala */
export const isCurrent = ({ app, version }) => version >= app.versionInfo.lastConfigChangeAt;

function enqueue(model, run, count) {
  for (let added = 0; added < count; added++) run.waiting.push({ since: model.now() });
}

/**
 * Kills the surplus and queues what is missing. Health plays no part. From 1.8 waiting instances
 * count, and are the last to go. core/deployment/ScalingProposition.scala
 */
function scale(model, app, named = []) {
  const run = model.runOf(app);
  const active = run.instances.filter(counts);
  const sentenced = active.filter((instance) => named.includes(instance.task.id));
  const others = active.filter((instance) => !sentenced.includes(instance));
  const waiting = model.traits.schedulesInstances ? run.waiting.length : 0;
  const surplus = Math.max(0, others.length + waiting - app.instances);

  if (surplus > 0) {
    const direction = app.killSelection === 'OLDEST_FIRST' ? 1 : -1;
    const rank = ({ task }) => KILL_ORDER.indexOf(task.state);
    const since = (instance) => (instance.hasRun ? instance.runsAt : instance.stagedAt);
    const ordered = others
      .toReversed()
      .sort((a, b) => rank(a) - rank(b) || direction * (since(a) - since(b)));
    const picked = victimsByConstraints(app.constraints ?? [], ordered, surplus);
    sentenced.push(...[...new Set([...picked, ...ordered])].slice(0, surplus));
    run.waiting.splice(0, Math.max(0, surplus - others.length));
  }
  for (const instance of sentenced) kill(model, instance);
  enqueue(model, run, app.instances - run.instances.filter(counts).length - run.waiting.length);
}

/** Replaces old tasks within the app's upgradeStrategy. core/deployment/impl/TaskReplaceActor.scala */
function roll(model, app) {
  const run = model.runOf(app);
  const { minimumHealthCapacity = 1, maximumOverCapacity = 1 } = app.upgradeStrategy ?? {};
  const active = run.instances.filter(counts);
  const fresh = active.filter(isCurrent);
  const old = active.filter((instance) => !isCurrent(instance));
  const ready = fresh.filter((instance) => isReady(app, instance, model.now())).length;
  const least = Math.ceil(app.instances * minimumHealthCapacity);
  const kept = Math.min(old.length, Math.max(0, least - ready));
  for (const instance of old.slice(kept)) kill(model, instance);
  const most = Math.max(least + 1, Math.floor(app.instances * (1 + maximumOverCapacity)));
  enqueue(model, run, Math.min(app.instances, most - kept) - fresh.length - run.waiting.length);
}

/** core/deployment/impl/DeploymentActor.scala */
export function beginDeployment(model, app, plan) {
  const run = model.runOf(app);
  if (plan.action === 'RestartApplication') {
    Object.assign(run, { waiting: [], backOffUntil: -Infinity });
  } else {
    scale(model, app, plan.victims);
  }
  run.dueAt = -Infinity;
}

/** It has no timeout. core/deployment/impl/TaskStartActor.scala */
function isFinished(model, app, { action, version }) {
  const { instances } = model.runOf(app);
  const active = instances.filter(counts);
  const isRestart = action === 'RestartApplication';
  return (
    active.length >= app.instances &&
    !instances.some(({ doomed }) => doomed) &&
    active.every((instance) =>
      instance.version >= version ? isReady(app, instance, model.now()) : !isRestart,
    )
  );
}

/** Gives whether anything was launched. core/launchqueue/impl/TaskLauncherActor.scala */
function launchWaiting(model, app) {
  const run = model.runOf(app);
  const before = run.waiting.length;
  while (run.waiting.length > 0 && model.now() >= run.backOffUntil) {
    const parked = run.instances.find(
      (instance) => instance.parked && takesTasks(model, instance.agent),
    );
    const placed = app.constraints?.length ? run.instances.filter(counts).filter(isCurrent) : [];
    const match = parked ?? matchOffers(model, app, placed);
    run.declined = match.declined ?? {};
    if (!match.agent) break;
    if (parked) run.instances.splice(run.instances.indexOf(parked), 1);
    launch(model, app, run.waiting.shift(), match);
  }
  return run.waiting.length < before;
}

/** Brings one app up to the present, and notes when it is next due. */
export function schedule(model, app) {
  const run = model.runOf(app);
  const now = model.now();
  let changes;
  do {
    changes = [...run.instances].map((instance) => advance(model, instance));
    const plan = app.deployments.length > 0 ? run.plan : undefined;
    if (plan?.action === 'RestartApplication') {
      roll(model, app);
    } else if (now >= run.scaleCheckAt) {
      // MarathonSchedulerActor.scala
      scale(model, app);
    }
    if (now >= run.scaleCheckAt) run.scaleCheckAt = now + SCALE_CHECK_INTERVAL;
  } while (launchWaiting(model, app));

  if (run.plan && isFinished(model, app, run.plan)) {
    app.deployments = app.deployments.filter(({ id }) => id !== run.plan.id);
    run.plan = undefined;
  }
  app.tasks = run.instances.map(({ task }) => task);
  const retryAt = run.backOffUntil > now ? run.backOffUntil : now + OFFER_INTERVAL;
  run.dueAt = Math.min(
    ...changes,
    ...run.instances.filter(({ doomed }) => doomed).map(({ diesAt }) => diesAt),
    run.scaleCheckAt,
    run.waiting.length > 0 ? retryAt : Infinity,
  );
}
