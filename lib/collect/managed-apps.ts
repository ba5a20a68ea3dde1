import { LIMITS } from '../base/limits.js';
import { groupBy } from '../base/lists.js';
import { nearestWord } from '../base/text.js';
import { type App, isReadable, type ListedApp, type Task } from '../cluster/app.js';
import { isAPod } from '../cluster/pods.js';
import { isHealthyAt } from '../cluster/standing.js';
import type { Config } from '../config/config.js';
import type { Reason } from '../decision/reasons.js';
import { type AppReport, reportApp } from '../decision/report.js';
import type { BlueGreenPeer, Leaving } from '../decision/types.js';
import { cite, InvalidSettings } from '../settings/entry.js';
import { applyAppDefaults, checkFit, isHeldAsStateful, statefulWarning } from '../settings/fit.js';
import { findOptOut } from '../settings/resolve.js';
import type { Effective, StoredSettings } from '../settings/stored.js';
import { StoreError } from '../store/store.js';
import { resolveLeaving } from './leaving-apps.js';

/** An app that Pacer scales, with its settings. Only its `warm` tasks are measured. */
export type ManagedApp = Effective & {
  app: App;
  warm: Task[];
  peer?: BlueGreenPeer;
  leaving?: Leaving;
};

export type Selection = {
  managed: ManagedApp[];
  /** Managed apps whose settings or JSON can't be used. */
  failed: AppReport[];
  /** Stateful apps that only a pattern covers. They are not measured. */
  held: AppReport[];
  /** Apps that were asked for by id, and that don't exist or are not managed. */
  unmanaged: AppReport[];
};

type SelectOptions = {
  only?: readonly string[];
  inheritsShadow?: boolean;
  podIds?: readonly string[];
};

const NOT_MANAGED =
  'this app is not managed: give it the label PACER_MAX, or store max with pacer set';

const failure = (app: { id: string; instances: number }, reason: Reason): AppReport =>
  reportApp(app, 'failed', [reason]);

export const warmTasks = ({ tasks }: App, { warmup }: { warmup: number }, now: number): Task[] =>
  tasks.filter(({ servingSince = Infinity }) => now - servingSince >= warmup);

/**
 * Picks the apps to scale from those that Marathon lists. `only` narrows the choice to some ids.
 */
export function selectManagedApps(
  apps: readonly ListedApp[],
  stored: StoredSettings,
  config: Config,
  now: number,
  { only, inheritsShadow, podIds = [] }: SelectOptions = {},
): Selection {
  const selection: Selection = { managed: [], failed: [], held: [], unmanaged: [] };
  const peerOf = findPeers(apps, now);

  for (const app of only ? apps.filter(({ id }) => only.includes(id)) : apps) {
    try {
      const leaving = resolveLeaving(stored, app, now);
      const resolved = leaving ?? stored.resolve(app, now);
      if (!resolved) {
        if (only) {
          const optOut = findOptOut(stored.entriesOf(app, now));
          const detail = optOut ? `this app is not managed: it has ${cite(optOut)}` : NOT_MANAGED;
          selection.unmanaged.push(failure(app, { code: 'not-managed', detail }));
        }
        continue;
      }
      if (app.id.length > LIMITS.idLength) {
        throw new InvalidSettings(
          `the app's id is over the limit of ${LIMITS.idLength} characters`,
        );
      }
      if (!isReadable(app)) {
        const detail = `Marathon sent this app in an unexpected shape (${app.fault})`;
        selection.failed.push(failure(app, { code: 'marathon-error', detail }));
        continue;
      }
      if (!leaving && isHeldAsStateful(resolved, app)) {
        const detail = `the app ${statefulWarning(resolved, app)}`;
        selection.held.push(reportApp(app, 'held', [{ code: 'stateful', detail }]));
        continue;
      }
      if (!leaving) checkFit(resolved, app);
      applyAppDefaults(resolved, app);
      if (config.shadow || inheritsShadow) {
        const source = config.shadow ? 'PACER_SHADOW' : 'PACER_SHADOW, as deployed';
        resolved.settings.shadow = true;
        resolved.entries.shadow = { key: 'shadow', text: 'true', source };
      }
      const warm = warmTasks(app, resolved.settings, now);
      selection.managed.push({ ...resolved, app, warm, peer: peerOf(app) });
    } catch (error) {
      if (!(error instanceof InvalidSettings || error instanceof StoreError)) throw error;
      const code = error instanceof StoreError ? 'store-error' : 'invalid-settings';
      selection.failed.push(failure(app, { code, detail: error.message }));
    }
  }

  const ids = apps.map(({ id }) => id);
  for (const id of only?.filter((wanted) => !ids.includes(wanted)) ?? []) {
    const detail = podIds.includes(id) ? isAPod(id) : noSuchApp(id, ids);
    selection.unmanaged.push(failure({ id, instances: 0 }, { code: 'not-managed', detail }));
  }
  return selection;
}

/** The end of a message about an unknown id. It is empty if no known id is near. */
export function suggestApp(id: string, known: readonly string[]): string {
  const nearest = nearestWord(id, known) ?? known.find((other) => other.endsWith(id));
  return nearest ? `: did you mean ${nearest}?` : '';
}

export const noSuchApp = (id: string, known: readonly string[]): string =>
  `Marathon has no app ${id}${suggestApp(id, known)}`;

const groupOf = ({ labels }: ListedApp): string => labels.HAPROXY_DEPLOYMENT_GROUP ?? '';

/** Finds another colour in an app's blue/green group, preferring one that has instances. */
function findPeers(
  apps: readonly ListedApp[],
  now: number,
): (app: App) => BlueGreenPeer | undefined {
  const largestFirst = apps.filter(groupOf).sort((a, b) => b.instances - a.instances);
  const groups = groupBy(largestFirst, groupOf);
  return (app) => {
    const other = groups.get(groupOf(app))?.find(({ id }) => id !== app.id);
    return other && asPeer(other, now);
  };
}

const asPeer = (app: ListedApp, now: number): BlueGreenPeer => ({
  id: app.id,
  running: app.instances > 0,
  settled:
    isReadable(app) &&
    app.deployments.length === 0 &&
    app.tasks.some((task) => isHealthyAt(task, now)),
  changedAt: (isReadable(app) && Date.parse(app.version)) || 0,
});
