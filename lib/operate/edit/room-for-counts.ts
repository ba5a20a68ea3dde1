// Whether the cluster has room for the counts that an edit asks for.

import { SECOND } from '../../base/clock.js';
import { groupBy } from '../../base/lists.js';
import { isReadable } from '../../cluster/app.js';
import { readCapacity } from '../../cluster/capacity.js';
import type { Connection } from '../../cluster/cluster.js';
import { Room, type Totals } from '../../room/room.js';

const TIME_FOR_ROOM = 10 * SECOND;

/** Counts with the same `when` compete for the room. */
export type WantedCount = { id: string; to: number; when: string };

export type RoomForCounts = {
  totals: Totals;
  /** For each wanted count in turn, how much of it fits. It is null where that is not known. */
  counts: (number | null)[];
};

export async function roomForCounts(
  { cluster, clock, config }: Connection,
  wanted: readonly WantedCount[],
): Promise<RoomForCounts> {
  if (!config.checkRoom) throw new Error('PACER_CHECK_ROOM is false');
  const deadline = clock.now() + TIME_FOR_ROOM;
  const [capacity, listed] = await Promise.all([
    readCapacity(cluster, deadline),
    cluster.marathon().listApps(deadline),
  ]);
  const apps = new Map(listed.filter(isReadable).map((app) => [app.id, app]));
  const present = new Room(capacity, clock.now());

  const fitting = new Map<WantedCount, number>();
  for (const together of groupBy(wanted, ({ when }) => when).values()) {
    const room = present.clone();
    const changes = together.flatMap((count) => {
      const app = apps.get(count.id);
      return app ? [{ count, app, growth: count.to - app.launched }] : [];
    });
    // Apps that shrink go first, since the others can have what they free.
    for (const { count, app, growth } of changes.sort((a, b) => a.growth - b.growth)) {
      const placement = app.placement();
      if (growth <= 0) {
        for (const task of room.killOrder(placement).slice(0, -growth)) {
          room.release(placement, task);
        }
        fitting.set(count, count.to);
        continue;
      }
      const fit = room.fit(placement, growth);
      if (fit.doubt) continue;
      room.take(placement, fit.count);
      fitting.set(count, app.launched + fit.count);
    }
  }
  return { totals: present.totals(), counts: wanted.map((count) => fitting.get(count) ?? null) };
}
