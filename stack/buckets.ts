/** Moves a running stack between a bucket of its own and the one that `deploymentBucket` names. */

import {
  CloudFormationClient,
  DescribeStacksCommand,
  GetTemplateCommand,
  ListStackResourcesCommand,
  UpdateStackCommand,
  waitUntilStackUpdateComplete,
} from '@aws-sdk/client-cloudformation';
import {
  DeleteObjectCommand,
  ListObjectsV2Command,
  PutObjectCommand,
  S3Client,
} from '@aws-sdk/client-s3';
import type { Template } from './template.js';

const BUCKET = 'ServerlessDeploymentBucket';
const BUCKET_POLICY = 'ServerlessDeploymentBucketPolicy';

/** Gives undefined in place of the error with which AWS says that there is no such thing. */
const unlessMissing = <Result>(name: string, call: Promise<Result>): Promise<Result | undefined> =>
  call.catch((error) => (error.name === name ? undefined : Promise.reject(error)));

function copyOwnBucket(from: Template, to: Template): void {
  const own = Object.entries(from.Resources).filter(([id]) => [BUCKET, BUCKET_POLICY].includes(id));
  to.Resources = { ...Object.fromEntries(own), ...to.Resources };
}

export class Buckets {
  private readonly cloudFormation: CloudFormationClient;
  private readonly s3: S3Client;

  /** `config` is the framework's, with its account and proxy. It uploads below `prefix`. */
  constructor(
    config: object,
    private readonly stackName: string,
    private readonly prefix: string,
  ) {
    this.cloudFormation = new CloudFormationClient(config);
    this.s3 = new S3Client(config);
  }

  /** The bucket that the stack's functions came from, if there is a stack. */
  async inUse(): Promise<string | undefined> {
    const command = new DescribeStacksCommand({ StackName: this.stackName });
    const described = await unlessMissing('ValidationError', this.cloudFormation.send(command));
    const outputs = described?.Stacks?.[0]?.Outputs;
    return outputs?.find(({ OutputKey }) => OutputKey === `${BUCKET}Name`)?.OutputValue;
  }

  /** The bucket that is a resource of the stack, if it has one. */
  async own(): Promise<string | undefined> {
    const command = new ListStackResourcesCommand({ StackName: this.stackName });
    const listed = await unlessMissing('ValidationError', this.cloudFormation.send(command));
    const resources = listed?.StackResourceSummaries;
    return resources?.find(({ LogicalResourceId }) => LogicalResourceId === BUCKET)
      ?.PhysicalResourceId;
  }

  /**
   * CloudFormation can't delete a bucket that holds files, and a rollback needs the old zips. So
   * the stack's own bucket stays in the template until it is empty. Says whether it stays.
   */
  async keepIfNotEmpty(own: string, template: Template): Promise<boolean> {
    if ((await this.filesIn(own)).length === 0) return false;
    copyOwnBucket(await this.deployedTemplate(), template);
    return true;
  }

  /** Deletes only what the framework uploaded. */
  async deleteDeploysIn(Bucket: string): Promise<void> {
    for (const Key of await this.filesIn(Bucket, this.prefix)) {
      await this.s3.send(new DeleteObjectCommand({ Bucket, Key }));
    }
  }

  /**
   * Adds the bucket in `template` to the stack, so that the deploy can upload to it. The framework
   * would send the stack's template in the request, where CloudFormation takes only 51,200 bytes.
   * So it goes through the bucket in use, and is left to the framework only if that one is gone.
   */
  async addOwn(template: Template): Promise<void> {
    const deployed = await this.deployedTemplate();
    copyOwnBucket(template, deployed);
    const { Value: Bucket } = deployed.Outputs[`${BUCKET}Name`] as { Value: string };
    const file = { Bucket, Key: `${this.prefix}template-with-bucket.json` };
    const upload = new PutObjectCommand({ ...file, Body: JSON.stringify(deployed) });
    if (!(await unlessMissing('NoSuchBucket', this.s3.send(upload)))) return;

    const region = await this.s3.config.region();
    const host = `s3.${region}.amazonaws.com${region.startsWith('cn-') ? '.cn' : ''}`;
    const StackName = this.stackName;
    await this.cloudFormation.send(
      new UpdateStackCommand({
        StackName,
        TemplateURL: `https://${host}/${file.Bucket}/${file.Key}`,
        Capabilities: ['CAPABILITY_NAMED_IAM'],
      }),
    );
    await waitUntilStackUpdateComplete(
      { client: this.cloudFormation, minDelay: 5, maxDelay: 15, maxWaitTime: 1800 },
      { StackName },
    );
    await this.s3.send(new DeleteObjectCommand(file));
  }

  private async deployedTemplate(): Promise<Template> {
    const command = new GetTemplateCommand({ StackName: this.stackName });
    return JSON.parse((await this.cloudFormation.send(command)).TemplateBody ?? '');
  }

  /** One page is enough, since the framework keeps only the last five deploys. */
  private async filesIn(Bucket: string, Prefix?: string): Promise<string[]> {
    const command = new ListObjectsV2Command({ Bucket, Prefix });
    const listing = await unlessMissing('NoSuchBucket', this.s3.send(command));
    return listing?.Contents?.flatMap(({ Key }) => Key ?? []) ?? [];
  }
}
