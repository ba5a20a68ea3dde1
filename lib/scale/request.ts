import type { RoomReport } from '../decision/fleet/share.js';
import { type AppReport, reportApp } from '../decision/report.js';
import type { Observation } from '../decision/types.js';
import type { OrderContext, PassRequest } from '../orders/context.js';
import type { Totals } from '../room/room.js';
import type { TypedSettings } from '../settings/typed.js';
import type { Baseline } from '../store/baselines.js';
import type { Usage } from '../store/footprint.js';
import type { Notification } from './record/notifications.js';

/** What `collect` sends to `scale`, and what it gets back. */

/**
 * Raise this when the request changes shape. During an upgrade, the two functions are
 * from different releases for a moment, and `scale` must not act on what it would misread.
 */
export const REQUEST_VERSION = 5;

export type ObservedApp = Observation & {
  id: string;
  version: string;
  /** These are for the app's record. No count depends on them. */
  typedSettings?: TypedSettings;
  lastingSettings?: TypedSettings;
  sources?: Record<string, string>;
  usage?: Usage;
  keepsData?: boolean;
  /** `scale` fills it in. Unlike `baseline`, it is not corrected by the setting. */
  recordedBaseline?: Baseline;
};

export type ScaleRequest = PassRequest & {
  requestVersion: number;
  passId: string;
  explain?: boolean;
  teamsWithWebhooks: string[];
  apps: ObservedApp[];
  /** Managed apps that failed, or were held as stateful, before they could be measured. */
  failed: AppReport[];
  /** The teams of the `failed` apps. */
  teamsOfFailed: Record<string, string>;
  /** How many instances wait for offers, for each app that is not in `apps` and has some. */
  othersWaiting: Record<string, number>;
  /** Apps in `only` that don't exist or are not managed. They are reported, but not recorded. */
  unmanaged?: AppReport[];
  /** The cluster's room as the readings found it. It is only recorded. */
  totals?: Totals;
  /** Every app that Marathon has, with the time when its definition last changed. */
  listed: Record<string, number>;
};

/** The count after one rule, and the reasons that the rule added. */
export type Step = { rule: string; count: number; reasons: string[] };

export type ScaleReply = {
  apps: AppReport[];
  /** How many apps had an order or a release that Marathon turned down or did not answer. */
  refusedOrders: number;
  /** How many drains have made no progress for too long. */
  stalledDrains?: number;
  error?: string;
  /** The error is that the pass could not be stored. */
  unrecorded?: boolean;
  /** No app scales in until then. */
  outageUntil?: number;
  /** Lines for the webhook. */
  notifications?: Notification[];
  /** Absent if no app wanted room, or it could not be read. */
  room?: RoomReport;
  /** Each app's room calculation, when the request asked to explain. */
  roomLines?: Record<string, string[]>;
  /** Each app's steps, when the request asked to explain. */
  steps?: Record<string, Step[]>;
};

/** What the parts of one `scale` call share. */
export type ScaleContext = OrderContext & { request: ScaleRequest };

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
