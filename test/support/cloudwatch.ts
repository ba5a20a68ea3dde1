/**
 * Evaluates a template's alarms by the rules in CloudWatch's user guide: "How alarm state is
 * evaluated when data is missing", "Using math expressions" and "Alarm warm-up periods".
 * It throws on anything in an alarm that it does not model.
 */

const STATISTICS = {
  Sum: (values) => values.reduce((total, value) => total + value),
  Maximum: (values) => Math.max(...values),
  Minimum: (values) => Math.min(...values),
  SampleCount: (values) => values.length,
};

const COMPARISONS = {
  GreaterThanOrEqualToThreshold: (value, threshold) => value >= threshold,
  LessThanThreshold: (value, threshold) => value < threshold,
};

/** `range` says for each period, oldest first, whether it breaches. It is undefined without data. */
export function nextState(state, range, alarm) {
  const { EvaluationPeriods: periods, DatapointsToAlarm: needed, TreatMissingData } = alarm;
  const real = range.filter((breaches) => breaches !== undefined).slice(-periods);
  const breaching = real.filter(Boolean).length;
  const missing = periods - real.length;
  if (breaching >= needed) return 'ALARM';
  if (TreatMissingData === 'breaching') return breaching + missing >= needed ? 'ALARM' : 'OK';
  if (TreatMissingData === 'ignore') return breaching === real.length ? state : 'OK';
  if (TreatMissingData === 'notBreaching') return 'OK';
  throw new Error(`TreatMissingData ${TreatMissingData} is not modelled`);
}

/** A missing value counts as 0, unless all are missing. These operators read the same in JavaScript. */
export function calculate(expression, values) {
  if (!/^([a-z_]+|\d+|AND|[<>]=?|[-+*() ])+$/.test(expression)) {
    throw new Error(`${expression} is not modelled`);
  }
  if (Object.values(values).every((value) => value === undefined)) return undefined;
  const compute = new Function(
    ...Object.keys(values),
    `return ${expression.replaceAll('AND', '&&')}`,
  );
  return Number(compute(...Object.values(values).map((value) => value ?? 0)));
}

/** An alarm's metrics, in the form that an alarm on an expression has them. */
export const queriesOf = ({ Metrics, Statistic, Period, ...Metric }) =>
  Metrics?.filter(({ MetricStat }) => MetricStat) ?? [
    { Id: 'only', MetricStat: { Metric, Stat: Statistic, Period } },
  ];

export const seriesOf = (template, { Namespace, MetricName, Dimensions }) =>
  [
    Namespace,
    MetricName,
    ...Dimensions.flatMap(({ Name, Value }) => [
      Name,
      Value.Ref ? template.Resources[Value.Ref].Properties.FunctionName : Value,
    ]),
  ].join(' ');

/** The alarm's value over the minutes from `from` to just before `to`. */
function valueOver(template, alarm, bySeries, from, to) {
  const values = queriesOf(alarm).map(({ Id, MetricStat: { Metric, Stat } }) => {
    const points = bySeries.get(seriesOf(template, Metric)) ?? [];
    const within = points.filter(({ minute }) => minute >= from && minute < to);
    return [Id, within.length > 0 ? STATISTICS[Stat](within.map(({ value }) => value)) : undefined];
  });
  if (!alarm.Metrics) return values[0][1];
  const { Expression } = alarm.Metrics.find(({ ReturnData }) => ReturnData);
  return calculate(Expression, Object.fromEntries(values));
}

const ACTIONS = { ALARM: 'AlarmActions', OK: 'OKActions' };

/**
 * Creates the alarms at minute 0, evaluates them each minute over `points`, and returns every change
 * of state. CloudWatch looks further back than an alarm's periods, by a number that it does not publish.
 */
export function runAlarms(template, points, minutes, extraPeriods) {
  const bySeries = new Map();
  for (const point of points) {
    bySeries.set(point.series, [...(bySeries.get(point.series) ?? []), point]);
  }
  const alarms = Object.values(template.Resources).filter(
    ({ Type }) => Type === 'AWS::CloudWatch::Alarm',
  );

  return alarms.flatMap(({ Properties: alarm }) => {
    const length = queriesOf(alarm)[0].MetricStat.Period / 60;
    const size = alarm.EvaluationPeriods + extraPeriods;
    const changes = [];
    let state = 'INSUFFICIENT_DATA';
    let warmsUntil = alarm.WarmUpConfiguration?.WarmUpPeriodDurationInMinutes ?? 0;
    for (let minute = 0; minute <= minutes; minute++) {
      const range = Array.from({ length: size }, (_, index) => {
        const from = minute - (size - index) * length;
        const value = valueOver(template, alarm, bySeries, from, from + length);
        return value === undefined
          ? undefined
          : COMPARISONS[alarm.ComparisonOperator](value, alarm.Threshold);
      });
      if (!range.slice(-alarm.EvaluationPeriods).includes(undefined)) warmsUntil = 0;
      const to = minute < warmsUntil ? state : nextState(state, range, alarm);
      if (to === state) continue;
      changes.push({
        name: alarm.AlarmName,
        minute,
        from: state,
        to,
        topics: alarm[ACTIONS[to]] ?? [],
      });
      state = to;
    }
    return changes;
  });
}
