import * as z from 'zod';
import { longestStep } from '../../base/clock.js';
import { amend, type DecisionInput, type LastSeen, type Proposal } from '../types.js';

const MAX_NEEDS = 60;

/** A pass's need is stored as a pair, to keep the state small. */
const needSchema = z.codec(
  z.tuple([z.number(), z.number()]),
  z.object({ at: z.number(), count: z.number() }),
  {
    decode: ([at, count]) => ({ at, count }),
    encode: ({ at, count }): [number, number] => [at, count],
  },
);

/** Passes have watched from `since` to `last`. The needs fall from the oldest to the newest. */
const windowSchema = z.object({ since: z.number(), last: z.number(), needs: z.array(needSchema) });
export type NeedWindow = z.infer<typeof windowSchema>;

export const downWindowState = z.object({ window: windowSchema.optional() });
export type DownWindowState = LastSeen & z.infer<typeof downWindowState>;

/** True if this pass follows the last one with no long gap. */
export function isUnbroken({ window }: DownWindowState, { now, interval }: DecisionInput): boolean {
  return window !== undefined && now >= window.last && now - window.last <= longestStep(interval);
}

/** Versions are times, and Marathon writes the same one with more or fewer decimals. */
const isNewer = (version: string | undefined, known: string | undefined): boolean =>
  version !== undefined &&
  known !== undefined &&
  version !== known &&
  !(Date.parse(version) <= Date.parse(known));

/**
 * The window so far, unless history was lost, passes stopped for a while,
 * or someone else changed the count.
 */
export function unbrokenWindow(
  state: DownWindowState,
  input: DecisionInput,
): NeedWindow | undefined {
  // A count can change and change back between two recorded passes. Only the version shows that.
  const untouched = state.instances === input.instances && !isNewer(input.version, state.version);
  return untouched && isUnbroken(state, input) ? state.window : undefined;
}

export function recordNeed(
  window: NeedWindow | undefined,
  need: number,
  { now, settings }: DecisionInput,
): NeedWindow {
  // A need that a later one has matched can never be the highest again.
  const needs =
    window?.needs.filter((past) => past.count > need && now - past.at <= settings.down_window) ??
    [];
  needs.push({ at: now, count: need });
  // The state must stay small. Keeping the highest need for as long as the second highest errs on
  // the safe side.
  const [highest, second] = needs;
  if (highest && second && needs.length > MAX_NEEDS) {
    needs.splice(0, 2, { at: second.at, count: highest.count });
  }
  // Older needs are forgotten, so a window that is then made longer has not been watched in full.
  const since = Math.max(window?.since ?? now, now - settings.down_window);
  return { since, last: now, needs };
}

/** Scale-in goes to the highest need of the window, once passes have watched all of it. */
export function holdRecentPeak(
  proposal: Proposal,
  window: NeedWindow,
  { instances, now, settings }: DecisionInput,
): Proposal {
  if (proposal.count >= instances) return proposal;
  const watched = now - window.since;
  const peak = window.needs[0]?.count ?? instances;
  const count = watched < settings.down_window ? instances : Math.min(instances, peak);
  if (count <= proposal.count) return proposal;
  return amend(proposal, count, {
    code: 'down-window',
    window: settings.down_window,
    watched,
    peak,
  });
}
