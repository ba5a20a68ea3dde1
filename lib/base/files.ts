import { createReadStream } from 'node:fs';
import { open, writeFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { codeOf, messageOf, UsageError } from './errors.js';
import { MIB } from './limits.js';

const CAUSES: Record<string, string> = {
  ENOENT: 'no such file or folder',
  EISDIR: 'it is a folder',
  EACCES: 'permission denied',
};

export const fileFault = (action: 'read' | 'write', path: string, error: unknown): UsageError =>
  new UsageError(`cannot ${action} ${path}: ${CAUSES[codeOf(error) ?? ''] ?? messageOf(error)}`);

/** Reads a user's file as text, without its byte-order mark. A file over `maxBytes` is an error. */
export async function readUserFile(path: string, maxBytes: number): Promise<string> {
  const bytes = await buffer(createReadStream(path, { end: maxBytes })).catch((error) => {
    throw fileFault('read', path, error);
  });
  if (bytes.length > maxBytes) {
    throw new Error(`${path} is over the limit of ${maxBytes / MIB} MiB`);
  }
  // Windows PowerShell writes UTF-16, whose byte-order mark starts with 0xff.
  const isUtf16 = bytes[0] === 0xff;
  return new TextDecoder(isUtf16 ? 'utf-16le' : 'utf-8').decode(bytes);
}

/** Makes what was written to a file or a folder outlast a power failure. */
export async function syncToDisk(path: string): Promise<void> {
  const file = await open(path);
  await file.sync().finally(() => file.close());
}

/** Refuses to write over `source`, the file that the text was made from. */
export async function writeUserFile(path: string, text: string, source?: string): Promise<void> {
  if (source && resolve(source) === resolve(path)) {
    throw new UsageError(`${path} is the input: name another file to write`);
  }
  await writeFile(path, text).catch((error) => {
    throw fileFault('write', path, error);
  });
}
