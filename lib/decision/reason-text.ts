import { MINUTE } from '../base/clock.js';
import { clockTime, decimal, percent, timeSpan } from '../base/format.js';
import { plural } from '../base/text.js';
import { amountText } from '../room/fit-lines.js';
import { formatValue, isExternal, isPerTask, type Reading } from '../signals/reading.js';
import { nextRise } from './policies/season.js';
import type { OverloadCause, QueueWork, Reason, Strain } from './reasons.js';

function describeWork({ goal, load, reserve, started, waiting, inBatch }: QueueWork): string {
  const amount = (instances: number): string => decimal(Number(instances.toFixed(2)));
  const arriving = `work arrives for ${amount(load)} instances, plus ${amount(reserve)} in reserve`;
  const running = started > 0 ? `${plural(started, 'job')} running and ` : '';
  const backlog = `${plural(waiting, 'message')} waiting${inBatch ? ' after a batch' : ''}`;
  return `${arriving}, with ${running}${backlog} at ${timeSpan(goal.jobTime)} each and a wait goal of ${timeSpan(goal.wait)}`;
}

function describeUnfed({ stranded, usable, onTrial }: QueueWork): string {
  if (stranded) return `, and ${plural(stranded, 'message')} in flight that no worker reports`;
  if (usable) return `, but workers beyond ${usable} get no work, so no more are added`;
  return onTrial ? ', but more are added only once the new workers are seen to help' : '';
}

function describeLevel({ reading, work }: { reading: Reading; work?: QueueWork }): string {
  if (work) return `${reading.name} ${describeWork(work)}${describeUnfed(work)}`;
  const value = formatValue(reading.unit, reading.value ?? 0);
  const target = formatValue(reading.unit, reading.target);
  if (isExternal(reading)) return `${reading.name} is at ${value}, target ${target} an instance`;
  const { assumed } = reading;
  const unanswered =
    assumed > 0 ? ` (${plural(assumed, 'task')} did not answer, counted as 100%)` : '';
  const cores = reading.atMostCores ? ` of ${plural(reading.cores ?? 1, 'core')}` : '';
  return `${reading.name} is at ${value}${cores}${unanswered}, target ${target}`;
}

function describeStrain({ full, throttled }: Strain = {}): string {
  const signs = [
    full && `one task is full (${full.name} at ${percent(full.highest ?? 1)})`,
    throttled && `the tasks were throttled in ${percent(throttled)} of the kernel's periods`,
  ].filter(Boolean);
  return signs.length > 0 ? `, although ${signs.join(' and ')}` : '';
}

function describeGap(reading: Reading): string {
  const why = reading.gap?.why ?? 'no task is running';
  if (isPerTask(reading) && reading.doubtful) {
    return `${reading.name} has only ${plural(reading.assumed, 'hung task')} to go by: ${why}`;
  }
  return `${reading.name} ${reading.value === null ? 'has no value' : 'lacks a source'}: ${why}`;
}

function describeSeason({ signal, season, now, error }: Reason & { code: 'season' }): string {
  if (!season) return `nothing has been learnt yet of how the ${signal} load recurs`;
  const rise = nextRise(season, now, error);
  if (!rise) return `no recurring rise in ${signal} load is expected in the next 24h`;
  const size = `by ${decimal(Number(rise.by.toFixed(1)))} instances' worth`;
  if (rise.at <= now) return `a recurring rise in ${signal} load is expected now, ${size}`;
  // With only the time of day, tomorrow's rise would read as one that has passed.
  const wait = timeSpan(Math.ceil((rise.at - now) / MINUTE) * MINUTE);
  return `the next recurring rise in ${signal} load is expected at ${clockTime(rise.at)} (in ${wait}), ${size}`;
}

