import { withoutWaiting } from '../../cluster/standing.js';
import { hasNoValue, isExternal, type Reading } from '../../signals/reading.js';
import { EPSILON } from '../load.js';
import type { Reason } from '../reasons.js';
import { amend, type DecisionInput, type Proposal, remark } from '../types.js';

export const MIN_COVERAGE = 0.7;

/** An external signal is a sum, so it needs every source: a missing one makes it too small. */
export function hasLowCoverage(reading: Reading, instances: number): boolean {
  const wanted = isExternal(reading)
    ? reading.sources
    : MIN_COVERAGE * Math.max(instances, reading.tasks);
  return (
    reading.value === null || reading.partial !== undefined || reading.measured < wanted - EPSILON
  );
}

/** No scale-in while a signal has no value, or covers too few of the instances. */
function requireCoverage(proposal: Proposal, { readings, instances }: DecisionInput): Proposal {
  const reading = readings.find((candidate) => hasLowCoverage(candidate, instances));
  if (!reading) return proposal;
  const partial = readings.find((candidate) => candidate.partial);
  if (partial) {
    const reason: Reason = { code: 'thin-data', reading: partial, instances };
    return proposal.count > instances
      ? remark(proposal, reason)
      : amend(proposal, instances, reason);
  }
  if (proposal.count > instances) return proposal;
  // A signal without a value has said so already, and so has one that waits for starting tasks.
  const explained =
    hasNoValue(reading) || (proposal.count === instances && reading.gap?.kind === 'starting');
  const reason: Reason = { code: 'thin-data', reading, instances };
  return explained ? { ...proposal, count: instances } : amend(proposal, instances, reason);
}

/**
 * Marathon ignores health when it picks the tasks to kill, so it could take the last good ones.
 * `need` is the count before `requireCoverage` held it.
 */
function requireHealth(
  proposal: Proposal,
  need: number,
  { instances, healthy, unhealthy, idle }: DecisionInput,
): Proposal {
  // With `scale_in=idle` Pacer picks the tasks, and takes the unhealthy ones first.
  if (idle) return proposal;
  if (need >= instances || healthy >= MIN_COVERAGE * instances - EPSILON) return proposal;
  const isExplained = unhealthy === 0 && proposal.count >= instances;
  if (isExplained) return proposal;
  return amend(proposal, instances, { code: 'unhealthy', healthy, instances, effect: 'too-few' });
}

/** Coverage leaves out the instances that wait for offers. If it is low, they are kept as well. */
export function requireEnoughData(proposal: Proposal, input: DecisionInput): Proposal {
  const placed = withoutWaiting(input);
  const checked = requireHealth(requireCoverage(proposal, placed), proposal.count, placed);
  if (placed === input || checked.count >= input.instances) return checked;
  const lacksCoverage = input.readings.some((reading) => hasLowCoverage(reading, placed.instances));
  return lacksCoverage ? { ...checked, count: input.instances } : checked;
}
