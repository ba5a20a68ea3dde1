import { shorten } from '../../base/text.js';
import { isAPod } from '../../cluster/pods.js';
import { finderFor, matches } from '../../settings/pattern.js';
import type { FileScope } from '../../settings/settings-file.js';
import { CLUSTER, type StoredSettings } from '../../settings/stored.js';
import { type Fault, locateConflicts, warningsInFiles } from '../check/check-file.js';
import type { InFile } from '../check/read-files.js';
import { editResult } from '../look/status.js';
import type { AppOutline } from '../outline.js';
import {
  commit,
  type Editing,
  type OperatorSession,
  openSession,
  preview,
  tryListApps,
} from '../session.js';
import { type CountedEdit, type EditingWithRoom, withCounts } from './edit-counts.js';
import { type Edit, replaceValues } from './edits.js';
import { findConflicts, warnIfStateful, warningsWithoutMarathon } from './validate.js';

type ApplyOptions = {
  /** Patterns of the stored ids that lose their settings unless a file has them. */
  prune?: readonly string[];
  reason?: string;
  dryRun?: boolean;
};

/** The edits that the files ask for, and the settings that they would leave. It stores nothing. */
export function planApply(
  stored: StoredSettings,
  scopes: readonly InFile<FileScope>[],
  {
    prune = [],
    apps = [],
    now,
  }: { prune?: readonly string[]; apps?: readonly AppOutline[]; now: number },
): { edits: Map<string, Edit>; storedAfter: StoredSettings } | { faults: Fault[] } {
  // To prune, we empty the stored scopes first. Those in the files are then filled again.
  const edits = new Map<string, Edit>();
  for (const scope of stored.scopes.keys()) {
    const isPruned = scope !== CLUSTER && prune.some((pattern) => matches(pattern, scope));
    if (isPruned) edits.set(scope, replaceValues([]));
  }
  for (const { scope, entries } of scopes) edits.set(scope, replaceValues(entries));

  const edited = new Map([...edits].map(([scope, edit]) => [scope, edit(stored.get(scope))]));
  const faults = locateConflicts(findConflicts(stored, edited, apps, now), scopes);
  return faults.length > 0 ? { faults } : { edits, storedAfter: stored.with(edited) };
}

/** Stores the files' settings. If they would break any app, it stores none and returns the faults. */
export async function applySettings(
  context: EditingWithRoom,
  scopes: readonly InFile<FileScope>[],
  { prune = [], reason, dryRun = false }: ApplyOptions,
): Promise<CountedEdit | { faults: Fault[] }> {
  const [session, listing] = await Promise.all([openSession(context), tryListApps(context)]);
  const { apps } = listing;
  const { stored, now } = session;

  const plan = planApply(stored, scopes, { prune, apps, now });
  if ('faults' in plan) return plan;

  const { edits, storedAfter } = plan;
  const warnings = await warningsOnFile(context, session, listing, scopes, storedAfter);
  for (const pattern of prune) {
    if (![...edits.keys()].some((scope) => matches(pattern, scope))) {
      warnings.push(`--prune ${pattern} matches no id in the store or in the files`);
    }
  }
  const changes = dryRun ? preview(session, edits) : await commit(session, edits, reason);
  const result = { ...editResult(session, changes, warnings), dryRun };
  return withCounts(result, context, session, storedAfter, apps);
}

export async function warningsOnFile(
  { listPodIds }: Editing,
  session: OperatorSession,
  { apps, fault }: Awaited<ReturnType<typeof tryListApps>>,
  scopes: readonly InFile<FileScope>[],
  storedAfter: StoredSettings,
): Promise<string[]> {
  const { now } = session;
  const warnings = warningsInFiles(scopes, now).map(
    ({ file, line, message }) => `${file}:${line}: ${message}`,
  );
  const named = scopes.map(({ scope }) => scope);
  if (fault) warnings.push(...(await warningsWithoutMarathon(session, named, fault)));
  const appsIn = finderFor(apps ?? []);
  const covered = [...new Set(named.flatMap(appsIn))];
  warnings.push(...covered.flatMap((app) => warnIfStateful(storedAfter, app, now)));
  const handedBack = covered.filter(({ id }) => storedAfter.leaveOf(id)).map(({ id }) => id);
  if (handedBack.length > 0) {
    warnings.push(
      `pacer leave hands back ${shorten(handedBack.join(', '), 400)} whatever these settings say: its --undo ends that`,
    );
  }
  const unmatched = apps ? named.filter((scope) => appsIn(scope).length === 0) : [];
  const podIds = unmatched.length > 0 ? await listPodIds().catch(() => []) : [];
  const podsIn = finderFor(podIds.map((id) => ({ id })));
  warnings.push(...new Set(unmatched.flatMap(podsIn).map(({ id }) => isAPod(id))));
  const unknown = unmatched.filter((scope) => podsIn(scope).length === 0);
  if (unknown.length > 0) {
    warnings.push(`Marathon has no app for ${shorten(unknown.join(', '), 400)}`);
  }
  return warnings;
}
