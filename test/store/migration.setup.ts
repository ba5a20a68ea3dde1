import { hash } from 'node:crypto';
import { cpSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { clockAhead } from '../support/cli.js';
import { tempDir } from '../support/servers.js';

// Pacer 0.1 wrote the folder in 44 passes, until 20:09 UTC on 3 November 2026. The JSON file is a
// scan of it through that release's dynalite. Neither ever changes.
export const FIXTURE = 'test/store/format-1-folder';
export const TABLE = '000274.ldb';
export const at = (time) => clockAhead(Date.parse(time) - Date.now());

export function oldFolder(dir = tempDir()) {
  cpSync(FIXTURE, dir, { recursive: true });
  return dir;
}

export const filesIn = (dir) =>
  Object.fromEntries(
    readdirSync(dir, { recursive: true, encoding: 'utf8' })
      .filter((name) => statSync(join(dir, name)).isFile())
      .map((name) => [name, hash('sha1', readFileSync(join(dir, name)))]),
  );
