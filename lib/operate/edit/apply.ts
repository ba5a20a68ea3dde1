import { readUserFile } from '../../base/files.js';
import { LIMITS } from '../../base/limits.js';
import { shorten } from '../../base/text.js';
import type { Finding } from '../../settings/document.js';
import { finderFor } from '../../settings/pattern.js';
import { type FileScope, readSettingsFile, warningsOn } from '../../settings/settings-file.js';
import { CLUSTER, type StoredSettings } from '../../settings/stored.js';
import { locateConflicts, readWithFindings } from '../check/check-file.js';
import { editResult } from '../look/status.js';
import { commit, type OperatorSession, openSession, preview, tryListApps } from '../session.js';
import { type CountedEdit, type EditingWithRoom, withCounts } from './edit-counts.js';
import { type Edit, replaceValues } from './edits.js';
import { findConflicts, warnIfStateful, warningsWithoutMarathon } from './validate.js';

export async function loadSettingsFile(
  path: string,
): Promise<{ scopes: FileScope[]; faults: Finding[] }> {
  const text = await readUserFile(path, LIMITS.settingsFileBytes);
  const { value: scopes = [], findings } = readWithFindings(text, readSettingsFile);
  return { scopes, faults: findings };
}

/** Stores a file's settings. If they would break any app, it stores none and returns the faults. */
export async function applySettings(
  context: EditingWithRoom,
  scopes: readonly FileScope[],
  { prune = false, dryRun = false },
): Promise<CountedEdit | { faults: Finding[] }> {
  const [session, listing] = await Promise.all([openSession(context), tryListApps(context)]);
  const { apps } = listing;
  const { stored, now } = session;

  // To prune, we empty every stored scope first. Those in the file are then filled again.
  const edits = new Map<string, Edit>();
  if (prune) {
    for (const scope of stored.scopes.keys()) {
      if (scope !== CLUSTER) edits.set(scope, replaceValues([]));
    }
  }
  for (const { scope, entries } of scopes) edits.set(scope, replaceValues(entries));

  const edited = new Map([...edits].map(([scope, edit]) => [scope, edit(stored.get(scope))]));
  const faults = locateConflicts(findConflicts(stored, edited, apps ?? [], now), scopes);
  if (faults.length > 0) return { faults };

  const storedAfter = stored.with(edited);
  const warnings = await warningsOnFile(session, listing, scopes, storedAfter);
  const changes = dryRun ? preview(session, edits) : await commit(session, edits);
  const result = { ...editResult(session, changes, warnings), dryRun };
  return withCounts(result, context, session, storedAfter, apps);
}

export async function warningsOnFile(
  session: OperatorSession,
  { apps, fault }: Awaited<ReturnType<typeof tryListApps>>,
  scopes: readonly FileScope[],
  storedAfter: StoredSettings,
): Promise<string[]> {
  const { now } = session;
  const warnings = scopes
    .flatMap(({ entries }) => warningsOn(entries, now))
    .map(({ line, message }) => `line ${line}: ${message}`);
  const named = scopes.map(({ scope }) => scope);
  if (fault) warnings.push(...(await warningsWithoutMarathon(session, named, fault)));
  const appsIn = finderFor(apps ?? []);
  const covered = [...new Set(named.flatMap(appsIn))];
  warnings.push(...covered.flatMap((app) => warnIfStateful(storedAfter, app, now)));
  const unmatched = apps ? named.filter((scope) => appsIn(scope).length === 0) : [];
  if (unmatched.length > 0) {
    warnings.push(`Marathon has no app for ${shorten(unmatched.join(', '), 400)}`);
  }
  return warnings;
}
