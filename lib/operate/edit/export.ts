import { MINUTE } from '../../base/clock.js';
import { byText } from '../../base/lists.js';
import { plural } from '../../base/text.js';
import { type App, isReadable, keepsData, type ListedApp } from '../../cluster/app.js';
import { cite, type Entry, InvalidSettings } from '../../settings/entry.js';
import { checkFit, isHeldAsStateful } from '../../settings/fit.js';
import type { Key } from '../../settings/keys.js';
import { findOptOut } from '../../settings/resolve.js';
import { CLUSTER, pausesIn, type StoredSettings, valueAt } from '../../settings/stored.js';
import type { Context } from '../../store/table.js';
import { openSession } from '../session.js';

/** A settings file's `apps`. */
export type Scopes = Record<string, Record<string, string | number | boolean>>;

/** `notes` say which apps got no proposal or no room and why, and whether managed apps would change. */
type ExportedSettings = { scopes: Scopes; notes: string[] };

/** `all` adds a proposal for each unmanaged app, and gives the `overrides` to every app. */
export type ExportOptions = { all?: boolean; overrides?: readonly Entry[] };

/** The stored settings as a file would hold them. */
export async function exportSettings(
  context: Context,
  { all = false, overrides = [] }: ExportOptions,
): Promise<ExportedSettings> {
  const { stored, now } = await openSession(context);
  const leftOut = notesOnLeftOut(stored, now);
  if (!all) return { scopes: exportStored(stored), notes: leftOut };
  const apps = await context.cluster.marathon().listApps(now + MINUTE);
  const { scopes, notes } = withProposals(stored, apps, overrides, now);
  return { scopes, notes: [...leftOut, ...notes] };
}

const MOST_NAMED = 20;

/** Someone who moves to another store with this file must not lose a pause unawares. */
function notesOnLeftOut(stored: StoredSettings, now: number): string[] {
  const names = [...stored.scopes.keys()].sort(byText).flatMap((scope) => {
    const settings = stored.get(scope);
    const whose = scope === CLUSTER ? 'the cluster' : scope;
    const isPaused = pausesIn(settings, now).length > 0 || settings.values?.paused?.byHand;
    const timed = Object.entries(settings.timed ?? {}).filter(([, value]) => valueAt(value, now));
    return [
      ...(isPaused ? [`the pause of ${whose}`] : []),
      ...(settings.leave ? [`the leave of ${whose}`] : []),
      ...timed.map(([key]) => `the timed ${key} of ${whose}`),
    ];
  });
  if (names.length === 0) return [];
  const more = names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : '';
  const list = names.slice(0, MOST_NAMED).join(', ') + more;
  return [`Left out: ${list}. pacer backup carries everything, history too.`];
}

/** Bounds that are meant for many apps must not start a second copy of a database. */
function overridesFor(app: App, overrides: readonly Entry[]): readonly Entry[] {
  if (app.instances > 1 || !keepsData(app)) return overrides;
  return overrides.filter(
    ({ key, text }) => !((key === 'min' || key === 'max') && Number(text) > 1),
  );
}

/** No reading shows the harm in stopping an instance of such an app. */
function whyEachInstanceCounts(app: App): string | undefined {
  if (keepsData(app)) return 'its instances may hold data';
  const { constraints, fixedPorts } = app.placement();
  return fixedPorts.length > 0 || constraints.some(({ operator }) => operator === 'UNIQUE')
    ? 'it runs once on an agent, and may be needed on each'
    : undefined;
}

/**
 * Low enough for the shadow to show a saving. Since CPU may not be what limits the app, it stays
 * within two doublings of today's count. It keeps a spare instance, and one for each zone.
 */
function proposedMin(app: App): number {
  if (whyEachInstanceCounts(app)) return app.instances;
  const groups = app
    .placement()
    .constraints.map(({ operator, value }) => (operator === 'GROUP_BY' && Number(value)) || 0);
  return Math.min(app.instances, Math.max(2, Math.ceil(app.instances / 4), ...groups));
}

/**
 * Proposes settings that put an app in shadow. A `min` or `max` in `wanted` wins over the proposed
 * one. An app with one instance gets `max=1`, since nothing shows that it can run twice.
 */
export function proposalFor(app: App, wanted: readonly Entry[]): Entry[] {
  const { instances } = app;
  const overrides = overridesFor(app, wanted);
  const asked = (bound: Key): number | undefined => {
    const entry = overrides.find(({ key }) => key === bound);
    return entry && Number(entry.text);
  };
  const min = asked('min') ?? Math.min(proposedMin(app), asked('max') ?? Infinity);
  const max = asked('max') ?? Math.max(instances === 1 ? 1 : 2 * instances, min);
  const given = Object.fromEntries(overrides.map(({ key, text }) => [key, text]));
  return Object.entries({ min, max, shadow: true, ...given }).map(([key, value]) => ({
    key: key as Key,
    text: String(value),
    source: '',
  }));
}

/** Numbers and booleans are written without quotes, where they read back as the same text. */
function fileValue(text: string): string | number | boolean {
  if (text === 'true' || text === 'false') return text === 'true';
  const isPlainNumber = /^\d+(\.\d+)?$/.test(text) && String(Number(text)) === text;
  return isPlainNumber ? Number(text) : text;
}

