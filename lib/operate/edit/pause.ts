import { messageOf, UsageError } from '../../base/errors.js';
import { plural } from '../../base/text.js';
import { parseEntry } from '../../settings/entry.js';
import { matches } from '../../settings/pattern.js';
import { CLUSTER, pausesIn, type StoredPause, type StoredSettings } from '../../settings/stored.js';
import { lastResume, writeOutage, writeResume } from '../../store/cluster-state.js';
import { Records } from '../../store/records.js';
import { loadSettings } from '../../store/settings.js';
import { type EditResult, editResult } from '../look/status.js';
import type { AppOutline } from '../outline.js';
import type { Editing, OperatorSession, ScopeChange } from '../session.js';
import {
  commit,
  isIdleDefaultStore,
  openSession,
  recordedIds,
  repairing,
  settingsChange,
  tryListApps,
} from '../session.js';
import { type CountedEdit, type EditingWithRoom, withCounts } from './edit-counts.js';
import { type Edit, pauseScope, resumeScope } from './edits.js';
import { whyNoApp, whyNotSeen } from './validate.js';

/**
 * The cluster's item holds only pauses, so pausing or resuming it loses nothing if it is damaged.
 */
async function openForPauses(context: Editing, scope: string): Promise<OperatorSession> {
  const session = await openSession(context);
  return scope === CLUSTER ? repairing(session, scope) : session;
}

export async function pause(
  context: Editing,
  scope: string,
  newPause: StoredPause,
): Promise<EditResult> {
  const session = await openForPauses(context, scope);
  refuseIdleStore(session);
  // The pause is stored before Marathon is asked, so that a hung Marathon can't delay it.
  const changes = await commit(session, new Map([[scope, pauseScope(newPause)]]));
  if (scope === CLUSTER) return editResult(session, changes, []);

  const { apps, fault } = await tryListApps(context);
  const noApp = await whyNoApp(context, scope, apps);
  if (noApp) {
    await undoEdit(session, scope);
    throw new UsageError(`nothing is paused. ${noApp}`);
  }
  const warnings: string[] = [];
  const unseen = fault && whyNotSeen(scope, await recordedIds(session));
  if (unseen) warnings.push(`this may pause nothing (${fault}), since ${unseen}`);
  return editResult(session, changes, warnings);
}

/**
 * Someone who pauses an unused store on their laptop must not believe that production has stopped.
 */
function refuseIdleStore(session: OperatorSession): void {
  if (!isIdleDefaultStore(session)) return;
  throw new UsageError(
    `nothing is paused: ${session.store.description} has seen no pass in ten intervals. To pause a deployed Pacer, pass --stage or set PACER_TABLE; to pause this store all the same, pass --state-dir`,
  );
}

/** Puts back what the scope held when the session was opened. */
async function undoEdit(session: OperatorSession, scope: string): Promise<void> {
  const restore: Edit = () => session.stored.get(scope);
  const stored = await loadSettings(session.table);
  await commit({ ...session, stored }, new Map([[scope, restore]]));
}

export async function resume(context: EditingWithRoom, scope: string): Promise<CountedEdit> {
  const session = await openForPauses(context, scope);
  const lifted = await commit(session, new Map([[scope, resumeScope]]));
  const holds = await findHolds(session, scope);
  // Whoever lifts a pause may not know that a hold has begun since, so it takes a second resume.
  const changes = lifted.length === 0 ? await endHolds(session, scope, holds) : lifted;
  const { apps } = await tryListApps(context);
  const noApp = scope !== CLUSTER && (await whyNoApp(context, scope, apps));
  if (changes.length === 0 && noApp) throw new UsageError(`nothing was resumed. ${noApp}`);

  const stored = await loadSettings(session.table);
  const warnings = [
    ...otherPauses(stored, scope, session.now),
    ...pausedBySetting(stored, scope, apps ?? [], session.now),
  ];
  if (lifted.length > 0) {
    const again = scope === CLUSTER ? 'pacer resume' : `pacer resume '${scope}'`;
    warnings.push(
      ...holds.map(({ text }) => `the ${text} goes on: run ${again} again to end that too`),
    );
  }
  return withCounts(editResult(session, changes, warnings), context, session, stored, apps);
}

/** A hold on scale-in that Pacer began by itself. `end` gives nothing if its item changed meanwhile. */
type Hold = { text: string; end(): Promise<unknown> };

async function findHolds({ table, state, now }: OperatorSession, scope: string): Promise<Hold[]> {
  const holds: Hold[] = [];
  const { outage, resumes } = state;
  if (scope === CLUSTER && outage && now < outage.until) {
    const end = (): Promise<unknown> => writeOutage(table, state, { ...outage, until: now });
    holds.push({ text: 'hold for an outage', end });
  }
  const pattern = scope === CLUSTER ? '/*' : scope;
  const collapsed = (await Records.load(table))
    .allReadable()
    .filter(
      ({ report, state: { collapse } }) =>
        matches(pattern, report.id) &&
        report.reasons.some(({ code }) => code === 'collapsed') &&
        lastResume(resumes, report.id) < (collapse?.since ?? 0),
    );
  if (collapsed.length > 0) {
    const text = `hold for the collapsed load of ${plural(collapsed.length, 'app')}`;
    holds.push({ text, end: () => writeResume(table, state, pattern, now) });
  }
  return holds;
}

async function endHolds(
  { table, now }: OperatorSession,
  scope: string,
  holds: readonly Hold[],
): Promise<ScopeChange[]> {
  if (holds.length === 0) return [];
  for (const { text, end } of holds) {
    if (!(await end())) throw new Error(`the ${text} changed meanwhile: try again`);
  }
  const differences = holds.map(({ text }) => `- ${text}`);
  await table.putMany([settingsChange(scope, differences.join('; '), now)]);
  return [{ scope, differences }];
}

/** A warning for each pause that still covers some of the scope's apps. */
function otherPauses(stored: StoredSettings, scope: string, now: number): string[] {
  const overlaps = (other: string): boolean =>
    scope === CLUSTER || other === CLUSTER || matches(other, scope) || matches(scope, other);
  return [...stored.scopes]
    .filter(([other, settings]) => overlaps(other) && pausesIn(settings, now).length > 0)
    .map(([other]) =>
      other === CLUSTER
        ? 'the whole cluster is still paused: run pacer resume'
        : `${other} is still paused: run pacer resume '${other}'`,
    );
}

/** A warning for each of the scope's apps that a `paused` label or setting still holds. */
function pausedBySetting(
  stored: StoredSettings,
  scope: string,
  apps: readonly AppOutline[],
  now: number,
): string[] {
  return apps
    .filter(({ id }) => matches(scope, id))
    .flatMap(({ id, labels }) => {
      try {
        const entry = stored.entriesOf({ id, labels }, now).findLast(({ key }) => key === 'paused');
        if (!entry || parseEntry(entry) === false) return [];
        return [
          `${id} is still paused by a setting (${entry.source}): run pacer set ${id} paused=false`,
        ];
      } catch (error) {
        return [`${id}: ${messageOf(error)}`];
      }
    });
}
