import type { AttributeValue } from '@aws-sdk/client-dynamodb';
import type { Key, StoredItem } from './store.js';

/** Items in DynamoDB's notation. This file loads nothing of the AWS SDK. */

export type Attributes = Record<string, AttributeValue>;

export const keyAttributes = ({ pk, sk }: Key): Attributes => ({ pk: { S: pk }, sk: { S: sk } });

export function toAttributes(item: StoredItem): Attributes {
  const { format, body, details, revision, expiresAt } = item;
  const attributes = keyAttributes(item);
  attributes.format = { N: String(format) };
  attributes.body = typeof body === 'string' ? { S: body } : { B: body };
  if (details !== undefined) attributes.details = { S: details };
  if (revision !== undefined) attributes.revision = { S: revision };
  if (expiresAt !== undefined) attributes.expiresAt = { N: String(expiresAt) };
  return attributes;
}

export const fromAttributes = (item: Attributes): StoredItem => ({
  pk: item.pk?.S ?? '',
  sk: item.sk?.S ?? '',
  format: Number(item.format?.N ?? 1),
  // A body that is missing or of another type is damage, and must not pass for an absent item.
  body: item.body?.B ?? item.body?.S ?? '',
  details: item.details?.S,
  revision: item.revision?.S,
  expiresAt: item.expiresAt?.N === undefined ? undefined : Number(item.expiresAt.N),
});
