import {
  BatchGetItemCommand,
  type BatchGetItemInput,
  BatchWriteItemCommand,
  type BatchWriteItemInput,
  DynamoDBClient,
  type DynamoDBClientConfig,
  GetItemCommand,
  type GetItemInput,
  PutItemCommand,
  type PutItemInput,
  QueryCommand,
  type QueryInput,
  ScanCommand,
  type ScanInput,
  type WriteRequest,
} from '@aws-sdk/client-dynamodb';
import { awsClientConfig, describeAwsError, sendBy } from '../base/aws.js';
import { chunks, mapAtOnce } from '../base/lists.js';
import { type Attributes, fromAttributes, keyAttributes, toAttributes } from './attributes.js';
import {
  type Key,
  type Page,
  type Store,
  type StoredItem,
  StoreError,
  type TimeLimit,
} from './store.js';

const BATCHES_AT_ONCE = 8;
const KEYS_A_READ = 100;
const ITEMS_A_WRITE = 25;

export const dynamoClient = (config?: DynamoDBClientConfig): DynamoDBClient =>
  new DynamoDBClient({ ...awsClientConfig({ keepAlive: true }), maxAttempts: 5, ...config });

/** The DynamoDB calls that Pacer makes, each by a deadline. */
export const callsOver = (client: DynamoDBClient) => ({
  getItem: (input: GetItemInput, by: number) => client.send(new GetItemCommand(input), sendBy(by)),
  putItem: (input: PutItemInput, by: number) => client.send(new PutItemCommand(input), sendBy(by)),
  batchGetItem: (input: BatchGetItemInput, by: number) =>
    client.send(new BatchGetItemCommand(input), sendBy(by)),
  batchWriteItem: (input: BatchWriteItemInput, by: number) =>
    client.send(new BatchWriteItemCommand(input), sendBy(by)),
  query: (input: QueryInput, by: number) => client.send(new QueryCommand(input), sendBy(by)),
  scan: (input: ScanInput, by: number) => client.send(new ScanCommand(input), sendBy(by)),
  close: () => client.destroy(),
});

export class DynamoStore implements Store {
  readonly description: string;

  constructor(
    private readonly name: string,
    private readonly calls = callsOver(dynamoClient()),
  ) {
    this.description = `DynamoDB table ${name}`;
  }

  async get(key: Key, { deadline }: TimeLimit): Promise<StoredItem | undefined> {
    const input = { TableName: this.name, Key: keyAttributes(key), ConsistentRead: true };
    const { Item } = await this.calls.getItem(input, deadline).catch(this.explain);
    return Item && fromAttributes(Item);
  }

  async getMany(keys: readonly Key[], limit: TimeLimit): Promise<StoredItem[]> {
    const items: StoredItem[] = [];
    await this.inBatches(keys.map(keyAttributes), KEYS_A_READ, limit, async (Keys) => {
      const RequestItems = { [this.name]: { Keys, ConsistentRead: true } };
      const output = await this.calls.batchGetItem({ RequestItems }, limit.deadline);
      items.push(...(output.Responses?.[this.name] ?? []).map(fromAttributes));
      return output.UnprocessedKeys?.[this.name]?.Keys ?? [];
    });
    return items;
  }

  async query(
    pk: string,
    from: string,
    { deadline }: TimeLimit,
    first?: number,
  ): Promise<StoredItem[]> {
    const input = {
      TableName: this.name,
      KeyConditionExpression: from ? 'pk = :pk AND sk >= :from' : 'pk = :pk',
      ExpressionAttributeValues: { ':pk': { S: pk }, ...(from && { ':from': { S: from } }) },
      ConsistentRead: true,
      Limit: first,
    };
    const items: StoredItem[] = [];
    let ExclusiveStartKey: Attributes | undefined;
    do {
      const page = await this.calls
        .query({ ...input, ExclusiveStartKey }, deadline)
        .catch(this.explain);
      items.push(...(page.Items ?? []).map(fromAttributes));
      ExclusiveStartKey = page.LastEvaluatedKey;
    } while (ExclusiveStartKey && items.length < (first ?? Infinity));
    return items.slice(0, first);
  }

