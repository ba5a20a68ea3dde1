import { POLICIES } from '../../decision/policies/registry.js';
import { type Seasons, seasonsToFile } from '../../decision/policies/seasonal.js';
import { isExternal } from '../../signals/reading.js';
import { hashOf } from '../../signals/snapshots.js';
import type { ItemToWrite } from '../../store/item.js';
import { loadSeasons, seasonItem } from '../../store/seasons.js';
import type { DecidedApp } from '../decide-all.js';
import type { ScaleContext } from '../request.js';

/** Only the apps whose policy uses seasons cost a read. */
export const seasonsForPass = ({ table, request }: ScaleContext): Promise<Map<string, Seasons>> =>
  loadSeasons(
    table,
    request.apps
      .filter(({ settings }) => POLICIES[settings.policy].usesSeasons)
      .map(({ id, readings }) => ({
        id,
        signals: readings
          .filter((reading) => !isExternal(reading) && reading.followsLoad)
          .map(({ name }) => name),
      })),
  );

/** The app's seasons that are due to be written. */
export function seasonItems(
  { request }: ScaleContext,
  { app, state, seasons }: DecidedApp,
): ItemToWrite[] {
  const now = request.times.startedAt;
  if (!seasons) return [];
  return Object.entries(seasonsToFile(state, seasons, hashOf(app.id)) ?? {})
    .filter(([signal]) => app.readings.some(({ name }) => name === signal))
    .map(([signal, season]) => seasonItem(app.id, signal, season, now));
}
