import { messageOf } from '../errors.js';
import { failureSinceLastPass, loadClusterState, writeFailure } from '../store/cluster-state.js';
import type { Table } from '../store/table.js';
import type { Context } from './context.js';
import { announce } from './webhook.js';

/** Keeps why a pass failed, for `status`, and tells the webhook of the first such pass. Never rejects. */
export async function recordFailure(context: Context, table: Table, at: number, error: unknown): Promise<void> {
  try {
    const state = await loadClusterState(table);
    const isStored = await writeFailure(table, state, { at, error: messageOf(error) });
    if (isStored && !failureSinceLastPass(state))
      await announce(context, [`Passes fail, and nothing is being scaled: ${messageOf(error)}`]);
  } catch {
    // Without the store there is no telling it once, and the pass's own error says more.
  }
}
