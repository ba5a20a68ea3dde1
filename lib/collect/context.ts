import type { Connection } from '../cluster/cluster.js';
import type { Totals } from '../room/room.js';
import type { ScaleReply, ScaleRequest } from '../scale/request.js';
import { scale } from '../scale/scale.js';
import type { Snapshots } from '../signals/snapshots.js';
import type { Store } from '../store/store.js';
import type { Context } from '../store/table.js';
import { type ReadJob, type ReadResults, readEndpoints } from './read.js';
import type { DeliveryListener } from './webhook.js';

/**
 * `collect` calls `read` and `scale` in its own process in a terminal,
 * and as other functions on Lambda.
 */
export type CollectContext = Context &
  DeliveryListener & {
    /** Set in the `collect` function. Its PACER_SHADOW holds for every pass on the table. */
    isDeployed?: boolean;
    /** Is told the cluster's room when the agents are listed anyway, so it costs no request. */
    onRoom?: (totals: Totals) => void;
    read(job: ReadJob): Promise<ReadResults>;
    scale(request: ScaleRequest): Promise<ScaleReply>;
  };

export type MeasureOptions = { deadline: number; dryRun: boolean; snapshots: Snapshots };

export function inProcess(connection: Connection, store: Store): CollectContext {
  const context = { ...connection, store };
  return {
    ...context,
    read: (job) => readEndpoints(context, job),
    scale: (request) => scale(context, request),
  };
}
