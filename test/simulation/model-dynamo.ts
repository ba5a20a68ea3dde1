import { settingsItems } from './stored.js';

const fault = (name) => Object.assign(new Error(name), { name });
const keyOf = ({ pk, sk }) => `${pk.S}|${sk.S}`;

/** DynamoDB's five calls over `items`, as one pass meets them: throttled, slow, partial, and with replies that get lost. */
export function modelDynamo(items, { clock, chance, stored, throttlesBatches }, witness) {
  const operation = (isWrite, run) => async (input, deadline) => {
    witness.asksFor(input.Key ?? input.Item);
    await (isWrite ? witness.beforeWrite() : witness.whileAlive());
    if (chance.fault(0.01)) {
      await clock.sleep(Math.min(chance.whole(1, 20) * 1000, deadline - clock.now()));
    }
    if (clock.now() >= deadline) throw fault('AbortError');
    if (chance.fault(0.004)) throw fault('ProvisionedThroughputExceededException');
    const output = run(input);
    if (isWrite && chance.fault(0.004)) throw fault('TimeoutError');
    // The SDK repeats a call whose reply was lost.
    return isWrite && chance.fault(0.01) ? run(input) : output;
  };
  function put(item) {
    witness.stores(keyOf(item), (item.body.S ?? item.body.B).length);
    items.set(keyOf(item), item);
  }
  const refused = new Set();
  const isThrottled = (part) => {
    const key = keyOf(part.PutRequest?.Item ?? part);
    return throttlesBatches && !refused.delete(key) && refused.add(key);
  };
  function split(parts) {
    const unprocessed = parts.filter((part) => chance.fault(0.03) || isThrottled(part));
    return [parts.filter((part) => !unprocessed.includes(part)), unprocessed];
  }

  return {
    getItem: operation(false, ({ Key }) => ({ Item: items.get(keyOf(Key)) })),
    putItem: operation(true, ({ Item, ExpressionAttributeValues: values }) => {
      const revision = items.get(keyOf(Item))?.revision?.S;
      if (revision !== values[':seen']?.S && revision !== values[':new'].S) {
        throw fault('ConditionalCheckFailedException');
      }
      put(Item);
      const lease = Item.sk.S === 'lease' && JSON.parse(Item.body.S);
      if (lease.until === 0) witness.releasedLease(lease);
      return {};
    }),
    batchGetItem: operation(false, ({ RequestItems: { table } }) => {
      const [done, Keys] = split(table.Keys);
      return {
        Responses: { table: done.map((key) => items.get(keyOf(key))).filter(Boolean) },
        UnprocessedKeys: { table: { Keys } },
      };
    }),
    batchWriteItem: operation(true, ({ RequestItems: { table } }) => {
      const [done, unprocessed] = split(table);
      for (const { PutRequest } of done) put(PutRequest.Item);
      return { UnprocessedItems: { table: unprocessed } };
    }),
    query: operation(false, ({ ExpressionAttributeValues: values, Limit }) => {
      if (values[':pk'].S === 'settings') {
        witness.stored = new Map(stored);
        return { Items: settingsItems(stored) };
      }
      const partition = `${values[':pk'].S}|`;
      const first = partition + (values[':from']?.S ?? '');
      const keys = [...items.keys()].filter((key) => key.startsWith(partition) && key >= first);
      return {
        Items: keys
          .sort()
          .slice(0, Limit)
          .map((key) => items.get(key)),
      };
    }),
  };
}
