import * as z from 'zod';
import { SECOND } from '../base/clock.js';
import { describeMismatch } from '../base/json.js';
import type { App, Task, UnreadableApp } from './app.js';
import { type Placement, parsePlacement } from './placement.js';
import { networkFields, portsOf } from './ports.js';
import { statefulnessOf } from './volumes.js';

const taskSchema = z.object({
  id: z.string(),
  state: z.string().nullish(),
  slaveId: z.string().nullish(),
  host: z.string().nullish(),
  ports: z.array(z.number()).nullish(),
  ipAddresses: z.array(z.object({ ipAddress: z.string().nullish() })).nullish(),
  stagedAt: z.string().nullish(),
  startedAt: z.string().nullish(),
  healthCheckResults: z
    .array(z.object({ alive: z.boolean(), firstSuccess: z.string().nullish() }).nullable())
    .nullish(),
});

/** The defaults are Marathon's. Only a check that Mesos runs has a delay. */
const healthCheckSchema = z.object({
  delaySeconds: z.number().catch(0),
  gracePeriodSeconds: z.number().catch(300),
  intervalSeconds: z.number().catch(60),
  timeoutSeconds: z.number().catch(20),
});

const cpuLimitSchema = z.object({ cpus: z.union([z.number(), z.literal('unlimited')]) });

const failureSchema = z.object({
  message: z.string(),
  state: z.string().nullish(),
  timestamp: z.string(),
  version: z.string().nullish(),
});

const labelsSchema = z.record(z.string(), z.coerce.string());
const instancesSchema = z.int().nonnegative();

const appSchema = z.object({
  id: z.string(),
  version: z.string(),
  instances: instancesSchema,
  cpus: z.number().nonnegative(),
  mem: z.number().nonnegative(),
  labels: labelsSchema.nullish(),
  healthChecks: z.array(healthCheckSchema).nullish(),
  readinessChecks: z.array(z.unknown()).nullish(),
  readinessCheckResults: z.array(z.object({ taskId: z.string(), ready: z.boolean() })).catch([]),
  resourceLimits: z.unknown().optional(),
  executorResources: z.unknown().optional(),
  deployments: z.array(z.object({ id: z.string() })).nullish(),
  versionInfo: z
    .object({ lastScalingAt: z.string().nullish(), lastConfigChangeAt: z.string().nullish() })
    .nullish(),
  lastTaskFailure: failureSchema.optional().catch(undefined),
  ...networkFields,
  tasks: z.array(taskSchema).nullish(),
});

/** The fields that we still try to read from an invalid app, so that it can be reported. */
const unreadableAppSchema = z.object({
  id: z.string().catch('(no id)'),
  labels: labelsSchema.catch({}),
  instances: instancesSchema.catch(0),
});

type TaskJson = z.infer<typeof taskSchema>;

const LAUNCHED = new Set(['TASK_STAGING', 'TASK_STARTING', 'TASK_RUNNING']);

export function parseApp(json: unknown): App | UnreadableApp {
  const parsed = appSchema.safeParse(json);
  if (!parsed.success) {
    const fault = describeMismatch(parsed.error);
    return { ...unreadableAppSchema.parse({ ...(json as object) }), fault };
  }

  const app = parsed.data;
  const resourceLimits = app.resourceLimits ?? undefined;
  const executorResources = app.executorResources ?? undefined;
  const checks = {
    count: app.healthChecks?.length ?? 0,
    time: timeToFirstResult(app.healthChecks ?? []),
  };
  const unready = new Set(
    app.readinessCheckResults.filter(({ ready }) => !ready).map(({ taskId }) => taskId),
  );
  const { stateful, hostVolume } = statefulnessOf(json as object, app.labels ?? {});
  // Up to Marathon 1.7, a stopped task that keeps its volume is listed as staging, with no time.
  const listed = (app.tasks ?? []).filter(
    (task) => !stateful || stateOf(task) !== 'TASK_STAGING' || task.stagedAt,
  );
  const launched = listed.filter((task) => LAUNCHED.has(stateOf(task)));
  const lastConfigChangeAt = instant(app.versionInfo?.lastConfigChangeAt);
  return {
    id: app.id,
    version: app.version,
    instances: app.instances,
    cpus: app.cpus,
    mem: app.mem,
    labels: app.labels ?? {},
    ports: portsOf(app),
    deployments: app.deployments?.map(({ id }) => id) ?? [],
    lastScalingAt: instant(app.versionInfo?.lastScalingAt),
    lastConfigChangeAt,
    memoryKill: app.lastTaskFailure && memoryKillIn(app.lastTaskFailure, lastConfigChangeAt),
    tasks: launched
      .map((task) => runningTask(task, checks, unready.has(task.id)))
      .filter((task) => task !== undefined),
    notRunning: listed
      .filter((task) => stateOf(task) !== 'TASK_RUNNING')
      .map((task) => ({
        id: task.id,
        host: task.host ?? '',
        state: stateOf(task),
        startedAt: instant(task.startedAt),
      })),
    launched: launched.length,
    hasReadinessChecks: Boolean(app.readinessChecks?.length),
    placement: lazyPlacement(app.id, json as object),
    stateful,
    hostVolume,
    cpuLimit: resourceLimits ? cpuLimitSchema.safeParse(resourceLimits).data?.cpus : undefined,
    droppedUnlessSent:
      resourceLimits || executorResources ? { resourceLimits, executorResources } : undefined,
  };
}

