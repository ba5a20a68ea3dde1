import { MINUTE } from '../../base/clock.js';
import { messageOf } from '../../base/errors.js';
import { failureSinceLastPass } from '../../store/cluster-state.js';
import { findDamagedItems } from '../../store/inspect.js';
import { StoreError } from '../../store/store.js';
import type { OperatorSession } from '../session.js';
import type { Check } from './check.js';

const name = 'stored items';
const TIME_TO_VERIFY = 10 * MINUTE;

/** What a pass would find wrong in the store. */
export async function checkStoredItems({
  store,
  clock,
  table,
  stored,
  state,
}: OperatorSession): Promise<Check[]> {
  const checks = [...stored.scopes.values()]
    .filter((settings) => settings instanceof Error)
    .map(({ message }): Check => ({ name, level: 'fault', detail: message }));
  try {
    await store.verify?.({ clock, deadline: clock.now() + TIME_TO_VERIFY });
    for (const { pk, sk } of await findDamagedItems(table)) {
      const detail = `stored item ${pk}/${sk} is damaged: passes do without it, and replace it when they next write it`;
      checks.push({ name, level: 'warning', detail });
    }
  } catch (error) {
    if (!(error instanceof StoreError)) throw error;
    checks.push({ name, level: 'fault', detail: messageOf(error) });
  }
  const failure = failureSinceLastPass(state);
  if (failure) {
    checks.push({ name: 'last pass', level: 'warning', detail: `it failed: ${failure.error}` });
  }
  return checks;
}
