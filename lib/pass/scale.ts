import type { Observation } from '../decision/types.js';
import { messageOf } from '../errors.js';
import { reportApp } from '../report/app-report.js';
import type { AppReport } from '../report/types.js';
import { claimScaling } from '../store/lease.js';
import { ownDeployments } from '../store/orders.js';
import { Records } from '../store/records.js';
import { Table } from '../store/table.js';
import { carryOut } from './carry-out.js';
import type { Context } from './context.js';
import { planAll } from './plan.js';
import { recordsOf } from './record.js';
import { releaseOverdue } from './release.js';
import type { Timetable } from './timetable.js';

export type ObservedApp = Observation & { id: string; version: string };

export type ScaleRequest = {
  passId: string;
  times: Timetable;
  dryRun: boolean;
  /** Set when the pass covers only these apps. */
  only?: string[];
  apps: ObservedApp[];
  /** Apps that failed before they could be measured. */
  failed: AppReport[];
  /** Running deployments by app, for the whole cluster. */
  deployments: Record<string, string[]>;
};

export type ScaleReply = {
  apps: AppReport[];
  /** Orders and releases that Marathon turned down or did not answer. */
  refusedOrders: number;
  error?: string;
};

/** What the steps of one `scale` call share. */
export type Scaling = Context & { request: ScaleRequest; table: Table };

/** The deciding and acting half of a pass. */
export async function scale(context: Context, request: ScaleRequest): Promise<ScaleReply> {
  const { clock, store } = context;
  const { passId, times, dryRun } = request;
  const table = new Table(store, clock, times.storeBy);
  if (!dryRun && (clock.now() >= times.actBy || !(await claimScaling(table, passId)))) {
    return failAll(request, 'this pass came late or twice, and was ignored');
  }

  const scaling = { ...context, request, table };
  const ids = [...request.apps, ...request.failed].map(({ id }) => id);
  const [records, own] = await Promise.all([Records.load(table, ids), ownDeployments(table, request.deployments)]);

  const releases = await releaseOverdue(scaling, own);
  const { plans, unreadable } = planAll(scaling, records, own, releases);
  const results = await carryOut(scaling, plans, own.size);

  const reply: ScaleReply = {
    apps: [...request.failed, ...unreadable, ...results.map(({ report }) => report)],
    refusedOrders: [...results, ...releases.values()].filter(({ refused }) => refused).length,
  };
  if (dryRun) return reply;
  try {
    await records.save(table, recordsOf(scaling, records, results), times.startedAt);
    return reply;
  } catch (error) {
    // The orders have gone out, so the report must too.
    return { ...reply, error: messageOf(error) };
  }
}

export const failAll = ({ apps, failed }: ScaleRequest, detail: string): ScaleReply => ({
  apps: [...failed, ...apps.map((app) => reportApp(app, 'failed', [{ code: 'scale-error', detail }]))],
  refusedOrders: 0,
  error: detail,
});
