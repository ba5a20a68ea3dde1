import * as z from 'zod';
import { hasNoValue } from '../../signals/reading.js';
import { isOverTarget } from '../load.js';
import { amend, type DecisionInput, type Proposal } from '../types.js';

export const upWindowState = z.object({
  upWindow: z
    .union([
      /** Passes have needed more for this long, and this is the lowest of their needs. */
      z.object({ waited: z.number(), lowest: z.number() }),
      /** A scale-out has ended the wait, and no pass has needed less since. */
      z.literal('open'),
    ])
    .optional(),
});
type UpWindow = z.infer<typeof upWindowState>['upWindow'];

/** `sinceLastPass` is undefined after a break in passes, or someone else's scaling. */
export function trackUpWindow(
  previous: UpWindow,
  need: number,
  sinceLastPass: number | undefined,
  { instances, serving, lost, readings, settings }: DecisionInput,
): UpWindow {
  if (settings.up_window === 0) return undefined;
  const before = sinceLastPass === undefined ? undefined : previous;
  if (need <= instances) {
    const awaitsInstances =
      serving + lost < instances && readings.some((reading) => isOverTarget(reading, instances));
    return awaitsInstances || readings.some(hasNoValue) ? before : undefined;
  }
  if (before === 'open') return before;
  if (!before) return { waited: 0, lowest: need };
  return { waited: before.waited + (sinceLastPass ?? 0), lowest: Math.min(before.lowest, need) };
}

/**
 * Scale-out waits until every pass of `up_window` has needed more,
 * and goes to the lowest of those needs.
 */
export function holdBriefPeak(
  proposal: Proposal,
  upWindow: UpWindow,
  { instances, settings }: DecisionInput,
): Proposal {
  if (proposal.count <= instances || upWindow === undefined || upWindow === 'open') return proposal;
  const { waited, lowest } = upWindow;
  const count = waited < settings.up_window ? instances : Math.max(instances + 1, lowest);
  if (count >= proposal.count) return proposal;
  return amend(proposal, count, { code: 'up-window', window: settings.up_window, waited, lowest });
}

/** A scale-out opens the window only if the load asked for it, and not just `min` or a floor. */
export const upWindowAfterScaleOut = (upWindow: UpWindow): UpWindow => upWindow && 'open';
