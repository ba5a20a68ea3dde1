import { writeFileSync } from 'node:fs';
import { tempDir } from '../support/servers.js';

export function traceFile(loads, name = 'trace.csv') {
  const path = `${tempDir()}/${name}`;
  writeFileSync(
    path,
    loads.map((load, minute) => `${1_772_409_600 + 60 * minute},${load}`).join('\n'),
  );
  return path;
}
export const STEP = [70, 70, 120, 120, 120, 120, 120];
