import type { Placement } from '../../cluster/placement.js';
import { shareOfTarget } from '../../signals/reading.js';
import type { Observation, OutageHold, OwnDeployment } from '../types.js';

/** An app as it was decided alone. */
export type Claimant = {
  count: number;
  unpausedCount?: number;
  measuredNeed: number;
  fewest: number;
  state: { gaveWay?: { to: string } };
  app: Observation & { id: string };
  ownDeployment?: OwnDeployment;
  outage?: OutageHold;
};

export type PlacedClaimant = Claimant & { placement: Placement };

type Ranked = { app: Pick<Observation, 'instances' | 'readings' | 'settings' | 'leaving'> };

const RANK = { high: 2, normal: 1, low: 0 };

export const isLow = ({ app }: Ranked): boolean => app.settings.priority === 'low';

const overload = ({ app }: Ranked): number =>
  Math.max(0, ...app.readings.map((reading) => shareOfTarget(reading, app.instances) ?? 0));

/**
 * An app that grows only to get back to its baseline comes after all that need to grow. One that runs
 * on every agent comes first, since others would fill a new agent, and its task can go nowhere else.
 */
function rankOf(ranked: Ranked): number {
  const { leaving, settings } = ranked.app;
  if (leaving && overload(ranked) <= 1) return -1;
  return settings.per_agent && !isLow(ranked) ? RANK.high + 1 : RANK[settings.priority];
}

/**
 * Scarce room and deployment slots go to the higher priority first,
 * then to the more overloaded app.
 */
export const rankByUrgency = <App extends Ranked>(apps: readonly App[]): App[] =>
  apps.toSorted((a, b) => rankOf(b) - rankOf(a) || overload(b) - overload(a));
