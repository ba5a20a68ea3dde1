// Reads the files and folders that a user names into one set of entries.

import { readdir, realpath, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { UsageError } from '../../base/errors.js';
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

const unreadable = (path: string) => (error: unknown) => {
  throw fileFault('read', path, error);
};

/** Hidden names are left out: they are git's, an editor's, or a mounted volume's second copy. */
async function filesBelow(top: string): Promise<string[]> {
  const files: string[] = [];
  const visited = new Set<string>();
  let seen = 0;
  async function visit(folder: string): Promise<void> {
    const real = await realpath(folder);
    if (visited.has(real)) return;
    visited.add(real);
    const names = await readdir(folder).catch(unreadable(folder));
    seen += names.length;
    if (seen > LIMITS.folderEntries) {
      throw new UsageError(`${top} is over the limit of ${LIMITS.folderEntries} files and folders`);
    }
    for (const name of names.filter((one) => !one.startsWith('.')).sort()) {
      const path = join(folder, name);
      // A broken link may stand for a team's folder, so it is an error whatever its name.
      if ((await stat(path).catch(unreadable(path))).isDirectory()) await visit(path);
      else if (/\.(ya?ml|json)$/i.test(name)) files.push(path);
    }
  }
  await visit(top);
  // Taken for "no settings", a failed checkout would prune every app.
  if (files.length === 0) throw new UsageError(`${top} has no .yml, .yaml or .json file`);
  return files;
}

/** Lists each file once, however many of the paths lead to it. */
async function listFiles(paths: readonly string[]): Promise<string[]> {
  const byRealPath = new Map<string, string>();
  for (const path of paths) {
    // What can't be looked at counts as a file, so that reading it names the cause.
    const found = await stat(path).catch(() => undefined);
    for (const file of found?.isDirectory() ? await filesBelow(path) : [path]) {
      const real = await realpath(file).catch(() => file);
      if (!byRealPath.has(real)) byRealPath.set(real, file);
    }
  }
  return [...byRealPath.values()];
}

/** Each file's text by its path, or why it could not be read. */
export type Texts = ReadonlyMap<string, string | Error>;

/** Reads files, and the YAML and JSON files below folders. */
export async function readTexts(paths: readonly string[]): Promise<Texts> {
  const files = await listFiles(paths);
  const texts = new Map<string, string | Error>();
  for (const file of files) {
    const text = await readUserFile(file, LIMITS.settingsFileBytes).catch((error: Error) => {
      // One unreadable file of several must not hide the others' faults.
      if (files.length === 1) throw error;
      return error;
    });
    texts.set(file, text);
  }
  return texts;
}

/** Puts together what `read` finds in each file. An id may stand in only one of them. */
export function joinFiles(
  texts: Texts,
  read: (document: Document, findings: Finding[]) => FileScope[],
): { scopes: InFile<FileScope>[]; findings: InFile<Finding>[] } {
  const scopes = new Map<string, InFile<FileScope>>();
  const all: InFile<Finding>[] = [];
  for (const [file, text] of texts) {
    if (text instanceof Error) {
      all.push({ file, level: 'fault', line: 1, message: text.message });
      continue;
    }
    const { value = [], findings } = readWithFindings(text, read);
    for (const one of value) {
      const first = scopes.get(one.scope);
      if (first) {
        const message = `${one.scope} is already in ${first.file}:${first.line}: keep one`;
        findings.push({ level: 'fault', line: one.line, message });
      } else scopes.set(one.scope, { file, ...one });
    }
    for (const finding of findings) all.push({ file, ...finding });
  }
  return { scopes: [...scopes.values()], findings: all };
}

export async function loadSettingsFiles(paths: readonly string[]): Promise<SettingsFiles> {
  const texts = await readTexts(paths);
  const { scopes, findings } = joinFiles(texts, readSettingsFile);
  return { files: [...texts.keys()], scopes, faults: findings };
}
