// Reads the files and folders that a user names into one set of entries.

import { readdir, realpath, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf, UsageError } from '../../base/errors.js';
import { fileFault, readUserFile } from '../../base/files.js';
import { LIMITS } from '../../base/limits.js';
import { Document, DocumentFault, type Finding } from '../../settings/document.js';
import { type FileScope, readSettingsFile } from '../../settings/settings-file.js';

export type InFile<Value> = Value & { file: string };

/** `scopes` may be used only if there are no `faults`: a faulty file's entries may be missing. */
export type SettingsFiles = {
  files: string[];
  scopes: InFile<FileScope>[];
  faults: InFile<Finding>[];
};

/** Runs `read` on the file's text. A file that can't be parsed is one finding. */
export function readWithFindings<Value>(
  text: string,
  read: (document: Document, findings: Finding[]) => Value,
): { value?: Value; findings: Finding[] } {
  const findings: Finding[] = [];
  try {
    const value = read(new Document(text), findings);
    return { value, findings: findings.sort((a, b) => a.line - b.line) };
  } catch (error) {
    if (!(error instanceof DocumentFault)) throw error;
    return { findings: [{ level: 'fault', line: error.line, message: error.message }] };
  }
}

/** What can't be looked at counts as a file, so that reading it names the cause. */
const isFolder = (path: string): Promise<boolean> =>
  stat(path).then(
    (found) => found.isDirectory(),
    () => false,
  );

/** Hidden names are left out: they are git's, an editor's, or a mounted volume's second copy. */
async function filesBelow(folder: string, visited = new Set<string>()): Promise<string[]> {
  const [real, names] = await Promise.all([realpath(folder), readdir(folder)]).catch((error) => {
    throw fileFault('read', folder, error);
  });
  if (visited.has(real)) return [];
  visited.add(real);
  const files: string[] = [];
  for (const name of names.filter((one) => !one.startsWith('.')).sort()) {
    const path = join(folder, name);
    if (await isFolder(path)) files.push(...(await filesBelow(path, visited)));
    else if (/\.(ya?ml|json)$/i.test(name)) files.push(path);
  }
  return files;
}

/** Lists each file once, however many of the paths lead to it. */
async function listFiles(paths: readonly string[]): Promise<string[]> {
  const byRealPath = new Map<string, string>();
  for (const path of paths) {
    const files = (await isFolder(path)) ? await filesBelow(path) : [path];
    // Taken for "no settings", a failed checkout would prune every app.
    if (files.length === 0) throw new UsageError(`${path} has no .yml, .yaml or .json file`);
    for (const file of files) {
      const real = await realpath(file).catch(() => file);
      if (!byRealPath.has(real)) byRealPath.set(real, file);
    }
  }
  return [...byRealPath.values()];
}

/** Reads files, and the YAML and JSON files below folders. An id may stand in only one of them. */
export async function loadSettingsFiles(
  paths: readonly string[],
  read: (document: Document, findings: Finding[], file: string) => FileScope[] = readSettingsFile,
): Promise<SettingsFiles> {
  const files = await listFiles(paths);
  const scopes = new Map<string, InFile<FileScope>>();
  const faults: InFile<Finding>[] = [];
  for (const file of files) {
    const fault = (line: number, message: string): void =>
      void faults.push({ file, level: 'fault', line, message });
    const text = await readUserFile(file, LIMITS.settingsFileBytes).catch((error) => {
      // One unreadable file of several must not hide the others' faults.
      if (files.length === 1) throw error;
      fault(1, messageOf(error));
    });
    if (text === undefined) continue;
    const { value = [], findings } = readWithFindings(text, (document, found) =>
      read(document, found, file),
    );
    for (const finding of findings) faults.push({ file, ...finding });
    for (const one of value) {
      const first = scopes.get(one.scope);
      if (!first) scopes.set(one.scope, { file, ...one });
      else fault(one.line, `${one.scope} is already in ${first.file}:${first.line}: keep one`);
    }
  }
  return { files, scopes: [...scopes.values()], faults };
}
