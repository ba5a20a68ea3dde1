// An app that is being handed back needs few settings, so most faults in them must not strand it.

import type { App } from '../cluster/app.js';
import type { Leaving } from '../decision/types.js';
import { type Entry, InvalidSettings } from '../settings/entry.js';
import { checkFit, isHeldAsStateful } from '../settings/fit.js';
import type { Key } from '../settings/keys.js';
import type { Effective, StoredSettings } from '../settings/stored.js';

/** These say whether Pacer may order, and what. If one of them is faulty, it does not guess. */
const NEEDED_TO_LEAVE: readonly Key[] = ['managed', 'shadow', 'paused', 'baseline', 'team'];

type Subject = Pick<App, 'id' | 'instances' | 'labels'> | App;

/** Returns undefined unless the app is managed, and on its way out. Throws InvalidSettings. */
export function resolveLeaving(
  stored: StoredSettings,
  app: Subject,
  now: number,
): (Effective & { leaving: Leaving }) | undefined {
  const leave = stored.leaveOf(app.id);
  if (!leave || leave.hasLeft) return undefined;
  const resolved = resolveDespiteFaults(stored, app, now);
  if (!resolved) return undefined;
  // Pacer has not scaled such an app, so its count is its owner's.
  const keepsCount = isHeldAsStateful(resolved, app) || undefined;
  return { ...resolved, leaving: { askedAt: leave.at, keepsCount } };
}

function resolveDespiteFaults(
  stored: StoredSettings,
  app: Subject,
  now: number,
): Effective | undefined {
  try {
    const resolved = stored.resolve(app, now);
    if (resolved && 'ports' in app) checkFit(resolved, app);
    return resolved;
  } catch (error) {
    if (!(error instanceof InvalidSettings)) throw error;
  }
  const entries = stored.entriesOf(app, now);
  const source = 'its count, since it is leaving and its settings are invalid';
  const max: Entry = { key: 'max', text: String(Math.max(1, app.instances)), source };
  const hasOwnMax = entries.some(({ key, fromPattern }) => key === 'max' && !fromPattern);
  return stored.resolve(app, now, [
    ...entries.filter(({ key }) => NEEDED_TO_LEAVE.includes(key)),
    hasOwnMax ? max : { ...max, fromPattern: true },
  ]);
}
