// The apps that passes have let go of. The request is in the settings, which only people may write,
// so its outcome has an item of its own.

import type { ItemToWrite } from './item.js';
import type { Table } from './table.js';

const PARTITION = 'left';

/** The key says all that Pacer reads, so that a damaged body can't make it take an app again. */
export const leftItem = (id: string, askedAt: number, at: number): ItemToWrite => ({
  pk: PARTITION,
  sk: `${askedAt}#${id}`,
  body: { at },
});

/** For each app, when the latest request that it left on was made. */
export async function loadLeft(table: Table): Promise<Map<string, number>> {
  const left = new Map<string, number>();
  for (const { sk } of await table.query(PARTITION)) {
    const [, askedAt, id] = /^(\d+)#(.+)$/.exec(sk) ?? [];
    if (id) left.set(id, Math.max(Number(askedAt), left.get(id) ?? 0));
  }
  return left;
}
