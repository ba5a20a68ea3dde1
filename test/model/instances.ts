// The life of one instance. Its `task` is the JSON that Marathon lists (raml/TaskConversion.scala).
import { allocate, giveBack, hasVolume, roleOf } from './offers.js';

export const iso = (at) => new Date(at).toISOString();

/** Whether it counts towards the app's `instances`. core/deployment/ScalingProposition.scala */
export const counts = (instance) => !instance.doomed && !instance.replaced && !instance.parked;

export const isRunning = ({ task }) => task.state === 'TASK_RUNNING';

/** core/deployment/impl/ReadinessBehavior.scala */
export const isReady = (app, instance, now) =>
  isRunning(instance) &&
  (!app.healthChecks?.length || instance.task.healthCheckResults[0]?.alive === true) &&
  (!app.readinessChecks?.length || now >= instance.readyAt);

/** Starts a task for a waiting instance, on a matched offer or in the room that it has reserved. */
export function launch(model, app, { uuid = model.uuid(), launches = 0 }, match) {
  const { timing } = model.runOf(app);
  const now = model.now();
  const {
    pull = 0,
    startup = 0,
    readiness = 0,
    lifetime = Infinity,
    stop = 0,
  } = typeof timing === 'function' ? timing() : timing;
  const room = match.room ?? allocate(model, app, match);
  const name = app.id.slice(1).replaceAll('/', '_');
  const { schedulesInstances, hasRoles } = model.traits;
  const instance = {
    app,
    uuid,
    launches: launches + 1,
    id: `${name}.${schedulesInstances ? 'instance' : 'marathon'}-${uuid}`,
    room,
    agent: room.agent,
    version: app.version,
    stagedAt: now,
    runsAt: now + pull,
    servesAt: now + pull + startup,
    readyAt: now + pull + startup + readiness,
    diesAt: now + pull + lifetime,
    stop,
    checkedFrom: now + pull,
    task: {
      // core/task/Task.scala
      id: schedulesInstances ? `${name}.instance-${uuid}._app.${launches + 1}` : `${name}.${uuid}`,
      appId: app.id,
      slaveId: room.agent.id,
      host: room.agent.hostname,
      ports: [...room.ports.keys()],
      ipAddresses: [],
      state: 'TASK_STAGING',
      stagedAt: iso(now),
      version: app.version,
      healthCheckResults: [],
      ...(hasRoles && { role: roleOf(model, app) }),
    },
  };
  room.agent.instances.add(instance);
  model.runOf(app).instances.push(instance);
  model.onLaunch(instance);
}

/** Ends a task. One with a persistent volume stays listed, and keeps its room. */
export function end(model, instance) {
  const { app, task } = instance;
  const run = model.runOf(app);
  instance.agent.instances.delete(instance);
  if (hasVolume(app) && !run.deleted) {
    Object.assign(instance, { parked: true, doomed: false });
    Object.assign(task, { state: 'TASK_KILLED', ports: [], healthCheckResults: [] });
    for (const field of ['stagedAt', 'startedAt', 'version']) delete task[field];
    return;
  }
  run.instances = run.instances.filter((other) => other !== instance);
  giveBack(model, instance.room);
  model.roomFreed = true;
}

/** A killed task shows TASK_RUNNING until it has stopped. */
export function kill(model, instance) {
  if (instance.doomed) return;
  instance.doomed = true;
  instance.diesAt = Math.min(instance.diesAt, model.now() + instance.stop);
  if (instance.stop === 0 || instance.agent.unreachable) end(model, instance);
}

