import type { Reading, TaskReading } from '../signals/reading.js';
import { hasNoValue, isExternal } from '../signals/reading.js';
import { holdThroughOutage } from './fleet/outage.js';
import { allowZero, externalNeed } from './policies/external.js';
import { POLICIES } from './policies/registry.js';
import { targetNeed } from './policies/target.js';
import { waitGoal } from './policies/wait-goal.js';
import { applyAllotment, gaveWayAfterOrder, recentGivingWay } from './rules/allotment.js';
import { holdForPeer, trackColour } from './rules/blue-green.js';
import { applyBounds, fewestInstances, mostInstances, trackExpiredMax } from './rules/bounds.js';
import { requireEnoughData } from './rules/coverage.js';
import { holdRecentPeak, recordNeed, unbrokenWindow } from './rules/down-window.js';
import { trackLostSource } from './rules/fallback.js';
import { lowerOnlyByIdle, stopsByName } from './rules/idle.js';
import { capIfNoEffect, memoryAfterScaleOut, stillWithoutEffect } from './rules/no-effect.js';
import { isSuspended, obeyPause } from './rules/pause.js';
import { trackRestore, undoStaleCount } from './rules/restore.js';
import { holdUnlessSafe } from './rules/safe-to-act.js';
import {
  doubleIfStillSaturated,
  saturatedAfterScaleOut,
  stillSaturated,
} from './rules/saturation.js';
import { limitStep } from './rules/steps.js';
import { growIfStuck, trackStuck } from './rules/stuck.js';
import { holdBriefPeak, trackUpWindow, upWindowAfterScaleOut } from './rules/up-window.js';
import { lowerOnlyBySpare, spareTasks, withoutWaiting } from './rules/waiting.js';
import type { AppState } from './state.js';
import type { Action, DecisionInput, Need, Proposal } from './types.js';
import { amend, HOLD } from './types.js';

export type Decision = Proposal & {
  action: Action;
  /** What the present readings call for, within the bounds. It holds no guess and no forecast. */
  measuredNeed: number;
  /** The same before min and max, to show to people. It is absent if nothing was measured. */
  needed?: number;
  /** The lowest count that the settings allow now. */
  fewest: number;
  /** The state to keep if the count stays as it is. */
  state: AppState;
  /** The state to keep once Marathon has accepted the order. */
  stateIfOrdered: AppState;
};

/** Called after each rule, with the rule's name and the proposal that it left. */
export type OnStep = (rule: string, proposal: Proposal) => void;

/** The whole decision for one app. It is pure: it does no I/O and reads no clock. */
export function decide(given: DecisionInput, previous: AppState, onStep?: OnStep): Decision {
  const { instances, lastConfigChangeAt } = given;
  const step = (rule: string, proposal: Proposal): Proposal => {
    onStep?.(rule, proposal);
    return proposal;
  };
  if (isSuspended(given, previous)) {
    const state = { instances, lastConfigChangeAt };
    const liveColour = given.peer?.running ? given.peer.id : undefined;
    const proposal = step('suspension', { count: 0, reasons: [{ code: 'suspended', liveColour }] });
    return { ...proposal, action: HOLD, measuredNeed: 0, fewest: 0, state, stateIfOrdered: state };
  }

  // An app that sleeps at zero has no tasks to measure, so only its external signals count.
  const input = instances === 0 ? { ...given, readings: given.readings.filter(isExternal) } : given;
  const state = updateState(input, previous);
  const placed = withoutWaiting(input);
  const present = input.readings.map((reading) =>
    waitGoal.need(presentNeed(reading, placed), placed, state),
  );
  const needs = allowZero(present.map((need) => adjustNeed(need, placed, state)));
  const need = largestNeed(needs);

  const largest = step('largest need', mentionUnreachable(need, input));
  const wanted = step('enough data', requireEnoughData(largest, input));
  const sinceLastPass = state.window && input.now - state.window.last;
  state.upWindow = trackUpWindow(previous.upWindow, wanted.count, sinceLastPass, input);
  state.window = recordNeed(state.window, needForWindow(wanted, needs, input), input);
  let proposal = step('down window', holdRecentPeak(wanted, state.window, input));
  proposal = step('up window', holdBriefPeak(proposal, state.upWindow, input));
  proposal = step('outage guard', holdThroughOutage(proposal, wanted.count, input));
  const most = mostInstances(input);
  const spare =
    placed === input && most > 0
      ? undefined
      : spareTasks(applyBounds(proposal, input, state).count, input);
  proposal = step('step limits', limitStep(proposal, input));
  proposal = step('stale redeploy', undoStaleCount(proposal, input, state));
  proposal = step('min, max, schedule', applyBounds(proposal, input, state));
  proposal = step('room and priority', applyAllotment(proposal, input, state));
  proposal = step('pause', obeyPause(proposal, input));
  proposal = step('blue/green', holdForPeer(proposal, input, state));
  proposal = lowerOnlyBySpare(proposal, spare ?? 0, input);
  const fewest = fewestInstances(input, state);
  if (input.idle) proposal = step('idle tasks', lowerOnlyByIdle(proposal, fewest, input));
  const { count, reasons } = step('safe to act', holdUnlessSafe(proposal, input, spare));

  const measured = Math.min(need.count, largestNeed(present).count);
  const measuredNeed = Math.max(fewest, Math.min(measured, most));
  const needed = input.readings.every(hasNoValue) ? undefined : measured;
  if (count === instances) {
    return {
      count,
      reasons,
      action: HOLD,
      fewest,
      measuredNeed,
      needed,
      state,
      stateIfOrdered: state,
    };
  }
  // The instances that never serve would keep a stuck app's deployment open too.
  const isStuck = need.stuck === true && count > instances;
  const action: Action =
    input.idle && count < instances && stopsByName(input)
      ? { kind: 'stop-tasks', count, spare, idle: input.idle }
      : { kind: 'set-count', count, spare, releaseAtOnce: isStuck && !input.readiness };
  const stateIfOrdered = afterOrder(count, isStuck, needs, input, state);
  return { count, reasons, action, fewest, measuredNeed, needed, state, stateIfOrdered };
}

