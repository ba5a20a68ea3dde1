// Everything that decides which agents are needed, read at one moment.

import { LIMITS } from '../base/limits.js';
import { type App, isReadable, type ListedApp } from '../cluster/app.js';
import { type Capacity, readCapacity } from '../cluster/capacity.js';
import type { Connection } from '../cluster/cluster.js';
import type { LaunchQueue } from '../cluster/marathon.js';
import type { Placement } from '../cluster/placement.js';
import type { Pod } from '../cluster/pods.js';
import { standingOf } from '../cluster/standing.js';
import { type Entry, InvalidSettings } from '../settings/entry.js';
import { checkFit, isHeldAsStateful } from '../settings/fit.js';
import type { AppSettings } from '../settings/keys.js';
import { BEAR_ON_A_MOVE, flagIn } from '../settings/resolve.js';
import type { StoredSettings } from '../settings/stored.js';
import { StoreError } from '../store/store.js';

export type PicturedApp = {
  id: string;
  app: App;
  placement: Placement;
  /** Instances that have no task yet, whether they wait for offers or back off. */
  waiting: number;
  perAgent: boolean;
  /** Why its tasks may not be moved, in words that follow "because". */
  whyNotMove?: string;
  /** Present unless `whyNotMove` is. An app that is not managed has those that bear on a move. */
  settings?: AppSettings;
};

export type Picture = {
  now: number;
  capacity: Capacity;
  apps: PicturedApp[];
  /** The ids of the apps that Marathon sent in an unexpected shape. */
  unreadable: string[];
  pods: Pod[];
  queue: LaunchQueue;
};

const ANY_MAX: Entry = { key: 'max', text: String(LIMITS.instances), source: 'default' };

type Readings = { capacity: Capacity; apps: ListedApp[]; queue: LaunchQueue; pods: Pod[] };

/** Rejects if any part can't be read, since a part that is missing would look like free room. */
export async function readPicture(
  { cluster, clock, config }: Pick<Connection, 'cluster' | 'clock' | 'config'>,
  stored: StoredSettings,
  deadline: number,
): Promise<Picture> {
  const marathon = cluster.marathon();
  const [capacity, apps, queue, pods] = await Promise.all([
    readCapacity(cluster, deadline),
    marathon.listApps(deadline),
    marathon.launchQueue(deadline),
    marathon.listPods(deadline),
  ]);
  return pictureOf({ capacity, apps, queue, pods }, stored, clock.now(), config.shadow);
}

export function pictureOf(
  { capacity, apps, queue, pods }: Readings,
  stored: StoredSettings,
  now: number,
  allInShadow = false,
): Picture {
  return {
    now,
    capacity,
    pods,
    queue,
    unreadable: apps.filter((app) => !isReadable(app)).map(({ id }) => id),
    apps: apps.filter(isReadable).map((app) => ({
      id: app.id,
      app,
      placement: app.placement(),
      waiting: standingOf(app, queue).waiting,
      ...leaveToMove(app, stored, now, allInShadow),
    })),
  };
}

function leaveToMove(
  app: App,
  stored: StoredSettings,
  now: number,
  allInShadow: boolean,
): Pick<PicturedApp, 'perAgent' | 'whyNotMove' | 'settings'> {
  const no = (whyNotMove: string) => ({ perAgent: false, whyNotMove });
  try {
    const entries = stored.entriesOf(app, now);
    const resolved = stored.resolve(app, now, entries);
    if (resolved) checkFit(resolved, app);
    if (stored.leaveOf(app.id)) return no('pacer leave hands it back to its owner');
    if (resolved?.settings.per_agent && !isHeldAsStateful(resolved, app)) {
      return { perAgent: true, settings: resolved.settings };
    }
    if (app.stateful) return no(app.stateful);
    const move = flagIn(entries, 'move');
    if (move === false) return no('it has move=false');
    if (!move && !resolved) return no('it is not managed, and does not have move=true');
    const forMoves = [ANY_MAX, ...entries.filter(({ key }) => BEAR_ON_A_MOVE.includes(key))];
    const settings = (resolved ?? stored.resolve(app, now, forMoves))?.settings;
    if (allInShadow || settings?.shadow) return no('it is in shadow');
    if (!resolved && settings?.scale_in === 'idle') {
      return no('it has scale_in=idle, and only a managed app is measured');
    }
    return { perAgent: false, settings };
  } catch (error) {
    if (!(error instanceof InvalidSettings || error instanceof StoreError)) throw error;
    return no(`its settings can't be used (${error.message})`);
  }
}
