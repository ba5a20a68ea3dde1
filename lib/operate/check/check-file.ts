import { groupBy } from '../../base/lists.js';
import { checkDefinition, definitionsIn } from '../../settings/app-file.js';
import type { Finding } from '../../settings/document.js';
import { type FileScope, readSettingsFile, warningsOn } from '../../settings/settings-file.js';
import { StoredSettings } from '../../settings/stored.js';
import { replaceValues } from '../edit/edits.js';
import { type Conflict, findConflicts } from '../edit/validate.js';
import { type InFile, joinFiles, readTexts, type Texts } from './read-files.js';

/** A fault has no place if it comes from removing an id that is in no file. */
export type Fault = InFile<Finding> | { message: string };

/** Gives each conflict the file and the line that cause it. */
export function locateConflicts(
  conflicts: readonly Conflict[],
  scopes: readonly InFile<FileScope>[],
): Fault[] {
  const byId = new Map(scopes.map((one) => [one.scope, one]));
  const located = conflicts.map(({ scope, app, error }) => {
    const written = byId.get(scope);
    const entry = written?.entries.find(({ key }) => key === error.key);
    return { scope, written, entry, message: `${app}: ${error.message}` };
  });
  // Each pattern that covers an app has its conflict too, perhaps in another team's file.
  const explained = new Set(located.filter(({ entry }) => entry).map(({ message }) => message));
  return located
    .filter(({ entry, message }) => entry || !explained.has(message))
    .map(({ scope, written, entry, message }) =>
      written
        ? { file: written.file, level: 'fault', line: (entry ?? written).line, message }
        : { message: `without the settings of ${scope}, ${message}` },
    );
}

export const warningsInFiles = (
  scopes: readonly InFile<FileScope>[],
  now: number,
): InFile<Finding>[] =>
  scopes.flatMap(({ file, entries }) => warningsOn(entries, now).map((one) => ({ file, ...one })));

export type CheckedFile = { file: string; findings: Finding[] };

/**
 * Checks settings files as one set, as `apply` takes them, and Marathon's JSON for apps and pods.
 * It needs no cluster.
 */
export function checkTexts(texts: Texts, now: number): CheckedFile[] {
  const { scopes, findings } = joinFiles(texts, (document, found) => {
    const isSettingsFile =
      document.fields(document.field(document.root, 'apps')?.node) !== undefined;
    const definitions = isSettingsFile ? [] : definitionsIn(document);
    for (const definition of definitions) checkDefinition(document, definition, found, now);
    return definitions.length > 0 ? [] : readSettingsFile(document, found);
  });

  // What is left of a faulty file could clash in ways that the whole file does not.
  const faulty = new Set(findings.map(({ file }) => file));
  const whole = scopes.filter(({ file }) => !faulty.has(file));
  const changes = new Map(whole.map(({ scope, entries }) => [scope, replaceValues(entries)({})]));
  const conflicts = locateConflicts(findConflicts(new StoredSettings(), changes, [], now), whole);

  const byFile = groupBy(
    [...findings, ...conflicts.filter((one) => 'file' in one), ...warningsInFiles(scopes, now)],
    ({ file }) => file,
  );
  return [...texts.keys()].map((file) => ({
    file,
    findings: (byFile.get(file) ?? []).sort((a, b) => a.line - b.line),
  }));
}

export const checkFiles = async (paths: readonly string[], now: number): Promise<CheckedFile[]> =>
  checkTexts(await readTexts(paths), now);
