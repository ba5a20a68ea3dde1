import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { parse } from 'yaml';

export const RULES_FILE = resolve('prometheus/alerts.yml');

export const RULES = parse(readFileSync(RULES_FILE, 'utf8')).groups.flatMap(({ rules }) => rules);

export const alertFor = (alarm) =>
  RULES.find(({ annotations }) => annotations?.alarm.split(', ').includes(alarm));

const { Resources } = parse(readFileSync('stack/alarms.yml', 'utf8'), {
  merge: true,
  maxAliasCount: -1,
  logLevel: 'silent',
});

/** The stack's alarms, each with the minutes of trouble that it takes, and the window they lie in. */
export const ALARMS = Object.values(Resources)
  .filter(({ Type }) => Type === 'AWS::CloudWatch::Alarm')
  .map(({ Properties: { AlarmName, AlarmActions, Period = 60, ...alarm } }) => ({
    name: AlarmName.replace(/^.*}-/, ''),
    severity: AlarmActions[0] === 'PageTopic' ? 'page' : 'notice',
    minutes: (alarm.DatapointsToAlarm * Period) / 60,
    window: (alarm.EvaluationPeriods * Period) / 60,
  }));
