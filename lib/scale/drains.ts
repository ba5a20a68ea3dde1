// Joins the drains to the sequence of a pass, and puts what they did into its reports.

import { printable } from '../base/text.js';
import type { Reason } from '../decision/reasons.js';
import { type AppReport, reportApp, reportReason } from '../decision/report.js';
import { asIfNotMoving } from '../decision/rules/moving.js';
import { surgeOf } from '../orders/ledger.js';
import { advanceDrains, type DrainContext, saveDrains } from '../pool/drains-pass.js';
import { type Moved, stateAt } from '../pool/moves-pass.js';
import { type Draining, isStalled, type Move } from '../store/drains.js';
import type { Order } from '../store/orders.js';
import type { ExecutedApp } from './decide-all.js';
import type { Notification } from './record/notifications.js';
import type { ScaleContext, ScaleRequest } from './request.js';

export function withoutSurges(
  request: ScaleRequest,
  moves: ReadonlyMap<string, Move>,
  orders: ReadonlyMap<string, Order>,
): ScaleRequest {
  if (moves.size === 0) return request;
  const apps = request.apps.map((app) => {
    const move = moves.get(app.id);
    const surge = move ? surgeOf(app, move, orders.get(app.id)) : 0;
    return surge > 0 ? asIfNotMoving(app, surge) : app;
  });
  return { ...request, apps };
}

export type Drained = {
  executed: ExecutedApp[];
  /** The moves of apps that this pass has not decided for. */
  others: Moved[];
  stalled: number;
  notifications: Notification[];
};

/** With `repeats`, the webhooks lost the last pass's news of a stall. */
export async function carryOutDrains(
  context: ScaleContext & Omit<DrainContext, 'decided'>,
  draining: Draining,
  executed: ExecutedApp[],
  repeats: boolean,
): Promise<Drained> {
  if (draining.drains.length + draining.moves.length === 0) {
    return { executed, others: [], stalled: 0, notifications: [] };
  }
  const decided = new Map(
    executed.map(({ app, state, report, refused, landed }) => {
      const isBusy = report.outcome === 'scaled' || Boolean(refused || landed);
      return [app.id, { app, state, isBusy }];
    }),
  );
  const { advanced, moved } = await advanceDrains({ ...context, decided }, draining);

  const notifications: Notification[] = [];
  let stalled = 0;
  for (const [before, drain] of advanced) {
    if (!drain) continue;
    const told = isStalled(drain, context.request.times.startedAt) || undefined;
    if (told) stalled++;
    // A damaged item is never written, so it would be told of in every pass.
    if (drain.damaged) continue;
    advanced.set(before, { ...drain, told });
    if (!told || (drain.told && !repeats)) continue;
    const text = `The drain of ${drain.hostname} has made no progress for 30 minutes (${drain.why ?? drain.step})`;
    notifications.push({ text: printable(text), isStall: true, isRepeat: drain.told });
  }
  if (!context.isTrial) await saveDrains(context, advanced);

  const byId = new Map(moved.map((one) => [one.id, one]));
  return {
    executed: executed.map((app) => withMove(app, byId.get(app.app.id))),
    others: moved.filter(({ id }) => !decided.has(id)),
    stalled,
    notifications: context.isTrial ? [] : notifications,
  };
}

const reasonOf = ({ text }: Moved): Reason => ({ code: 'moving', detail: text });

/** Only a one-per-agent app's count changes as the decision sees it. */
function withMove(executed: ExecutedApp, moved: Moved | undefined): ExecutedApp {
  if (!moved) return executed;
  const { app, report, state } = executed;
  const reasons = [...report.reasons, reportReason(reasonOf(moved))];
  const { outcome, version, refused = executed.refused } = moved.result ?? {};
  if (outcome !== 'scaled') return { ...executed, refused, report: { ...report, reasons } };
  const settledBy = reasons.length - 1;
  if (moved.count === app.instances) {
    // With the new version, the next pass does not take the order for someone else's.
    const held = { ...report, outcome: 'held', to: report.from, reasons, settledBy } as const;
    return { ...executed, state: { ...state, version }, report: held };
  }
  return {
    ...executed,
    version,
    stateIfOrdered: stateAt(state, moved.count),
    report: { ...report, outcome, to: moved.count, reasons, settledBy },
  };
}

/** Adds the moves of other apps to their reports. One without a `max` has none yet. */
export function withOtherMoves(reports: AppReport[], others: readonly Moved[]): AppReport[] {
  const moves = new Map(others.map((one) => [one.id, one]));
  const noted = reports.map((report) => {
    const moved = moves.get(report.id);
    moves.delete(report.id);
    return moved
      ? { ...report, reasons: [...report.reasons, reportReason(reasonOf(moved))] }
      : report;
  });
  const added = [...moves.values()].map((moved) =>
    reportApp({ id: moved.id, instances: moved.count }, 'held', [reasonOf(moved)]),
  );
  return [...noted, ...added];
}
