import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { checkTexts } from '../../lib/operate/check/check-file.js';
import { tempDir } from './servers.js';

/** What `pacer check` finds in one file with this text. */
export const checkFile = (text, now) =>
  checkTexts(new Map([['pacer.yml', text]]), now).flatMap(({ findings }) =>
    findings.map(({ level, line, message }) => ({ level, line, message })),
  );

/** Writes texts by their paths, into a new folder unless one is given. */
export function folderWith(files, folder = tempDir()) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}
