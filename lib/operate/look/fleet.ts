import { SECOND } from '../../base/clock.js';
import type { RoomReport } from '../../decision/fleet/share.js';
import { baselineAt } from '../../replay/tally.js';
import { type Pause, teamOf } from '../../settings/keys.js';
import { StoredSettings } from '../../settings/stored.js';
import { withDefaults } from '../../settings/typed.js';
import type { AppRecord } from '../../store/app-record.js';
import { loadFigure, type StoredFigure } from '../../store/capacity.js';
import { loadClusterState } from '../../store/cluster-state.js';
import { launchedAt } from '../../store/history.js';
import { Records } from '../../store/records.js';
import { type Context, Table } from '../../store/table.js';
import { type OperatorSession, openSession } from '../session.js';
import { readPoolStatus } from './pool.js';
import { readDrains, type Status, statusOf } from './status.js';

/** What an app's record says beside its report. It changes only with a pass. */
type Facts = Pick<
  AppRecord,
  'totalledUntil' | 'needed' | 'settings' | 'sources' | 'reservation' | 'baseline'
> & {
  /** The count that the last pass left. */
  instances: number;
  max?: number;
  team: string;
  /** How many instances reserve resources, and how many would without Pacer. */
  reserving?: { launched: number; atBaseline?: number };
};

export type FleetApp = Status['apps'][number] & Facts & { paused: Pause; isLeaving: boolean };

/** Everything that the store knows of the fleet as it is now. */
export type Fleet = Omit<Status, 'apps'> & {
  now: number;
  interval?: number;
  /** Trouble first. */
  apps: FleetApp[];
  /** As the last pass that read it left it. What was short then counts only if no pass has come since. */
  room?: RoomReport & { isCurrent: boolean };
  capacity?: StoredFigure;
  /** Set if some apps' records could not be read. */
  hasDamage: boolean;
};

const TIME_FOR_STATE = 15 * SECOND;

/** A session that knows only of the passes, and so costs the same for a fleet of any size. */
export async function openWithoutSettings(context: Context): Promise<OperatorSession> {
  const now = context.clock.now();
  const table = new Table(context.store, context.clock, now + TIME_FOR_STATE);
  const state = await loadClusterState(table);
  return { ...context, table, now, state, stored: new StoredSettings() };
}

/** Keeps what `read` gives until the next pass. A failure is not kept. */
export function oncePerPass<Value>(
  read: (session: OperatorSession) => Promise<Value>,
): (session: OperatorSession) => Promise<Value> {
  let kept: { passAt?: number; value: Promise<Value> } | undefined;
  return (session) => {
    const passAt = session.state.lastPass?.at;
    if (!kept || kept.passAt !== passAt) kept = { passAt, value: read(session) };
    return kept.value.catch((error) => {
      kept = undefined;
      throw error;
    });
  };
}

/**
 * Returns a function that reads the fleet. The apps' records change only with a pass, so they
 * are read once a pass, however many pages are open.
 */
export function fleetReader(context: Context): () => Promise<Fleet> {
  const readRecords = oncePerPass(async ({ table }) => {
    const loaded = await Records.load(table);
    const records = loaded.all();
    const facts = new Map(records.map((record) => [record.report.id, factsOf(record)]));
    return { records, facts, hasDamage: loaded.damaged().length > 0 };
  });

  return async () => {
    const session = await openSession(context);
    const { lastPass } = session.state;
    const { records, facts, hasDamage } = await readRecords(session);

    const status = statusOf(session, records, await readDrains(session));
    const leaving = new Set(status.leaving.map(({ id }) => id));
    const apps = status.apps.map((app): FleetApp => {
      const known = facts.get(app.id) as Facts;
      const paused = pauseOf(app.id, known.settings, session);
      // The status made each app for this call, and copying thousands again is slow.
      return Object.assign(app, known, { paused, isLeaving: leaving.has(app.id) });
    });
    const room = lastPass?.room && {
      ...lastPass.room,
      isCurrent: lastPass.room.at >= (lastPass.wholeAt ?? 0),
    };
    const [capacity, pool] = await Promise.all([
      loadFigure(session.table),
      readPoolStatus(session),
    ]);
    return {
      ...status,
      now: session.now,
      interval: lastPass?.interval,
      capacity,
      pool,
      apps,
      room,
      hasDamage,
    };
  };
}

function factsOf(record: AppRecord): Facts {
  const { report, needed, settings: own, sources, reservation, baseline, totalledUntil } = record;
  return {
    needed,
    settings: own && withDefaults(own),
    sources,
    reservation,
    baseline,
    totalledUntil,
    instances: report.outcome === 'scaled' ? report.to : report.from,
    max: own?.max === undefined ? undefined : Number(own.max),
    team: record.team ?? teamOf(report.id, own),
    reserving: reservingOf(record),
  };
}

/** A pause shows as soon as it is stored, and until a pass has run without it. */
function pauseOf(id: string, own: AppRecord['settings'], { stored, now }: OperatorSession): Pause {
  const recorded: Pause =
    own?.paused === 'in' || own?.paused === 'out' ? own.paused : own?.paused === 'true';
  const all = new Set<Pause>([recorded, ...stored.pausedDirectionsOf(id, now)].filter(Boolean));
  return all.size > 1 || ([...all][0] ?? false);
}

/** An app that failed in the last pass has only older figures, and gives nothing. */
function reservingOf({
  at,
  points,
  periods,
  settings,
  baseline,
}: AppRecord): FleetApp['reserving'] {
  const [point, period] = [points?.at(-1), periods?.at(-1)];
  if (point?.at !== at) return undefined;
  // The report's own rule holds here too: an instance that never launched is no saving.
  const recorded = period?.baseline && baselineAt({ ...point, lasts: 0, period }, baseline);
  const launchedBaseline = settings?.baseline === undefined ? recorded : baseline;
  // An app that its owner has stopped would be stopped without Pacer too.
  return { launched: launchedAt(point), atBaseline: period?.suspended ? 0 : launchedBaseline };
}
