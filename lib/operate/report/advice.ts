// What a report advises an app's owner to change, and what that would have been worth.

import { DAY, HOUR } from '../../base/clock.js';
import { dateAndMinute, percent } from '../../base/format.js';
import { sum } from '../../base/lists.js';
import { ceil } from '../../decision/load.js';
import { possibleBacklogs } from '../../replay/backlog.js';
import { isSaturatedAt, type RecordedPass, type ReplayedPass } from '../../replay/recorded.js';
import { amountOf, hoursWhen } from '../../replay/tally.js';
import { scalesOnQueue } from '../../signals/registry.js';
import type { AppRecord, Reservation } from '../../store/app-record.js';
import type { Footprint } from '../../store/footprint.js';
import { HISTORY_KEPT, launchedAt } from '../../store/history.js';
import { type Prices, priced, type Use } from './figures.js';
import { type Evidence, hoursText, present } from './remarks.js';

export type AdviceCode =
  | 'memory-killed'
  | 'memory-tight'
  | 'at-max'
  | 'backlog-at-max'
  | 'undersized'
  | 'throttled'
  | 'held-by-min'
  | 'held-by-memory'
  | 'memory-reserved'
  | 'cpus-reserved';

/** What following some advice would have freed in the report's hours. */
export type Worth = Omit<Use, 'instanceHours'>;

export type Advice = {
  code: AdviceCode;
  text: string;
  /** What is particular to this app, for a list of apps that get the same advice. */
  brief: string;
  /** A warning of a danger has none. */
  worth?: Worth;
};

type Case = Evidence & { record?: AppRecord; prices: Prices };
/** The app's present definition. Only what was seen under it says how large a task should be. */
type Definition = Reservation & Footprint;

/** A finding is reported if it holds for more than this share of the time. */
const WORTH_SAYING = { atMax: 0.02, heldUp: 0.25 };
/** Throttling above `some` rules out fewer `cpus`, and from `heavy` it is a danger. */
const THROTTLED = { some: 0.01, heavy: 0.1 };
/** Less is advised below `littleUsed` of the reservation, and is `headroom` times the peak. */
const MEMORY = { littleUsed: 0.5, headroom: 1.5, step: 32, fewestSaved: 64, tight: 0.9 };
const CPUS = { littleUsed: 0.25, headroom: 2, step: 0.1, fewestSaved: 0.25 };
/** A smaller task must stay this far within its app's target, or the app would scale out. */
const WITHIN_TARGET = 0.9;

export function adviceOn(evidence: Case): Advice[] {
  const { reservation, footprint } = evidence.record ?? {};
  const definition = reservation && footprint && { ...reservation, ...footprint };
  return present([
    definition && (memoryDanger(evidence, definition) || spareMemory(evidence, definition)),
    ...adviceOnBounds(evidence),
    throttled(evidence),
    definition && spareCpus(evidence, definition),
  ]);
}

/** The worth of freeing `each` for so many instances in each pass. */
function worthOf(
  { passes, prices }: Case,
  each: Reservation | undefined,
  countAt: (pass: RecordedPass, index: number) => number = launchedAt,
): Worth {
  // A pass's period would bring its own reservation.
  const bare = passes.map((pass) => ({ ...pass, period: undefined }));
  const { cpuHours, gibHours, cost } = priced(amountOf(bare, countAt, each), prices);
  return { cpuHours, gibHours, cost };
}

