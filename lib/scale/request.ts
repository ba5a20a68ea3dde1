import { SECOND } from '../base/clock.js';
import type { RoomReport } from '../decision/fleet/share.js';
import type { Reason } from '../decision/reasons.js';
import type { AppReport } from '../decision/report.js';
import { reportApp } from '../decision/report.js';
import type { Observation } from '../decision/types.js';
import type { TypedSettings } from '../settings/typed.js';
import type { Usage } from '../store/periods.js';
import type { Context, Table } from '../store/table.js';

/** What `collect` sends to `scale`, and what it gets back. */

/** The instants by which each part of a pass ends. */
export type Timetable = {
  startedAt: number;
  readBy: number;
  /** No order starts later than this. */
  actBy: number;
  /**
   * An order that was sent gets longer,
   * since its answer is the only proof of whose deployment it is.
   */
  answerBy: number;
  storeBy: number;
};

/** A very short interval must not fail a pass over a store that is merely warming up. */
const MIN_STORE_TIME = 10 * SECOND;

export const timetable = (startedAt: number, interval: number): Timetable => ({
  startedAt,
  readBy: startedAt + interval / 2,
  actBy: startedAt + (interval * 5) / 6,
  answerBy: startedAt + (interval * 14) / 15,
  storeBy: startedAt + Math.max(MIN_STORE_TIME, (interval * 59) / 60),
});

/**
 * Raise this when the request changes shape. During an upgrade, the two functions are
 * from different releases for a moment, and `scale` must not act on what it would misread.
 */
export const REQUEST_VERSION = 3;

export type ObservedApp = Observation & {
  id: string;
  version: string;
  /** These are for the app's record. No count depends on them. */
  typedSettings?: TypedSettings;
  usage?: Usage;
  keepsData?: boolean;
};

export type ScaleRequest = {
  requestVersion: number;
  passId: string;
  times: Timetable;
  dryRun: boolean;
  /** Set when the pass covers only these apps. */
  only?: string[];
  explain?: boolean;
  apps: ObservedApp[];
  /** Managed apps that failed, or were held as stateful, before they could be measured. */
  failed: AppReport[];
  /** Apps in `only` that don't exist or are not managed. They are reported, but not recorded. */
  unmanaged?: AppReport[];
  /** The running deployments of every app in the cluster. */
  deployments: Record<string, string[]>;
  /** Those of these apps that have instances still to launch. */
  launching: string[];
};

/** The count after one rule, and the reasons that the rule added. */
export type Step = { rule: string; count: number; reasons: string[] };

export type ScaleReply = {
  apps: AppReport[];
  /** How many apps had an order or a release that Marathon turned down or did not answer. */
  refusedOrders: number;
  error?: string;
  /** The error is that the pass could not be stored. */
  unrecorded?: boolean;
  /** No app scales in until then. */
  outageUntil?: number;
  /** Lines for the webhook. */
  notifications?: string[];
  /** Absent if no app wanted room, or it could not be read. */
  room?: RoomReport;
  /** Each app's room calculation, when the request asked to explain. */
  roomLines?: Record<string, string[]>;
  /** Each app's steps, when the request asked to explain. */
  steps?: Record<string, Step[]>;
};

/** What the parts of one `scale` call share. */
export type ScaleContext = Context & {
  request: ScaleRequest;
  table: Table;
  /**
   * Whether a deployment may be released before its instances are launched. Marathon is asked once.
   */
  mayReleaseEarly(): Promise<boolean>;
  whyNotStopByName(): Promise<Reason | undefined>;
};

export const failAll = (
  { apps, failed, unmanaged = [] }: ScaleRequest,
  detail: string,
): ScaleReply => ({
  apps: [
    ...failed,
    ...unmanaged,
    ...apps.map((app) => reportApp(app, 'failed', [{ code: 'scale-error', detail }])),
  ],
  refusedOrders: 0,
  error: detail,
});
