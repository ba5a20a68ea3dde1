import { mapAtOnce } from '../base/lists.js';
import { merged } from '../base/objects.js';
import { allotSlots, hasWaitedTooLong, inSlotOrder, isScaleIn } from '../decision/fleet/slots.js';
import type { AppReport } from '../decision/report.js';
import { reportApp } from '../decision/report.js';
import type { AppToOrder, DecidedApp } from './decide-all.js';
import { placeOrder } from './order.js';
import type { OrderResult } from './order-result.js';
import { held } from './order-result.js';
import type { ScaleContext } from './request.js';
import type { Slots } from './slots.js';

const REQUESTS_AT_ONCE = 10;

/** A decided app, and what came of its decision. */
export type ExecutedApp = DecidedApp &
  Pick<OrderResult, 'refused' | 'version'> & { report: AppReport };

const WOULD_SCALE: OrderResult = { outcome: 'would-scale', reasons: [] };
const HELD: OrderResult = { outcome: 'held', reasons: [] };

const wantsOrder = (app: DecidedApp): app is AppToOrder => app.action.kind !== 'hold';

/**
 * Places as many orders as Pacer's limit on deployments allows,
 * and waits for slots while there is time.
 */
export async function executeDecisions(
  scaling: ScaleContext,
  apps: readonly DecidedApp[],
  slots: Slots,
): Promise<ExecutedApp[]> {
  const { config, request } = scaling;
  const results = new Map<DecidedApp, OrderResult>();

  async function order(decided: AppToOrder): Promise<void> {
    const { app, action } = decided;
    const obstacle = action.kind === 'stop-tasks' ? await scaling.whyNotStopByName() : undefined;
    if (obstacle) {
      results.set(decided, held(obstacle));
      return;
    }
    const isTrial = request.dryRun || app.settings.shadow;
    const result = isTrial ? WOULD_SCALE : await placeOrder(scaling, decided);
    results.set(decided, result);
    const mayRun = isTrial || result.outcome === 'scaled' || result.mayHaveLanded;
    if (mayRun && !app.settings.shadow) {
      slots.occupy(app.id, { id: result.deploymentId, scaleOut: action.count > app.instances });
    }
  }

  /**
   * Returns the apps that got no slot.
   * An order that starts no deployment leaves its slot to the next.
   */
  async function orderInTurn(queue: readonly AppToOrder[]): Promise<AppToOrder[]> {
    let round = allotSlots(queue, slots.free());
    while (round.admitted.length > 0) {
      await mapAtOnce(round.admitted, REQUESTS_AT_ONCE, order);
      round = allotSlots(round.waiting, slots.free());
    }
    return round.waiting;
  }

  let waiting = await orderInTurn(inSlotOrder(apps.filter(wantsOrder)));
  while (waiting.length > 0 && !request.dryRun) {
    const freed = await slots.waitAndFree(waiting);
    if (freed === 'out-of-time') break;
    if (freed === 'for-scale-ins') await orderInTurn(waiting.filter(isScaleIn));
    waiting = await orderInTurn(waiting.filter((app) => !results.has(app)));
  }

  const detail = `Pacer is at its limit of ${config.maxDeployments} deployments, and higher priorities and more overloaded apps go first`;
  for (const app of waiting) {
    results.set(app, { outcome: 'held', reasons: [], lacksSlot: detail });
  }
  return apps.map((app) => withResult(scaling, app, results.get(app) ?? HELD, slots));
}

function withResult(
  { request }: ScaleContext,
  decided: DecidedApp,
  result: OrderResult,
  slots: Slots,
): ExecutedApp {
  const { app, count, previous } = decided;
  const { outcome, refused, version, lacksSlot } = result;
  const now = request.times.startedAt;
  const reasons = [...decided.reasons, ...result.reasons];
  let { state } = decided;
  if (lacksSlot) {
    const since = Math.min(now, previous?.state.lacksSlotSince ?? now);
    state = { ...state, lacksSlotSince: since };
    reasons.push({
      code: 'deployment-limit',
      detail: lacksSlot,
      overdue: hasWaitedTooLong(since, now),
    });
  }
  const release = slots.releasesForSlots.get(app.id);
  if (release) reasons.push(release.reason);
  const to = outcome === 'scaled' || outcome === 'would-scale' ? count : app.instances;
  return merged(decided, { state, refused, version, report: reportApp(app, outcome, reasons, to) });
}
