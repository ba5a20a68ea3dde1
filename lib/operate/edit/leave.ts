// Stores the request to hand apps back, or to take them again. The passes do the rest.

import { messageOf, UsageError } from '../../base/errors.js';
import { byText } from '../../base/lists.js';
import { shorten } from '../../base/text.js';
import { resolveLeaving } from '../../collect/leaving-apps.js';
import { InvalidSettings } from '../../settings/entry.js';
import { matches } from '../../settings/pattern.js';
import type { StoredSettings } from '../../settings/stored.js';
import { loadBaselines } from '../../store/baselines.js';
import { type AppRecord, Records } from '../../store/records.js';
import { StoreError } from '../../store/store.js';
import { editResult } from '../look/status.js';
import type { AppOutline } from '../outline.js';
import {
  commit,
  isIdleDefaultStore,
  type OperatorSession,
  openSession,
  preview,
  tryListApps,
} from '../session.js';
import type { CountEffect } from './count-effects.js';
import { harmWarnings } from './count-text.js';
import { type CountedEdit, checkRoom, type EditingWithRoom, withCounts } from './edit-counts.js';
import type { Edit } from './edits.js';
import { warningsWithoutMarathon, whyNoApp } from './validate.js';

const MAX_WARNINGS = 10;

export type LeaveOptions = { undo?: boolean; dryRun?: boolean; reason?: string };

export async function leave(
  context: EditingWithRoom,
  scope: string,
  { undo = false, dryRun = false, reason }: LeaveOptions,
): Promise<CountedEdit> {
  const [session, { apps, fault }] = await Promise.all([
    openSession(context),
    tryListApps(context),
  ]);
  const { stored, now } = session;
  if (!dryRun && isIdleDefaultStore(session)) {
    throw new UsageError(
      `nothing was stored: ${session.store.description} has seen no pass in ten intervals. For a deployed Pacer, pass --stage or set PACER_TABLE; to use this store all the same, pass --state-dir`,
    );
  }
  const edit = undo ? takeBack(stored, scope, now) : handBack(stored, scope, now, reason);
  const edits = new Map([[scope, edit]]);
  // A request may be taken back even if its apps are gone.
  const noApp = await whyNoApp(context, scope, apps);
  if (noApp && !(undo && preview(session, edits).length > 0)) {
    throw new UsageError(`nothing was stored. ${noApp}`);
  }

  const changes = dryRun ? preview(session, edits) : await commit(session, edits);
  const warnings = fault ? await warningsWithoutMarathon(session, [scope], fault) : [];
  const result = { ...editResult(session, changes, warnings), dryRun };
  const after = stored.with([[scope, edit(stored.get(scope))]]);
  if (undo) return withCounts(result, context, session, after, apps);
  // The request is stored by now, so whatever can't be read must not fail the command.
  const unchecked = (why: string) => ({ counts: [], unchecked: [`the counts (${why})`] });
  if (!apps) return { ...result, ...unchecked('Marathon could not be asked') };
  const named = apps.filter(({ id }) => matches(scope, id));
  const plan = await planFor(named, context, { ...session, stored: after }).catch((error) =>
    unchecked(messageOf(error)),
  );
  return { ...result, ...plan };
}

const marksOf = ({ scopes }: StoredSettings): { scope: string; at: number; isUndo: boolean }[] =>
  [...scopes].flatMap(([scope, stored]) => {
    if (stored instanceof Error) return [];
    const { leave, takenBackAt } = stored;
    return [
      ...(leave ? [{ scope, at: leave.at, isUndo: false }] : []),
      ...(takenBackAt ? [{ scope, at: takenBackAt, isUndo: true }] : []),
    ];
  });

/** The latest request wins, so it must be dated last even if someone's clock is wrong. */
const afterAllMarks = (stored: StoredSettings, now: number): number =>
  marksOf(stored).reduce((latest, { at }) => Math.max(latest, at + 1), now);

function handBack(stored: StoredSettings, scope: string, now: number, reason?: string): Edit {
  const askedAt = stored.get(scope).leave?.at ?? -1;
  const standsInFull =
    askedAt >= 0 && !marksOf(stored).some((one) => one.isUndo && one.at > askedAt);
  const at = afterAllMarks(stored, now);
  return (own) => (standsInFull ? own : { ...own, leave: { at, reason } });
}

