import { messageOf } from '../../base/errors.js';
import { readUserFile } from '../../base/files.js';
import { LIMITS } from '../../base/limits.js';
import { checkDefinition, definitionsIn } from '../../settings/app-file.js';
import type { Finding } from '../../settings/document.js';
import { type FileScope, readSettingsFile, warningsOn } from '../../settings/settings-file.js';
import { StoredSettings } from '../../settings/stored.js';
import { replaceValues } from '../edit/edits.js';
import { type Conflict, findConflicts } from '../edit/validate.js';
import { readWithFindings } from './read-files.js';

export { readWithFindings };

/** Gives each conflict the line of the file that causes it. */
export function locateConflicts(
  conflicts: readonly Conflict[],
  scopes: readonly FileScope[],
): Finding[] {
  return conflicts.map(({ scope, app, error }) => {
    const written = scopes.find((one) => one.scope === scope);
    const line = written?.entries.find(({ key }) => key === error.key)?.line ?? written?.line ?? 1;
    return { level: 'fault', line, message: `${app}: ${error.message}` };
  });
}

/** Checks a settings file, or Marathon's JSON for apps and pods. It needs no cluster. */
export const checkFile = (text: string, now: number): Finding[] =>
  readWithFindings(text, (document, findings) => {
    const isSettingsFile =
      document.fields(document.field(document.root, 'apps')?.node) !== undefined;
    const definitions = isSettingsFile ? [] : definitionsIn(document);
    for (const definition of definitions) checkDefinition(document, definition, findings, now);
    if (definitions.length > 0) return;

    const scopes = readSettingsFile(document, findings);
    const changes = new Map(
      scopes.map(({ scope, entries }) => [scope, replaceValues(entries)({})]),
    );
    if (findings.length === 0) {
      findings.push(
        ...locateConflicts(findConflicts(new StoredSettings(), changes, [], now), scopes),
      );
    }
    findings.push(...scopes.flatMap(({ entries }) => warningsOn(entries, now)));
  }).findings;

export type CheckedFile = { file: string; findings: Finding[] };

export async function checkFiles(paths: readonly string[], now: number): Promise<CheckedFile[]> {
  const checked: CheckedFile[] = [];
  for (const file of paths) {
    const findings = await readUserFile(file, LIMITS.settingsFileBytes).then(
      (text) => checkFile(text, now),
      (error): Finding[] => {
        // One unreadable file of several must not hide the others' faults.
        if (paths.length === 1) throw error;
        return [{ level: 'fault', line: 1, message: messageOf(error) }];
      },
    );
    checked.push({ file, findings });
  }
  return checked;
}