function describePerAgent(reason: Reason & { code: 'per-agent' }): string {
  if ('agents' in reason) return `the app can run on ${plural(reason.agents, 'agent')}`;
  return 'kept' in reason
    ? `keeping ${plural(reason.kept, 'instance')} for agents that join later, since at a lower count Marathon could kill the task of a live agent`
    : `no scale-in while the master waits for ${plural(reason.returning, 'agent')} after a failover`;
}

function describeOneCore(reason: Reason & { code: 'one-core' }): string {
  if ('cpus' in reason) {
    const advice = reason.cpus > 1 ? `: cpus=1 would serve as much as cpus=${reason.cpus}` : '';
    return `the tasks use one core at most, so cpu is read as a share of one${advice}`;
  }
  const next =
    'trial' in reason
      ? `trying ${reason.trial} instances`
      : `max=${reason.max} leaves no room to try more, so raise it or set cpu_cores`;
  return `the tasks have sat at one core for ten minutes, which may be all that they can use: ${next}`;
}

function describeLeaving({ baseline, waitsFor, lasting }: Reason & { code: 'leaving' }): string {
  const leaving = lasting ? 'leaving for over 30m' : 'leaving';
  switch (waitsFor) {
    case 'baseline':
      return `${leaving}, once its baseline is known: "pacer set APP baseline=N" gives it one`;
    case 'shadow':
      return `${leaving}, but in shadow Pacer does not raise it to its baseline of ${baseline}: end the shadow, or scale it by hand`;
    case 'count':
      return `${leaving}, on its way back to its baseline of ${baseline}${lasting ? ', which "pacer set APP baseline=N" can lower' : ''}`;
    case 'deployment':
      return `${leaving}, once the running deployment has ended`;
    case 'move':
      return `${leaving}, once the move of its tasks has ended`;
    case 'second-look':
      return `${leaving}, once the next pass finds the count unchanged`;
  }
}

const describeFit = ({ fits, wanted }: { fits: number; wanted: number }): string =>
  `there is room for ${fits} of ${plural(wanted, 'more instance')}`;

const DEPLOYING = {
  other: 'a deployment that Pacer did not start is running',
  own: "Pacer's last order is still being carried out",
  unlaunched:
    'an ordered instance is not launched yet, and a lower count could kill running tasks in its place',
  readiness: 'new tasks are not ready yet, and another order would end their readiness checks',
  surplus: 'more tasks run than the count, and an order now could make Marathon kill a busy one',
  retired: 'it is the retired colour of a blue/green app, and stays at 0',
  released: "released Pacer's unfinished deployment, which keeps the count",
};

const UNHEALTHY = {
  'too-few': 'too few to scale in: Marathon might kill the healthy ones',
  grows: 'and they are full: the others count as no capacity',
  'counted-at-target':
    'and the others count as at target, since their low use says nothing of the load',
};

const RESTORED = {
  redeploy: 'a redeploy reset the count',
  fall: 'the load is back after a sharp fall',
  ceiling: "the load is back after the schedule's ceiling",
};

const OVERLOAD: Record<OverloadCause, string> = {
  paused: 'the app is paused',
  deployment: 'a deployment that Pacer did not start has not ended',
  'not-serving': 'the others are not starting to serve',
  'up-window': 'up_window has not passed',
  'not-fed':
    'more workers get no work, so the queue needs more partitions or message groups, or faster jobs',
  held: 'no scale-out has gone through',
};

const STILL_BUSY =
  ', and all of them are busy: if the load is not real, the likely causes are spinning, a dead dependency, idle use, or a job in every task';

