import { randomUUID } from 'node:crypto';
import { createReadStream, createWriteStream } from 'node:fs';
import { rename, rm, stat } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { createGunzip, createGzip } from 'node:zlib';
import * as z from 'zod';
import { codeOf, UsageError } from '../base/errors.js';
import { fileFault, syncToDisk } from '../base/files.js';
import { tryJson } from '../base/json.js';
import { LIMITS } from '../base/limits.js';
import type { StoredItem } from './store.js';

/**
 * A backup is gzipped JSON lines: a header, and then one line for each item. Gzip's checksum shows
 * a file that was damaged or cut short.
 */

const VERSION = 1;
/** An item has at most 400 KB, and JSON can write a byte as six characters. */
const LONGEST_LINE = 12 * LIMITS.storedItemBytes;
const ITEMS_A_PAGE = 500;

const headerSchema = z.object({ pacerBackup: z.int(), at: z.iso.datetime() });
export type Header = z.infer<typeof headerSchema>;

const lineSchema = z.object({
  pk: z.string().min(1),
  sk: z.string().min(1),
  format: z.number(),
  body: z.union([
    z.string(),
    z.object({ base64: z.base64() }).transform(({ base64 }) => Buffer.from(base64, 'base64')),
  ]),
  details: z.string().optional(),
  revision: z.string().optional(),
  expiresAt: z.number().optional(),
});

function lineOf(item: StoredItem): string {
  const { body } = item;
  const asText = typeof body === 'string' ? body : { base64: Buffer.from(body).toString('base64') };
  return `${JSON.stringify({ ...item, body: asText })}\n`;
}

/** The file gets its name only when it is complete, so a failure leaves the last backup as it was. */
export async function writeBackup(
  path: string,
  now: number,
  pages: AsyncIterable<StoredItem[]>,
): Promise<void> {
  await refuseOtherFile(path);
  async function* text(): AsyncGenerator<string> {
    yield `${JSON.stringify({ pacerBackup: VERSION, at: new Date(now).toISOString() })}\n`;
    for await (const items of pages) yield items.map(lineOf).join('');
  }
  const draft = `${path}.${randomUUID()}.part`;
  try {
    await pipeline(text, createGzip(), createWriteStream(draft, { mode: 0o600 }));
    await syncToDisk(draft);
    await rename(draft, path);
  } catch (error) {
    await rm(draft, { force: true });
    throw codeOf(error) ? fileFault('write', path, error) : error;
  }
}

/** A slip of the hand must not replace a settings file, or the store itself. */
async function refuseOtherFile(path: string): Promise<void> {
  const found = await stat(path).catch(() => undefined);
  if (!found) return;
  const mayReplace =
    found.isFile() && (found.size === 0 || (await readHeader(path).catch(() => undefined)));
  if (!mayReplace) throw new UsageError(`${path} exists and is not a backup: name another file`);
}

async function* linesIn(path: string): AsyncGenerator<string> {
  const text = createGunzip().setEncoding('utf8');
  // The loop below gets any error, since the pipeline destroys `text` with it.
  pipeline(createReadStream(path), text).catch(() => {});
  let rest = '';
  try {
    for await (const chunk of text) {
      const lines = (rest + chunk).split('\n');
      rest = lines.pop() ?? '';
      if (rest.length > LONGEST_LINE) throw notABackup(path, 'a line is too long');
      yield* lines;
    }
  } catch (error) {
    if (codeOf(error)?.startsWith('Z_')) throw notABackup(path, (error as Error).message);
    throw codeOf(error) ? fileFault('read', path, error) : error;
  }
  if (rest !== '') yield rest;
}

const notABackup = (path: string, why: string): Error =>
  new Error(`${path} is not a whole file from pacer backup (${why})`);

export async function readHeader(path: string): Promise<Header> {
  for await (const line of linesIn(path)) {
    const { data: header } = headerSchema.safeParse(tryJson(line));
    if (!header) break;
    if (header.pacerBackup === VERSION) return header;
    throw new Error(
      `${path} has version ${header.pacerBackup}, and this Pacer knows ${VERSION}: upgrade Pacer`,
    );
  }
  throw notABackup(path, 'it has no header');
}

export async function* readItems(path: string): AsyncGenerator<StoredItem[]> {
  let page: StoredItem[] = [];
  let number = 0;
  for await (const line of linesIn(path)) {
    if (++number === 1) continue;
    const { data: item } = lineSchema.safeParse(tryJson(line));
    if (!item) throw notABackup(path, `line ${number} is not an item`);
    if (page.push(item) === ITEMS_A_PAGE) {
      yield page;
      page = [];
    }
  }
  yield page;
}
