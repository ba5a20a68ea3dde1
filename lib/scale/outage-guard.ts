import { isFalling, type Outage, trackOutage } from '../decision/fleet/outage.js';
import { readCpu } from '../decision/rules/one-core.js';
import type { OutageHold } from '../decision/types.js';
import { type ClusterState, writeOutage } from '../store/cluster-state.js';
import type { Records } from '../store/records.js';
import type { ScaleContext } from './request.js';

export type OutageGuard = {
  /** The latest outage or fall, which may be over. */
  outage?: Outage;
  /** Set while scale-in is held. */
  hold?: OutageHold;
  /** Whether this pass declares the outage. */
  isNew?: boolean;
};

/** An outage is stored before any order goes out. */
export async function guardAgainstOutage(
  { request, table, config }: ScaleContext,
  records: Records,
  clusterState: ClusterState,
): Promise<OutageGuard> {
  const time = { now: request.times.startedAt, interval: config.interval };
  const last = clusterState.outage;
  const apps = request.apps.map(({ id, settings, instances, readings }) => {
    const { state = {}, trail } = records.readable(id) ?? {};
    // The trail has the loads as the last decision read them.
    return { settings, instances, readings: readCpu(readings, settings, state), trail, ...time };
  });
  // A pass over some of the apps can't judge the cluster.
  const outage = request.only ? last : trackOutage(apps, last, time);
  if (!outage) return {};

  const isNew = outage !== last;
  if (isNew && !request.dryRun) await writeOutage(table, clusterState, outage);
  if (time.now < outage.until) return { outage, hold: { until: outage.until }, isNew };
  return { outage, hold: isFalling(outage, time) ? {} : undefined };
}
