import { withoutWaiting } from '../cluster/standing.js';
import { hasNoValue, isExternal, type Reading, type TaskReading } from '../signals/reading.js';
import { type Conditions, clamp, methodFor, spareTasks } from './clamp.js';
import { holdThroughOutage } from './fleet/outage.js';
import type { LoadTrail } from './load-trail.js';
import { allowZero, externalNeed } from './policies/external.js';
import { POLICIES } from './policies/registry.js';
import { targetNeed } from './policies/target.js';
import { waitGoal } from './policies/wait-goal.js';
import { applyAllotment, gaveWayAfterOrder } from './rules/allotment.js';
import { holdForPeer } from './rules/blue-green.js';
import { applyBounds, fewestInstances, mostInstances } from './rules/bounds.js';
import { holdThroughCollapse } from './rules/collapse.js';
import { requireEnoughData } from './rules/coverage.js';
import { holdRecentPeak, recordNeed } from './rules/down-window.js';
import { earlierAfterScaleOut, goBack } from './rules/going-back.js';
import { planLeave } from './rules/leave.js';
import { mentionUnconfirmed } from './rules/lone-value.js';
import { holdForMove } from './rules/moving.js';
import { capIfNoEffect, memoryAfterScaleOut } from './rules/no-effect.js';
import { allowForOneThread, threadsAfterScaleOut } from './rules/one-core.js';
import {
  explainAtMax,
  mentionBelowMin,
  mentionOverload,
  mentionStrain,
  trackOverAtMax,
  trackOverload,
} from './rules/overload.js';
import { isPausedOut, isSuspended, obeyPause } from './rules/pause.js';
import { followAgents, keepToRoom } from './rules/per-agent.js';
import { undoStaleCount } from './rules/restore.js';
import { doubleIfStillSaturated, saturatedAfterScaleOut } from './rules/saturation.js';
import { limitStep, stepAfterOrder } from './rules/steps.js';
import { growIfStuck } from './rules/stuck.js';
import { holdBriefPeak, trackUpWindow, upWindowAfterScaleOut } from './rules/up-window.js';
import type { AppState } from './state.js';
import { stateWhileSuspended, takeStock } from './stock.js';
import type { Action, DecisionInput, Need, Proposal } from './types.js';
import { HOLD, remark } from './types.js';

export type Decision = Proposal & {
  action: Action;
  /** What the present readings call for, within the bounds. It holds no guess and no forecast. */
  measuredNeed: number;
  /** The same before min and max, to show to people. It is absent if nothing was measured. */
  needed?: number;
  /** The lowest count that the settings allow now. */
  fewest: number;
  /** Set if a pause holds a scale-out, to the count that it would have ordered. */
  unpausedCount?: number;
  /** Set if Pacer lets go of the app with this pass. */
  hasLeft?: boolean;
  /** The readings as the rules took them. */
  readings: Reading[];
  /** The app's trail, with this pass in it. */
  trail?: LoadTrail;
  /** The state to keep if the count stays as it is. */
  state: AppState;
  /** The state to keep once Marathon has accepted the order. */
  stateIfOrdered: AppState;
};

/** Called after each rule, with the rule's name and the proposal that it left. */
export type OnStep = (rule: string, proposal: Proposal) => void;

