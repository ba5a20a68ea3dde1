import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { codeOf, messageOf, UsageError } from './errors.js';
import { MIB } from './limits.js';

const CAUSES: Record<string, string> = {
  ENOENT: 'no such file',
  EISDIR: 'it is a folder',
  EACCES: 'permission denied',
};

/** A user's file as text, without its byte-order mark. Reads no more than `maxBytes` of it. */
export async function readUserFile(path: string, maxBytes: number): Promise<string> {
  const bytes = await buffer(createReadStream(path, { end: maxBytes })).catch((error) => {
    throw new UsageError(`cannot read ${path}: ${CAUSES[codeOf(error) ?? ''] ?? messageOf(error)}`);
  });
  if (bytes.length > maxBytes) throw new Error(`${path} is over the limit of ${maxBytes / MIB} MiB`);
  return new TextDecoder(bytes[0] === 0xff ? 'utf-16le' : 'utf-8').decode(bytes);
}
