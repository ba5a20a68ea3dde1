import { systemClock } from '../clock.js';
import { connectCluster } from '../cluster/cluster.js';
import type { Config } from '../config/config.js';
import type { Send } from '../network/request.js';
import type { Store } from '../store/dynamo.js';
import type { CollectContext, Context } from './context.js';
import { readEndpoints } from './read.js';
import { scale } from './scale.js';

export const connect = (config: Config, send: Send): Omit<Context, 'store'> => ({
  config,
  clock: systemClock,
  send,
  cluster: connectCluster(config, send),
});

export function inProcess(connection: Omit<Context, 'store'>, store: Store): CollectContext {
  const context = { ...connection, store };
  return { ...context, read: (job) => readEndpoints(context, job), scale: (request) => scale(context, request) };
}
