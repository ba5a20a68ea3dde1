/** Middleware that writes each function's log. */

import { Logger } from '@aws-lambda-powertools/logger';
import { injectLambdaContext } from '@aws-lambda-powertools/logger/middleware';
import type { MiddlewareObj } from '@middy/core';
import { caughtBugs, messageOf, UsageError } from '../base/errors.js';
import { stackWithSourceLines } from '../base/source-lines.js';
import type { Pass } from '../collect/collect.js';
import { troublesOf } from '../decision/trouble.js';
import type { ClusterSample } from '../monitor/monitor.js';
import { serviceName } from './runtime.js';

export const logger = new Logger({ serviceName });

/** A usage error's message says everything, so only other errors are logged with their stack. */
function logError(error: unknown): void {
  const hasStack = error instanceof Error && !(error instanceof UsageError);
  logger.error(messageOf(error), { stack: hasStack ? stackWithSourceLines(error) : undefined });
}

// An error thrown in a callback ends the process without passing through middy.
process.on('uncaughtExceptionMonitor', logError);
caughtBugs.subscribe(logError);

/** Puts the request's id on every line, and logs a failure. Middy then throws it on to Lambda. */
export const logErrors: MiddlewareObj[] = [
  injectLambdaContext(logger),
  { onError: ({ error }) => logError(error) },
];

/** Logs a line for each decision, holds included, and one for the pass. */
export const logPass: MiddlewareObj<unknown, Pass> = {
  after({ response }) {
    if (!response) return;
    const { apps, startedAt, ...pass } = response.report;
    for (const app of apps) {
      const { id, ...decision } = app;
      const hasFailed = app.outcome === 'failed' || troublesOf(app).includes('failed');
      const fields = { app: id, ...decision, dryRun: pass.dryRun, startedAt };
      logger[hasFailed ? 'warn' : 'info']('decision', fields);
    }
    logger[pass.error ? 'error' : 'info']('pass', { ...pass, startedAt, apps: apps.length });
  },
};

/** Warns of a missing leader, and of each agent that could not be read. */
export const logClusterSample: MiddlewareObj<unknown, ClusterSample> = {
  after({ response: sample }) {
    if (!sample) return;
    if (sample.noLeader) logger.warn(`no Mesos leader: ${sample.noLeader}`);
    for (const { error, hostname } of sample.agents) {
      if (error) logger.warn(error, { agent: hostname });
    }
  },
};