/** Lets each rule bring its part of the state up to date with what this pass sees. */
function updateState(input: DecisionInput, previous: AppState): AppState {
  const { instances, readings, lastConfigChangeAt } = input;
  const window = unbrokenWindow(previous, input);
  const { overTargetSince, stuckWith } = trackStuck(input, previous, window !== undefined);
  return {
    decidedAt: input.now,
    version: input.version,
    instances,
    lastConfigChangeAt,
    window,
    saturated: stillSaturated(previous, readings),
    overTargetSince,
    stuckWith,
    memoryScaleOut: stillWithoutEffect(previous, input),
    restore: trackRestore(input, previous),
    asleep: instances === 0 || undefined,
    colour: trackColour(input, previous),
    gaveWay: recentGivingWay(previous, input),
    sourceLostSince: trackLostSource(input, previous),
    leftAboveMax: trackExpiredMax(input, previous),
    ...POLICIES[input.settings.policy].learn(previous, input),
    ...waitGoal.learn(previous, input),
  };
}

const presentNeed = (reading: Reading, input: DecisionInput): Need =>
  isExternal(reading) ? externalNeed(reading, input) : targetNeed(reading, input);

function adjustNeed(present: Need, input: DecisionInput, state: AppState): Need {
  if (isExternal(present.reading)) return present;
  let need = present as Need<TaskReading>;
  need = growIfStuck(need, input, state);
  need = doubleIfStillSaturated(need, input, state);
  need = capIfNoEffect(need, input, state);
  return POLICIES[input.settings.policy].need(need, input, state);
}

const mentionUnreachable = (need: Proposal, { unreachable }: DecisionInput): Proposal =>
  unreachable > 0 ? amend(need, need.count, { code: 'unreachable', count: unreachable }) : need;

/** The largest need wins. A signal without a value is mentioned even when it loses. */
function largestNeed(needs: readonly Need[]): Omit<Need, 'reading'> {
  if (needs.length === 0) return { count: 0, reasons: [] };
  if (needs.length === 1) return needs[0] as Need;
  const count = Math.max(...needs.map((need) => need.count));
  const withValue = needs.filter(({ reading }) => !hasNoValue(reading));
  const withoutValue = needs.filter(({ reading }) => hasNoValue(reading));
  const winners = withValue.filter((need) => need.count === count);
  // If only a signal without a value holds the count, the others still say what they measured.
  const shown = winners.length > 0 ? winners : withValue;
  return {
    count,
    reasons: [...shown, ...withoutValue].flatMap(({ reasons }) => reasons),
    stuck: shown.some(({ stuck }) => stuck),
  };
}

const cameTooSoon = ({ reading }: Need): boolean =>
  reading.value === null && reading.gap?.kind === 'too-soon';

/**
 * A pass that follows another within moments has no CPU value, and so keeps the count.
 * Recording that as a need would hold up scale-in for a whole window, so it is left out.
 */
function needForWindow(wanted: Proposal, needs: readonly Need[], input: DecisionInput): number {
  if (!needs.some(cameTooSoon)) return wanted.count;
  const others = needs.filter((need) => !cameTooSoon(need));
  if (others.length === 0) return 0;
  const readings = others.map(({ reading }) => reading);
  return requireEnoughData(largestNeed(others), { ...input, readings }).count;
}

function afterOrder(
  count: number,
  isStuck: boolean,
  needs: readonly Need[],
  input: DecisionInput,
  state: AppState,
): AppState {
  const ordered = {
    ...state,
    instances: count,
    overTargetSince: undefined,
    asleep: count === 0 || undefined,
  };
  if (count <= input.instances) return { ...ordered, gaveWay: gaveWayAfterOrder(state, input) };
  const causes = needs.filter((need) => need.count > input.instances);
  return {
    ...ordered,
    saturated: saturatedAfterScaleOut(state, causes),
    memoryScaleOut: memoryAfterScaleOut(state, causes, count, input.now),
    upWindow: upWindowAfterScaleOut(state.upWindow),
    stuckWith: isStuck ? input.serving : state.stuckWith,
    ...POLICIES[input.settings.policy].afterScaleOut(state, count, input.now),
    ...waitGoal.afterScaleOut(state, count, input.now),
  };
}
