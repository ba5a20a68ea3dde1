import * as z from 'zod';
import { SECOND } from '../base/clock.js';
import { messageOf } from '../base/errors.js';
import { tryJson } from '../base/json.js';
import { LIMITS } from '../base/limits.js';
import { printable, quote, shorten } from '../base/text.js';
import { BadValue } from '../base/values.js';
import { readVariable, type Variable } from '../config/config.js';
import { type Address, parseAddresses } from '../http/address.js';
import { type Answer, readJson } from '../http/service.js';
import { askForEachApp } from './queries.js';
import { declareWaitGoal, queueNames, type WaitSettings } from './queue.js';
import type { Sample } from './reading.js';
import { amountPerInstance, type ExternalContext, type ExternalSignal } from './signal.js';
import { hashOf } from './snapshots.js';

type Values = WaitSettings<'rabbitmq'> & {
  rabbitmq?: number;
  rabbitmq_queue?: string[];
  rabbitmq_vhost: string;
};

const RABBITMQ_URL: Variable<Address[]> = {
  name: 'PACER_RABBITMQ_URL',
  flag: '--rabbitmq-url <urls>',
  help: 'the management API, for the rabbitmq signal',
  parse: (text) =>
    parseAddresses(text).map((address) => ({
      ...address,
      prefix: address.prefix.replace(/\/api$/, ''),
    })),
};

/** AMQP allows almost any name of 255 bytes. In a URL, `.` and `..` would name another page. */
const isName = (text: string): boolean =>
  Buffer.byteLength(text) <= 255 && !/^\.\.?$|^(amqps?|https?):\/\/|[\p{Cc}\p{Cs}]/iu.test(text);

function parseVhost(text: string): string {
  if (!isName(text)) throw new BadValue("write the virtual host's name alone, such as / or shop");
  // This is how the default one is written in every URL.
  return /^%2f$/i.test(text) ? '/' : text;
}

const waitGoal = declareWaitGoal('rabbitmq');

/** The messages in one or more RabbitMQ queues, both ready and unacknowledged. */
export const rabbitmq: ExternalSignal<Values> = {
  name: 'rabbitmq',
  source: 'external',
  isQueue: () => true,
  feedsAll: () => true,
  countsInFlight: true,
  unit: 'amount',
  usesSnapshots: true,
  settings: {
    rabbitmq: amountPerInstance,
    ...waitGoal.settings,
    rabbitmq_queue: queueNames(isName, "write the queue's name alone, in at most 255 bytes"),
    rabbitmq_vhost: { parse: parseVhost, default: '/' },
  },
  requires: ['rabbitmq_queue'],
  otherTarget: waitGoal.otherTarget,
  variables: [RABBITMQ_URL],
  checkAdvice:
    'Check rabbitmq_queue, rabbitmq_vhost and PACER_RABBITMQ_URL. A 401 needs the right login under "rabbitmq" in PACER_CREDENTIALS, for a user with the tag management and permissions on that virtual host.',

  async measure(apps, context) {
    const addresses = readVariable(context.config.variables, RABBITMQ_URL);
    if (!addresses) return apps.map(() => [{ missing: 'PACER_RABBITMQ_URL is not set' }]);
    const server = context.cluster.external(
      { name: 'RabbitMQ', maxBytes: LIMITS.rabbitmqReplyBytes, account: 'rabbitmq' },
      addresses,
    );
    const queues = apps.map(({ settings: { rabbitmq_queue: names = [], rabbitmq_vhost: vhost } }) =>
      names.map((name) => [vhost, name].map(encodeURIComponent).join('/')),
    );
    const answers = await askForEachApp(queues, context, (queue, deadline) =>
      server({ path: `/api/queues/${queue}?columns=${COLUMNS}`, deadline })
        .then((answer) => sampleOf(answer, queue, context))
        .catch((error) => ({ missing: messageOf(error) })),
    );
    return apps.map(({ settings }, index) =>
      (answers[index] ?? []).map((sample) => waitGoal.sampleFor(sample, settings)),
    );
  },
};

const counter = z.int().min(0).optional();
const queueSchema = z.object({
  type: z.string().optional(),
  state: z.string().optional(),
  messages_ready: counter,
  messages_unacknowledged: counter,
  message_stats: z.object({ publish: counter, ack: counter }).catch({}),
});
/** The whole reply would also list every consumer. */
const COLUMNS = Object.keys(queueSchema.shape).join(',');
const refusalSchema = z.object({ error: z.string(), reason: z.string() });

/** In these states, the counts are the last ones from before the queue went away. */
const UNAVAILABLE = ['down', 'crashed', 'stopped', 'minority'];

/** `queue` is the virtual host and the name, as they stand in the URL. */
function sampleOf(answer: Answer, queue: string, context: ExternalContext): Sample {
  const [vhost = '', name = ''] = queue.split('/').map((part) => quote(decodeURIComponent(part)));
  const refusal = refusalSchema.safeParse(tryJson(answer.text)).data;
  if (refusal && answer.status === 404) {
    return { missing: `RabbitMQ has no queue ${name} in the virtual host ${vhost}` };
  }
  if (refusal) {
    const reason = printable(shorten(refusal.reason, 200));
    return { missing: `${answer.from} answered ${answer.status}: ${reason}` };
  }

  const { type, state = '', message_stats: stats, ...counts } = readJson(answer, queueSchema);
  const { messages_ready: waiting, messages_unacknowledged: inFlight } = counts;
  if (type === 'stream') {
    return { missing: `${name} is a stream, whose length does not fall as it is read` };
  }
  if (UNAVAILABLE.includes(state)) return { missing: `the state of queue ${name} is ${state}` };
  if (waiting === undefined || inFlight === undefined) {
    return { missing: `RabbitMQ gives no counts for ${name}: it is new, or statistics are off` };
  }

  const value = waiting + inFlight;
  const published = rateOf(`${queue} published`, stats.publish, context);
  // What is dead-lettered into a queue is not published to it, but it is there or acknowledged.
  const seen = rateOf(`${queue} seen`, (stats.ack ?? 0) + value, context);
  const arrivalRate = published === undefined ? undefined : Math.max(published, seen ?? 0);
  return { value, queue: { waiting, inFlight, arrivalRate, concurrency: 1 } };
}

/** The counters move every 5 s, so a shorter span gives mostly chance, as RabbitMQ's rates do. */
const SHORTEST_SPAN = 30 * SECOND;

/** How much a counter has risen each second since its snapshot, which this replaces. */
function rateOf(
  counterName: string,
  total: number | undefined,
  { snapshots, ages, clock }: ExternalContext,
): number | undefined {
  if (total === undefined) return undefined;
  const key = hashOf(`rabbitmq ${counterName}`);
  const previous = snapshots.get(key);
  const takenAt = clock.now();
  const age = previous ? takenAt - previous.takenAt : Infinity;
  const isUsable = previous && age >= 0 && age <= ages.max;
  // A counter falls at a restart, but also while a node is out of reach. Its return would look
  // like a flood of messages, so the higher snapshot is kept until it is too old.
  if (isUsable && (age < SHORTEST_SPAN || total < previous.total)) return undefined;
  snapshots.set(key, { total, takenAt });
  return isUsable ? (total - previous.total) / (age / SECOND) : undefined;
}
