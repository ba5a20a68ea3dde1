// Keeps the stored settings in step with the file of `serve --settings`. Unlike `apply`, nobody
// is at hand when this runs, so it acts only on what has changed in the file since it was last read.
// A folder's files count as one file, so an entry may move between them.

import { isDeepStrictEqual } from 'node:util';
import { mapAtOnce } from '../../base/lists.js';
import { plural } from '../../base/text.js';
import type { Entry } from '../../settings/entry.js';
import type { FileScope } from '../../settings/settings-file.js';
import { type Stored, StoredSettings } from '../../settings/stored.js';
import { editSettings } from '../../store/settings.js';
import type { Context } from '../../store/table.js';
import { type Fault, locateConflicts } from '../check/check-file.js';
import type { InFile } from '../check/read-files.js';
import { editResult } from '../look/status.js';
import { commit, openSession, tryListApps, WRITES_AT_ONCE } from '../session.js';
import { warningsOnFile } from './apply.js';
import { type CountedEdit, type EditingWithRoom, withCounts } from './edit-counts.js';
import { type Edit, replaceValues } from './edits.js';
import { faultOf, findConflicts } from './validate.js';

/** Where someone has departed from the file. There is no `text` if they unset the key. */
type HandEdit = { scope: string; key: string; text?: string; isKept: boolean };

export type FileResult = CountedEdit & { byHand: HandEdit[] };

type FileEntry = NonNullable<Stored['fileEntry']>;

/**
 * Whether this entry of the file is already stored. `pacer apply` leaves no `fileEntry`. Then the
 * entry counts as stored if each of its keys has the file's value, or one that was set by hand.
 */
function isApplied({ fileEntry, values = {} }: Stored, entry: FileEntry): boolean {
  if (fileEntry) return isDeepStrictEqual(fileEntry, entry);
  const fromFile = Object.entries(values).filter(([, { byHand }]) => !byHand);
  return (
    fromFile.length > 0 &&
    fromFile.every(([key, { text }]) => entry[key] === text) &&
    Object.keys(entry).every((key) => key in values)
  );
}

const followEntry =
  (entries: readonly Entry[]): Edit =>
  (stored) => {
    const fileEntry = Object.fromEntries(entries.map(({ key, text }) => [key, text]));
    const followed = isApplied(stored, fileEntry) ? stored : replaceValues(entries)(stored);
    return { ...followed, fileEntry };
  };

/** Removes the entry's keys, except where someone has set another value by hand. */
const dropEntry: Edit = ({ fileEntry = {}, values = {}, ...rest }) => {
  const kept = Object.entries(values).filter(
    ([key, { text, byHand }]) => !(key in fileEntry) || (byHand && text !== fileEntry[key]),
  );
  return { ...rest, values: Object.fromEntries(kept) };
};

const readableScopes = ({ scopes }: StoredSettings): [string, Stored][] =>
  [...scopes].filter((pair): pair is [string, Stored] => !(pair[1] instanceof Error));

const hasFollowed = (stored: StoredSettings): boolean =>
  readableScopes(stored).some(([, { fileEntry }]) => fileEntry);

/** Whether the store holds the settings of an earlier, good file. */
export const hasLastGoodFile = async (context: Context): Promise<boolean> =>
  hasFollowed((await openSession(context)).stored);

/**
 * Stores what has changed in the file. If the file contradicts itself, it stores nothing and
 * returns the faults. A clash with a label or another stored value fails only the apps that have it.
 */
export async function followFile(
  context: EditingWithRoom,
  scopes: readonly InFile<FileScope>[],
): Promise<FileResult | { faults: Fault[] }> {
  const [session, listing] = await Promise.all([openSession(context), tryListApps(context)]);
  const { stored, table, now } = session;

  const followed = new Map<string, Edit>();
  const warnings: string[] = [];
  for (const [scope, { fileEntry }] of readableScopes(stored)) {
    if (fileEntry) followed.set(scope, dropEntry);
  }
  for (const { scope, entries } of scopes) {
    const found = stored.scopes.get(scope);
    if (found instanceof Error) warnings.push(`${scope} was left out: ${found.message}`);
    else followed.set(scope, followEntry(entries));
  }
  const edits = new Map(
    [...followed].filter(
      ([scope, edit]) => !isDeepStrictEqual(stored.get(scope), edit(stored.get(scope))),
    ),
  );
  const edited = new Map([...edits].map(([scope, edit]) => [scope, edit(stored.get(scope))]));

  const conflicts = findConflicts(stored, edited, listing.apps ?? [], now);
  const fileAlone = new StoredSettings(
    new Map(scopes.map(({ scope, entries }) => [scope, replaceValues(entries)({})])),
  );
  // A fault is the file's own if the app has the same one without labels or other stored values.
  const ownFaults = conflicts.filter(
    ({ app, error }) => faultOf(fileAlone, { id: app, labels: {} }, now)?.message === error.message,
  );
  if (ownFaults.length > 0) return { faults: locateConflicts(ownFaults, scopes) };

  const changes = await commit(session, edits);
  // `commit` skips an edit that changes no value, but the entry must be recorded all the same.
  const committed = new Set(changes.map(({ scope }) => scope));
  await mapAtOnce(
    [...edits].filter(([scope]) => !committed.has(scope)),
    WRITES_AT_ONCE,
    ([scope, edit]) => editSettings(table, scope, edit, now),
  );

  const after = stored.with(edited);
  const result = editResult(session, changes, [
    ...warnings,
    ...conflicts.map(({ app, error }) => `${app} is not scaled while this holds: ${error.message}`),
    ...(hasFollowed(stored) ? [] : warnOfOtherScopes(after)),
    ...(await warningsOnFile(context, session, listing, scopes, after)),
  ]);
  return {
    ...(await withCounts(result, context, session, after, listing.apps)),
    byHand: [...followed.keys()].flatMap((scope) =>
      handEdits(scope, stored.get(scope), after.get(scope)),
    ),
  };
}

function handEdits(scope: string, before: Stored, after: Stored): HandEdit[] {
  const { values = {}, fileEntry = {} } = before;
  const set = Object.entries(values).filter(([, { byHand }]) => byHand);
  const unset = Object.keys(fileEntry).filter((key) => !(key in values));
  const inFile = after.fileEntry ?? fileEntry;
  return [...set.map(([key]) => key), ...unset].flatMap((key) => {
    const text = values[key]?.text;
    const isKept = after.values?.[key]?.text === text;
    return text === inFile[key] || (!text && !after.fileEntry) ? [] : { scope, key, text, isKept };
  });
}

/** When the file is first read, stored ids that it lacks may be another file's, so they stay. */
function warnOfOtherScopes(stored: StoredSettings): string[] {
  const others = readableScopes(stored).filter(
    ([, { fileEntry, values = {} }]) =>
      !fileEntry && Object.values(values).some(({ byHand }) => !byHand),
  );
  if (others.length === 0) return [];
  return [
    `the settings of ${plural(others.length, 'id')} that the file lacks, such as ${others[0]?.[0]}, were applied earlier and stay: remove them with pacer unset, or pacer apply --prune`,
  ];
}
