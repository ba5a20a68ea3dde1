// Judges `up_window`, and knows what ceilings and `fallback` allow.
import { TARGET } from './signals.js';
import { MINUTE } from './world.js';

export function isWithin(hours, at) {
  const minute = Math.floor(at / MINUTE) % 1440;
  return hours !== undefined && minute >= hours.from && minute < hours.to;
}

/** Whether the app's count was last set while its ceiling was zero. */
export const wasSentToSleep = ({ ceiling, floor, version }) =>
  ceiling?.max === 0 &&
  isWithin(ceiling, Date.parse(version)) &&
  !isWithin(floor, Date.parse(version));

export function noteSleep(court, app) {
  if (app.instances === 0 && wasSentToSleep(app)) court.asleep.add(app.id);
  if (app.instances > 0 && app.soundIds.length > 0) court.asleep.delete(app.id);
}

export function noteExpiredMax(court, app) {
  if (app.instances <= app.max) court.expiredMax.delete(app.id);
  else if (app.expiredMax) court.expiredMax.set(app.id, app.expiredMax);
  app.expiredMax ??= court.expiredMax.get(app.id);
}

export const lacksSource = (witness, app) => app.fallback > 0 && !witness.values.has(app.id);

/** The count up to which an app may grow whatever its load. */
export const floorOf = (witness, app) =>
  Math.max(app.min, lacksSource(witness, app) ? app.fallback : 0);

export function judgeUpWindow(witness) {
  const { court, listed, startedAt } = witness;
  for (const [id, count] of witness.orders) {
    const app = listed.get(id);
    if (
      app?.shownBy !== 'total' ||
      !app.upWindow ||
      count <= Math.max(app.instances, floorOf(witness, app))
    ) {
      continue;
    }
    const neededNoMore = (other) =>
      other.recorded &&
      startedAt - other.startedAt < app.upWindow &&
      other.values.get(id) <
        TARGET * Math.min(other.listed.get(id)?.soundIds.length, other.listed.get(id)?.instances);
    // After a scale-out, the wait is not repeated until a pass needs no more.
    const hasGrown = (other) =>
      other !== witness && other.orders.get(id) > other.listed.get(id)?.instances;
    const sinceGrowth = court.witnesses.slice(Math.max(0, court.witnesses.findLastIndex(hasGrown)));
    // A count that a deploy lowered is restored at once.
    if (
      court.witnesses.some(
        (other) =>
          other.listed.get(id)?.instances >= count && other.listed.get(id).release !== app.release,
      )
    )
      continue;
    court.require(
      !sinceGrowth.some(neededNoMore),
      'no scale-out before its up_window',
      `${id} ${app.instances} -> ${count}`,
    );
  }
}
