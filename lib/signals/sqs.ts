import { boolean } from '../base/values.js';
import { askForEachApp } from './queries.js';
import { declareWaitGoal, queueNames, type WaitSettings } from './queue.js';
import { hasValue, type Sample } from './reading.js';
import { amountPerInstance, type ExternalSignal } from './signal.js';

type SqsSettings = WaitSettings<'sqs'> & {
  sqs?: number;
  sqs_queue?: string[];
  sqs_delayed: boolean;
};

/** Ends the query for a queue whose delayed messages count. No queue's name has a space. */
const WITH_DELAYED = ' with delayed';

const waitGoal = declareWaitGoal('sqs');

const hasFifo = (names: string[] = []): boolean => names.some((name) => name.endsWith('.fifo'));

export function sampleFor(given: Sample, settings: SqsSettings): Sample {
  const sample = waitGoal.sampleFor(given, settings);
  if (!hasFifo(settings.sqs_queue) || !hasValue(sample) || !sample.queue) return sample;
  return { ...sample, queue: { ...sample.queue, inGroups: true } };
}

/** The messages in one or more SQS queues, both waiting and in flight. */
export const sqs: ExternalSignal<SqsSettings> = {
  name: 'sqs',
  source: 'external',
  isQueue: () => true,
  feedsAll: ({ sqs_queue: names }) => !hasFifo(names),
  countsInFlight: true,
  unit: 'amount',
  settings: {
    sqs: amountPerInstance,
    ...waitGoal.settings,
    // Any app's owner can write a label, so it may name a queue but never a host.
    sqs_queue: queueNames(
      (name) => /^[\w-]{1,80}(\.fifo)?$/.test(name),
      "write the queue's name alone, not its URL or ARN",
    ),
    sqs_delayed: { parse: boolean, default: 'false' },
  },
  requires: ['sqs_queue'],
  otherTarget: waitGoal.otherTarget,
  checkAdvice: "Check the queue's name, and that this AWS identity may read it.",

  async measure(apps, context) {
    // The AWS client is slow to load, so only a cluster with a queue loads it.
    const { queueLength } = await import('./sqs-client.js');
    const queries = apps.map(({ settings }) => queriesOf(settings));
    const answers = await askForEachApp(queries, context, (query, deadline) =>
      queueLength(query.replace(WITH_DELAYED, ''), query.endsWith(WITH_DELAYED), deadline),
    );
    return apps.map(({ settings }, index) =>
      (answers[index] ?? []).map((sample) => sampleFor(sample, settings)),
    );
  },
};

const queriesOf = ({ sqs_queue: names = [], sqs_delayed }: SqsSettings): string[] =>
  names.map((name) => (sqs_delayed ? name + WITH_DELAYED : name));
