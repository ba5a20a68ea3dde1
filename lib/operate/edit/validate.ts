import { isAPod } from '../../cluster/pods.js';
import { noSuchApp, suggestApp } from '../../collect/managed-apps.js';
import { InvalidSettings } from '../../settings/entry.js';
import { checkFit, statefulWarning } from '../../settings/fit.js';
import { finderFor, matches } from '../../settings/pattern.js';
import { CLUSTER, type Labelled, type Stored, type StoredSettings } from '../../settings/stored.js';
import { StoreError } from '../../store/store.js';
import type { AppOutline } from '../outline.js';
import { type Editing, type OperatorSession, recordedIds } from '../session.js';

export type Conflict = { scope: string; app: string; error: InvalidSettings; at: number };

export function faultOf(
  settings: StoredSettings,
  app: AppOutline | Labelled,
  now: number,
): InvalidSettings | undefined {
  try {
    const resolved = settings.resolve(app, now);
    if (resolved && 'ports' in app) checkFit(resolved, app);
    return undefined;
  } catch (error) {
    if (error instanceof InvalidSettings) return error;
    // Another scope's damaged item must not block this change.
    if (error instanceof StoreError) return undefined;
    throw error;
  }
}

/**
 * The faults that these changes would bring in, now or once a timed setting has run out.
 * A scope that matches no app is judged as if it were an app without labels.
 */
export function findConflicts(
  current: StoredSettings,
  changes: ReadonlyMap<string, Stored>,
  apps: readonly AppOutline[],
  now: number,
): Conflict[] {
  const changed = current.with(changes);
  const appsIn = finderFor(apps);

  return [...changes.keys()]
    .filter((scope) => scope !== CLUSTER)
    .flatMap((scope) => {
      const matching = appsIn(scope);
      for (const app of matching.length > 0 ? matching : [{ id: scope, labels: {} }]) {
        const expiries = changed.expiriesOf(app.id, now).sort((a, b) => a - b);
        for (const moment of new Set([now, ...expiries])) {
          const error = faultOf(changed, app, moment);
          // An app that is already broken in the same way must not block other changes.
          if (error && error.message !== faultOf(current, app, moment)?.message) {
            return [{ scope, app: app.id, error, at: moment }];
          }
        }
      }
      return [];
    });
}

/** Says that the scope matches no app. Undefined if it does, or if the apps could not be listed. */
export async function whyNoApp(
  { listPodIds }: Pick<Editing, 'listPodIds'>,
  scope: string,
  apps: readonly AppOutline[] | undefined,
): Promise<string | undefined> {
  const ids = apps?.map(({ id }) => id);
  if (!ids || ids.some((id) => matches(scope, id))) return undefined;
  const pod = (await listPodIds().catch(() => [])).find((id) => matches(scope, id));
  return pod ? isAPod(pod) : noSuchApp(scope, ids);
}

/** Says that the scope matches none of the apps that passes have `seen`, and which one is near. */
export function whyNotSeen(scope: string, seen: readonly string[]): string | undefined {
  if (seen.some((id) => matches(scope, id))) return undefined;
  return `no pass has seen an app that ${scope} matches${suggestApp(scope, seen)}`;
}

const MAX_UNSEEN = 5;

/** What can be said of edits to these scopes while Marathon's apps can't be listed. */
export async function warningsWithoutMarathon(
  session: OperatorSession,
  scopes: readonly string[],
  fault: string,
): Promise<string[]> {
  // The records only give a hint, so failing to read them must not fail an edit.
  const seen = await recordedIds(session).catch(() => []);
  const seenIn = finderFor(seen.map((id) => ({ id })));
  const unseen = seen.length > 0 ? scopes.filter((scope) => seenIn(scope).length === 0) : [];
  return [
    ...unseen.slice(0, MAX_UNSEEN).flatMap((scope) => whyNotSeen(scope, seen) ?? []),
    `this was not checked against the apps' labels (${fault})`,
  ];
}

/** Says what the settings mean for a stateful app. Faulty ones are reported elsewhere. */
export function warnIfStateful(
  settings: StoredSettings,
  app: Labelled & { stateful?: string; hostVolume?: string; instances?: number },
  now: number,
): string[] {
  try {
    const resolved = app.stateful || app.hostVolume ? settings.resolve(app, now) : undefined;
    const warning = resolved && statefulWarning(resolved, app);
    return warning ? [`${app.id} ${warning}`] : [];
  } catch (error) {
    if (error instanceof InvalidSettings || error instanceof StoreError) return [];
    throw error;
  }
}
