import { expect, it } from 'vitest';
import { launch, PACER } from '../support/cli.js';
import { HTTP_APP, startCluster } from '../support/cluster.js';
import { describeWith } from '../support/needs.js';

describeWith(['script'], 'status on a terminal of 80 columns', () => {
  it.each(['/shop/web', `/${'long-'.repeat(15)}name`])('gives %s one line', async (id) => {
    const cluster = await startCluster();
    for (let index = 0; index < 5; index++) await cluster.addApp(`${id}-${index}`, HTTP_APP);
    await cluster.addApp('/typo', { PACER_MAX: 'x' });
    await cluster.run();
    const command = `stty cols 80; '${process.execPath}' '${PACER}' status`;
    const env = { ...cluster.env, NO_COLOR: '1' };
    const { stdout } = await launch('script', ['-qec', command, '/dev/null'], { env }).done;
    const [, troubled, quiet] = stdout.split('\r\n\r\n').map((part) => part.split('\r\n'));
    expect(troubled[1]).toMatch(/^\/typo .* failed ! /);
    expect(quiet.slice(1)).toEqual(Array(5).fill(expect.stringMatching(/^\/.* held/)));
    expect(Math.max(...[...troubled, ...quiet].map(({ length }) => length))).toBeLessThan(81);
  });
});
