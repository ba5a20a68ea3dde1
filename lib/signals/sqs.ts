import { LIMITS } from '../base/limits.js';
import type { Setting } from '../base/values.js';
import { BadValue, boolean, clean, count, duration, formatDuration } from '../base/values.js';
import { askOncePerQuery } from './queries.js';
import { hasValue, type Sample, type WaitGoal } from './reading.js';
import { amountPerInstance, type ExternalSignal } from './signal.js';

type SqsSettings = {
  sqs?: number;
  sqs_wait?: number;
  sqs_job_time?: number;
  sqs_queue?: string[];
  sqs_concurrency: number;
  sqs_delayed: boolean;
};

/** Ends the query for a queue whose delayed messages count. No queue's name has a space. */
const WITH_DELAYED = ' with delayed';

const timeAboveZero: Setting<number> = {
  format: formatDuration,
  parse(text) {
    const value = duration(text);
    if (value === 0) throw new BadValue('write a duration above 0, such as 500ms, 30s or 5m');
    return value;
  },
};

/** The messages in one or more SQS queues, both waiting and in flight. */
export const sqs: ExternalSignal<SqsSettings> = {
  name: 'sqs',
  source: 'external',
  isQueue: true,
  unit: 'amount',
  settings: {
    sqs: amountPerInstance,
    sqs_wait: timeAboveZero,
    sqs_job_time: timeAboveZero,
    sqs_queue: { parse: parseQueueNames, format: (names: string[]) => names.join(',') },
    sqs_concurrency: { parse: count(1), default: '1' },
    sqs_delayed: { parse: boolean, default: 'false' },
  },
  requires: ['sqs_queue'],
  otherTarget: {
    keys: ['sqs_wait', 'sqs_job_time'],
    // With this many messages an instance, the last of them waits for as long as the goal allows.
    targetOf(settings) {
      const goal = goalOf(settings);
      return goal && settings.sqs_concurrency * (1 + goal.wait / goal.jobTime);
    },
  },
  checkAdvice: "Check the queue's name, and that this AWS identity may read it.",

  async measure(apps, context) {
    // The AWS client is slow to load, so only a cluster with a queue loads it.
    const { queueLength } = await import('./sqs-client.js');
    const queries = apps.flatMap(({ settings }) => queriesOf(settings));
    const answers = await askOncePerQuery(queries, context, (query, deadline) =>
      queueLength(query.replace(WITH_DELAYED, ''), query.endsWith(WITH_DELAYED), deadline),
    );
    const byQuery = new Map(queries.map((query, index) => [query, answers[index] ?? []]));
    return apps.map(({ settings }) =>
      queriesOf(settings)
        .flatMap((query) => byQuery.get(query) ?? [])
        .map((sample) => sampleFor(sample, settings)),
    );
  },
};

const queriesOf = ({ sqs_queue: names = [], sqs_delayed }: SqsSettings): string[] =>
  names.map((name) => (sqs_delayed ? name + WITH_DELAYED : name));

const goalOf = ({ sqs_wait: wait, sqs_job_time: jobTime }: SqsSettings): WaitGoal | undefined =>
  wait === undefined || jobTime === undefined ? undefined : { wait, jobTime };

/** Apps may share a queue, and each has its own way of working on it. */
export function sampleFor(sample: Sample, settings: SqsSettings): Sample {
  if (!hasValue(sample) || !sample.queue) return sample;
  const queue = { ...sample.queue, concurrency: settings.sqs_concurrency, goal: goalOf(settings) };
  return { ...sample, queue };
}

/** Any app's owner can write a label, so it may name a queue but never a host. */
function parseQueueNames(text: string): string[] {
  const names = [...new Set(text.split(',').map(clean))].filter((name) => name !== '');
  if (names.length === 0 || !names.every((name) => /^[\w-]{1,80}(\.fifo)?$/.test(name))) {
    throw new BadValue(
      "write the queue's name alone, not its URL or ARN, with commas between several",
    );
  }
  if (names.length > LIMITS.queues) throw new BadValue(`name at most ${LIMITS.queues} queues`);
  return names;
}
