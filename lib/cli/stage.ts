// Reaches a deployed stack through AWS alone: its table directly,
// and its cluster through `inspect`.

import { CloudFormationClient, DescribeStacksCommand } from '@aws-sdk/client-cloudformation';
import { awsClientConfig, describeAwsError, sendBy } from '../base/aws.js';
import { SECOND } from '../base/clock.js';
import { UsageError } from '../base/errors.js';
import type { InspectReply } from '../lambda/inspect.js';
import { invoke } from '../lambda/invoke.js';
import type { Ask, Question } from '../operate/questions.js';

const TIME_FOR_STACK = 20 * SECOND;
/** A little more than the function's own timeout. */
const TIME_FOR_ANSWER = 130 * SECOND;
/** An edit goes ahead without the apps and the room, so it must not wait long for them. */
const TIME_FOR_EDIT = 20 * SECOND;

const stackOf = (stage: string): string => `pacer-${stage}`;

export async function tableOf(stage: string): Promise<string> {
  const StackName = stackOf(stage);
  const client = new CloudFormationClient(awsClientConfig());
  const { Stacks } = await client
    .send(new DescribeStacksCommand({ StackName }), sendBy(Date.now() + TIME_FOR_STACK))
    .catch(async (error) => {
      if (!/does not exist/.test(error.message)) {
        throw new Error(`cannot read the stack ${StackName}: ${describeAwsError(error)}`);
      }
      throw new Error(
        `there is no stack ${StackName} in ${await client.config.region()}: check --stage, --region and the AWS account`,
      );
    })
    .finally(() => client.destroy());
  const [stack] = Stacks ?? [];
  const table = stack?.Outputs?.find(({ OutputKey }) => OutputKey === 'TableName')?.OutputValue;
  if (table) return table;
  throw new Error(`the stack ${StackName} has no TableName output; it is ${stack?.StackStatus}`);
}

function explainFailure(stage: string, question: Question, error: Error): never {
  const name = `${stackOf(stage)}-inspect`;
  if (error.name === 'ResourceNotFoundException') {
    throw new Error(
      `there is no function ${name}: check --stage and --region, and deploy this release if the stack is older`,
    );
  }
  const isTooLarge = /payload size/i.test(error.message) && question !== 'apps';
  throw new Error(
    `${name} failed: ${describeAwsError(error)}${isTooLarge ? '; name fewer apps' : ''}`,
  );
}

export const askingInspect =
  (stage: string): Ask =>
  async (question, input) => {
    const deadline =
      Date.now() + (question === 'apps' || question === 'room' ? TIME_FOR_EDIT : TIME_FOR_ANSWER);
    const reply = await invoke<InspectReply>(
      `${stackOf(stage)}-inspect`,
      { question, input },
      deadline,
    ).catch((error) => explainFailure(stage, question, error));
    if ('answer' in reply) return reply.answer as never;
    throw reply.isUsage ? new UsageError(reply.error) : new Error(reply.error);
  };
