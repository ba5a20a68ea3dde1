import { SECOND } from '../base/clock.js';
import { messageOf } from '../base/errors.js';
import {
  type Notification,
  RECOVERY_NOTIFICATION,
  REPEAT_AFTER,
} from '../scale/record/notifications.js';
import { failureSinceLastPass, loadClusterState, writeFailure } from '../store/cluster-state.js';
import { storable } from '../store/item.js';
import { type Context, Table } from '../store/table.js';
import { type DeliveryListener, notify } from './webhook.js';

const TIME_FOR_STORE = 2 * SECOND;

/** A store that is down can't record that the webhook was notified, so this process remembers it. */
const toldUnstored = new Set<string>();

/**
 * Stores why a pass failed, for `status`, and notifies the webhook of the first such pass.
 * Never rejects.
 */
export async function recordFailure(
  context: Context & DeliveryListener,
  at: number,
  error: unknown,
): Promise<void> {
  const { store, clock } = context;
  const message = storable(messageOf(error));
  const toldHere = toldUnstored.has(store.description);
  // The pass may have failed by running out of time, so this has time of its own.
  const table = new Table(store, clock, clock.now() + TIME_FOR_STORE);
  let mustNotify: boolean;
  let toldBefore = 0;
  try {
    const state = await loadClusterState(table);
    const wasNotified = toldHere || failureSinceLastPass(state)?.told === true;
    toldBefore = state.failure?.toldAt ?? 0;
    mustNotify = !wasNotified && Math.abs(at - toldBefore) >= REPEAT_AFTER;
    const failure = {
      at,
      after: state.lastPass?.at ?? 0,
      error: message,
      told: wasNotified || mustNotify,
      toldAt: mustNotify ? at : toldBefore,
    };
    if (!(await writeFailure(table, state, failure))) return;
    toldUnstored.delete(store.description);
  } catch {
    mustNotify = !toldHere;
    toldUnstored.add(store.description);
  }
  if (!mustNotify) return;
  const { reachedNobody } = await notify(context, [{ text: `Passes fail: ${message}` }], at);
  if (reachedNobody) await markUntold(context, toldBefore).catch(() => {});
}

/** Makes the next pass that fails try the webhook again. */
async function markUntold({ store, clock }: Context, toldAt: number): Promise<void> {
  if (toldUnstored.delete(store.description)) return;
  const table = new Table(store, clock, clock.now() + TIME_FOR_STORE);
  const state = await loadClusterState(table);
  if (state.failure) await writeFailure(table, state, { ...state.failure, told: false, toldAt });
}

/** Adds the notification of a recovery, if the failure before it could not be stored. */
export function withRecovery(
  { store }: Context,
  notifications: Notification[] = [],
): Notification[] {
  const wasTold = toldUnstored.delete(store.description);
  return wasTold && !notifications.some(({ text }) => text === RECOVERY_NOTIFICATION)
    ? [{ text: RECOVERY_NOTIFICATION }, ...notifications]
    : notifications;
}
