/** Orders that a pass sent and did not see through: the reply was lost, or the pass died. */

import { clockTime } from '../base/format.js';
import type { Reason } from '../decision/reasons.js';
import { isOverdue } from '../decision/rules/release.js';
import type { Order } from '../store/orders.js';
import type { AppRecord, Unproven } from '../store/records.js';
import { wasLastRestarted } from './release.js';
import type { ObservedApp } from './request.js';

/** The app's last order, if its record does not have it and its count shows that it landed. */
export function landedUnrecorded(
  app: ObservedApp,
  record: AppRecord | undefined,
  order: Order | undefined,
): Order | undefined {
  if (!record || !order?.ifLanded) return undefined;
  const isUnrecorded =
    order.at >= (record.state.decidedAt ?? record.at) && record.state.instances !== order.to;
  return isUnrecorded && order.to === app.instances ? order : undefined;
}

/**
 * The deployment that the first look after a lost reply found, for as long as it runs.
 * A redeploy's is not it.
 */
export function trackUnproven(
  app: ObservedApp,
  record: AppRecord | undefined,
  landed: Order | undefined,
): Unproven | undefined {
  const [id] = app.deployments;
  if (!id || !landed) return record?.unproven?.id === id ? record?.unproven : undefined;
  const isScaleOut = landed.to > landed.from;
  return wasLastRestarted(app) || !isScaleOut || landed.deployment?.id === id
    ? undefined
    : { id, at: landed.at };
}

/** With no proof of whose deployment it is, a person has to release it. */
export function reasonToReleaseByHand(
  unproven: Unproven | undefined,
  now: number,
): Reason | undefined {
  if (!unproven || !isOverdue(unproven.at, now)) return undefined;
  const detail = `the reply to the order of ${clockTime(unproven.at)} was lost, so Pacer cannot prove that the unfinished deployment is its own: if it is, release it and keep the count with DELETE /v2/deployments/${unproven.id}?force=true`;
  return { code: 'marathon-error', detail };
}