/** Gives when it will next change. core/health/impl/HealthCheckActor.scala */
function checkHealth(model, instance) {
  const { app, task, checkedFrom, servesAt, sickSince } = instance;
  const now = model.now();
  const checks = app.healthChecks ?? [];
  if (checks.length === 0) return Infinity;
  if (now < checkedFrom) return checkedFrom;

  const [{ protocol = 'HTTP', gracePeriodSeconds = 300, intervalSeconds = 60 }] = checks;
  const graceEndsAt = instance.runsAt + gracePeriodSeconds * 1000;
  const alive = now >= servesAt && sickSince === undefined;
  if (alive) instance.firstSuccess ??= iso(Math.max(servesAt, checkedFrom, instance.curedAt ?? 0));
  const { firstSuccess } = instance;
  // Mesos reports no failure within the grace period (checks/health_checker.cpp).
  const isSilent = /^(MESOS_|COMMAND)/.test(protocol) && !firstSuccess && now < graceEndsAt;
  const result = {
    alive,
    consecutiveFailures: alive || (!firstSuccess && now < graceEndsAt) ? 0 : 1,
    instanceId: instance.id,
    ...(firstSuccess && { firstSuccess, lastSuccess: firstSuccess }),
  };
  task.healthCheckResults = isSilent ? [] : checks.map(() => ({ ...result }));
  if (alive) return Infinity;

  const failures = checks[0].maxConsecutiveFailures ?? 3;
  const failsFrom = firstSuccess ? sickSince : graceEndsAt;
  const killAt = failures === 0 ? Infinity : failsFrom + failures * intervalSeconds * 1000;
  if (now >= killAt) instance.diesAt = now;
  return Math.min(...[servesAt, graceEndsAt].filter((at) => at > now), killAt);
}

/** state/UnreachableStrategy.scala, and core/task/jobs/impl/ExpungeOverdueLostTasksActor.scala */
function followUnreachable(model, instance) {
  const now = model.now();
  const strategy = instance.app.unreachableStrategy;
  instance.task.state = 'TASK_UNREACHABLE';
  instance.lostAt ??= now;
  if (strategy === 'disabled') return Infinity;
  const inactiveAt = instance.lostAt + (strategy?.inactiveAfterSeconds ?? 0) * 1000;
  const expungeAt = instance.lostAt + (strategy?.expungeAfterSeconds ?? 0) * 1000;
  if (now < inactiveAt) return inactiveAt;
  if (!instance.replaced) model.runOf(instance.app).scaleCheckAt = now;
  instance.replaced = true;
  if (now < expungeAt) return expungeAt;
  end(model, instance);
  return Infinity;
}

/** A task that ends by itself delays the next launch. core/launchqueue/impl/RateLimiter.scala */
function fail(model, instance) {
  const { app, uuid, launches } = instance;
  const { backoffSeconds = 1, backoffFactor = 1.15, maxLaunchDelaySeconds = 300 } = app;
  const run = model.runOf(app);
  const now = model.now();
  const isRepeat = now < run.backOffUntil + maxLaunchDelaySeconds * 1000;
  run.backOff = Math.min(
    maxLaunchDelaySeconds,
    isRepeat ? run.backOff * backoffFactor : backoffSeconds,
  );
  run.backOffUntil = now + run.backOff * 1000;
  // From 1.8 the instance lives on, and only its task is new.
  if (model.traits.schedulesInstances) run.waiting.push({ uuid, launches, since: now });
  else run.scaleCheckAt = now;
}

/** Brings an instance up to the present, and gives when it will next change. */
export function advance(model, instance) {
  const now = model.now();
  const { task } = instance;
  if (instance.parked) return Infinity;
  if (instance.agent.unreachable) return followUnreachable(model, instance);
  if (instance.replaced) model.runOf(instance.app).scaleCheckAt = now;
  if (instance.lostAt !== undefined) {
    Object.assign(instance, { lostAt: undefined, replaced: false });
    task.state = task.startedAt ? 'TASK_RUNNING' : 'TASK_STAGING';
  }
  if (now >= instance.runsAt && !instance.hasRun) {
    instance.hasRun = true;
    Object.assign(task, { state: 'TASK_RUNNING', startedAt: iso(instance.runsAt) });
  }
  const healthChangesAt = checkHealth(model, instance);
  if (now >= instance.diesAt) {
    if (!instance.doomed) fail(model, instance);
    end(model, instance);
    return Infinity;
  }
  const changes = [instance.runsAt, instance.readyAt, instance.diesAt, healthChangesAt];
  return Math.min(...changes.filter((at) => at > now));
}