/**
 * Marathon keeps a failure's message, and not its reason. Mesos' own isolator names the memory
 * limit, but of a Docker container there is only the exit status.
 */
function memoryKillIn(
  { message, state, timestamp, version }: z.infer<typeof failureSchema>,
  definedAt = 0,
): App['memoryKill'] {
  const at = instant(timestamp);
  // TASK_KILLED is Marathon's own doing, after a failed health check.
  if (at === undefined || state === 'TASK_KILLED') return undefined;
  if ((instant(version) ?? at) < definedAt) return undefined;
  const certain = /memory limit|limitation_memory|out ?of ?memory|\boom/i.test(message);
  return certain || /(status|code):? 137\b|signal:? (killed|9\b)/i.test(message)
    ? { at, certain }
    : undefined;
}

function lazyPlacement(id: string, json: object): () => Placement {
  let placement: Placement | undefined;
  return () => {
    placement ??= parsePlacement(id, json);
    return placement;
  };
}

/** Marathon before 1.1.2 doesn't report a task's state, so we infer it. */
const stateOf = (task: TaskJson): string =>
  task.state ?? (task.startedAt ? 'TASK_RUNNING' : 'TASK_STAGING');

/**
 * How long after a task's start every check has had its say. Undefined if the app has no checks.
 */
function timeToFirstResult(
  checks: readonly z.infer<typeof healthCheckSchema>[],
): number | undefined {
  if (checks.length === 0) return undefined;
  const seconds = checks.map(
    (check) =>
      check.delaySeconds + check.gracePeriodSeconds + check.intervalSeconds + check.timeoutSeconds,
  );
  return Math.max(...seconds) * SECOND;
}

type Checks = { count: number; time?: number };
type Health = Pick<Task, 'servingSince' | 'healthy' | 'unchecked' | 'unready'>;

const NOT_READY: Health = { healthy: false, unready: true };

function runningTask(task: TaskJson, checks: Checks, isUnready: boolean): Task | undefined {
  const startedAt = instant(task.startedAt);
  if (stateOf(task) !== 'TASK_RUNNING' || startedAt === undefined) return undefined;

  return {
    id: task.id,
    agentId: task.slaveId ?? '',
    host: task.host ?? '',
    hostPorts: task.ports ?? [],
    ip: task.ipAddresses?.[0]?.ipAddress ?? undefined,
    startedAt,
    ...(isUnready ? NOT_READY : healthOf(task, startedAt, checks)),
  };
}

/**
 * Health lives in the memory of Marathon's leader. A new leader dates every first success anew, and
 * may never get a result for an old task. So a task's age counts too.
 */
function healthOf({ healthCheckResults }: TaskJson, startedAt: number, checks: Checks): Health {
  const results = (healthCheckResults ?? []).filter((result) => result !== null);
  const checkedBy = startedAt + (checks.time ?? Infinity);
  if (results.length < checks.count && results.every(({ alive }) => alive)) {
    return { servingSince: checkedBy, healthy: true, unchecked: true };
  }
  const firstPasses = results.map(
    (result) => instant(result.firstSuccess) ?? (result.alive ? startedAt : Infinity),
  );
  const passedAt = Math.max(startedAt, ...firstPasses);
  if (passedAt === Infinity) return { healthy: false };
  return {
    servingSince: Math.min(passedAt, checkedBy),
    healthy: results.every(({ alive }) => alive),
  };
}

function instant(text: string | null | undefined): number | undefined {
  const time = text ? Date.parse(text) : Number.NaN;
  return Number.isNaN(time) ? undefined : time;
}
