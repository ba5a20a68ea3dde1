import { expect, it } from 'vitest';
import { pacer } from '../support/cli.js';

// On Node 24, about one such run in four hangs if it ends in process.exit().
it('ends every time, also straight after heavy work', async () => {
  const env = { NODE_OPTIONS: '--max-old-space-size=256' };
  for (let round = 0; round < 5; round++) {
    const runs = await Promise.all(Array.from({ length: 4 }, () => pacer('replay /dev/zero', env)));
    expect(runs.map(({ code }) => code)).toEqual([1, 1, 1, 1]);
  }
});