function adviceOnBounds(evidence: Case): (Advice | false)[] {
  const { passes, hours, settings, replay, record } = evidence;
  if (!settings || !replay) return [];
  const { min, max, offset } = settings;
  type Measure = (load: number, memory: number, count: number, pass: RecordedPass) => number;
  /** Measures a pass by its signals' needs, as whole counts. A pass without a load gives 0. */
  const byNeeds =
    (measure: Measure) =>
    (pass: RecordedPass, index: number): number => {
      const { load, memory = 0, instances } = replay[index] as ReplayedPass;
      if (load === undefined) return 0;
      return Math.max(0, measure(Math.max(1, ceil(load)), ceil(memory), instances, pass));
    };
  const hoursWith = (count: ReturnType<typeof byNeeds>): number =>
    hoursWhen(passes, (pass, index) => count(pass, index) > 0);
  const during = (part: number): string => `${hoursText(part)} of ${hoursText(hours)}`;

  // An app whose min is its max is there on purpose, unless it needs more.
  const top = min < max ? max : max + 1;
  // A queue's work calls for a higher max only if max held the count, and not the queue's partitions.
  const isQueue = scalesOnQueue(settings);
  const needsMax: Measure = (load, memory, _count, pass) => {
    const wasAtMax = pass.instances >= max;
    const needed = Math.max(isQueue && !wasAtMax ? 0 : load, memory);
    return Number(needed >= top || (wasAtMax && isSaturatedAt(pass, offset)));
  };
  const atMax = hoursWith(byNeeds(needsMax));
  // A backlog asks for more whether or not its queue can feed them, so it is no ground to raise max.
  const doubtful = possibleBacklogs(settings)
    .filter((signal) => !signal.feedsAll?.(settings))
    .map(({ name }) => name);
  const isDoubtful = ({ signal, atTarget }: RecordedPass): boolean =>
    signal ? doubtful.includes(signal) : atTarget === true && doubtful.length > 0;
  const surelyAtMax = hoursWith(
    byNeeds((load, memory, count, pass) =>
      needsMax(isDoubtful(pass) ? 0 : load, memory, count, pass),
    ),
  );
  // A schedule's ceiling may hold the count below both.
  const keptByMin = byNeeds((load, memory, count) => Math.min(min, count) - Math.max(load, memory));
  const keptByMemory = byNeeds(
    (load, memory, count) => Math.min(memory, count) - Math.max(load, min),
  );
  const [byMin, byMemory] = [hoursWith(keptByMin), hoursWith(keptByMemory)];
  const reservation = record?.reservation;
  const mayGrow = max > 1 && !record?.keepsData;
  const ifItMayGrow = surelyAtMax > WORTH_SAYING.atMax * hours ? 'at-max' : 'backlog-at-max';
  const code = mayGrow ? ifItMayGrow : 'undersized';
  const all = `all of max=${max}, or more, for ${during(atMax)}`;
  const texts = {
    'at-max': `It needed ${all}. Raise max to give it room.`,
    'backlog-at-max': `Its ${doubtful.join(' or ')} signal asked for ${all}. If that is a backlog, look at the queue's partitions or message groups, since workers beyond them get no work.`,
    undersized: `It needed ${all}. Another instance may not be safe, so try larger tasks.`,
  };
  return [
    atMax > WORTH_SAYING.atMax * hours && {
      code,
      text: texts[code],
      brief: `max=${max} for ${hoursText(atMax)}`,
    },
    byMin > WORTH_SAYING.heldUp * hours && {
      code: 'held-by-min',
      text: `Its load needed fewer than min=${min} for ${during(byMin)}. Lower min, if it is not there for redundancy.`,
      brief: `min=${min} for ${hoursText(byMin)}`,
      worth: worthOf(evidence, reservation, keptByMin),
    },
    byMemory > WORTH_SAYING.heldUp * hours && {
      code: 'held-by-memory',
      text: `Memory asked for more instances than its load did for ${during(byMemory)}. Raise mem, or the memory target.`,
      brief: `for ${hoursText(byMemory)}`,
      // The memory would still be needed, in fewer and larger tasks.
      worth: worthOf(evidence, reservation && { ...reservation, mem: 0 }, keptByMemory),
    },
  ];
}

function memoryDanger(
  { record }: Case,
  { mem, memoryPeak = 0, memoryKill }: Definition,
): Advice | false {
  if (memoryKill && (record?.at ?? 0) - memoryKill.at <= HISTORY_KEPT) {
    const when = `${dateAndMinute(memoryKill.at)} UTC`;
    return {
      code: 'memory-killed',
      text: memoryKill.certain
        ? `A task was killed at ${when} for using more than its ${mem} MiB. Raise mem.`
        : `A task ended by SIGKILL at ${when}, as one does that uses more than its ${mem} MiB. Raise mem, unless something else killed it.`,
      brief: `${mem} MiB, ${memoryKill.certain ? 'killed' : 'SIGKILL'} at ${when}`,
    };
  }
  return (
    mem > 0 &&
    memoryPeak >= MEMORY.tight * mem && {
      code: 'memory-tight',
      text: `A task used ${memoryPeak} of its ${mem} MiB, and one that needs more is killed. Raise mem.`,
      brief: `${memoryPeak} of ${mem} MiB`,
    }
  );
}

