import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { createDatabase, Damage } from './database.js';

export const FILE_NAME = 'pacer.db';

/**
 * Makes sure that the state folder has its SQLite file, and says whether it has. A command that
 * only reads leaves nothing behind where there was nothing.
 */
export async function prepareFolder(dir: string, access: 'read' | 'write'): Promise<boolean> {
  const path = join(dir, FILE_NAME);
  // The log is looked for first, since another command may be making both files just now.
  const hasLog = existsSync(`${path}-wal`);
  if (existsSync(path)) return true;
  if (hasLog) throw new Damage('the file is missing, though its log is there');
  if (access === 'read') return false;
  await mkdir(dir, { recursive: true, mode: 0o700 });
  await createDatabase(path, []);
  return true;
}
