import { extendTrail, type LoadTrail } from '../decision/fleet/load-trail.js';
import {
  isFalling,
  type Outage,
  type SignalLoad,
  signalLoads,
  trackOutage,
} from '../decision/fleet/outage.js';
import type { OutageHold } from '../decision/types.js';
import { scalesOnQueue } from '../signals/registry.js';
import { type ClusterState, writeOutage } from '../store/cluster-state.js';
import type { Records } from '../store/records.js';
import type { ObservedApp, ScaleContext } from './request.js';

/** A queue that empties is work done, and says nothing about request traffic. */
const loadsOf = ({ settings, readings, instances }: ObservedApp): SignalLoad[] =>
  scalesOnQueue(settings) ? [] : signalLoads(readings, instances);

/** The loads that the app's record keeps for later passes. */
export const trailAfter = (
  app: ObservedApp,
  trail: LoadTrail | undefined,
  now: number,
): LoadTrail | undefined => extendTrail(trail, loadsOf(app), now);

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
  const apps = request.apps.map((app) => ({
    loads: loadsOf(app),
    trail: records.readable(app.id)?.trail,
  }));
  // A pass over some of the apps can't judge the cluster.
  const outage = request.only ? last : trackOutage(apps, last, time);
  if (!outage) return {};

  const isNew = outage !== last;
  if (isNew && !request.dryRun) await writeOutage(table, clusterState, outage);
  if (time.now < outage.until) return { outage, hold: { until: outage.until }, isNew };
  return { outage, hold: isFalling(outage, time) ? {} : undefined };
}