function takeBack(stored: StoredSettings, scope: string, now: number): Edit {
  // Two patterns may share apps although neither covers the other.
  const mayOverlap = (other: string): boolean =>
    matches(other, scope) || matches(scope, other) || (scope.includes('*') && other.includes('*'));
  const since = stored.get(scope).takenBackAt ?? 0;
  const hasRequest = marksOf(stored).some(
    (one) => !one.isUndo && one.at > since && mayOverlap(one.scope),
  );
  const takenBackAt = afterAllMarks(stored, now);
  return (own) => (hasRequest ? { ...own, leave: undefined, takenBackAt } : own);
}

/** The count that each app will be handed back at, and what stands in the way. */
async function planFor(
  apps: readonly AppOutline[],
  { roomFor }: EditingWithRoom,
  session: OperatorSession,
): Promise<Pick<CountedEdit, 'counts' | 'warnings' | 'unchecked'>> {
  const unchecked: string[] = [];
  const obstacles: string[] = [];
  const guessed: string[] = [];
  const [records, baselines] = await Promise.all([
    Records.load(session.table),
    loadBaselines(session.table),
  ]);
  const counts = apps.flatMap((app) => {
    try {
      const known = { record: records.readable(app.id), recorded: baselines.get(app.id)?.count };
      const { count, obstacle } = planForApp(app, known, session) ?? {};
      if (obstacle) obstacles.push(`${app.id} ${obstacle}`);
      const isCorrected = session.stored
        .entriesOf(app, session.now)
        .some(({ key }) => key === 'baseline');
      if (count && !isCorrected && baselines.get(app.id)?.source === 'history')
        guessed.push(app.id);
      return count ?? [];
    } catch (error) {
      if (!(error instanceof InvalidSettings || error instanceof StoreError)) throw error;
      obstacles.push(`${app.id} can't leave while this holds: ${error.message}`);
      return [];
    }
  });
  counts.sort((a, b) => b.to - b.from - (a.to - a.from) || byText(a.id, b.id));
  const more = obstacles.splice(MAX_WARNINGS).length;
  const warnings = [
    ...(await checkRoom(counts, roomFor, unchecked)),
    ...obstacles,
    ...(more > 0 ? [`${more} more will wait, and pacer status will say why`] : []),
    ...harmWarnings(counts),
  ];
  if (guessed.length > 0) {
    warnings.push(
      `the baseline of ${shorten(guessed.join(', '), 400)} is only the earliest recorded count, which may be a night's. If an app had more before Pacer, set baseline=N`,
    );
  }
  if (counts.length + obstacles.length === 0) warnings.push('Pacer manages none of these apps now');
  return { counts, warnings, unchecked };
}

function planForApp(
  app: AppOutline,
  { record, recorded }: { record?: AppRecord; recorded?: number },
  { stored, now, config, state }: OperatorSession,
): { count?: CountEffect; obstacle?: string } | undefined {
  const resolved = resolveLeaving(stored, app, now);
  if (!resolved) return undefined;
  const { id, instances: from } = app;
  const { settings, leaving, pauseNote } = resolved;
  const stays = { id, from, to: from, when: 'now', needed: null };
  if (leaving.keepsCount) return { count: { ...stays, cause: 'stateful' } };
  const mayWake = record
    ? record.state.asleep && record.state.colour !== 'retired'
    : settings.min === 0;
  if (from === 0 && !mayWake) return { count: { ...stays, cause: 'suspended' } };

  // For an app that no pass has decided on, the next one takes the present count.
  const baseline = settings.baseline ?? recorded ?? (record?.points ? undefined : from);
  if (baseline === undefined) return { obstacle: 'has no baseline yet, and waits for one' };
  const needed = record?.needed ?? null;
  if (baseline <= from) {
    return { count: { ...stays, needed, cause: baseline < from ? 'above-baseline' : 'baseline' } };
  }
  const count: CountEffect = { ...stays, to: baseline, needed, cause: 'baseline' };
  const waits = `waits at ${from}, below its baseline of ${baseline}`;
  if (settings.shadow || config.shadow || state.deployedInShadow) {
    const obstacle = `${waits}, since it is in shadow: end that, or scale it by hand`;
    return { count: { ...stays, cause: 'shadow' }, obstacle };
  }
  if (settings.paused !== true && settings.paused !== 'out') return { count };
  const obstacle = `${waits}, until it is resumed${pauseNote ? ` (${pauseNote})` : ''}`;
  return { count: { ...count, when: 'resumed' }, obstacle };
}
