import * as z from 'zod';
import { describeMismatch } from '../base/json.js';

/** Memory and disk are in MiB, and `ports` is a number of host ports. */
export type Amounts = { cpus: number; mem: number; disk: number; gpus: number; ports: number };

export type Constraint = { field: string; operator: string; value: string };

/** A task that holds resources on an agent, or may. */
export type PlacedTask = {
  id: string;
  agentId: string;
  host: string;
  hostPorts: number[];
  state: string;
  /** When it started, or was staged if it has not started. */
  startedAt?: number;
  /** Whether it has the app's present configuration. Constraints count only such tasks. */
  current: boolean;
  beingKilled: boolean;
};

/** What Marathon considers when it places an app's tasks, or picks some to kill. */
export type Placement = {
  id: string;
  instances: number;
  /** What one task needs. Its `ports` include the fixed ones. */
  needs: Amounts;
  fixedPorts: number[];
  /** Apps have a role of their own from Marathon 1.9. */
  role?: string;
  acceptedRoles?: string[];
  constraints: Constraint[];
  /** What the app's label says of GPU agents, if it has the label. */
  gpuBehavior?: 'restricted' | 'unrestricted';
  /** A task with a persistent volume keeps its resources when it stops. */
  keepsReservation: boolean;
  tasks: PlacedTask[];
  killSelection: 'YOUNGEST_FIRST' | 'OLDEST_FIRST';
  /** Why the room for this app can't be worked out. */
  doubt?: string;
};

const amount = z.number().nonnegative().nullish();
const scalars = { cpus: amount, mem: amount, disk: amount, gpus: amount };
const mappings = z.array(z.object({ hostPort: z.number().nullish() })).nullish();
const time = z.string().transform(Date.parse).pipe(z.number()).optional().catch(undefined);

const definitionSchema = z.object({
  ...scalars,
  executor: z.string().nullish(),
  executorResources: z.object(scalars).nullish(),
  role: z.string().nullish(),
  acceptedResourceRoles: z.array(z.string()).nullish(),
  constraints: z.array(z.array(z.union([z.string(), z.number().transform(String)]))).nullish(),
  labels: z.object({ GPU_SCHEDULING_BEHAVIOR: z.unknown().optional() }).nullish(),
  requirePorts: z.boolean().nullish(),
  portDefinitions: z.array(z.object({ port: z.number().nullish() })).nullish(),
  ports: z.array(z.number()).nullish(),
  networks: z.array(z.object({ mode: z.string().nullish() })).nullish(),
  container: z
    .object({
      portMappings: mappings,
      docker: z.object({ network: z.string().nullish(), portMappings: mappings }).nullish(),
      volumes: z.array(z.object({ persistent: z.unknown().optional() })).nullish(),
    })
    .nullish(),
});

const taskSchema = z.object({
  id: z.string(),
  slaveId: z.string().catch(''),
  host: z.string().catch(''),
  ports: z.array(z.number()).catch([]),
  state: z.string().optional().catch(undefined),
  version: time,
  stagedAt: time,
  startedAt: time,
});

const runningSchema = z.object({
  instances: z.number().catch(0),
  killSelection: z.enum(['YOUNGEST_FIRST', 'OLDEST_FIRST']).catch('YOUNGEST_FIRST'),
  versionInfo: z.object({ lastConfigChangeAt: time }).optional().catch(undefined),
  tasks: z.array(taskSchema).catch([]),
});

type Definition = z.infer<typeof definitionSchema>;

const PLACED = /^TASK_(STAGING|STARTING|RUNNING|KILLING|UNREACHABLE)$/;

/** Never throws: a definition that it can't read gives a placement with a doubt. */
export function parsePlacement(id: string, json: object): Placement {
  const parsed = definitionSchema.safeParse(json);
  const app: Definition = parsed.data ?? {};
  const running = runningSchema.parse(json);
  const hostPorts = hostPortsOf(app);
  const executor = app.executor && app.executor !== '//cmd' ? app.executorResources : undefined;
  const need = (name: keyof typeof scalars): number => (app[name] ?? 0) + (executor?.[name] ?? 0);
  const gpuLabel = app.labels?.GPU_SCHEDULING_BEHAVIOR;
  const keepsReservation = app.container?.volumes?.some(({ persistent }) => persistent) ?? false;
  const volumeDoubt = keepsReservation
    ? 'its stopped tasks may still hold reservations for their volumes'
    : undefined;
  return {
    id,
    instances: running.instances,
    needs: {
      cpus: need('cpus'),
      mem: need('mem'),
      disk: need('disk'),
      gpus: need('gpus'),
      ports: hostPorts.length,
    },
    fixedPorts: hostPorts.filter((port) => port > 0),
    role: app.role ?? undefined,
    acceptedRoles: app.acceptedResourceRoles?.length ? app.acceptedResourceRoles : undefined,
    constraints: (app.constraints ?? []).map(([field = '', operator = '', value = '']) => ({
      field,
      operator,
      value,
    })),
    gpuBehavior: gpuLabel === 'restricted' || gpuLabel === 'unrestricted' ? gpuLabel : undefined,
    keepsReservation,
    tasks: placedTasks(running),
    killSelection: running.killSelection,
    doubt: parsed.error
      ? `its definition has an unexpected shape (${describeMismatch(parsed.error)})`
      : volumeDoubt,
  };
}

/** The host ports that a task asks for, with 0 for any. Mappings win over port definitions. */
function hostPortsOf(app: Definition): number[] {
  const { portMappings, docker } = app.container ?? {};
  const mapped = portMappings?.length ? portMappings : docker?.portMappings;
  // On a bridge, Marathon gives a host port to a mapping that names none.
  const isBridged = app.networks?.[0]?.mode === 'container/bridge' || docker?.network === 'BRIDGE';
  if (mapped?.length) return mapped.flatMap(({ hostPort }) => hostPort ?? (isBridged ? 0 : []));
  const ports = app.portDefinitions?.map(({ port }) => port ?? 0) ?? app.ports ?? [];
  return ports.map((port) => (app.requirePorts ? port : 0));
}

function placedTasks({ tasks, versionInfo }: z.infer<typeof runningSchema>): PlacedTask[] {
  const changedAt = versionInfo?.lastConfigChangeAt ?? -Infinity;
  return tasks
    .map((task) => ({
      id: task.id,
      agentId: task.slaveId,
      host: task.host,
      hostPorts: task.ports,
      state: task.state ?? (task.startedAt ? 'TASK_RUNNING' : 'TASK_STAGING'),
      startedAt: task.startedAt ?? task.stagedAt,
      current: (task.version ?? Infinity) >= changedAt,
      beingKilled: task.state === 'TASK_KILLING',
    }))
    .filter(({ state }) => PLACED.test(state));
}
