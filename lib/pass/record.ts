import { NewerFormat } from '../store/item.js';
import type { AppRecord, Records } from '../store/records.js';
import type { Result } from './carry-out.js';
import type { Scaling } from './scale.js';

/** What to keep of each app for the next pass. */
export function recordsOf({ request }: Scaling, records: Records, results: readonly Result[]): AppRecord[] {
  const at = request.times.startedAt;
  const decided = results.map(({ plan: { decision }, report, unsettled }) => ({
    at,
    report,
    state: report.outcome === 'scaled' ? decision.stateIfOrdered : decision.state,
    unsettled: unsettled ? decision.stateIfOrdered : undefined,
  }));
  const failed = request.failed.flatMap((report) => {
    const previous = records.get(report.id);
    const unmanaged = report.reasons.some(({ code }) => code === 'not-managed');
    return unmanaged || previous instanceof NewerFormat ? [] : [{ state: {}, ...previous, at, report }];
  });
  return [...decided, ...failed];
}
