import type { Reading } from '../signals/reading.js';
import { applyBounds } from './bounds.js';
import { requireCoverage } from './coverage.js';
import { holdRecentPeak, recordNeed, unbrokenWindow } from './down-window.js';
import { type Need, targetNeed } from './need.js';
import { capIfNoEffect, memoryAfterScaleOut, stillWithoutEffect } from './no-effect.js';
import { isSuspended, obeyPause } from './pause.js';
import { trackRestore, undoStaleCount } from './restore.js';
import { holdUnlessSafe } from './safe-to-act.js';
import { doubleIfStillSaturated, saturatedAfterScaleOut, stillSaturated } from './saturation.js';
import { limitStep } from './steps.js';
import { isStuck, trackStuck } from './stuck.js';
import { type AppState, amend, type Decision, type Proposal, type Situation } from './types.js';

/** The whole decision for one app. Pure: no I/O and no clock. */
export function decide(situation: Situation, previous: AppState): Decision {
  const { instances, readings, lastConfigChangeAt } = situation;
  if (isSuspended(situation)) {
    const state = { instances, lastConfigChangeAt };
    return { count: 0, reasons: [{ code: 'suspended' }], state, stateIfOrdered: state };
  }

  const state = remember(situation, previous);
  const needs = readings.map((reading) => needOf(reading, situation, state));

  let proposal = requireCoverage(largest(needs), situation);
  state.window = recordNeed(state.window, needToRemember(proposal, needs, situation), situation);
  proposal = holdRecentPeak(proposal, state.window, situation);
  proposal = limitStep(proposal, situation);
  proposal = undoStaleCount(proposal, state.restore, situation);
  proposal = applyBounds(proposal, situation);
  proposal = obeyPause(proposal, situation);
  proposal = holdUnlessSafe(proposal, situation);

  return { ...proposal, state, stateIfOrdered: afterOrder(proposal, needs, situation, state) };
}

/** What still holds of the earlier state, given what this pass sees. */
function remember(situation: Situation, previous: AppState): AppState {
  const { instances, readings, lastConfigChangeAt } = situation;
  const window = unbrokenWindow(previous, situation);
  return {
    instances,
    lastConfigChangeAt,
    window,
    saturated: stillSaturated(previous, readings),
    ...trackStuck(situation, previous, window !== undefined),
    memoryScaleOut: stillWithoutEffect(previous, readings),
    restore: trackRestore(situation, previous),
  };
}

function needOf(reading: Reading, situation: Situation, state: AppState): Need {
  const { serving, instances } = situation;
  let need = targetNeed(reading, situation, false);
  if (isStuck(situation, state)) {
    const impatient = targetNeed(reading, situation, true);
    if (impatient.count > Math.max(need.count, instances)) {
      need = { reading, ...amend(impatient, impatient.count, { code: 'stuck', serving, instances }) };
    }
  }
  return capIfNoEffect(doubleIfStillSaturated(need, situation, state), state);
}

/** The largest need wins. A signal without a value is worth a mention even when it loses. */
function largest(needs: readonly Need[]): Proposal {
  const count = Math.max(...needs.map((need) => need.count));
  const winners = needs.filter((need) => need.count === count && need.reading.value !== null);
  const blind = needs.filter(({ reading }) => reading.value === null);
  // Where only a blind signal holds the count, the others still say what they see.
  const seeing = winners.length > 0 ? winners : needs.filter(({ reading }) => reading.value !== null);
  return { count, reasons: [...seeing, ...blind].flatMap(({ reasons }) => reasons) };
}

/** A pass that follows another within moments has no CPU value. That must not hold up scale-in for a whole window. */
function needToRemember(proposal: Proposal, needs: readonly Need[], situation: Situation): number {
  const informed = needs.filter(({ reading }) => reading.value !== null || reading.gap?.kind !== 'too-soon');
  if (informed.length === needs.length) return proposal.count;
  if (informed.length === 0) return 0;
  return requireCoverage(largest(informed), { ...situation, readings: informed.map(({ reading }) => reading) }).count;
}

function afterOrder(
  { count, reasons }: Proposal,
  needs: readonly Need[],
  situation: Situation,
  state: AppState,
): AppState {
  const ordered = { ...state, instances: count, overTargetSince: undefined };
  if (count <= situation.instances) return ordered;
  const causes = needs.filter((need) => need.count > situation.instances);
  return {
    ...ordered,
    saturated: saturatedAfterScaleOut(state, causes),
    memoryScaleOut: memoryAfterScaleOut(state, causes, count),
    stuckWith: reasons.some(({ code }) => code === 'stuck') ? situation.serving : state.stuckWith,
  };
}