export function wordsFor(reason: Reason): string {
  switch (reason.code) {
    case 'above-target':
    case 'below-target':
      return `${describeLevel(reason)}: ${plural(reason.need, 'instance')} needed${describeStrain(reason.strain)}`;
    case 'within-tolerance':
      return `${describeLevel(reason)}: near enough`;
    case 'saturated':
      return reason.doubledTo
        ? `${reason.signal} is still saturated, which hides the true load and calls for doubling to ${reason.doubledTo}`
        : `${reason.signal} is saturated, so the true load may be higher`;
    case 'starting': {
      const { reading, instances } = reason;
      if (reading.value === null || isExternal(reading)) {
        if (reading.gap?.kind === 'never-healthy') return 'no task is serving yet';
        return `the tasks are still starting, and ${reading.name} is not measured until they serve`;
      }
      const notServing = instances - reading.measured - reading.unmeasuredHealthy;
      return `${plural(notServing, 'instance')} not serving yet, counted as on the way`;
    }
    case 'stuck':
      return `over target for 15m with ${reason.serving} of ${reason.instances} instances serving: no longer waiting for the rest`;
    case 'unreachable':
      return `${plural(reason.count, 'task')} unreachable and not replaced, counted as no capacity`;
    case 'unhealthy':
      return `${reason.healthy} of ${reason.instances} instances are healthy, ${UNHEALTHY[reason.effect]}`;
    case 'no-effect':
      if (reason.tooYoung) {
        return `the tasks are too young to show whether memory still needs ${reason.count}`;
      }
      return `memory did not fall after the last scale-out, so it asks for no more than ${reason.count}`;
    case 'first-sample':
    case 'no-data':
    case 'collection-disabled':
      return describeGap(reason.reading);
    case 'thin-data': {
      const { name, measured, gap, partial } = reason.reading;
      if (partial) return `${name} has partial data, so there is no scale-in: ${partial}`;
      const all = isExternal(reason.reading)
        ? `${reason.reading.sources} sources`
        : `${Math.max(reason.reading.tasks, reason.instances)} instances`;
      return `${name} covers ${measured} of ${all}, too few to scale in${gap ? ` (${gap.why})` : ''}`;
    }
    case 'down-window':
      return reason.watched < reason.window
        ? `scale-in waits until passes have watched ${timeSpan(reason.window)} (${timeSpan(reason.watched)} so far)`
        : `the highest need of the last ${timeSpan(reason.window)} was ${reason.peak}`;
    case 'step-limit':
      if (reason.whileWaiting) {
        return `instances wait for offers, so a scale-in kills running tasks, and the app can spare ${-reason.step}`;
      }
      if (reason.step === 0) return "an earlier pass has taken this interval's step";
      return `one pass ${reason.step > 0 ? 'adds' : 'removes'} at most ${Math.abs(reason.step)}`;
    case 'restored':
      return `${RESTORED[reason.after]}: going back to ${reason.count}`;
    case 'one-core':
      return describeOneCore(reason);
    case 'collapsed':
      return reason.until
        ? `the ${reason.signal} load collapsed at ${clockTime(reason.since)}, as when a dependency hangs: no scale-in until ${clockTime(reason.until)}, or "pacer resume" if the fall is real`
        : `the ${reason.signal} load has just lost two thirds or more: scale-in waits, in case it comes back`;
    case 'overloaded':
      return `overloaded${reason.lasted >= MINUTE ? ` for ${timeSpan(reason.lasted)}` : ''} with ${reason.serving} of ${plural(reason.instances, 'instance')} serving: ${OVERLOAD[reason.cause]}`;
    case 'below-min':
      return `the pause keeps the app below the ${reason.count} that its settings ask for`;
    case 'was-at-max':
      return `the app needed more than its max of ${reason.count} ${timeSpan(reason.ago)} ago`;
    case 'at-min':
      if (reason.beatsCeiling !== undefined) {
        return `a timed min is ${reason.count}, which beats the schedule's ceiling of ${reason.beatsCeiling}`;
      }
      return reason.cannotWake
        ? `min is 0, but one instance stays, since nothing could wake the app: ${reason.cannotWake}`
        : `min is ${reason.count}`;
    case 'at-max':
      return `max is ${reason.count}${reason.lenient ? ' again since a setting expired: the app does not grow, and shrinks as its load allows' : ''}${reason.stillBusy ? STILL_BUSY : ''}`;
    case 'fallback':
      return `an external signal has had no value for five minutes, and fallback is ${reason.count}`;
    case 'up-window':
      return reason.waited < reason.window
        ? `scale-out waits until passes have needed more for ${timeSpan(reason.window)} (${timeSpan(reason.waited)} so far)`
        : `the lowest need of the last ${timeSpan(reason.window)} was ${reason.lowest}`;
    case 'busy':
      return `${plural(reason.wanted, 'task')} could go, but only idle ones are stopped: ${reason.why ?? `${reason.idle} seen idle`}`;
    case 'schedule':
      if (reason.raisedFrom !== undefined) {
        return `the schedule's ceiling is ${reason.raisedFrom} now, which a timed min raises to ${reason.count}`;
      }
      if (reason.isCeiling) {
        return reason.count === 0
          ? 'the schedule puts the app to sleep now'
          : `the schedule allows at most ${reason.count} now`;
      }
      return `the schedule asks for at least ${reason.count} now`;
    case 'forecast':
      return `in ${timeSpan(reason.ahead)} the ${reason.signal} load should be ${decimal(reason.load)} instances' worth, give or take ${decimal(Number(reason.error.toFixed(2)))}`;
    case 'season':
      return describeSeason(reason);
    case 'outage':
      return reason.until
        ? `many apps lost most of their usual load: no scale-in until ${clockTime(reason.until)}`
        : 'many apps have just lost most of their usual load: scale-in waits, in case this is an outage';
    case 'paused':
      return `scaling${reason.direction === true ? '' : ` ${reason.direction}`} is paused${reason.note ? ` (${reason.note})` : ''}`;
    case 'suspended':
      return reason.liveColour
        ? `it is the idle colour of a blue/green app, and stays at 0 while ${reason.liveColour} runs`
        : 'someone suspended the app: Pacer leaves it at 0 until it is scaled up again';
    case 'deploying':
      if (!('twin' in reason)) return DEPLOYING[reason.cause];
      return reason.cause === 'blue-green'
        ? `its blue/green twin ${reason.twin} has instances, so the count is the deploy's to steer`
        : `it and its blue/green twin ${reason.twin} are both at 0, and Pacer has not seen which is live: scale that one up once`;
    case 'per-agent':
      return describePerAgent(reason);
    case 'agents-unknown':
      return `the count stays, since the agents that the app can run on are not known: ${reason.why}`;
    case 'leaving':
      return describeLeaving(reason);
    case 'left':
      return `handed back with ${plural(reason.count, 'instance')}${reason.baseline === undefined ? '' : ` (its baseline is ${reason.baseline})`}: Pacer no longer manages it`;
    case 'constraint':
      return `${describeFit(reason)}: the app's own ${reason.text} allows no more`;
    case 'giving-way':
      return reason.cause === 'shrinks'
        ? `giving way to ${reason.to}, which has a higher priority and lacks room`
        : `not growing while room is being made for ${reason.to}, which has a higher priority`;
    case 'deployment-limit':
      return reason.overdue
        ? `${reason.detail}; this order has waited for over five minutes`
        : reason.detail;
    case 'cluster-full':
      if ('fullAgents' in reason)
        return `there is no room for its task on ${plural(reason.fullAgents, 'agent')}`;
      if ('short' in reason) {
        const short = reason.short.map(({ resource, amount }) => amountText(resource, amount));
        const where = reason.quota ? `the quota of the role ${reason.quota}` : 'the cluster';
        return `${describeFit(reason)}: ${where} is ${short.length > 0 ? `short of ${short.join(' and ')}` : 'full'}`;
      }
      return `${plural(reason.waiting, 'instance')} waiting for offers${reason.shortOf.length > 0 ? ` (${reason.shortOf.join(', ')})` : ''}`;
    default:
      return reason.detail;
  }
}
