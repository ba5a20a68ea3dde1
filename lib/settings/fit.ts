import type { App } from '../cluster/app.js';
import type { Placement } from '../cluster/placement.js';
import {
  EXTERNAL_SIGNALS,
  PROBED_SIGNALS,
  SIGNALS,
  type SignalSettings,
  uses,
} from '../signals/registry.js';
import type { AppShape, Misfit } from '../signals/signal.js';
import { cite, type Entry, parseEntry } from './entry.js';
import type { Key } from './keys.js';
import { faultIn, type Resolved } from './resolve.js';

type MaybeStateful = Pick<App, 'labels' | 'stateful' | 'hostVolume'> & { instances?: number };

const isSingleInstance = ({ labels }: MaybeStateful): boolean =>
  labels.MARATHON_SINGLE_INSTANCE_APP === 'true';

const isOnePerHost = ({ constraints }: Placement): boolean =>
  constraints.some(({ field, operator }) => /^@?hostname$/.test(field) && operator === 'UNIQUE');

/** Whether this is a stateful app that only a pattern would scale. */
export function isHeldAsStateful(resolved: Resolved, app: MaybeStateful): boolean {
  // A pattern's max overrides the label's, and Marathon would refuse it.
  const isOverridden = isSingleInstance(app) && resolved.entries.max?.fromPattern === true;
  return app.stateful !== undefined && (!resolved.hasOwnMax || isOverridden);
}

/** What to tell the owner of an app that is or may be stateful, in words that follow its id. */
export function statefulWarning(resolved: Resolved, app: MaybeStateful): string | undefined {
  if (!app.stateful) {
    return app.hostVolume && app.instances === 1 && resolved.settings.max > 1
      ? 'has one instance and a writable host volume, and its max allows a second: if the volume holds its data, give it max=1'
      : undefined;
  }
  const effect = isHeldAsStateful(resolved, app)
    ? 'so a pattern does not scale it: give it a max of its own, or managed=false'
    : 'and its own max lets Pacer scale it: make sure that it can gain and lose instances safely';
  return `is stateful (${app.stateful}), ${effect}`;
}

/** Throws InvalidSettings where settings that are fine by themselves can't work for this app. */
export function checkFit(
  resolved: Resolved,
  app: AppShape & MaybeStateful & Partial<Pick<App, 'placement'>>,
): void {
  if (isHeldAsStateful(resolved, app)) return;
  const { settings } = resolved;
  for (const signal of SIGNALS) {
    const misfit = uses(settings, signal) ? signal.findMisfit?.(settings, app) : undefined;
    if (misfit) throw faultIn(resolved, misfit.key, misfit.why);
  }
  if (settings.per_agent && app.placement && !isOnePerHost(app.placement())) {
    throw faultIn(resolved, 'per_agent', 'needs the constraint hostname:UNIQUE: add it to the app');
  }
  if (settings.max > 1 && isSingleInstance(app)) {
    throw faultIn(
      resolved,
      'max',
      'is above 1, which Marathon refuses for a MARATHON_SINGLE_INSTANCE_APP: remove one of the two',
    );
  }
}

/** Replaces the general defaults where the app's definition gives a better one. */
export function applyAppDefaults({ settings, entries }: Resolved, app: App): void {
  for (const signal of SIGNALS) {
    for (const [name, text] of Object.entries(signal.defaultsFor?.(app) ?? {})) {
      const entry: Entry = { key: name as Key, text, source: 'default' };
      if (entries[entry.key]?.source !== 'default') continue;
      entries[entry.key] = entry;
      Object.assign(settings, { [name]: parseEntry(entry) });
    }
  }
}

/** Warns of settings that are valid, but probably not what was meant. Later entries win. */
export function findDoubts<Kind extends Entry>(
  entries: readonly Kind[],
): { entry: Kind; message: string }[] {
  const values = Object.fromEntries(entries.map((entry) => [entry.key, parseEntry(entry)]));
  const doubts = [...SIGNALS.map((signal) => signal.findDoubt?.(values)), doubtIdleness(values)];
  return doubts.flatMap((doubt) => {
    const entry = entries.findLast(({ key }) => key === doubt?.key);
    return doubt && entry ? [{ entry, message: `${cite(entry)} ${doubt.why}` }] : [];
  });
}

/** An app that works for an outside source may wait on I/O, and then its CPU use says little. */
function doubtIdleness(values: Record<string, unknown>): Misfit | undefined {
  const settings = values as SignalSettings;
  const sources = EXTERNAL_SIGNALS.filter((signal) => uses(settings, signal));
  const isConfirmed =
    sources.some(({ countsInFlight }) => countsInFlight) ||
    PROBED_SIGNALS.some((signal) => uses(settings, signal));
  if (values.scale_in !== 'idle' || sources.length === 0 || isConfirmed) return undefined;
  return {
    key: 'scale_in',
    why: 'goes by CPU use alone, and nothing confirms that a task is idle: one that waits on I/O may be stopped in mid-job. Have each task serve its busy share, and set http=100%',
  };
}
