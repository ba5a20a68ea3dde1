// A backlog is not a load: it shows what the recorded count left undone. An oversized app has none,
// and a replay would take that for no work.

import type { AppSettings } from '../settings/keys.js';
import { EXTERNAL_SIGNALS, scalesOnQueue, unitOf, uses } from '../signals/registry.js';

/** The app's signals that are, or may be, a backlog. */
export const possibleBacklogs = (settings: AppSettings): typeof EXTERNAL_SIGNALS =>
  EXTERNAL_SIGNALS.filter(
    (signal) =>
      uses(settings, signal) &&
      (signal.isQueue?.(settings) ||
        (unitOf(signal, settings) === 'amount' && !signal.isTraffic && !signal.isRate?.(settings))),
  );

/** Why this app's history may hold a backlog in place of a load, if it may. */
export function whyBacklog(settings: AppSettings): string | undefined {
  if (scalesOnQueue(settings))
    return "a queue's length depends on the count, so it can't be replayed";
  const [unsure] = possibleBacklogs(settings);
  return (
    unsure &&
    `its ${unsure.name} query is not a sum of rates, so it may be a backlog, which depends on the count`
  );
}
