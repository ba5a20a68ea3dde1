import { DAY } from '../../base/clock.js';
import { replayApp } from '../../replay/app.js';
import { loadPasses } from '../../store/history.js';
import type { AppRecord } from '../../store/records.js';
import type { OperatorSession } from '../session.js';

/** The count that Pacer would have left after each pass in shadow, by the pass's time. */
export type WouldRun = ReadonlyMap<number, number>;

/** A replay starts from the recorded count, and takes a while to reach its own. */
const LEAD_IN = DAY;

/** Replays an app that is in shadow. It gives nothing for any other, or if that can't be done. */
export async function readWouldRun(
  { table, now }: OperatorSession,
  id: string,
  since: number,
  record: AppRecord | undefined,
): Promise<WouldRun | undefined> {
  if (record?.settings?.shadow !== 'true') return undefined;
  const history = await loadPasses(table, id, since - LEAD_IN, record);
  const { passes, replayed } = replayApp(history, record, [], now);
  if (!replayed) return undefined;
  return new Map(
    passes.flatMap(({ at, period }, index) => (period?.shadow ? [[at, replayed[index] ?? 0]] : [])),
  );
}
