import { deflateSync, inflateSync } from 'node:zlib';
import { DAY } from '../base/clock.js';
import { LIMITS } from '../base/limits.js';
import { type Season, seasonSchema } from '../decision/policies/season.js';
import type { Seasons } from '../decision/policies/seasonal.js';
import { bytesOf, type Item, type ItemToWrite, isNewer } from './item.js';
import type { Key } from './store.js';
import type { Table } from './table.js';

const KEPT_FOR = 30 * DAY;
const PREFIX = 'season#';
/** Far more than a season takes as JSON. */
const MAX_INFLATED_BYTES = 256 * 1024;

const seasonKey = (id: string, signal: string): Key => ({ pk: PREFIX + id, sk: signal });

export const seasonItem = (
  id: string,
  signal: string,
  season: Season,
  now: number,
): ItemToWrite => ({
  ...seasonKey(id, signal),
  body: deflateSync(JSON.stringify(season)),
  expiresAt: now + KEPT_FOR,
});

/** A damaged season counts as absent, and is learnt again. */
function seasonIn(item: Item): Season | undefined {
  // Expiry is ignored, or one pass with a clock a month ahead would replace what was learnt.
  const bytes = bytesOf({ ...item, expired: false });
  if (!bytes) return undefined;
  try {
    const json = inflateSync(bytes, { maxOutputLength: MAX_INFLATED_BYTES }).toString();
    return seasonSchema.parse(JSON.parse(json));
  } catch {
    return undefined;
  }
}

/**
 * Reads the seasons of these apps' signals, by app. An app is left out if its seasons must not be
 * written: a newer Pacer wrote one, or its id fits no key.
 */
export async function loadSeasons(
  table: Table,
  apps: readonly { id: string; signals: string[] }[],
): Promise<Map<string, Seasons>> {
  const fitting = apps.filter(({ id }) => id.length <= LIMITS.idLength);
  const keys = fitting.flatMap(({ id, signals }) => signals.map((signal) => seasonKey(id, signal)));
  const seasons = new Map<string, Seasons>(fitting.map(({ id }) => [id, {}]));
  for (const item of await table.getMany(keys)) {
    const id = item.pk.slice(PREFIX.length);
    if (isNewer(item)) seasons.delete(id);
    const others = seasons.get(id);
    const season = others && seasonIn(item);
    if (season) seasons.set(id, { ...others, [item.sk]: season });
  }
  return seasons;
}
