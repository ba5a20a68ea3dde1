import middy from '@middy/core';
import { collect, type Pass } from '../lib/collect/collect.js';
import type { PassOptions } from '../lib/collect/observe.js';
import { collectContext } from '../lib/lambda/collect-context.js';
import { dropOldConnections } from '../lib/lambda/connections.js';
import { failBeforeTimeout } from '../lib/lambda/deadline.js';
import { parsePassOptions } from '../lib/lambda/events.js';
import { logErrors, logPass } from '../lib/lambda/logging.js';
import { type Invocation, publishAgentsNeeded, publishPassMetrics } from '../lib/lambda/metrics.js';
import { replyWithReport, sendNotifications } from '../lib/lambda/replies.js';

// After the pass, middleware runs from the bottom up, so a slow webhook can't cost us the log.
export const handler = middy<PassOptions, Pass, Error, Invocation>(failBeforeTimeout)
  .use(logErrors)
  .use(dropOldConnections)
  .use(parsePassOptions)
  .use(replyWithReport)
  .use(publishAgentsNeeded)
  .use(sendNotifications)
  .use(publishPassMetrics)
  .use(logPass)
  .handler((options, invocation) => collect(collectContext(invocation), options));
