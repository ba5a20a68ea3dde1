import type { Reason } from '../decision/reasons.js';
import type { Reading } from '../signals/reading.js';
import { plural } from '../text.js';
import { percent, timeSpan } from './numbers.js';

const level = ({ name, value, target }: Reading): string =>
  `${name} is at ${percent(value ?? 0)}, target ${percent(target)}`;

const DEPLOYING = {
  other: 'a deployment that Pacer did not start is running',
  own: "Pacer's last order is still being carried out",
  unlaunched: 'an ordered instance is not launched yet, and a lower count could kill running tasks in its place',
  released: "released Pacer's unfinished deployment, which keeps the count",
};

export function wordsFor(reason: Reason): string {
  switch (reason.code) {
    case 'above-target':
    case 'below-target':
      return `${level(reason.reading)}: ${plural(reason.need, 'instance')} needed`;
    case 'within-tolerance':
      return `${level(reason.reading)}: near enough`;
    case 'saturated':
      return reason.doubledTo
        ? `${reason.signal} is still saturated, which hides the true load: doubling to ${reason.doubledTo}`
        : `${reason.signal} is saturated, so the true load may be higher`;
    case 'starting': {
      const { name, measured, silent, value } = reason.reading;
      if (value === null) return `${name} has no value: the tasks are still starting`;
      return `${plural(reason.instances - measured - silent, 'instance')} not serving yet, counted as on the way`;
    }
    case 'stuck':
      return `over target for 15m with ${reason.serving} of ${reason.instances} instances serving: no longer waiting for the rest`;
    case 'no-effect':
      return `memory did not fall after the last scale-out, so it asks for no more than ${reason.count}`;
    case 'first-sample':
    case 'no-data':
    case 'collection-disabled':
      return `${reason.reading.name} has no value: ${reason.reading.gap?.why ?? 'no task is running'}`;
    case 'thin-data': {
      const { name, measured, tasks, gap } = reason.reading;
      return `${name} covers ${measured} of ${Math.max(tasks, reason.instances)} instances, too few to scale in${gap ? ` (${gap.why})` : ''}`;
    }
    case 'down-window':
      return reason.watched < reason.window
        ? `scale-in waits until passes have watched ${timeSpan(reason.window)} (${timeSpan(reason.watched)} so far)`
        : `the highest need of the last ${timeSpan(reason.window)} was ${reason.peak}`;
    case 'step-limit':
      return `one pass ${reason.step > 0 ? 'adds' : 'removes'} at most ${Math.abs(reason.step)}`;
    case 'restored':
      return `a redeploy reset the count: going back to ${reason.count}`;
    case 'at-min':
      return `min is ${reason.count}`;
    case 'at-max':
      return `max is ${reason.count}`;
    case 'paused':
      return reason.direction === true ? 'scaling is paused' : `scaling ${reason.direction} is paused`;
    case 'suspended':
      return 'someone suspended the app: Pacer leaves it at 0 until it is scaled up again';
    case 'deploying':
      return reason.cause === 'blue-green'
        ? `a blue/green deploy with ${reason.twin} is steering the count`
        : DEPLOYING[reason.cause];
    case 'cluster-full':
      return `${plural(reason.waiting, 'instance')} waiting for offers${reason.shortOf.length > 0 ? ` (${reason.shortOf.join(', ')})` : ''}`;
    default:
      return reason.detail;
  }
}
