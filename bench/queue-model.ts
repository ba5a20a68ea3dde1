// An M/M/c queue, first in first out, whose workers are ordered by the real decision.
import { steadyAt } from '../lib/cluster/standing.js';
import { decide } from '../lib/decision/decide.js';
import { entriesOfPairs } from '../lib/settings/entry.js';
import { resolveSettings } from '../lib/settings/resolve.js';
import { summarizeExternal } from '../lib/signals/reading.js';
import { targetOf } from '../lib/signals/registry.js';
import { sampleFor, sqs } from '../lib/signals/sqs.js';

const START = Date.parse('2026-03-02T00:00:00Z');
/** Waits are counted by the second, up to a day. */
const LONGEST_WAIT = 86_400;

/** Quantiles of the exponential distribution. A logarithm for each event would take most of the run's time. */
const GAP_BITS = 14;
const GAPS = Float64Array.from(
  { length: 2 ** GAP_BITS },
  (_, index) => -Math.log((index + 0.5) / 2 ** GAP_BITS),
);
/** The random bits that are left over choose among this many equal chances. */
const CHANCES = 2 ** (32 - GAP_BITS);

/** Messages with exponential gaps and job times. Times are in seconds, and the seed is fixed. */
class Queue {
  seed = 0;
  now = 0;
  arrivedAt = new Float64Array(1024);
  arrived = 0;
  started = 0;
  done = 0;
  waits = new Float64Array(LONGEST_WAIT + 1);
  scoredFrom = 0;

  /** The times of the messages that have not started are kept in a ring, which doubles when full. */
  add(at) {
    const size = this.arrivedAt.length;
    if (this.arrived - this.started === size) {
      const doubled = new Float64Array(2 * size);
      doubled.set(this.arrivedAt);
      doubled.set(this.arrivedAt, size);
      this.arrivedAt = doubled;
    }
    this.arrivedAt[this.arrived++ & (this.arrivedAt.length - 1)] = at;
  }

  startUpTo(count, now) {
    while (this.started < count) {
      const at = this.arrivedAt[this.started++ & (this.arrivedAt.length - 1)];
      if (at >= this.scoredFrom) this.waits[Math.min(LONGEST_WAIT, Math.ceil(now - at))]++;
    }
  }

  runUntil(end, load, places, jobTime) {
    let { seed, now, done } = this;
    for (;;) {
      const busy = Math.min(places, this.arrived - done);
      this.startUpTo(done + busy, now);
      // Marsaglia's xorshift. The high bits choose the time of the next event, and the low bits its kind.
      seed ^= seed << 13;
      seed ^= seed >>> 17;
      seed ^= seed << 5;
      now += (GAPS[seed >>> (32 - GAP_BITS)] * jobTime) / (load + busy);
      if (now >= end) break;
      if ((seed & (CHANCES - 1)) * (load + busy) < load * CHANCES) this.add(now);
      else done++;
    }
    this.seed = seed;
    this.done = done;
    this.now = end;
  }

  /** Messages that still wait count with their wait so far. */
  p95() {
    this.startUpTo(this.arrived, this.now);
    let left = 0.95 * this.waits.reduce((sum, count) => sum + count);
    return this.waits.findIndex((count) => {
      left -= count;
      return left <= 0;
    });
  }
}

/** The seconds over which a source averages its count of arrivals, as `rate(…[2m])` does. */
const RATE_WINDOW = 120;

/**
 * What each kind of source shows. A lag includes the messages that are being worked on, as Kafka's
 * does, and a list's length does not.
 */
const backlog = (waiting, arrivalRate?) => ({
  waiting,
  inFlight: 0,
  inFlightUnknown: true,
  arrivalRate,
});
const SOURCES = {
  sqs: ({ all, fetched }) => ({ waiting: all - fetched, inFlight: fetched }),
  fifo: (seen) => SOURCES.sqs(seen),
  'sqs and rate': (seen) => ({ ...SOURCES.sqs(seen), arrivalRate: seen.rate }),
  lag: ({ all }) => backlog(all),
  'lag and rate': ({ all, rate }) => backlog(all, rate),
  list: ({ all, fetched }) => backlog(all - fetched),
  'list and rate': ({ all, fetched, rate }) => backlog(all - fetched, rate),
};

/**
 * `loads` has the arriving work of each minute, in workers. `startup` and `skip` are in minutes,
 * `jobTime` and `interval` in seconds. A worker fetches `prefetch` times what it can work on.
 * It counts as serving from the pass after it began, as with the default `warmup`.
 * Only `partitionsAt` workers get messages. Every source takes its settings from the `sqs` keys.
 */
export function runQueue({
  loads,
  pairs,
  jobTime,
  startup,
  skip = 0,
  interval = 60,
  prefetch = 1,
  source = 'sqs',
  max = 1000,
  seed = 463_534_242,
  partitionsAt = (_minute) => Infinity,
  onPass = (_decision, _minute) => {},
  limitsAt = (_minute) => ({}),
  batchAt = (_minute) => 0,
  first = Math.ceil(loads[0] / 0.7),
}) {
  const { settings } = resolveSettings(
    entriesOfPairs([`max=${max}`, `sqs_queue=jobs${source === 'fifo' ? '.fifo' : ''}`, ...pairs]),
  );
  const { sqs_concurrency: concurrency } = settings;
  const queue = new Queue();
  queue.seed = seed;
  queue.scoredFrom = skip * 60;
  const step = Math.min(60, interval);
  const counts = [];
  const arrivals = [0];
  const lately = Array(1 + (startup * 60) / step).fill(first);
  let [instances, state, actions, cost] = [first, {}, 0, 0];

  for (let second = 0; second < loads.length * 60; second += step) {
    const minute = Math.floor(second / 60);
    if (second % 60 === 0) {
      for (let left = batchAt(minute); left > 0; left--) queue.add(second);
      counts.push(instances);
    }
    const serving = Math.min(...lately);
    const places = Math.min(serving, partitionsAt(minute)) * concurrency;
    queue.runUntil(second + step, loads[minute] * concurrency, places, jobTime);
    arrivals.push(queue.arrived);
    if (arrivals.length > 1 + RATE_WINDOW / step) arrivals.shift();
    if (minute >= skip) cost += (instances * step) / 60;

    if ((second + step) % interval === 0) {
      const all = queue.arrived - queue.done;
      const rate = (queue.arrived - arrivals[0]) / ((arrivals.length - 1) * step);
      const shown = SOURCES[source]({ all, fetched: Math.min(all, places * prefetch), rate });
      const sample = sampleFor({ value: shown.waiting + shown.inFlight, queue: shown }, settings);
      const decision = decide(
        {
          settings,
          ...steadyAt(instances),
          reserved: { cpus: 0, mem: 0 },
          serving,
          healthy: instances,
          unhealthy: 0,
          readings: [summarizeExternal(sqs.name, targetOf(sqs, settings), [sample])],
          now: START + (second + step) * 1000,
          interval: interval * 1000,
          ...limitsAt(minute),
        },
        state,
      );
      onPass(decision, minute);
      if (minute >= skip && decision.count !== instances) actions++;
      [instances, state] = [decision.count, decision.stateIfOrdered];
    }
    lately.shift();
    lately.push(instances);
  }
  return { p95: queue.p95(), cost, actionsADay: (actions * 1440) / (loads.length - skip), counts };
}
