import { mapAtOnce } from '../base/lists.js';
import { type AppReport, reportDecision } from '../decision/report.js';
import { amend, type Proposal, remark } from '../decision/types.js';
import type { AppDecision, AppToOrder, OrderContext } from './context.js';
import { placeOrder } from './order.js';
import { held, type OrderResult } from './order-result.js';
import { inSlotOrder, isScaleIn, LONGEST_WAIT, type Slots } from './slots.js';
import { cannotStop, obstacleToNaming } from './stop-tasks.js';

const REQUESTS_AT_ONCE = 10;

/** What came of a decision. */
export type Executed = Pick<OrderResult, 'refused' | 'version'> & { report: AppReport };

const WOULD_SCALE: OrderResult = { outcome: 'would-scale', reasons: [] };
const HELD: OrderResult = { outcome: 'held', reasons: [] };

const wantsOrder = (app: AppDecision): app is AppToOrder => app.action.kind !== 'hold';

/** Places as many orders as there are slots for, and waits for more slots while there is time. */
export async function executeDecisions<Decided extends AppDecision>(
  context: OrderContext,
  apps: readonly Decided[],
  slots: Slots,
): Promise<(Decided & Executed)[]> {
  const { config, request } = context;
  const results = new Map<AppDecision, OrderResult>();
  let obstacleToStopping: Promise<string | undefined> | undefined;

  async function order(decided: AppToOrder): Promise<void> {
    const { app, action } = decided;
    if (action.kind === 'stop-tasks') {
      obstacleToStopping ??= obstacleToNaming(context);
      const obstacle = await obstacleToStopping;
      if (obstacle) return void results.set(decided, held(cannotStop(obstacle)));
    }
    const isTrial = request.dryRun || app.settings.shadow;
    const result = isTrial ? WOULD_SCALE : await placeOrder(context, decided);
    results.set(decided, result);
    const mayRun = isTrial || result.outcome === 'scaled' || result.mayHaveLanded;
    if (mayRun && !app.settings.shadow) {
      slots.occupy(app.id, {
        id: result.deploymentId,
        scaleOut: !isScaleIn(decided),
        standing: app,
      });
    }
  }

  /** Returns the orders that got no slot. One that starts no deployment leaves its slot to the next. */
  async function orderInTurn(queue: readonly AppToOrder[]): Promise<AppToOrder[]> {
    let round = slots.allot(queue);
    while (round.admitted.length > 0) {
      await mapAtOnce(round.admitted, REQUESTS_AT_ONCE, order);
      round = slots.allot(round.waiting);
    }
    return round.waiting;
  }

  let waiting = await orderInTurn(inSlotOrder((apps as readonly AppDecision[]).filter(wantsOrder)));
  while (waiting.length > 0 && !request.dryRun) {
    const freed = await slots.waitAndFree(waiting);
    if (freed === 'out-of-time') break;
    if (freed === 'for-scale-ins') await orderInTurn(waiting.filter(isScaleIn));
    waiting = await orderInTurn(waiting.filter((app) => !results.has(app)));
  }

  const lacksSlot = `Pacer is at its limit of ${config.maxDeployments} deployments, and higher priorities and more overloaded apps go first`;
  for (const app of waiting) results.set(app, { ...HELD, lacksSlot });
  return apps.map((app) =>
    withResult(app, results.get(app) ?? HELD, slots, request.times.startedAt),
  );
}

function withResult<Decided extends AppDecision>(
  decided: Decided,
  { outcome, reasons, refused, version, lacksSlot }: OrderResult,
  slots: Slots,
  now: number,
): Decided & Executed {
  const { app, previous } = decided;
  let { state } = decided;
  let final: Proposal = decided;
  // The first reason of an order that did not go out says why, and overrules the decision.
  const [first, ...others] = reasons;
  if (first)
    final = outcome === 'scaled' ? remark(final, first) : amend(final, app.instances, first);
  final = others.reduce(remark, final);
  if (lacksSlot) {
    const since = Math.min(now, previous?.state.lacksSlotSince ?? now);
    state = { ...state, lacksSlotSince: since };
    const overdue = now - since >= LONGEST_WAIT;
    final = amend(final, app.instances, { code: 'deployment-limit', detail: lacksSlot, overdue });
  }
  const release = slots.releases.get(app.id);
  if (release) final = remark(final, release.reason);
  return { ...decided, state, refused, version, report: reportDecision(app, outcome, final) };
}
