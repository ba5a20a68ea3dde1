import { UsageError } from '../../base/errors.js';
import { dateTime } from '../../base/format.js';
import { byText } from '../../base/lists.js';
import { plural } from '../../base/text.js';
import { cite, type Entry, InvalidSettings } from '../../settings/entry.js';
import { findDoubts } from '../../settings/fit.js';
import type { Key } from '../../settings/keys.js';
import { matches } from '../../settings/pattern.js';
import { findOptOut } from '../../settings/resolve.js';
import { idleFloors } from '../../settings/schedule.js';
import type { Labelled, Note, StoredSettings } from '../../settings/stored.js';
import { StoreError } from '../../store/store.js';
import { editResult } from '../look/status.js';
import {
  commit,
  type OperatorSession,
  openSession,
  preview,
  repairing,
  tryListApps,
} from '../session.js';
import { type CountedEdit, type EditingWithRoom, withCounts } from './edit-counts.js';
import { type Edit, setValues, unsetValues } from './edits.js';
import { findConflicts, warnIfStateful, warningsWithoutMarathon, whyNoApp } from './validate.js';

const MAX_WARNINGS = 10;

/** The text that the operator expects each key to have afterwards, or undefined if it was unset. */
type Expected = ReadonlyMap<Key, string | undefined>;

type EditRequest = {
  /** It covers the scopes of all the edits. */
  scope: string;
  edits: ReadonlyMap<string, Edit>;
  expected: Expected;
  dryRun: boolean;
  warnings?: string[];
};

export async function setSettings(
  context: EditingWithRoom,
  scope: string,
  entries: readonly Entry[],
  note: Note,
  { dryRun = false } = {},
): Promise<CountedEdit> {
  const lasting = entries.find(({ key }) => key === 'baseline' || key === 'team');
  if (lasting && note.until !== undefined) {
    throw new UsageError(
      `nothing was stored: ${lasting.key} holds for all of an app's past, so it takes no --for`,
    );
  }
  const expected = new Map(entries.map(({ key, text }) => [key, text]));
  const [session, listing] = await Promise.all([openSession(context), tryListApps(context)]);
  const edits = new Map([[scope, setValues(entries, note)]]);
  return editScopes(context, session, listing, { scope, edits, expected, dryRun });
}

/**
 * With no keys, it removes all of the scope's settings. With `matching`, it also edits every stored
 * id and pattern that the scope covers.
 */
export async function unsetSettings(
  context: EditingWithRoom,
  scope: string,
  keys: readonly Key[],
  { matching = false, dryRun = false } = {},
): Promise<CountedEdit> {
  const expected = new Map(keys.map((key) => [key, undefined]));
  const [opened, listing] = await Promise.all([openSession(context), tryListApps(context)]);
  const session = repairing(opened, scope);
  const edit = unsetValues(keys);
  const covered = [...session.stored.scopes].filter(
    ([other]) => other !== scope && matches(scope, other),
  );
  const readable = covered.filter(([, stored]) => !(stored instanceof Error));
  const others = preview(session, new Map(readable.map(([other]) => [other, edit])))
    .map((change) => change.scope)
    .sort(byText);

  const edits = new Map([scope, ...(matching ? others : [])].map((one) => [one, edit]));
  const left = matching
    ? covered.flatMap(([, stored]) => (stored instanceof Error ? stored.message : []))
    : pointToMatching(scope, keys, others);
  return editScopes(context, session, listing, { scope, edits, expected, dryRun, warnings: left });
}

function pointToMatching(scope: string, keys: readonly Key[], others: readonly string[]): string[] {
  if (others.length === 0) return [];
  const command = ['pacer unset', `'${scope}'`, ...keys, '--matching'].join(' ');
  return [
    `this edits only what is stored for the pattern itself. To edit the ${plural(others.length, 'id')} that it covers too, such as ${others[0]}, run: ${command}`,
  ];
}

/** Stores the edits, unless they would leave an app with invalid settings. */
async function editScopes(
  context: EditingWithRoom,
  session: OperatorSession,
  { apps, fault }: Awaited<ReturnType<typeof tryListApps>>,
  { scope, edits, expected, dryRun, warnings: given = [] }: EditRequest,
): Promise<CountedEdit> {
  const { stored, now } = session;
  const edited = new Map([...edits].map(([one, edit]) => [one, edit(stored.get(one))]));
  // The apps of a damaged item fail already, so nothing stands in the way of removing it.
  const conflict = findConflicts(stored, edited, apps ?? [], now).find(
    (one) => one.scope !== session.repairing?.scope,
  );
  if (conflict) {
    const when =
      conflict.at > now ? ` once a timed setting ends, at ${dateTime(conflict.at)} UTC` : '';
    throw new UsageError(
      `nothing was stored, since ${conflict.app} would fail${when}: ${conflict.error.message}`,
    );
  }

  const changes = dryRun ? preview(session, edits) : await commit(session, edits);

  const warnings = [...given, ...idleFloors(expected.get('schedule'), now)];
  if (fault) warnings.push(...(await warningsWithoutMarathon(session, [scope], fault)));
  const noApp = await whyNoApp(context, scope, apps);
  if (noApp) warnings.push(noApp);
  const storedAfter = stored.with(edited);
  const affected = apps?.filter(({ id }) => matches(scope, id)) ?? [{ id: scope, labels: {} }];
  for (const app of affected) warnings.push(...warningsForApp(storedAfter, app, expected, now));
  const result = { ...editResult(session, changes, warnings.slice(0, MAX_WARNINGS)), dryRun };
  return withCounts(result, context, session, storedAfter, apps);
}

/** Says where the app will not do what the command seems to ask for. */
function warningsForApp(
  stored: StoredSettings,
  app: Labelled & { stateful?: string },
  expected: Expected,
  now: number,
): string[] {
  try {
    const entries = stored.entriesOf(app, now);
    const optOut = findOptOut(entries);
    if (optOut) {
      const wasAskedFor = expected.get('managed') === optOut.text;
      return wasAskedFor ? [] : [`${app.id} is not managed: it has ${cite(optOut)}`];
    }
    if (stored.leaveOf(app.id) && !expected.has('baseline')) {
      return [`${app.id} is leaving: to keep it, run pacer leave ${app.id} --undo`];
    }
    const labelsAreKnown = 'instances' in app;
    if (labelsAreKnown && !stored.isManaged(app, now)) {
      return [`${app.id} has no max, so it is not managed.`];
    }
    const overridden = [...expected].flatMap(([key, text]) => {
      const winner = entries.findLast((entry) => entry.key === key);
      return winner && winner.text !== text ? [`${app.id} still has ${cite(winner)}`] : [];
    });
    return [
      ...warnIfStateful(stored, app, now),
      ...overridden,
      ...findDoubts(entries).map(({ message }) => `${app.id}: ${message}`),
    ];
  } catch (error) {
    if (error instanceof InvalidSettings || error instanceof StoreError) {
      return [`${app.id}: ${error.message}`];
    }
    throw error;
  }
}
