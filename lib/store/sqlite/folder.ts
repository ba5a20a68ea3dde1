import { statSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Access, Tell } from '../store.js';
import { createDatabase, Damage, MARKER } from './database.js';

export const FILE_NAME = 'pacer.db';

/** Unlike existsSync, this throws for a folder that may not be read, which is not an empty store. */
const exists = (path: string): boolean => statSync(path, { throwIfNoEntry: false }) !== undefined;

/**
 * Makes sure that the state folder has its SQLite file, and says whether it has. Any command
 * migrates an older Pacer's data, but one that only reads leaves nothing where there was nothing.
 */
export async function prepareFolder(dir: string, access: Access, tell?: Tell): Promise<boolean> {
  const path = join(dir, FILE_NAME);
  // These are looked for first, since another command may be making all three just now.
  const hadStore = exists(join(dir, MARKER));
  const hasLog = exists(`${path}-wal`);
  const hasFile = exists(path);
  if (hasLog && !hasFile) throw new Damage('the file is missing, though its log is there');
  if (hadStore && !hasFile) {
    // An empty store would scale the apps that were paused.
    if (access !== 'restore') throw new Damage('the file is missing');
    await createDatabase(path, []);
    return true;
  }
  if (exists(join(dir, 'data'))) {
    const { takeOverLevelDb } = await import('./migration.js');
    await takeOverLevelDb(dir, path, tell);
    return true;
  }
  if (hasFile) return true;
  if (access === 'read') return false;
  await mkdir(dir, { recursive: true, mode: 0o700 });
  await createDatabase(path, []);
  return true;
}
