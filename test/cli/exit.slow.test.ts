import { existsSync } from 'node:fs';
import { expect, it } from 'vitest';
import { launch, PACER, pacer } from '../support/cli.js';
import { tempDir } from '../support/servers.js';

// On Node 24, about one such run in four hangs if it ends in process.exit().
it('ends every time, also straight after heavy work', async () => {
  const env = { NODE_OPTIONS: '--max-old-space-size=256' };
  for (let round = 0; round < 5; round++) {
    const runs = await Promise.all(Array.from({ length: 4 }, () => pacer('replay /dev/zero', env)));
    expect(runs.map(({ code }) => code)).toEqual([1, 1, 1, 1]);
  }
});

it.skipIf(!existsSync('/dev/full'))('says in one line that the disk is full', async () => {
  const { done } = launch('sh', [
    '-c',
    '"$@" >/dev/full',
    'sh',
    process.execPath,
    PACER,
    'status',
    '--state-dir',
    tempDir(),
  ]);
  expect(await done).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^pacer: cannot write the output: ENOSPC.*\n$/),
  });
});
