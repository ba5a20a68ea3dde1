// History hides some of what a replay needs. Replaying it at its kindest and at its harshest as
// well shows how much that matters.

import { MINUTE } from '../base/clock.js';
import { timeSpan } from '../base/format.js';
import { sum } from '../base/lists.js';
import { SATURATION } from '../decision/load.js';
import { mostInstances } from '../decision/rules/bounds.js';
import { SIGNALS, targetOf } from '../signals/registry.js';
import {
  isSaturatedAt,
  launchTimeIn,
  type RecordedPass,
  type ReplayedPass,
  replayPasses,
  type SettingsPair,
} from './recorded.js';

export type BoundedReplay = {
  likely: ReplayedPass[];
  /** Empty if history hides nothing. */
  extremes: ReplayedPass[][];
  /** What history hides, in words. */
  doubts: string[];
};

/** Every deploy costs a reading or two, and the load is taken to go on as it was. */
const BRIEF_GAP = 5 * MINUTE;
const SLOW_LAUNCH = 5 * MINUTE;

export function replayWithBounds(
  passes: readonly RecordedPass[],
  pair: SettingsPair,
): BoundedReplay {
  const { own, tried } = pair;
  const likely = replayPasses(passes, pair);
  const saturated = new Set(passes.filter((pass) => hidesLoad(pass, pair)));
  const unmeasured = inLongRuns(passes, ({ period, at }, index) => {
    const { load, instances } = likely[index] as ReplayedPass;
    const isOff =
      instances === 0 && (period?.suspended || mostInstances({ settings: tried, now: at }) === 0);
    return load === undefined && !isOff;
  });
  const launchTime = launchTimeIn(passes, own.warmup);
  const grows = likely.some(
    ({ instances }, index) => instances > (likely[index - 1]?.instances ?? Infinity),
  );

  const during = (some: Set<RecordedPass>): string =>
    timeSpan(Math.ceil(sum([...some].map(({ lasts }) => lasts)) / MINUTE) * MINUTE);
  const doubts = [
    saturated.size > 0 && `it was saturated for ${during(saturated)}, which hides the true load`,
    unmeasured.size > 0 && `no load is known for ${during(unmeasured)}`,
    launchTime === undefined && grows && 'history does not show how long its tasks take to start',
  ].filter((doubt) => doubt !== false);
  if (doubts.length === 0 && launchTime !== undefined) {
    doubts.push('its new tasks took some of the load before they were measured');
  }
  if (doubts.length === 0) return { likely, extremes: [], doubts };

  const kindest = replayPasses(passes, pair, {
    launchTime: launchTime ?? 0,
    hiddenLoad: (index) => (unmeasured.has(passes[index] as RecordedPass) ? 0 : undefined),
  });
  const harshest = replayPasses(passes, pair, {
    launchTime: launchTime ?? SLOW_LAUNCH,
    warmingInFull: true,
    hiddenLoad(index) {
      const pass = passes[index] as RecordedPass;
      const moreThanFits = Math.max(pass.load ?? 0, 2 * tried.max);
      return saturated.has(pass) || unmeasured.has(pass) ? moreThanFits : undefined;
    },
  });
  return { likely, extremes: [kindest, harshest], doubts };
}

/** A target of about 100% or more says that a task can show more than that. */
function hidesLoad(pass: RecordedPass, { own }: SettingsPair): boolean {
  if (!isSaturatedAt(pass, own.offset)) return false;
  const signal = SIGNALS.find(({ name }) => name === pass.signal);
  return ((signal && targetOf(signal, own)) ?? 0) < SATURATION;
}

/** The passes that meet the test for longer than a brief gap. */
function inLongRuns(
  passes: readonly RecordedPass[],
  test: (pass: RecordedPass, index: number) => boolean,
): Set<RecordedPass> {
  const runs: RecordedPass[][] = [[]];
  for (const [index, pass] of passes.entries()) {
    if (test(pass, index)) runs.at(-1)?.push(pass);
    else if (runs.at(-1)?.length) runs.push([]);
  }
  return new Set(
    runs.filter((run) => run.length > 1 && sum(run.map(({ lasts }) => lasts)) > BRIEF_GAP).flat(),
  );
}
