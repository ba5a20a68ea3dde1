import { expect, it } from 'vitest';
import { leaveThroughCrash } from './leaving.js';
import { playScene } from './scene.js';

it.each([0, 1, 2, 3, 4, 5])('every app leaves if pass %i crashes at any write', async (minute) => {
  // Each write gets its turn, until the pass has too few to crash. Seeds take the versions in turn.
  for (let writes = 0, crashes = 1; crashes > 0; writes++) {
    const result = await playScene([['leave', leaveThroughCrash(minute, writes)]], writes + minute);
    expect(result.violations, `after ${writes} writes`).toEqual([]);
    crashes = result.crashes;
    if (writes < 4) expect(crashes).toBe(1);
  }
});
