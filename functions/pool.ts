import middy from '@middy/core';
import type { PassOptions } from '../lib/collect/observe.js';
import { dropOldConnections } from '../lib/lambda/connections.js';
import { failBeforeTimeout } from '../lib/lambda/deadline.js';
import { logErrors } from '../lib/lambda/logging.js';
import {
  logPoolRun,
  notifyOfPool,
  parsePoolOptions,
  publishPoolMetrics,
  replyWithPoolReport,
} from '../lib/lambda/pool.js';
import { connection, store } from '../lib/lambda/runtime.js';
import { openGroups } from '../lib/pool/open-groups.js';
import { type PoolRun, runPool } from '../lib/pool/pool.js';

const groups = openGroups();

// After the run, middleware runs from the bottom up, so a failure is logged and told before it is thrown.
export const handler = middy<PassOptions, PoolRun>(failBeforeTimeout)
  .use(logErrors)
  .use(dropOldConnections)
  .use(parsePoolOptions)
  .use(replyWithPoolReport)
  .use(notifyOfPool)
  .use(publishPoolMetrics)
  .use(logPoolRun)
  .handler(({ dryRun }) => runPool({ ...connection(), store: store() }, groups, { dryRun }));
