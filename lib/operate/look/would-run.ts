import { DAY, HOUR } from '../../base/clock.js';
import { replayApp } from '../../replay/app.js';
import { loadPasses } from '../../store/history.js';
import type { AppRecord } from '../../store/records.js';
import type { OperatorSession } from '../session.js';

/** The count that Pacer would have left after each pass in shadow, by the pass's time. */
export type WouldRun = ReadonlyMap<number, number>;

/** A replay starts from the recorded count, and takes a while to reach its own. */
const LEAD_IN = DAY;
/** A replay looks ahead to the tasks that were warming, so its latest counts can still change. */
const UNSETTLED = HOUR;
const MOST_KEPT = 20;

type Kept = { readAt: number; counts: Map<number, number> };

/**
 * Returns a function that replays the last `span` of an app in shadow. It gives nothing for any
 * other app, or if that can't be done. A month's replay would hold up a pass for a second at each
 * refresh of a page, so the counts are kept, and only the latest are worked out again.
 */
export function wouldRunReader(): (
  session: OperatorSession,
  span: number,
  record: AppRecord | undefined,
) => Promise<WouldRun | undefined> {
  const kept = new Map<string, Kept>();
  return async (session, span, record) => {
    if (record?.settings?.shadow !== 'true') return undefined;
    const { now } = session;
    const key = JSON.stringify([record.report.id, span, record.lastingSettings ?? record.settings]);
    const { readAt, counts }: Kept = kept.get(key) ?? { readAt: 0, counts: new Map() };
    const since = Math.max(now - span, Math.min(now, readAt) - UNSETTLED);
    for (const [at, count] of await replaySince(session, since, record)) counts.set(at, count);
    for (const at of counts.keys()) if (at < now - span) counts.delete(at);

    // A map keeps its order, so the first key is the one that was read longest ago.
    kept.delete(key);
    kept.set(key, { readAt: now, counts });
    if (kept.size > MOST_KEPT) kept.delete([...kept.keys()][0] as string);
    return counts.size > 0 ? counts : undefined;
  };
}

async function replaySince(
  { table, now }: OperatorSession,
  since: number,
  record: AppRecord,
): Promise<[at: number, count: number][]> {
  const history = await loadPasses(table, record.report.id, since - LEAD_IN, record);
  const { passes, replayed } = replayApp(history, record, [], now);
  if (!replayed) return [];
  return passes.flatMap(({ at, period }, index) =>
    period?.shadow && at >= since ? [[at, replayed[index] ?? 0]] : [],
  );
}
