import { MINUTE } from '../../base/clock.js';
import { reservationOf } from '../../cluster/pods.js';
import type { ClusterState } from '../../store/cluster-state.js';
import { savePods } from '../../store/pods.js';
import type { ScaleContext } from '../request.js';

const EVERY = 15 * MINUTE;
const SHARE_OF_INTERVAL = 1 / 20;

/** Notes the pods for `report`, in the first whole pass of each quarter of an hour. */
export async function recordPods(
  { cluster, clock, config, request, table }: ScaleContext,
  { lastPass }: ClusterState,
): Promise<void> {
  const { startedAt, actBy } = request.times;
  const quarterOf = (time: number): number => Math.floor(time / EVERY);
  if (request.only || quarterOf(startedAt) === quarterOf(lastPass?.wholeAt ?? 0)) return;
  try {
    const deadline = Math.min(actBy, clock.now() + config.interval * SHARE_OF_INTERVAL);
    await savePods(table, (await cluster.marathon().listPods(deadline)).map(reservationOf));
  } catch {
    // No count depends on the pods, so this never fails a pass. `pacer check` names the cause.
  }
}
