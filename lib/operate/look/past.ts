import { timeSpan } from '../../base/format.js';
import { CLUSTER } from '../../settings/stored.js';
import { type Change, HISTORY_KEPT, type History, loadHistory } from '../../store/history.js';
import { NewerFormat } from '../../store/item.js';
import { type AppRecord, Records } from '../../store/records.js';
import type { Context } from '../../store/table.js';
import { type OperatorSession, openSession } from '../session.js';
import { storeStatus } from './status.js';

/** What the store knows of one app, back to `since`. */
export async function readPast(
  { table }: OperatorSession,
  id: string,
  since: number,
): Promise<History & { record?: AppRecord }> {
  const record = (await Records.load(table, [id])).get(id);
  if (record instanceof NewerFormat) throw record;
  return { ...(await loadHistory(table, id, since, record?.points ?? [])), record };
}

/** An app's history over the last `span`. If there is none, the error names the store. */
export async function readHistory(
  context: Context,
  id: string,
  span = HISTORY_KEPT,
): Promise<History> {
  const session = await openSession(context);
  const { points, changes } = await readPast(session, id, session.now - span);
  // A pause of the whole cluster shows in every id's history, even in that of a mistyped id.
  const isOwn = (change: Change): boolean => change.kind !== 'settings' || change.scope !== CLUSTER;
  if (points.length > 0 || changes.some(isOwn)) return { points, changes };

  const { store, lastPassAt } = storeStatus(session);
  const neverUsed = lastPassAt ? '' : ', and has seen no pass';
  throw new Error(`${store} has no history of ${id} in the last ${timeSpan(span)}${neverUsed}`);
}
