/** The `pool` function's middleware. */

import type { MiddlewareObj } from '@middy/core';
import { UsageError } from '../base/errors.js';
import { sum } from '../base/lists.js';
import type { PassOptions } from '../collect/observe.js';
import { notify } from '../collect/webhook.js';
import { noteLostNews, type PoolRun } from '../pool/pool.js';
import { parsePassOptions } from './events.js';
import { logger } from './logging.js';
import { publish } from './metrics.js';
import { reportDelivery, sendingWithin } from './replies.js';
import { connection, store } from './runtime.js';

export const parsePoolOptions: MiddlewareObj<PassOptions>[] = [
  parsePassOptions,
  {
    before({ event }) {
      if (event.apps) throw new UsageError('pool takes no apps: its payload is {"dryRun": true}');
    },
  },
];

export const logPoolRun: MiddlewareObj<PassOptions, PoolRun> = {
  after({ event: { dryRun }, response: run }) {
    if (!run) return;
    logger[run.report.troubles.length > 0 ? 'warn' : 'info']('pool', { ...run.report, dryRun });
  },
};

export const publishPoolMetrics: MiddlewareObj<PassOptions, PoolRun> = {
  after({ event: { dryRun }, response: run }) {
    if (!run || dryRun || run.report.skipped) return;
    const { groups, troubles } = run.report;
    const codes = troubles.map(({ code }) => code);
    publish({
      PoolRuns: 1,
      // A run that has not seen the groups must not end an alarm about them.
      ...(groups.length > 0 && {
        PoolAgents: sum(groups.map(({ agents }) => agents)),
        MachineNotJoined: Number(codes.includes('not-joined')),
        PoolTroubles: codes.filter((code) => code !== 'failed' && code !== 'not-joined').length,
      }),
    });
  },
};

/** `notify` gets no store, since what it keeps of a failed message belongs to the passes. */
export const notifyOfPool: MiddlewareObj<PassOptions, PoolRun> = {
  async after({ event: { dryRun }, response: run, context: invocation }) {
    if (!run || dryRun) return;
    const context = {
      ...connection(),
      send: sendingWithin(invocation),
      onDelivery: reportDelivery,
    };
    const { lost } = await notify(context, run.notifications, run.report.at);
    await noteLostNews({ ...context, store: store() }, lost);
  },
};

/** A run that failed fails the function, so that Lambda's error metric moves. */
export const replyWithPoolReport: MiddlewareObj = {
  after(request) {
    const { report }: PoolRun = request.response;
    const failure = report.troubles.find(({ code }) => code === 'failed');
    if (failure && !(request.event as PassOptions).dryRun) throw new Error(failure.text);
    request.response = report;
  },
};
