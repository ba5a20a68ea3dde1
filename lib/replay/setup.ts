import { DAY, HOUR, MINUTE } from '../base/clock.js';
import { UsageError } from '../base/errors.js';
import { readUserFile } from '../base/files.js';
import { percent, timeSpan } from '../base/format.js';
import { LIMITS } from '../base/limits.js';
import { withoutFence } from '../base/pasted.js';
import { plural } from '../base/text.js';
import { type Entry, entriesOfPairs } from '../settings/entry.js';
import type { AppSettings } from '../settings/keys.js';
import { DEFAULT_TARGET } from '../settings/keys.js';
import { resolveSettings } from '../settings/resolve.js';
import { SIGNALS } from '../signals/registry.js';
import type { Model, Trace } from './model.js';
import { isSaturatedAt } from './recorded.js';
import { TraceFault } from './series.js';
import { parseTrace, type ReadTrace, type TraceOptions } from './trace.js';

export type ReplayFlags = TraceOptions & { capacity?: number; startup?: number; skip?: number };

export type Setup = {
  trace: Trace;
  model: Model;
  settings: AppSettings;
  entries: Entry[];
  notes: string[];
  /** Set if the app was saturated so often that the trace is lower than the true load. */
  hidesLoad: boolean;
};

const DEFAULTS = { startup: 3 * MINUTE, skip: 2 * DAY, min: 2, max: 1000 };

const MOST_SATURATED = 0.01;
/** Only an export by `pacer history --csv` tells how many instances carried the load. */
const HISTORY_HEADER = /^timestamp\W+load\W+instances\W+serving\b/;

export async function prepareReplay(
  path: string,
  pairs: readonly string[],
  flags: ReplayFlags,
): Promise<Setup> {
  const entries = entriesOfPairs(pairs);
  const settings = settingsOf(entries);
  const { trace, serving } = await readTrace(path, flags);
  const span = trace.loads.length * MINUTE;
  if (flags.skip !== undefined && flags.skip >= span) {
    throw new UsageError(`--skip leaves nothing to score: the trace spans ${timeSpan(span)}`);
  }

  // An export of "the last two days" is a little longer than that.
  const tooShortToSkip = span < DEFAULTS.skip + HOUR;
  // History records load with the offset taken off, which leaves an instance that much less.
  const {
    capacity = 1 - settings.offset,
    startup = DEFAULTS.startup,
    skip = tooShortToSkip ? 0 : DEFAULTS.skip,
  } = flags;
  const model = {
    capacity,
    startup: Math.max(1, Math.ceil(startup / MINUTE)),
    skip: Math.ceil(skip / MINUTE),
    min: settings.min,
    max: settings.max,
  };
  const notes = notesOn(trace, model, settings);
  const saturated = serving ? saturatedShare(trace, serving, settings.offset) : 0;
  const hidesLoad = saturated > MOST_SATURATED;
  if (hidesLoad) {
    notes.push(
      `The app was saturated for ${percent(saturated)} of this history, so its true load is hidden and may be higher.`,
    );
  }
  return { trace, model, settings, entries, notes, hidesLoad };
}

function saturatedShare({ loads }: Trace, serving: readonly number[], offset: number): number {
  const full = loads.filter((load, minute) =>
    isSaturatedAt({ load, serving: serving[minute] ?? 0 }, offset),
  );
  return full.length / loads.length;
}

/** What makes the scores mean less than they seem to. */
function notesOn(
  { loads, filled, trimmed }: ReadTrace,
  { capacity, skip, max }: Model,
  { cpu = 0 }: AppSettings,
): string[] {
  const peak = loads.reduce((a, b) => Math.max(a, b)) / capacity;
  const scored = (loads.length - skip) * MINUTE;
  return [
    filled > 0 && `${plural(filled, 'minute')} had no load, and took the one from before.`,
    trimmed > 0 &&
      `${plural(trimmed, 'row')} at the start or the end had no load, and did not count.`,
    skip > 0 &&
      scored < DAY &&
      `Only the last ${timeSpan(scored)} is scored. A shorter --skip scores more.`,
    peak > max &&
      `The peak needs ${Math.ceil(peak)} instances, and max is ${max}. Is --capacity right?`,
    cpu > 1 && 'In the model no instance goes above 100%, so a higher target never scales out.',
  ].filter((text) => text !== false);
}

function settingsOf(entries: readonly Entry[]): AppSettings {
  const other = entries.find(({ key }) =>
    SIGNALS.some((signal) => signal.name !== DEFAULT_TARGET.key && key in signal.settings),
  );
  if (other) {
    throw new UsageError(
      `${other.key} does not apply: a replay has one signal, so give its target as cpu=70%`,
    );
  }
  const resolve = (bounds: Record<string, number>): AppSettings => {
    const defaults = Object.entries(bounds).map(
      ([key, count]) => ({ key, text: String(count), source: 'default' }) as Entry,
    );
    const resolved = resolveSettings([...defaults, ...entries]);
    if (!resolved) throw new UsageError('managed=false leaves nothing to replay: remove it');
    return resolved.settings;
  };
  // The model's own min gives way to a lower max.
  return resolve({
    min: Math.min(DEFAULTS.min, resolve({ max: DEFAULTS.max }).max),
    max: DEFAULTS.max,
  });
}

async function readTrace(
  path: string,
  options: TraceOptions,
): Promise<{ trace: ReadTrace; serving?: number[] }> {
  const text = await readUserFile(path, LIMITS.traceBytes);
  try {
    const trace = parseTrace(text, options);
    const isHistory =
      HISTORY_HEADER.test(withoutFence(text).trimStart()) &&
      [undefined, 'load', '2'].includes(options.column);
    if (!isHistory) return { trace };
    return { trace, serving: parseTrace(text, { ...options, column: 'serving' }).loads };
  } catch (error) {
    throw error instanceof TraceFault ? new Error(`${path}: ${error.message}`) : error;
  }
}
