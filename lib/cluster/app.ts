import type { Placement } from './placement.js';

export type Task = {
  id: string;
  agentId: string;
  host: string;
  hostPorts: number[];
  ip?: string;
  startedAt: number;
  /**
   * When it began to serve: when it first passed its health checks, or started if the app has none.
   * It is absent while the checks have only failed, and may be in the future if they have no
   * result.
   */
  servingSince?: number;
  /** A task whose checks have no result counts as healthy from `servingSince`. */
  healthy: boolean;
  /** Set if the app has health checks, and Marathon shows no result for this task. */
  unchecked?: true;
  /** Set while it fails a readiness check. It is not serving, and not at fault either. */
  unready?: true;
};

/** A task in any state. */
export type ListedTask = Pick<Task, 'id' | 'host'> & { state: string; startedAt?: number };

/** A port that the app declares, and where each task listens on it. */
export type Port = { name?: string } & ({ hostPortIndex: number } | { containerPort: number });

export type App = {
  id: string;
  version: string;
  instances: number;
  cpus: number;
  /** MiB. */
  mem: number;
  labels: Record<string, string>;
  ports: Port[];
  deployments: string[];
  lastScalingAt?: number;
  lastConfigChangeAt?: number;
  /** The last failure under this definition, if it was a kill for memory or may have been one. */
  memoryKill?: { at: number; certain: boolean };
  /** Running tasks only. */
  tasks: Task[];
  notRunning: ListedTask[];
  /** The number of tasks that are staging, starting or running. */
  launched: number;
  /** Marathon runs readiness checks only while the deployment that started a task lasts. */
  hasReadinessChecks: boolean;
  /** What decides where its tasks can go. It is parsed when first asked for. */
  placement(): Placement;
  /** What ties the app to its data or to one instance, if anything does. */
  stateful?: string;
  /** A path on the agent that its tasks can write to. It may hold a database, or only logs. */
  hostVolume?: string;
  /** The most CPUs that a task may use, if the app sets a limit. */
  cpuLimit?: number | 'unlimited';
  /** The fields that Marathon deletes if an update leaves them out, as it sent them. */
  droppedUnlessSent?: { resourceLimits?: unknown; executorResources?: unknown };
};

/** An app whose JSON is invalid. It is reported as failed, and doesn't affect other apps. */
export type UnreadableApp = Pick<App, 'id' | 'labels' | 'instances'> & { fault: string };

/** An entry in Marathon's list of apps. */
export type ListedApp = App | UnreadableApp;

export const isReadable = (app: ListedApp): app is App => !('fault' in app);

/** Whether another instance might share the app's data, or start without it. */
export const keepsData = ({ stateful, hostVolume }: App): boolean =>
  stateful !== undefined || hostVolume !== undefined;

/** Turns an id that a person typed into Marathon's form: `Shop/Web/` becomes `/shop/web`. */
export const normalizeId = (typed: string): string =>
  `/${typed
    .trim()
    .toLowerCase()
    .replace(/^\/+|\/+$/g, '')}`;