/** A size with room above the peak, or nothing if that is hardly less than what is reserved. */
function smallerSize(
  reserved: number,
  peak: number,
  { littleUsed, headroom, step, fewestSaved }: typeof CPUS,
  target = Infinity,
): number | undefined {
  const needed = peak * Math.max(headroom, 1 / (WITHIN_TARGET * target));
  const size = Number((Math.max(1, ceil(needed / step)) * step).toFixed(2));
  return peak < littleUsed * reserved && reserved - size >= fewestSaved ? size : undefined;
}

function spareMemory(evidence: Case, definition: Definition): Advice | false {
  const { mem, memoryPeak, memoryKill, watched, sawStart } = definition;
  // A kill shows a peak that the passes missed, however long ago it was.
  if (!memoryPeak || memoryKill || watched < DAY) return false;
  const size = smallerSize(mem, memoryPeak, MEMORY, evidence.settings?.memory);
  if (!size) return false;
  const doubts = present([
    !sawStart && {
      text: 'No task was seen starting, so check first that a start fits.',
      brief: 'no start seen',
    },
    evidence.settings?.shadow && {
      text: 'Fewer instances may each use more, so wait until it is live.',
      brief: 'once it is live',
    },
  ]);
  const finding = `It reserves ${mem} MiB an instance, and in ${hoursText(watched / HOUR)} no task was seen to use over ${memoryPeak} MiB. Try a mem of ${size}, which leaves room for at least 50% more.`;
  return {
    code: 'memory-reserved',
    text: [finding, ...doubts.map(({ text }) => text)].join(' '),
    brief: [`${mem} to ${size} MiB`, ...doubts.map(({ brief }) => brief)].join(', '),
    worth: worthOf(evidence, { cpus: 0, mem: mem - size }),
  };
}

function spareCpus(evidence: Case, { cpus, since }: Definition): Advice | false {
  const { passes, replay, settings } = evidence;
  const isWatched = ({ period }: RecordedPass): boolean =>
    period?.cpuPeak !== undefined && period.from >= since;
  const watched = hoursWhen(passes, isWatched);
  if (watched * HOUR < DAY || throttledShare(evidence) > THROTTLED.some) return false;
  const peak = passes.reduce((most, pass, index) => {
    if (!isWatched(pass)) return most;
    // Once an app in shadow is live, fewer tasks will do the same work.
    const fewer = pass.period?.shadow && replay?.[index]?.instances;
    const crowding = fewer ? Math.max(1, launchedAt(pass) / fewer) : 1;
    return Math.max(most, (pass.period?.cpuPeak ?? 0) * crowding);
  }, 0);
  const size = smallerSize(cpus, peak, CPUS, settings?.cpu);
  if (!size) return false;
  return {
    code: 'cpus-reserved',
    text: `It reserves ${cpus} CPUs an instance, and in ${hoursText(watched)} a warm task needed at most ${Number(peak.toFixed(2))}. Try a cpus of ${size}, and watch its latency and its time to start.`,
    brief: `${cpus} to ${size} CPUs`,
    worth: worthOf(evidence, { cpus: cpus - size, mem: 0 }),
  };
}

function throttledShare({ periods, record }: Case): number {
  // Throttling under an earlier reservation has been dealt with.
  const reserved = record?.reservation ?? periods.at(-1);
  const current = periods.filter(({ cpus }) => cpus === reserved?.cpus);
  const ran = sum(current.map(({ cfsPeriods = 0 }) => cfsPeriods));
  return ran && sum(current.map(({ cfsThrottled = 0 }) => cfsThrottled)) / ran;
}

function throttled(evidence: Case): Advice | false {
  const share = throttledShare(evidence);
  const orTarget = evidence.settings?.cpu ? ', or lower the cpu target' : '';
  return (
    share >= THROTTLED.heavy && {
      code: 'throttled',
      text: `Its tasks were throttled in ${percent(share)} of the kernel's periods, which adds latency. Raise cpus${orTarget}.`,
      brief: `in ${percent(share)} of periods`,
    }
  );
}
