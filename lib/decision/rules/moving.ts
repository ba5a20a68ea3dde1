import { withoutSurge } from '../../cluster/standing.js';
import { isPerTask, type Reading } from '../../signals/reading.js';
import { amend, type DecisionInput, type Observation, type Proposal } from '../types.js';

/**
 * The app as the rules, the baseline and the history see it while a move has added `surge` instances:
 * as if it had not. So the surge is neither someone's change nor a count over `max`.
 */
export function asIfNotMoving<App extends Observation>(app: App, surge: number): App {
  const net = withoutSurge(app, surge);
  return {
    ...net,
    surge,
    serving: Math.min(app.serving, net.instances),
    healthy: Math.min(app.healthy, net.instances),
    readings: app.readings.map((reading) => forCount(reading, net.instances)),
  };
}

/** More tasks share a load, but each brings its own memory. */
function forCount(reading: Reading, instances: number): Reading {
  if (!isPerTask(reading) || reading.followsLoad || reading.tasks <= instances) return reading;
  const measured = Math.min(reading.measured, instances);
  return {
    ...reading,
    load: (reading.load * measured) / Math.max(1, reading.measured),
    tasks: instances,
    measured,
    unmeasuredHealthy: Math.min(reading.unmeasuredHealthy, instances - measured),
  };
}

/** Marathon would pick the youngest tasks, which are the replacements. */
export function holdForMove(proposal: Proposal, { surge, instances }: DecisionInput): Proposal {
  if (!surge || proposal.count >= instances) return proposal;
  return amend(proposal, instances, {
    code: 'moving',
    detail: 'scale-in waits until the tasks that are being moved have stopped',
  });
}
