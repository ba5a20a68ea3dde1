/** Orders that a pass sent and did not see through: the reply was lost, or the pass died. */
import { MINUTE } from '../clock.js';
import type { Reason } from '../decision/reasons.js';
import { isDueForRelease } from '../decision/safe-to-act.js';
import { clockTime } from '../report/numbers.js';
import type { Order } from '../store/orders.js';
import type { AppRecord } from '../store/records.js';
import type { ObservedApp } from './scale.js';

/** Allows for Marathon's clock, and for an order that left late in its pass. */
const SAME_MOMENT = 2 * MINUTE;

/** The app's last order, if its record does not have it and its count shows that it landed. */
export function landedUnrecorded(
  app: ObservedApp,
  record: AppRecord | undefined,
  order: Order | undefined,
): Order | undefined {
  if (!record || !order?.ifLanded) return undefined;
  const isUnrecorded = order.at >= (record.state.decidedAt ?? record.at) && record.state.instances !== order.to;
  return isUnrecorded && order.to === app.instances ? order : undefined;
}

/** With no reply there is no proof of whose deployment it is, so a person has to release it. */
export function unprovenDeployment(app: ObservedApp, order: Order | undefined, now: number): Reason | undefined {
  const [id] = app.deployments;
  if (!id || !order?.ifLanded || order.deployment?.at === order.at || order.to !== app.instances) return undefined;
  const fits = Math.abs((app.lastScalingAt ?? order.at) - order.at) <= SAME_MOMENT;
  if (!fits || !isDueForRelease({ at: order.at, stuck: false }, now)) return undefined;
  const detail = `the reply to the order of ${clockTime(order.at)} was lost, so Pacer cannot prove that the unfinished deployment is its own: to release it and keep the count, send Marathon DELETE /v2/deployments/${id}?force=true`;
  return { code: 'marathon-error', detail };
}