/** The lasting stored settings. Pauses and timed settings don't belong in a file. */
function exportStored(stored: StoredSettings): Scopes {
  const scopes = [...stored.scopes.keys()].filter((scope) => scope !== CLUSTER).sort(byText);
  return Object.fromEntries(
    scopes.flatMap((scope) => {
      const values = Object.entries(stored.get(scope).values ?? {})
        .filter(([key, { byHand }]) => !(key === 'paused' && byHand))
        .sort(([a], [b]) => byText(a, b));
      return values.length > 0
        ? [[scope, Object.fromEntries(values.map(([key, { text }]) => [key, fileValue(text)]))]]
        : [];
    }),
  );
}

/** Adds, for each app with instances that is not yet managed, settings that only watch it. */
function withProposals(
  stored: StoredSettings,
  apps: readonly ListedApp[],
  overrides: readonly Entry[],
  now: number,
): ExportedSettings {
  const scopes = exportStored(stored);
  const notes: string[] = [];
  let managedAndChanged = 0;
  const isManaged = (app: ListedApp): boolean => {
    try {
      return stored.isManaged(app, now);
    } catch {
      // An app with invalid labels counts as managed, since someone meant it to be.
      return true;
    }
  };
  // The larger colour of a blue/green pair comes last, and so sets their shared proposal.
  const smallestFirst = apps.filter(isReadable).sort((a, b) => a.instances - b.instances);
  for (const app of smallestFirst) {
    try {
      const managed = stored.isManaged(app, now);
      if (managed ? overrides.length === 0 : app.instances === 0) continue;
      const why = whyLeftOut(stored, app, now);
      if (why) {
        notes.push(`${app.id} is left out: ${why}`);
        continue;
      }
      const allowed = overridesFor(app, overrides);
      if (allowed.length < overrides.length) {
        notes.push(
          `${app.id} gets no min or max above 1: it keeps data, and may not be able to run twice`,
        );
      }
      if (managed && allowed.length === 0) continue;
      const entries = managed ? allowed : proposalFor(app, overrides);
      const proposal = Object.fromEntries(entries.map(({ key, text }) => [key, fileValue(text)]));
      checkProposal(stored, app, proposal, now);
      for (const scope of managed ? [app.id] : scopesFor(app, apps, isManaged)) {
        scopes[scope] = { ...scopes[scope], ...proposal };
      }
      if (managed) managedAndChanged++;
      else if (app.instances === 1 && proposal.max === 1 && allowed.length === overrides.length) {
        notes.push(
          `${app.id} has one instance, so it gets max=1 and no room to grow: it may not be able to run twice`,
        );
      } else if (app.instances > 2 && proposal.min === app.instances) {
        const why = whyEachInstanceCounts(app);
        if (why) notes.push(`${app.id} gets min=${app.instances}, so it saves nothing: ${why}`);
      }
    } catch (error) {
      if (!(error instanceof InvalidSettings)) throw error;
      notes.push(`${app.id} is left out: ${error.message}`);
    }
  }
  if (managedAndChanged > 0) {
    notes.push(
      `${plural(managedAndChanged, 'managed app')} would get these settings too: read the file before you apply it.`,
    );
  }
  return {
    scopes: Object.fromEntries(Object.entries(scopes).sort(([a], [b]) => byText(a, b))),
    notes,
  };
}

/** A `max` for a stateful app's own id would let Pacer scale it, so only its owner may give one. */
function whyLeftOut(stored: StoredSettings, app: App, now: number): string | undefined {
  const optOut = findOptOut(stored.entriesOf(app, now));
  if (optOut) return `it has ${cite(optOut)}`;
  if (!app.stateful) return undefined;
  const resolved = stored.isManaged(app, now) ? stored.resolve(app, now) : undefined;
  return resolved && !isHeldAsStateful(resolved, app)
    ? undefined
    : `it is stateful (${app.stateful})`;
}

function checkProposal(
  stored: StoredSettings,
  app: App,
  proposal: Scopes[string],
  now: number,
): void {
  const own = stored.get(app.id);
  const values = {
    ...own.values,
    ...Object.fromEntries(
      Object.entries(proposal).map(([key, value]) => [key, { text: String(value) }]),
    ),
  };
  const resolved = stored.with([[app.id, { ...own, values }]]).resolve(app, now);
  if (resolved) checkFit(resolved, app);
}

/** The next blue/green deploy brings the other colour, which the settings have to cover too. */
function scopesFor(
  { id, labels }: App,
  apps: readonly ListedApp[],
  isManaged: (app: ListedApp) => boolean,
): string[] {
  const group = labels.HAPROXY_DEPLOYMENT_GROUP;
  const stem = group && /^(.*-)(blue|green)$/.exec(id)?.[1];
  // Both are named, since a pattern such as /shop-* would also match a later /shop-admin.
  const colours = stem ? [`${stem}blue`, `${stem}green`] : [id];
  // A stored proposal would override the labels of a colour that is managed already.
  return apps.some((other) => colours.includes(other.id) && isManaged(other)) ? [id] : colours;
}
