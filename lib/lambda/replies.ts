/** Middleware that hands a result on: to whoever invoked the function, and to the webhook. */

import type { MiddlewareObj } from '@middy/core';
import type { Context } from 'aws-lambda';
import { MIB } from '../base/limits.js';
import type { Pass } from '../collect/collect.js';
import { notify } from '../collect/webhook.js';
import type { AppReport, Report } from '../decision/report.js';
import type { Send } from '../http/request.js';
import type { ClusterSample } from '../monitor/monitor.js';
import { deadlineOf } from './deadline.js';
import { logger } from './logging.js';
import { publishDelivery } from './metrics.js';
import { connection, store } from './runtime.js';

/** Lambda fails a call whose reply is over 6 MB, even though the pass has done its work. */
const MAX_REPLY_BYTES = 5.5 * MIB;

export function reportDelivery(failure: string | undefined): void {
  publishDelivery(failure);
  if (failure) logger.warn(failure);
}

export const sendingWithin =
  (invocation: Context): Send =>
  (request) =>
    connection().send({ ...request, deadline: Math.min(request.deadline, deadlineOf(invocation)) });

/** A webhook that fails, or is still silent when time runs out, does not fail the pass. */
export const sendNotifications: MiddlewareObj<unknown, Pass> = {
  async after({ response: pass, context: invocation }) {
    if (!pass?.notifications) return;
    const send = sendingWithin(invocation);
    const context = { ...connection(), store: store(), send, onDelivery: reportDelivery };
    await notify(context, pass.notifications, Date.parse(pass.report.startedAt));
  },
};

export const replyWithReport: MiddlewareObj = {
  after(request) {
    const { report }: Pass = request.response;
    request.response = fitReport(report);
  },
};

/** A failure of the store fails the function, so that Lambda's error metric moves. */
export const replyWithFigures: MiddlewareObj = {
  after(request) {
    const { figures, storeError }: ClusterSample = request.response;
    if (storeError) throw new Error(storeError);
    request.response = figures;
  },
};

const bytesOf = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));

/** Leaves apps out until the report fits: held ones first, then failed ones. The log has all. */
export function fitReport(report: Report): Report & { omittedApps?: number } {
  if (bytesOf(report) <= MAX_REPLY_BYTES) return report;
  const omitFirst = ({ outcome }: AppReport): number => ['failed', 'held'].indexOf(outcome);
  const kept = new Set<AppReport>();
  let bytes = bytesOf({ ...report, apps: [] });
  for (const app of report.apps.toSorted((a, b) => omitFirst(a) - omitFirst(b))) {
    bytes += bytesOf(app) + 1;
    if (bytes > MAX_REPLY_BYTES) break;
    kept.add(app);
  }
  return {
    ...report,
    apps: report.apps.filter((app) => kept.has(app)),
    omittedApps: report.apps.length - kept.size,
  };
}
