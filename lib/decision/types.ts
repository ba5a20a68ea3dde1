import * as z from 'zod';
import type { Standing } from '../cluster/standing.js';
import type { Traits } from '../cluster/traits.js';
import type { IdleTask } from '../room/choose-idle.js';
import type { AppSettings } from '../settings/keys.js';
import type { Reading } from '../signals/reading.js';
import type { LoadTrail } from './load-trail.js';
import type { Season } from './policies/season.js';
import type { Reason } from './reasons.js';

/**
 * The other colour of a blue/green app. It is `settled` if it has a healthy task and no deployment.
 */
export type BlueGreenPeer = { id: string; running: boolean; settled: boolean; changedAt: number };

export type IdleTasks = {
  tasks: IdleTask[];
  /** Why tasks that look idle don't count. */
  whyNone?: string;
  seenAt: number;
  /** Whether the app has a GROUP_BY constraint. */
  hasGroups: boolean;
};

/** A request of `pacer leave`. With `keepsCount`, the app is let go as it is. */
export type Leaving = { askedAt: number; keepsCount?: true };

/**
 * What an app with `per_agent=true` follows: the `agents` that it can run on, and its tasks that are
 * `lost` with agents that left. The count can fall by `removable` without killing a live agent's task.
 */
export type PerAgent =
  { agents: number; lost: number; removable: number; returning: number } | { unknown: string };

/** What a pass saw of one app. */
export type Observation = Standing & {
  settings: AppSettings;
  version?: string;
  /** How many tasks are warm and healthy. */
  serving: number;
  /**
   * How many tasks pass their health checks, and how many fail them. The others have no result yet.
   */
  healthy: number;
  unhealthy: number;
  /** Why the app would stay at zero for good, if it would. */
  cannotWake?: string;
  readings: Reading[];
  /** The tasks that a scale-in may name: with `scale_in=idle`, or a per-agent app's lost ones. */
  idle?: IdleTasks;
  perAgent?: PerAgent;
  /** What one instance reserves. Memory is in MiB. */
  reserved: { cpus: number; mem: number };
  lastScalingAt?: number;
  lastConfigChangeAt?: number;
  peer?: BlueGreenPeer;
  leaving?: Leaving;
  /** When a timed `max` last ran out. */
  maxExpiredAt?: number;
  /** Where a stored pause comes from. */
  pauseNote?: string;
  /** The count that the app had before Pacer. `scale` fills it in, once it is known. */
  baseline?: number;
  /** How many instances a move has added. `scale` fills it in, and takes them out of the rest. */
  surge?: number;
};

/** The deployment that Pacer's last order started, while it runs. */
export type OwnDeployment = {
  id: string;
  at: number;
  scaleOut: boolean;
  stuck: boolean;
  /** Set for a scale-in that left instances waiting for offers, and so may not end by itself. */
  waits?: boolean;
  /** Set for a step of a move, which no scale-out waits for. */
  isMove?: boolean;
};

/** What sharing out the cluster means for one app. */
export type Allotment = {
  /** The app may not grow beyond this count. */
  ceiling?: { count: number; reason: Reason };
  /** The app is to come down to this count, to make room for another. */
  giveWay?: { count: number; to: string };
};

/**
 * A hold on every scale-in.
 * It has no `until` while the fall in load is too new to be called an outage.
 */
export type OutageHold = { until?: number };

export type DecisionInput = Observation & {
  now: number;
  interval: number;
  ownDeployment?: OwnDeployment;
  /** Absent if nothing in this pass depends on them. */
  traits?: Traits;
  outage?: OutageHold;
  allotment?: Allotment;
  /** The loads of the passes before this one. */
  trail?: LoadTrail;
  /** When `pacer resume` last ended the app's hold for a collapse. */
  resumedAt?: number;
  /** The share of the kernel's scheduling periods in which the tasks were throttled. */
  throttled?: number;
  /** By signal, for a policy that uses them. */
  seasons?: Readonly<Record<string, Season>>;
};

/** The part of the stored state that says how the last pass left the app. Any rule may read it. */
export const lastSeenState = z.object({
  decidedAt: z.number().optional(),
  /**
   * After a lost reply this is the version from before the order, which restarts the down window.
   */
  version: z.string().optional(),
  instances: z.number().optional(),
  lastConfigChangeAt: z.number().optional(),
  /** Since when its order has waited for a deployment slot. */
  lacksSlotSince: z.number().optional(),
});
export type LastSeen = z.infer<typeof lastSeenState>;

/** A count, and the reasons that led to it so far. */
export type Proposal = {
  count: number;
  reasons: Reason[];
  /** The index of the reason whose rule had the last say. Without it, the readings settled the count. */
  settledBy?: number;
};

/** The count that one signal asks for. */
export type Need<Kind extends Reading = Reading> = Proposal & {
  reading: Kind;
  /** Set if it gave up on instances that never serve. */
  stuck?: boolean;
  /** Set if it makes up for instances that are unreachable or unhealthy. */
  replacesLost?: boolean;
};

/** Returns the proposal with a new count, which this reason settles. */
export const amend = ({ reasons }: Proposal, count: number, reason: Reason): Proposal => ({
  count,
  reasons: [...reasons, reason],
  settledBy: reasons.length,
});

/** Adds a reason that has no say in the count. */
export const remark = ({ count, reasons, settledBy }: Proposal, reason: Reason): Proposal => ({
  count,
  reasons: [...reasons, reason],
  settledBy,
});

/** How far a scale-in may go, by what the app needs. */
export type Margins = {
  /** How many serving tasks the app can lose to instances that are not launched. */
  spare: number;
  /** How many running tasks must stay. */
  kept: number;
  /** Set if a lower count may only drop instances that have no task. */
  killsNone?: boolean;
};

export type Hold = { kind: 'hold' };
export type SetCount = {
  kind: 'set-count';
  count: number;
  /** Set if the deployment is not expected to finish. */
  releaseAtOnce: boolean;
  margins: Margins;
};
/** Lowers the count to `count` by stopping some of the idle tasks. */
export type StopTasks = Pick<SetCount, 'count' | 'margins'> & {
  kind: 'stop-tasks';
  idle: IdleTasks;
};
export type CountChange = SetCount | StopTasks;

/** What `scale` is to do about an app's count. Reasons explain an action, and never steer it. */
export type Action = Hold | CountChange;

export const HOLD: Hold = { kind: 'hold' };