  async scan(after: Key | undefined, { deadline }: TimeLimit): Promise<Page> {
    const ExclusiveStartKey = after && keyAttributes(after);
    const { Items = [], LastEvaluatedKey: last } = await this.calls
      .scan({ TableName: this.name, ExclusiveStartKey, ConsistentRead: true }, deadline)
      .catch(this.explain);
    return { items: Items.map(fromAttributes), unreadable: [], next: last && fromAttributes(last) };
  }

  putMany(items: readonly StoredItem[], limit: TimeLimit): Promise<void> {
    const writes = items.map((item) => ({ PutRequest: { Item: toAttributes(item) } }));
    return this.write(writes, limit);
  }

  async putIf(
    item: StoredItem,
    seen: string | undefined,
    { deadline }: TimeLimit,
  ): Promise<boolean> {
    // A revision that is not text is damage, which is read as none.
    const hasNone = 'attribute_not_exists(revision) OR NOT attribute_type(revision, :text)';
    const input = {
      TableName: this.name,
      Item: toAttributes(item),
      // `:new` lets a retry after a lost reply recognise its own write.
      ConditionExpression: `${seen ? 'revision = :seen' : hasNone} OR revision = :new`,
      ExpressionAttributeValues: {
        ':new': { S: item.revision ?? '' },
        ...(seen ? { ':seen': { S: seen } } : { ':text': { S: 'S' } }),
      },
    };
    return this.calls.putItem(input, deadline).then(
      () => true,
      (error) => (error.name === 'ConditionalCheckFailedException' ? false : this.explain(error)),
    );
  }

  deleteMany(keys: readonly Key[], limit: TimeLimit): Promise<void> {
    const writes = keys.map((key) => ({ DeleteRequest: { Key: keyAttributes(key) } }));
    return this.write(writes, limit);
  }

  async close(): Promise<void> {
    this.calls.close?.();
  }

  private write(writes: WriteRequest[], limit: TimeLimit): Promise<void> {
    return this.inBatches(writes, ITEMS_A_WRITE, limit, async (batch) => {
      const RequestItems = { [this.name]: batch };
      const output = await this.calls.batchWriteItem({ RequestItems }, limit.deadline);
      return output.UnprocessedItems?.[this.name] ?? [];
    });
  }

  /** `send` gives back what DynamoDB left unprocessed. */
  private async inBatches<Part>(
    parts: Part[],
    size: number,
    { clock, deadline }: TimeLimit,
    send: (batch: Part[]) => Promise<Part[]>,
  ): Promise<void> {
    const finish = async (batch: Part[]): Promise<void> => {
      let rest = await send(batch).catch(this.explain);
      for (let wait = 25; rest.length > 0; wait = Math.min(2 * wait, 1000)) {
        if (clock.now() + wait >= deadline) {
          throw new StoreError(
            `${this.description} is throttled: ${rest.length} items were still unprocessed at the deadline`,
          );
        }
        await clock.sleep(wait);
        rest = await send(rest).catch(this.explain);
      }
    };
    await mapAtOnce(chunks(parts, size), BATCHES_AT_ONCE, finish);
  }

  private readonly explain = (error: Error): never => {
    if (error.name === 'ResourceNotFoundException') {
      throw new StoreError(
        `${this.description} does not exist: check PACER_TABLE, the AWS region and the account`,
      );
    }
    const cause = describeAwsError(error);
    // The SDK gives this error no name or code of its own.
    const fix = cause === 'Region is missing' ? ': set AWS_REGION' : '';
    throw new StoreError(`cannot use ${this.description}: ${cause}${fix}`, { cause: error });
  };
}
