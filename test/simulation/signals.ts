import { askOncePerQuery } from '../../lib/signals/queries.js';
import { sampleFor, sqs } from '../../lib/signals/sqs.js';

export const TARGET = 0.7;
/** The target of an app that names no signal. */
export const DEFAULT_CPU = 0.8;
/** Messages in a queue, or requests a second, for one instance's full load. */
export const PER_INSTANCE = 100;
export const UWSGI_WORKERS = 20;

/** With `sqs_wait`: how long a message may wait and how long one takes, in seconds. */
export const WAIT_GOAL = 60;
export const JOB_TIME = 10;
export const concurrencyOf = ({ signal }) => (signal === 'wait' ? 10 : 1);

/**
 * The fewest instances that don't overload an app. A wait goal allows a backlog, so there it is the
 * fewest with which messages still meet the goal after the five minutes that the app has to grow.
 */
export const leastCapacity = ({ signal, load }) =>
  signal === 'wait' ? (load * 300) / (300 + WAIT_GOAL) : load;

/** The share of its `cpus` that a full task uses. With one thread, its `cores` are 1. */
export const usableShare = ({ cpus, cores = cpus }) => cores / cpus;

const queueOf = (id) => id.replaceAll('/', '_');

/**
 * The labels for each way to scale, and what shows the load: the agents' `rows`, a `probe` of each
 * task, the app's `total`, a `rate` since the last pass, the tasks' `mean`, or a
 * `backlog` that grows while they are too few.
 */
export const SIGNALS = {
  cpu: {
    shownBy: 'rows',
    labels: (_id, target) => (target === DEFAULT_CPU ? {} : { CPU: target }),
  },
  memory: { shownBy: 'rows', labels: () => ({ CPU: TARGET, MEMORY: TARGET }) },
  http: { shownBy: 'probe', labels: () => ({ HTTP: TARGET }) },
  uwsgi: { shownBy: 'probe', labels: () => ({ UWSGI: TARGET }) },
  haproxy: { shownBy: 'rate', labels: () => ({ HAPROXY: TARGET * PER_INSTANCE }) },
  sqs: {
    shownBy: 'total',
    isQueue: true,
    labels: (id) => ({ SQS: TARGET * PER_INSTANCE, SQS_QUEUE: queueOf(id) }),
  },
  wait: {
    shownBy: 'backlog',
    isQueue: true,
    labels: (id) => ({
      SQS_WAIT: `${WAIT_GOAL}s`,
      SQS_JOB_TIME: `${JOB_TIME}s`,
      SQS_CONCURRENCY: concurrencyOf({ signal: 'wait' }),
      SQS_QUEUE: queueOf(id),
    }),
  },
  prometheus: { shownBy: 'total', labels: (id) => ({ PROMETHEUS: TARGET, PROMETHEUS_QUERY: id }) },
  percentage: { shownBy: 'mean', labels: (id) => ({ PROMETHEUS: '70%', PROMETHEUS_QUERY: id }) },
};

/** The AWS client has sockets and timers of its own, so queues are asked over the model's network. */
sqs.measure = async (apps, context) => {
  const answers = await askOncePerQuery(
    apps.map(({ app }) => app.id),
    context,
    (path, deadline) =>
      context.send({ origin: 'http://sqs', path, timeout: 10_000, deadline }).then(
        ({ status, text }) => (status === 200 ? JSON.parse(text) : { missing: 'SQS: 503' }),
        ({ message }) => ({ missing: `SQS: ${message}` }),
      ),
  );
  return answers.map(([sample], index) => [sampleFor(sample, apps[index].settings)]);
};
