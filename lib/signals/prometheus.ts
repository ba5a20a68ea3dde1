import * as z from 'zod';
import { messageOf } from '../base/errors.js';
import { tryJson } from '../base/json.js';
import { LIMITS } from '../base/limits.js';
import { quote, shorten } from '../base/text.js';
import { formatNumber, formatShare, type Setting, shareSetting } from '../base/values.js';
import { readVariable, type Variable } from '../config/config.js';
import { type Address, parseAddresses } from '../http/address.js';
import { readJson, type Service } from '../http/service.js';
import { isSumOfRates, looksLikeMean, mayBeRate } from './promql.js';
import { askForEachApp } from './queries.js';
import { declareWaitGoal, type WaitSettings } from './queue.js';
import { hasValue, type Queue, type Sample } from './reading.js';
import { amountPerInstance, type ExternalSignal, type ShareTarget } from './signal.js';

const PROMETHEUS_URL: Variable<Address[]> = {
  name: 'PACER_PROMETHEUS_URL',
  flag: '--prometheus-url <urls>',
  help: 'for the prometheus signal',
  parse: parseAddresses,
};

type Values = WaitSettings<'prometheus'> & {
  prometheus?: number | ShareTarget;
  prometheus_query?: string;
  prometheus_rate_query?: string;
};

const waitGoal = declareWaitGoal('prometheus');

const percentage = shareSetting(1, 500);

const amountOrPercentage: Setting<number | ShareTarget> = {
  parse: (text) =>
    /(%|％|percent)$/i.test(text)
      ? { share: percentage.parse(text) }
      : amountPerInstance.parse(text),
  format: (target) =>
    typeof target === 'number' ? formatNumber(target) : formatShare(target.share),
};

/**
 * The result of a PromQL query: the app's total, or with a percentage as the target, a mean.
 * With a wait goal, it is a queue's backlog.
 */
export const prometheus: ExternalSignal<Values> = {
  name: 'prometheus',
  source: 'external',
  unit: 'amount',
  isQueue: (settings) => waitGoal.goalOf(settings) !== undefined,
  isRate: ({ prometheus_query: query = '' }) => isSumOfRates(query),
  settings: {
    prometheus: amountOrPercentage,
    ...waitGoal.settings,
    prometheus_query: { parse: String },
    prometheus_rate_query: { parse: String },
  },
  otherTarget: { ...waitGoal.otherTarget, options: ['prometheus_rate_query'] },
  requires: ['prometheus_query'],
  variables: [PROMETHEUS_URL],
  checkAdvice: 'Check the query and PACER_PROMETHEUS_URL.',

  findDoubt({ prometheus: target, prometheus_query: query = '', prometheus_rate_query: rate }) {
    if (rate !== undefined && !mayBeRate(rate)) {
      return {
        key: 'prometheus_rate_query',
        why: 'must give messages a second, and does not look like a rate: for a counter, write sum(rate(COUNTER[2m]))',
      };
    }
    if (typeof target !== 'number' || !looksLikeMean(query, target)) return undefined;
    const example = target <= 1 ? formatShare(target) : '70%';
    return {
      key: 'prometheus',
      why: `is a number, which needs a query for the app's total. This query looks like a mean, and would shrink a busy app: sum it, or for a utilization write prometheus=${example}`,
    };
  },

  async measure(apps, { config, cluster, clock, deadline }) {
    const addresses = readVariable(config.variables, PROMETHEUS_URL);
    if (!addresses) return apps.map(() => [{ missing: 'PACER_PROMETHEUS_URL is not set' }]);
    const server = cluster.external(
      { name: 'Prometheus', maxBytes: LIMITS.prometheusReplyBytes, account: 'prometheus' },
      addresses,
    );
    const queries = apps.map(
      ({ settings: { prometheus_query: query = '', prometheus_rate_query: rate } }) =>
        rate === undefined ? [query] : [query, rate],
    );
    const answers = await askForEachApp(queries, { clock, deadline }, (query, by) =>
      queryValue(server, query, by),
    );
    return apps.map(({ settings }, index) => {
      const [sample, rate] = answers[index] as [Sample, Sample?];
      return [
        waitGoal.goalOf(settings) ? waitGoal.sampleFor(asQueue(sample, rate), settings) : sample,
      ];
    });
  },
};

/** Without a rate the backlog still counts, since the arrivals can be estimated from it. */
function asQueue(backlog: Sample, rate: Sample | undefined): Sample {
  if (!hasValue(backlog)) return backlog;
  const queue: Queue = {
    waiting: backlog.value,
    inFlight: 0,
    inFlightUnknown: true,
    concurrency: 1,
  };
  if (!rate) return { ...backlog, queue };
  if (hasValue(rate) && !rate.partial) {
    return { ...backlog, queue: { ...queue, arrivalRate: rate.value } };
  }
  const why = hasValue(rate) ? rate.partial : rate.missing;
  return {
    ...backlog,
    queue,
    lacks: `prometheus_rate_query gives no rate, so arrivals are estimated: ${why}`,
  };
}

const pointSchema = z.tuple([z.number(), z.string()]);
const replySchema = z.object({
  // Prometheus, Thanos and M3 warn of missing data. VictoriaMetrics sets a flag instead.
  warnings: z.array(z.string()).catch([]),
  isPartial: z.boolean().catch(false),
  data: z.discriminatedUnion('resultType', [
    z.object({ resultType: z.literal('scalar'), result: pointSchema }),
    z.object({
      resultType: z.literal('vector'),
      result: z.tuple([z.object({ value: pointSchema }).optional()], z.unknown()),
    }),
    z.object({ resultType: z.enum(['matrix', 'string']) }),
  ]),
});
const refusalSchema = z.object({ error: z.string() });

export async function queryValue(
  server: Service,
  query: string,
  deadline: number,
): Promise<Sample> {
  try {
    const answer = await server({
      path: `/api/v1/query?${new URLSearchParams({ query })}`,
      deadline,
    });
    const refusal =
      answer.status === 200 ? undefined : refusalSchema.safeParse(tryJson(answer.text)).data;
    if (refusal) return { missing: `Prometheus refused the query: ${shorten(refusal.error, 200)}` };

    const { data, warnings, isPartial } = readJson(answer, replySchema);
    if (!('result' in data)) {
      return { missing: `the query gives a ${data.resultType}, not one number` };
    }
    const [point, series] =
      data.resultType === 'scalar' ? [data.result, 1] : [data.result[0]?.value, data.result.length];
    // An empty result is as likely a dead exporter as an idle app.
    if (!point) return { missing: 'the query matches no series' };
    if (series > 1) {
      return { missing: `the query gives ${series} series: wrap it in sum() or max()` };
    }
    const value = Number.parseFloat(point[1]);
    if (!(value >= 0 && value < Infinity)) return { missing: `the query gives ${quote(point[1])}` };
    // Some releases of Prometheus list their notes on a query's style among the warnings.
    const warning = warnings.find((text) => !/\bPromQL info:/.test(text));
    if (warning !== undefined) {
      return { value, partial: `Prometheus warns "${shorten(warning, 200)}"` };
    }
    return isPartial ? { value, partial: 'the server marks its reply "isPartial"' } : { value };
  } catch (error) {
    return { missing: messageOf(error) };
  }
}
