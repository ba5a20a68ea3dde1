import type { Config } from '../../config/config.js';
import { UsageError } from '../../errors.js';
import { commit, type Desk, openDesk, tryListApps } from '../../operate/desk.js';
import { type Edit, setting, unsetting } from '../../operate/edits.js';
import { findConflicts, type Listed } from '../../operate/validate.js';
import { noSuchApp } from '../../pass/enrol.js';
import { canonical } from '../../settings/canonical.js';
import { entriesOfPairs, InvalidSettings, keyOf } from '../../settings/entry.js';
import { matches, parsePattern } from '../../settings/pattern.js';
import { isInForce, type Note, type Stored } from '../../settings/stored.js';
import { reportChanges } from '../report-changes.js';
import { withContext } from '../with-context.js';

export type NoteFlags = { for?: number; reason?: string; json?: boolean };

export const noteOf = (flags: NoteFlags): Note => ({
  until: flags.for && Date.now() + flags.for,
  reason: flags.reason,
});

export async function set(config: Config, app: string, pairs: string[], flags: NoteFlags): Promise<void> {
  const entries = entriesOfPairs(pairs).map((entry) => ({ ...entry, text: canonical(entry) }));
  const note = noteOf(flags);
  await change(config, parsePattern(app), setting(entries, note), flags, (after, now) =>
    entries
      .filter(({ key }) => note.until === undefined && after.timed?.[key] && isInForce(after.timed[key], now))
      .map(({ key }) => `a timed ${key} wins until it expires. To end it now, unset ${key} and set it again.`),
  );
}

export async function unset(config: Config, app: string, names: string[], flags: NoteFlags): Promise<void> {
  await change(config, parsePattern(app), unsetting(names.map((name) => keyOf(name, ''))), flags, () => []);
}

type Warnings = (after: Stored, now: number) => string[];

function change(config: Config, scope: string, edit: Edit, { json }: NoteFlags, warn: Warnings): Promise<void> {
  return withContext(config, 'write', async (context) => {
    const [desk, { apps, fault }] = await Promise.all([openDesk(context), tryListApps(context)]);
    const after = edit(desk.stored.get(scope));
    const [conflict] = findConflicts(desk.stored, new Map([[scope, after]]), apps ?? [], desk.now);
    if (conflict)
      throw new UsageError(`nothing was stored, since ${conflict.app} would fail: ${conflict.error.message}`);

    const changes = await commit(desk, new Map([[scope, edit]]));
    const reach = apps
      ? whyNoEffect(desk, scope, after, apps)
      : [`this was not checked against the apps' labels (${fault})`];
    reportChanges(desk, changes, { json, warnings: [...warn(after, desk.now), ...reach] });
  });
}

function whyNoEffect({ stored, now }: Desk, scope: string, after: Stored, apps: readonly Listed[]): string[] {
  const matching = apps.filter(({ id }) => matches(scope, id));
  if (matching.length === 0)
    return [
      noSuchApp(
        scope,
        apps.map(({ id }) => id),
      ),
    ];
  const changed = stored.with([[scope, after]]);
  try {
    return matching.some((app) => changed.isManaged(app, now)) ? [] : [`${scope} has no max, so it is not managed.`];
  } catch (error) {
    if (error instanceof InvalidSettings) return [error.message];
    throw error;
  }
}
