import type { ShortResource } from '../room/fit.js';
import type { Pause } from '../settings/keys.js';
import type { Reading, TaskReading, WaitGoal } from '../signals/reading.js';
import type { Season } from './policies/season.js';

export type LevelCode = 'above-target' | 'below-target' | 'within-tolerance';

/**
 * What a queue's workers have to do.
 * The arriving `load` and the `reserve` for its swings are in instances.
 */
export type QueueWork = {
  goal: WaitGoal;
  load: number;
  reserve: number;
  started: number;
  waiting: number;
  inBatch: boolean;
  /** Messages in flight that no worker holds. */
  stranded?: number;
  /** How many workers the queue feeds, once more have proved to be of no use. */
  usable?: number;
  /** Set if more are wanted, but those just added have yet to show that they help. */
  onTrial?: boolean;
};

/** Signs that some tasks struggle although the mean is low. `full` has a task that is full. */
export type Strain = { full?: TaskReading; throttled?: number };

export type OverloadCause =
  'paused' | 'deployment' | 'not-serving' | 'up-window' | 'not-fed' | 'held';

export type LeaveWait = 'baseline' | 'shadow' | 'count' | 'deployment' | 'move' | 'second-look';

/** Why a rule shaped the result. reason-text.ts has the words. */
export type Reason =
  | { code: LevelCode; reading: Reading; need: number; work?: QueueWork; strain?: Strain }
  | { code: 'saturated'; signal: string; doubledTo?: number }
  | { code: 'starting'; reading: Reading; instances: number }
  | { code: 'stuck'; serving: number; instances: number }
  | { code: 'no-effect'; count: number; tooYoung?: boolean }
  | { code: 'unreachable'; count: number }
  | {
      code: 'unhealthy';
      healthy: number;
      instances: number;
      effect: 'too-few' | 'grows' | 'counted-at-target';
    }
  | { code: 'first-sample' | 'no-data' | 'collection-disabled'; reading: Reading }
  | { code: 'thin-data'; reading: Reading; instances: number }
  | { code: 'down-window'; window: number; watched: number; peak: number }
  | { code: 'step-limit'; step: number; whileWaiting?: boolean }
  | { code: 'restored'; count: number; after: 'redeploy' | 'fall' | 'ceiling' }
  | { code: 'fallback' | 'below-min'; count: number }
  | { code: 'one-core'; cpus: number }
  | { code: 'one-core'; trial: number }
  | { code: 'one-core'; max: number; lasting: true }
  | { code: 'collapsed'; signal: string; since: number; until?: number; lasting: boolean }
  | { code: 'overloaded'; lasted: number; serving: number; instances: number; cause: OverloadCause }
  | { code: 'was-at-max'; count: number; ago: number }
  | { code: 'schedule'; count: number; isCeiling?: boolean; raisedFrom?: number }
  | { code: 'up-window'; window: number; waited: number; lowest: number }
  | { code: 'busy'; idle: number; wanted: number; why?: string }
  | { code: 'at-min'; count: number; cannotWake?: string; beatsCeiling?: number }
  | { code: 'at-max'; count: number; lenient: boolean; stillBusy?: boolean }
  | { code: 'forecast'; signal: string; load: number; error: number; ahead: number }
  | { code: 'season'; signal: string; season?: Season; now: number; error: number }
  | { code: 'outage'; until?: number }
  | { code: 'paused'; direction: Pause; note?: string }
  | { code: 'suspended'; liveColour?: string }
  | {
      code: 'deploying';
      cause: 'other' | 'own' | 'unlaunched' | 'readiness' | 'surplus' | 'released' | 'retired';
    }
  | { code: 'deploying'; cause: 'blue-green' | 'both-asleep'; twin: string }
  | { code: 'cluster-full'; waiting: number; shortOf: string[] }
  | { code: 'cluster-full'; fits: number; wanted: number; short: ShortResource[]; quota?: string }
  | { code: 'cluster-full'; fullAgents: number }
  | { code: 'constraint'; fits: number; wanted: number; text: string }
  | { code: 'giving-way'; to: string; cause: 'shrinks' | 'waits' }
  | { code: 'deployment-limit'; detail: string; overdue: boolean }
  | { code: 'leaving'; baseline?: number; waitsFor: LeaveWait; lasting: boolean }
  | { code: 'per-agent'; agents: number }
  | { code: 'per-agent'; kept: number }
  | { code: 'per-agent'; returning: number }
  | { code: 'agents-unknown'; why: string }
  | { code: 'left'; count: number; baseline?: number }
  | { code: FreeTextCode; detail: string };

type FreeTextCode =
  | 'changed-meanwhile'
  | 'invalid-settings'
  | 'marathon-error'
  | 'store-error'
  | 'scale-error'
  | 'not-managed'
  | 'stateful'
  | 'moving'
  | 'out-of-time';

export type ReasonCode = Reason['code'];