/** The whole decision for one app. It is pure: it does no I/O and reads no clock. */
export function decide(given: DecisionInput, previous: AppState, onStep?: OnStep): Decision {
  const step = (rule: string, proposal: Proposal): Proposal => {
    onStep?.(rule, proposal);
    return proposal;
  };
  const { input, state, readings } = takeStock(given, previous);
  const { instances, trail } = input;
  const suspended = isSuspended(given, previous);
  const isRetired = instances === 0 && state.colour === 'retired';
  const isPerAgent = input.settings.per_agent === true;
  const leave = planLeave(input, previous, suspended || isRetired || isPerAgent);
  state.leavingSince = leave?.leavingSince;
  if (suspended) {
    const liveColour = given.peer?.running ? given.peer.id : undefined;
    let proposal = step('suspension', { count: 0, reasons: [{ code: 'suspended', liveColour }] });
    if (leave) proposal = step('leaving', remark(proposal, leave.reason));
    const kept = stateWhileSuspended(state);
    return {
      ...proposal,
      measuredNeed: 0,
      fewest: 0,
      hasLeft: leave?.hasLeft,
      action: HOLD,
      readings,
      trail,
      state: kept,
      stateIfOrdered: kept,
    };
  }

  if (isPerAgent && !leave) return decidePerAgent(input, state, step);

  const placed = withoutWaiting(input);
  const present = input.readings.map((reading) =>
    waitGoal.need(presentNeed(reading, placed), placed, state),
  );
  const needs = allowZero(present.map((need) => adjustNeed(need, placed, state)));
  const need = largestNeed(needs);
  // An app that is leaving has no task to give up for another.
  const fewest = leave ? instances : fewestInstances(input, state);
  const most = mostInstances(input);

  let proposal = step('largest need', mentionStrain(mentionUnreachable(need, input), input));
  proposal = step('impossible value', mentionUnconfirmed(proposal, input));
  proposal = step('one core', allowForOneThread(proposal, input, state));
  const wanted = step('enough data', requireEnoughData(proposal, input));
  const sinceLastPass = state.window && input.now - state.window.last;
  state.upWindow = trackUpWindow(previous.upWindow, wanted.count, sinceLastPass, input);
  state.window = recordNeed(state.window, needForWindow(wanted, needs, input), input);
  state.overload = trackOverload(wanted.count, input, previous);
  proposal = step('down window', holdRecentPeak(wanted, state.window, input));
  proposal = step('up window', holdBriefPeak(proposal, state.upWindow, input));
  proposal = step('outage guard', holdThroughOutage(proposal, wanted.count, input));
  const withinBounds = Math.max(fewest, wanted.count);
  proposal = step('collapse', holdThroughCollapse(proposal, withinBounds, input, state));
  // Running tasks are given up for waiting instances only while those lack offers, or to go to sleep.
  const tradesTasks = placed !== input || most === 0;
  const spare = tradesTasks ? spareTasks(applyBounds(proposal, input, state).count, input) : 0;
  proposal = step('step limits', limitStep(proposal, input, state));
  proposal = step('going back', goBack(proposal, input, state));
  proposal = step('stale redeploy', undoStaleCount(proposal, input, state));
  proposal = step('min, max, schedule', applyBounds(proposal, input, state));
  state.overAtMax = trackOverAtMax(proposal, input, previous);
  proposal = step('over target at max', explainAtMax(proposal, input, state));
  if (leave) proposal = step('leaving', { count: leave.count, reasons: [leave.reason] });
  proposal = step('room and priority', applyAllotment(proposal, input, state));
  const unpausedCount =
    isPausedOut(input) && proposal.count > instances ? proposal.count : undefined;
  proposal = step('pause', mentionBelowMin(obeyPause(proposal, input), fewest, input));
  if (input.surge) proposal = step('moving', holdForMove(proposal, input));
  proposal = step('blue/green', holdForPeer(proposal, input, state));
  // Normally `fewest` tasks must stay running. An app that is being lowered to its max or ceiling
  // may need every instance of the new count, so then that many must stay.
  const kept = proposal.count >= most ? proposal.count : fewest;
  // Neither this object nor the result begins with a spread: on Node 20, adding keys after one would
  // triple the time of a replay.
  const conditions = { spare, kept, ...input };
  proposal = clamp(proposal, conditions, step);
  proposal = step('overload', mentionOverload(proposal, wanted.count, input, state));

  const { count, reasons, settledBy } = proposal;
  const measured = Math.min(need.count, largestNeed(present).count);
  // The instances that never serve would keep a stuck app's deployment open too.
  const isStuck = need.stuck === true && count > instances;
  return {
    count,
    reasons,
    settledBy,
    action: actionFor(count, isStuck, conditions),
    fewest,
    measuredNeed: Math.max(fewest, Math.min(measured, most)),
    needed: input.readings.every(hasNoValue) ? undefined : measured,
    unpausedCount,
    hasLeft: leave?.hasLeft,
    readings,
    trail,
    state,
    stateIfOrdered: count === instances ? state : afterOrder(count, isStuck, needs, input, state),
  };
}

/** Such an app has no load, so only the rules that are not about load apply. */
function decidePerAgent(
  input: DecisionInput,
  state: AppState,
  step: (rule: string, proposal: Proposal) => Proposal,
): Decision {
  const { instances, perAgent } = input;
  const wanted = step('agents', followAgents(input));
  state.window = recordNeed(state.window, wanted.count, input);
  let proposal = step('down window', holdRecentPeak(wanted, state.window, input));
  proposal = step('room and priority', keepToRoom(proposal, input));
  proposal = step('pause', obeyPause(proposal, input));
  const spare = Math.max(0, instances - wanted.count);
  const conditions = { ...input, spare, kept: 0, killsNone: true };
  proposal = clamp(proposal, conditions, step);
  const needed = perAgent && 'agents' in perAgent ? perAgent.agents : undefined;
  return {
    ...proposal,
    action: actionFor(proposal.count, false, conditions),
    // It has no task to give up for another app.
    fewest: instances,
    measuredNeed: needed ?? instances,
    needed,
    readings: [],
    state,
    stateIfOrdered: { ...state, instances: proposal.count },
  };
}

function actionFor(count: number, isStuck: boolean, conditions: Conditions): Action {
  const { instances, idle, readiness, spare, kept, killsNone } = conditions;
  if (count === instances) return HOLD;
  const margins = { spare, kept, ...(killsNone && { killsNone }) };
  return idle && methodFor(count, conditions) === 'stop-tasks'
    ? { kind: 'stop-tasks', count, margins, idle }
    : { kind: 'set-count', count, margins, releaseAtOnce: isStuck && !readiness };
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

const mentionUnreachable = (need: Proposal, { lost }: DecisionInput): Proposal =>
  lost > 0 ? remark(need, { code: 'unreachable', count: lost }) : need;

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
  const reasons = [...shown, ...withoutValue].flatMap((need) => need.reasons);
  const winner = winners[0] ?? withoutValue.find((need) => need.count === count);
  const settling = winner?.reasons[winner.settledBy ?? 0];
  return {
    count,
    reasons,
    settledBy: settling && reasons.indexOf(settling),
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
    step: stepAfterOrder(state, input),
    asleep: count === 0 || undefined,
  };
  if (count <= input.instances) return { ...ordered, gaveWay: gaveWayAfterOrder(state, input) };
  const causes = needs.filter((need) => need.count > input.instances);
  return {
    ...ordered,
    saturated: saturatedAfterScaleOut(state, causes),
    memoryScaleOut: memoryAfterScaleOut(state, causes, count, input.now),
    threads: threadsAfterScaleOut(state, input),
    earlier: earlierAfterScaleOut(state, count, input),
    upWindow: upWindowAfterScaleOut(state.upWindow),
    stuckWith: isStuck ? input.serving : state.stuckWith,
    ...POLICIES[input.settings.policy].afterScaleOut(state, count, input.now),
    ...waitGoal.afterScaleOut(state, count, input.now),
  };
}
