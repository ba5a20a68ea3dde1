// Gathers what a pass has to tell, with what the last one could not deliver.

import type { AppReport } from '../../decision/report.js';
import type { Trouble } from '../../decision/trouble.js';
import type { OutageHold } from '../../decision/types.js';
import { teamOf } from '../../settings/keys.js';
import { type ClusterState, failureSinceLastPass } from '../../store/cluster-state.js';
import type { Records } from '../../store/records.js';
import type { ScaleRequest } from '../request.js';
import {
  type Audience,
  type Notification,
  notificationsFor,
  OUTAGE_NOTIFICATION,
  RECOVERY_NOTIFICATION,
} from './notifications.js';

/** This also marks the undelivered troubles in `records`, so call it before the pass is recorded. */
export function announce(
  request: ScaleRequest,
  reports: readonly AppReport[],
  records: Records,
  state: ClusterState,
  outage: { hold?: OutageHold; isNew?: boolean },
): { notifications: Notification[]; untold: Map<string, Trouble[]> } {
  const { undelivered } = state.delivery ?? {};
  for (const [id, troubles] of Object.entries(undelivered?.troubles ?? {})) {
    const record = records.readable(id);
    if (record && record.at === undelivered?.at) record.untold = troubles;
  }
  const { lines, untold } = notificationsFor(
    reports,
    (id) => records.readable(id),
    request.times.startedAt,
    audienceOf(request),
  );

  const isOutageUntold = undelivered?.outage && undelivered.at === state.lastPass?.at;
  const notifications = [
    ...(failureSinceLastPass(state)?.told ? [{ text: RECOVERY_NOTIFICATION }] : []),
    ...(outage.isNew || (outage.hold && isOutageUntold)
      ? [{ text: OUTAGE_NOTIFICATION, isRepeat: !outage.isNew }]
      : []),
    ...lines,
  ];
  return { notifications, untold };
}

export const announceScalings = (
  request: ScaleRequest,
  reports: readonly AppReport[],
): Notification[] =>
  notificationsFor(
    reports.filter(({ outcome }) => outcome === 'scaled'),
    () => undefined,
    request.times.startedAt,
    audienceOf(request),
  ).lines;

function audienceOf({ apps, teamsOfFailed, teamsWithWebhooks }: ScaleRequest): Audience {
  const settingsOf = new Map(apps.map(({ id, settings }) => [id, settings]));
  return { teamsWithWebhooks, teamOf: (id) => teamsOfFailed[id] ?? teamOf(id, settingsOf.get(id)) };
}
