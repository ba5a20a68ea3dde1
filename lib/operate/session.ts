import { hostname, userInfo } from 'node:os';
import { MINUTE, SECOND } from '../base/clock.js';
import { messageOf } from '../base/errors.js';
import { LIMITS } from '../base/limits.js';
import { mapAtOnce } from '../base/lists.js';
import { shorten } from '../base/text.js';
import { describeNote, type StoredSettings } from '../settings/stored.js';
import { type ClusterState, loadClusterState } from '../store/cluster-state.js';
import { changeItem } from '../store/history.js';
import type { ItemToWrite } from '../store/item.js';
import { Records } from '../store/records.js';
import { DamagedSettings, editSettings, loadSettings } from '../store/settings.js';
import { type Context, Table } from '../store/table.js';
import { differences, dropExpired, type Edit } from './edit/edits.js';
import type { AppOutline } from './outline.js';

const TIME_FOR_STORE = 5 * MINUTE;
/** This is short, so that the operator soon hears of a table that can't be reached. */
const TIME_FOR_FIRST_READ = 15 * SECOND;

export const WRITES_AT_ONCE = 8;
const IDLE_AFTER_INTERVALS = 10;

/** The store as an operator's command found it when it started. */
export type OperatorSession = Context & {
  table: Table;
  now: number;
  stored: StoredSettings;
  state: ClusterState;
  /** The damaged item that this command replaces. `stored` has what could be read of it. */
  repairing?: { scope: string; damage: DamagedSettings };
};

/** What an edit of the settings needs: the store, and the apps to check the edit against. */
export type Editing = Context & {
  listApps(): Promise<AppOutline[]>;
  listPodIds(): Promise<string[]>;
};

export type ScopeChange = { scope: string; differences: string[] };

export async function openSession(context: Context): Promise<OperatorSession> {
  const now = context.clock.now();
  const tableFor = (time: number): Table => new Table(context.store, context.clock, now + time);
  const first = tableFor(TIME_FOR_FIRST_READ);
  const [stored, state] = await Promise.all([loadSettings(first), loadClusterState(first)]);
  return { ...context, table: tableFor(TIME_FOR_STORE), now, stored, state };
}

/** Lets the session's edits replace this scope's item if it is damaged. */
export function repairing(session: OperatorSession, scope: string): OperatorSession {
  const damage = session.stored.scopes.get(scope);
  if (!(damage instanceof DamagedSettings)) return session;
  const stored = session.stored.with([[scope, damage.readable]]);
  return { ...session, stored, repairing: { scope, damage } };
}

/** The damaged text goes into the output and the history, so that someone can set it again. */
const repairsOf = ({ repairing }: OperatorSession, scope: string): string[] =>
  repairing?.scope === scope
    ? [`- what was damaged in: ${shorten(repairing.damage.text, 2000) || 'an item without text'}`]
    : [];

/** Returns the failure instead of throwing it, so that settings can be changed without Marathon. */
export async function tryListApps({
  listApps,
}: Editing): Promise<{ apps?: AppOutline[]; fault?: string }> {
  try {
    return { apps: await listApps() };
  } catch (error) {
    return { fault: messageOf(error) };
  }
}

/** The apps that passes have recorded, which is all there is to go by while Marathon is away. */
export async function recordedIds({ table }: OperatorSession): Promise<string[]> {
  return (await Records.load(table)).all().map(({ report }) => report.id);
}

/** Whether this is the store that a command takes when none is named, and no pass is using it. */
export function isIdleDefaultStore({ config, now, state: { lastPass } }: OperatorSession): boolean {
  const isInUse = lastPass && now - lastPass.at <= IDLE_AFTER_INTERVALS * lastPass.interval;
  return !(config.table || config.stateDir || isInUse);
}

/** What these edits would change. */
export function preview(session: OperatorSession, edits: ReadonlyMap<string, Edit>): ScopeChange[] {
  const { stored, now } = session;
  return [...edits]
    .map(([scope, edit]) => ({
      scope,
      differences: [
        ...repairsOf(session, scope),
        ...differences(stored.get(scope), edit(stored.get(scope)), now),
      ],
    }))
    .filter((change) => change.differences.length > 0);
}

/**
 * Who runs this command, as `user@host`. In a container, the user may have a number and no name.
 */
function author(): string {
  try {
    return `${userInfo().username}@${hostname()}`;
  } catch {
    return `${process.getuid?.()}@${hostname()}`;
  }
}

/** The history's note of a change that this command made. */
export const settingsChange = (scope: string, text: string, at: number): ItemToWrite =>
  changeItem(scope, { at, kind: 'settings', scope, text, by: author() });

/** Stores the edits that change something, and notes each in the history. */
export function commit(
  session: OperatorSession,
  edits: ReadonlyMap<string, Edit>,
  reason?: string,
): Promise<ScopeChange[]> {
  const { table, now } = session;
  async function commitOne({ scope }: ScopeChange): Promise<ScopeChange> {
    const edit = edits.get(scope) as Edit;
    const { before, after } = await editSettings(
      table,
      scope,
      (stored) => dropExpired(edit(stored), now),
      now,
      session.repairing?.scope === scope,
    );
    const change = {
      scope,
      differences: [...repairsOf(session, scope), ...differences(before, after, now)],
    };
    const why = describeNote({ reason });
    const room = LIMITS.storedTextLength - `...${why}`.length;
    const text = shorten(change.differences.join('; '), room) + why;
    await table.putMany([settingsChange(scope, text, now)]);
    return change;
  }
  return mapAtOnce(preview(session, edits), WRITES_AT_ONCE, commitOne);
}
