/**
 * The parameters that say who gets the alarms, and whether `monitor` runs. See docs/monitoring.md.
 */

import { UsageError } from '../lib/base/errors.js';
import { BadValue, boolean } from '../lib/base/values.js';
import { type Parameters, parseParameter } from './parameters.js';
import { resourcesOf, type Template } from './template.js';

/** Each topic's id in the template, and its two parameters. */
const TOPICS = [
  { id: 'PageTopic', topic: 'pageTopic', email: 'pageEmail' },
  { id: 'NoticeTopic', topic: 'noticeTopic', email: 'noticeEmail' },
];

/** What serverless.yml defines, before the framework compiles it. */
export type Definitions = {
  functions: Record<string, object>;
  resources: Template & { extensions: Record<string, object> };
};

export const hasMonitor = (parameters: Parameters): boolean =>
  parseParameter(parameters, 'monitor', boolean) ?? true;

export function removeMonitor({ functions, resources }: Definitions): void {
  delete functions.monitor;
  delete resources.extensions.MonitorEventsRuleSchedule1;
  for (const id of ['MonitorRole', 'MonitorFailsAlarm', 'MonitorSilentAlarm', 'NoLeaderAlarm']) {
    delete resources.Resources[id];
  }
}

/** CloudWatch accepts a topic that it can't publish to, and its alarms then reach nobody. */
function topicArn(text: string, region: string, ownNames: readonly unknown[]): string {
  const [, topicRegion, name, fifo] =
    /^arn:[\w-]+:sns:([\w-]+):\d{12}:([\w-]{1,256})(\.fifo)?$/.exec(text) ?? [];
  if (!name) throw new BadValue("write the topic's ARN, arn:aws:sns:REGION:ACCOUNT:NAME");
  if (fifo) throw new BadValue("an alarm can't publish to a FIFO topic");
  if (topicRegion !== region) {
    throw new BadValue(`the topic must be in the stack's region, ${region}`);
  }
  if (ownNames.includes(name)) {
    throw new BadValue("that is the name of the stack's own topic, which the deploy may delete");
  }
  return text;
}

export function routeAlarms(template: Template, parameters: Parameters, region: string): void {
  const alarms = resourcesOf(template, 'AWS::CloudWatch::Alarm').map(
    ({ Properties }) => Properties,
  );
  const ownNames = TOPICS.map(({ id }) => template.Resources[id]?.Properties.TopicName);

  for (const { id, topic, email } of TOPICS) {
    const arn = parseParameter(parameters, topic, (text) => topicArn(text, region, ownNames));
    if (!arn) continue;
    if (parameters[email]) {
      throw new UsageError(
        `give ${topic} or ${email}, not both: the stack subscribes nobody to a topic that is not its own`,
      );
    }
    delete template.Resources[id];
    template.Outputs[id] = { ...template.Outputs[id], Value: arn };
    for (const alarm of alarms) {
      alarm.AlarmActions = alarm.AlarmActions?.map((action) =>
        typeof action === 'object' && action.Ref === id ? arn : action,
      );
    }
  }

  // This is off by default, because CloudWatch also announces a new alarm's first OK.
  if (parseParameter(parameters, 'recoveries', boolean)) {
    for (const alarm of alarms) alarm.OKActions = alarm.AlarmActions;
  }
}

/** Subscriptions that were made outside the stack can't be seen without calling AWS. */
export const subscriberWarnings = ({ Resources }: Template): string[] =>
  TOPICS.flatMap(({ id, topic, email }) => {
    const own = Resources[id]?.Properties;
    return own && !own.Subscription?.length
      ? `The topic ${own.TopicName} has no subscriber in this stack, so its alarms may reach nobody: set ${email} or ${topic}`
      : [];
  });
