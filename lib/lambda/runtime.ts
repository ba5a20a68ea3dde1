/** What a function builds from its variables, and keeps between invocations. */

import { UsageError } from '../base/errors.js';
import { connect } from '../cluster/cluster.js';
import { openNetwork } from '../http/network.js';
import { readCheckedConfig } from '../signals/registry.js';
import { DynamoStore } from '../store/dynamo.js';

/** Builds a value on first use, and keeps it while the function is warm. A failure is not kept. */
export function onFirstUse<Value>(build: () => Value): () => Value {
  let value: Value | undefined;
  return () => {
    value ??= build();
    return value;
  };
}

export function requiredVariable(name: string): string {
  const value = process.env[name];
  if (!value) {
    throw new UsageError(
      `${name} is not set: deploy this function with the stack in serverless.yml`,
    );
  }
  return value;
}

export const network = onFirstUse(openNetwork);

export const connection = onFirstUse(() => connect(readCheckedConfig(process.env), network().send));

export const store = onFirstUse(() => new DynamoStore(requiredVariable('PACER_TABLE')));

/** Log lines and metrics carry this as `service`. The stack sets it to its own name. */
export const serviceName = process.env.POWERTOOLS_SERVICE_NAME || 'pacer';
