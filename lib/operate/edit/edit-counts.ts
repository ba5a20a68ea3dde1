// Tells the operator which counts an edit changes or strands, and warns of those that do harm.

import { messageOf } from '../../base/errors.js';
import { byText, sum } from '../../base/lists.js';
import { plural } from '../../base/text.js';
import { labelOf } from '../../settings/entry.js';
import { finderFor } from '../../settings/pattern.js';
import { CLUSTER, type StoredSettings } from '../../settings/stored.js';
import { SIGNALS, targetOf } from '../../signals/registry.js';
import { type AppRecord, Records } from '../../store/records.js';
import type { EditResult } from '../look/status.js';
import type { AppOutline } from '../outline.js';
import type { Editing, OperatorSession } from '../session.js';
import { type CountEffect, EditComparison, type KnownApp, settingsAt } from './count-effects.js';
import { harmWarnings, isBelowNeed } from './count-text.js';
import type { RoomForCounts, WantedCount } from './room-for-counts.js';

export type EditingWithRoom = Editing & {
  roomFor(wanted: WantedCount[]): Promise<RoomForCounts>;
};

export type CountedEdit = EditResult & {
  /** Those that have a warning come first. */
  counts: CountEffect[];
  /** What could not be found out, and why. */
  unchecked: string[];
};

/**
 * Adds the counts to an edit's result. The edit is stored by now, so whatever can't be read here is
 * only named. `apps` is undefined if Marathon could not be asked.
 */
export async function withCounts(
  result: EditResult,
  { roomFor }: EditingWithRoom,
  session: OperatorSession,
  after: StoredSettings,
  apps: readonly AppOutline[] | undefined,
): Promise<CountedEdit> {
  const { stored, now, state, config } = session;
  const unchecked: string[] = [];
  if (result.changes.length === 0 || config.shadow || state.deployedInShadow) {
    return { ...result, counts: [], unchecked };
  }

  const records = await Records.load(session.table)
    .then((loaded) => loaded.all())
    .catch((error) => {
      unchecked.push(`the apps' needs (${messageOf(error)})`);
      return [];
    });
  if (!apps) unchecked.push('the present counts, since Marathon could not be asked');
  const known = knownApps(session, apps, records);
  const find = finderFor(known);
  const edited = [
    ...new Set(result.changes.flatMap(({ scope }) => (scope === CLUSTER ? known : find(scope)))),
  ];
  const comparison = new EditComparison([stored, after], now);
  const counts = edited.flatMap((app) => comparison.effectsOn(app));

  const unmeasured = counts.filter(({ from, to, needed }) => to < from && needed === null);
  if (unmeasured.length > 0) {
    unchecked.push(`the need of ${someOf(unmeasured)}, which the last pass did not measure`);
  }
  const retargeted = edited.filter(
    (app) => app.needed !== undefined && hasNewTarget(session, after, app),
  );
  if (retargeted.length > 0) {
    unchecked.push(`what the new target of ${someOf(retargeted)} calls for: see pacer explain`);
  }
  const roomWarnings = apps ? await checkRoom(counts, roomFor, unchecked) : [];
  if (!apps && counts.some(grows)) unchecked.push("the cluster's room");

  counts.sort((a, b) => Number(isHarmful(b)) - Number(isHarmful(a)) || byText(a.id, b.id));
  const warnings = [...harmWarnings(counts), ...roomWarnings, ...result.warnings];
  return { ...result, warnings, counts, unchecked };
}

/** A blue/green deploy steers the counts of its colours, whatever their settings are. */
const isSteeredByDeploy = ({ state, report }: AppRecord): boolean =>
  state.colour === 'retired' || report.reasons.some(({ twin }) => twin);

function knownApps(
  session: OperatorSession,
  apps: readonly AppOutline[] | undefined,
  records: readonly AppRecord[],
): KnownApp[] {
  const isCurrent = ({ at }: AppRecord): boolean => at >= (session.state.lastPass?.wholeAt ?? 0);
  const byId = new Map(records.map((record) => [record.report.id, record]));
  const outlines =
    apps ?? records.filter(isCurrent).flatMap((record) => recordedOutline(session, record) ?? []);
  return outlines.flatMap((app) => {
    const record = byId.get(app.id);
    if (record && isSteeredByDeploy(record)) return [];
    const needed = record && isCurrent(record) ? record.needed : undefined;
    return { ...app, needed, state: record?.state ?? {} };
  });
}

/** The app as the last pass left it. Its settings that are not stored must have been labels. */
function recordedOutline(
  { stored }: OperatorSession,
  { at, report: { id, from, to, outcome }, settings }: AppRecord,
): AppOutline | undefined {
  if (!settings || outcome === 'failed') return undefined;
  const storedKeys = stored.keysOf(id, at);
  const labels = Object.entries(settings)
    .filter(([key]) => !storedKeys.includes(key))
    .map(([key, text]) => [labelOf(key), text]);
  return { id, instances: outcome === 'scaled' ? to : from, labels: Object.fromEntries(labels) };
}

function hasNewTarget(
  { stored, now }: OperatorSession,
  edited: StoredSettings,
  app: AppOutline,
): boolean {
  const [before, after] = [settingsAt(stored, app, now), settingsAt(edited, app, now)];
  if (!before || !after || after.shadow) return false;
  return SIGNALS.some((signal) => targetOf(signal, before) !== targetOf(signal, after));
}

const grows = ({ from, to }: CountEffect): boolean => to > from;
const isHarmful = (count: CountEffect): boolean =>
  isBelowNeed(count) || count.stranded !== undefined || count.room !== undefined;

function someOf(apps: readonly { id: string }[]): string {
  const [first, ...others] = new Set(apps.map(({ id }) => id));
  return others.length > 0 ? `${first} and ${plural(others.length, 'other app')}` : `${first}`;
}

/** Sets `room` on the counts that don't fit, and returns a warning if there are any. */
export async function checkRoom(
  counts: readonly CountEffect[],
  roomFor: EditingWithRoom['roomFor'],
  unchecked: string[],
): Promise<string[]> {
  if (!counts.some(grows)) return [];
  let answer: RoomForCounts;
  try {
    answer = await roomFor(counts.map(({ id, to, when }) => ({ id, to, when })));
  } catch (error) {
    unchecked.push(`the cluster's room (${messageOf(error)})`);
    return [];
  }
  const unknown: CountEffect[] = [];
  for (const [index, count] of counts.entries()) {
    if (!grows(count)) continue;
    const room = answer.counts[index] ?? undefined;
    if (room === undefined) unknown.push(count);
    else if (room < count.to) count.room = room;
  }
  if (unknown.length > 0) unchecked.push(`the room for ${someOf(unknown)}: see pacer explain`);

  const short = counts.filter(({ room }) => room !== undefined);
  if (short.length === 0) return [];
  // An app that lacks room at several times counts once, at its largest.
  const missing = sum([...new Map(short.map(({ id, to, room = to }) => [id, to - room])).values()]);
  const { cpus, mem, freeCpus, freeMem } = answer.totals;
  return [
    `the cluster has no room for ${plural(missing, 'instance')} of ${someOf(short)}. It has ${freeCpus} of ${cpus} CPUs and ${freeMem} of ${mem} MiB free`,
  ];
}
