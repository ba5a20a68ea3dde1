// The counts that apps are known to need soon, from what the passes have recorded.

import { MINUTE, minuteOf } from '../base/clock.js';
import { ceil } from '../decision/load.js';
import { recurringAt } from '../decision/policies/season.js';
import type { Seasons } from '../decision/policies/seasonal.js';
import type { ReasonCode } from '../decision/reasons.js';
import { mostInstances } from '../decision/rules/bounds.js';
import { scheduledFloor, scheduleEdges } from '../decision/rules/schedule.js';
import { type AppSettings, KEYS, SETTINGS } from '../settings/keys.js';
import { withDefaults } from '../settings/typed.js';
import type { AppRecord } from '../store/records.js';
import { loadSeasons } from '../store/seasons.js';
import type { Table } from '../store/table.js';

export type AppOutlook = { record: AppRecord; settings: AppSettings; seasons?: Seasons };

export type Expectation = { id: string; count: number; cause: 'room' | 'schedule' | 'season' };

const HELD_FOR_ROOM: ReasonCode[] = ['cluster-full', 'constraint', 'giving-way'];
const USED_KEYS = KEYS.filter((key) =>
  ['min', 'max', 'offset', 'schedule', 'policy', 'paused', 'shadow', 'per_agent'].includes(key),
);
/** A smaller rise, in instances, is noise. */
const LEAST_RISE = 0.5;

/** The apps that the passes may scale out. Nobody would order instances for any other. */
export async function loadOutlooks(
  table: Table,
  records: readonly AppRecord[],
): Promise<AppOutlook[]> {
  const apps = records.flatMap((record) => {
    const settings = settingsOf(record);
    const isStopped = record.report.reasons.some(({ code }) => code === 'suspended');
    return settings && mayGrow(settings) && !isStopped ? [{ record, settings }] : [];
  });
  const seasons = await loadSeasons(
    table,
    apps
      .filter(({ settings }) => settings.policy === 'seasonal')
      .map(({ record: { report } }) => ({
        id: report.id,
        signals: report.signals.map(({ name }) => name),
      })),
  );
  return apps.map((app) => ({ ...app, seasons: seasons.get(app.record.report.id) }));
}

const mayGrow = ({ shadow, paused, max, per_agent }: AppSettings): boolean =>
  max !== undefined && !per_agent && !shadow && (paused === false || paused === 'in');

/** Settings that can't be read are that app's trouble, and not the pool's. */
function settingsOf({ settings, report }: AppRecord): AppSettings | undefined {
  if (!settings || report.reasons.some(({ code }) => code === 'invalid-settings')) return undefined;
  const typed = withDefaults(settings);
  try {
    const values = USED_KEYS.flatMap((key) =>
      typed[key] === undefined ? [] : [[key, SETTINGS[key].parse(typed[key])]],
    );
    return Object.fromEntries(values);
  } catch {
    return undefined;
  }
}

/** The apps that need more instances than they have, now or within `ahead`. */
export function expectedCounts(
  apps: readonly AppOutlook[],
  now: number,
  ahead: number,
): Expectation[] {
  return apps.flatMap((app) => {
    const { id, outcome, from, to } = app.record.report;
    const candidates: Expectation[] = [
      { id, cause: 'room', count: heldBack(app, now) },
      { id, cause: 'schedule', count: highestFloor(app.settings, now, now + ahead) },
      { id, cause: 'season', count: highestRise(app, now, now + ahead) },
    ];
    const highest = candidates.reduce((a, b) => (b.count > a.count ? b : a));
    return highest.count > (outcome === 'scaled' ? to : from) ? [highest] : [];
  });
}

/** The room check lowers an order, so what it held back never waits in Marathon's queue. */
function heldBack({ record: { report, needed = 0 }, settings }: AppOutlook, now: number): number {
  if (!report.reasons.some(({ code }) => HELD_FOR_ROOM.includes(code))) return 0;
  const wanted = Math.max(needed, settings.min, report.to + 1);
  return Math.min(wanted, mostInstances({ settings, now }));
}

function highestFloor({ schedule = [], max }: AppSettings, from: number, until: number): number {
  const instants = [from, ...scheduleEdges(schedule, from).filter((at) => at <= until)];
  return Math.min(max, Math.max(...instants.map((at) => scheduledFloor(schedule, at))));
}

/** A season knows how far the load will be above a plain forecast, and so how far it will rise. */
function highestRise(
  { record, settings, seasons }: AppOutlook,
  from: number,
  until: number,
): number {
  const { startup, outlooks = [] } = record.state.prediction ?? {};
  let highest = 0;
  for (const { signal, forecast } of outlooks) {
    const season = seasons?.[signal];
    const target = record.report.signals.find(({ name }) => name === signal)?.target;
    if (!season || target === undefined) continue;
    const eachCarries = target - settings.offset;
    // The instances for a rise are ordered one start-up before it.
    for (let at = from; at <= until + (startup?.takes ?? 0); at += MINUTE) {
      const rise = recurringAt(season, minuteOf(at), forecast.error);
      if (rise / eachCarries < LEAST_RISE) continue;
      const count = ceil((forecast.quick + rise + forecast.error) / eachCarries);
      if (count > highest) {
        highest = Math.max(highest, Math.min(count, mostInstances({ settings, now: at })));
      }
    }
  }
  return highest;
}
