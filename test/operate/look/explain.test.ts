import { expect, it } from 'vitest';
import { HTTP_APP, startCluster } from '../../support/cluster.js';

const CALM = 'It wants no more tasks now.';

it.each([
  [16, 40, {}, `${CALM} It could grow by 6: the limit is CPUs.`],
  [10, 40, {}, `${CALM} It could not grow: the limit is CPUs.`],
  [16, 14, {}, `${CALM} It could grow by 4, to its max.`],
  [16, 10, {}, 'Its max leaves it no room to grow.'],
  [
    16,
    40,
    { constraints: [['hostname', 'MAX_PER', '12']] },
    `${CALM} It could grow by 2: the limit is hostname:MAX_PER:12.`,
  ],
])(
  'says how far 10 tasks at target could grow on %i CPUs with max=%i',
  async (cpus, max, fields, line) => {
    const cluster = await startCluster({ agents: [{ cpus }] });
    await cluster.addApp('/web', { ...HTTP_APP, PACER_MAX: String(max) }, { cpus: 1, ...fields });
    const { room } = (await cluster.pacer('explain /web --json')).json();
    expect(room.at(-1)).toBe(line);
  },
);
