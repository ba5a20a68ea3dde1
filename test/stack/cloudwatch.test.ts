import { expect, it } from 'vitest';
import { calculate, nextState } from '../support/cloudwatch.js';

const POINTS = { 0: false, X: true, '-': undefined };

// These are the cases that CloudWatch's user guide works through, for alarms with three periods.
it.each([
  [3, '0-X-X', 'OK', 'OK', 'OK'],
  [3, '0----', 'OK', 'OK', 'OK'],
  [3, '-----', 'kept', 'ALARM', 'OK'],
  [3, '0XX-X', 'ALARM', 'ALARM', 'ALARM'],
  [3, '--X--', 'kept', 'ALARM', 'OK'],
  [2, '0-X-X', 'ALARM', 'ALARM', 'ALARM'],
  [2, '00X0X', 'ALARM', 'ALARM', 'ALARM'],
  [2, '0-X--', 'OK', 'ALARM', 'OK'],
  [2, '----0', 'OK', 'ALARM', 'OK'],
  [2, '---X-', 'kept', 'ALARM', 'OK'],
])('the model of an alarm on %i of 3 agrees with the guide on %s', (needed, text, ...expected) => {
  const range = [...text].map((point) => POINTS[point]);
  const states = ['ignore', 'breaching', 'notBreaching'].map((TreatMissingData) =>
    nextState('kept', range, { EvaluationPeriods: 3, DatapointsToAlarm: needed, TreatMissingData }),
  );
  expect(states).toEqual(expected);
});

it.each([
  ['a < b', [0, 0, 1, 0]],
  ['a >= 30', [1, 0, 0, 0]],
  ['a > 15 AND b > 15', [1, 0, 0, 0]],
])('the model of metric math agrees with the guide on %s', (expression, expected) => {
  const series = [
    { a: 30, b: 20 },
    { a: 20, b: undefined },
    { a: 0, b: 20 },
    { a: 0, b: undefined },
  ];
  expect(series.map((values) => calculate(expression, values))).toEqual(expected);
});
