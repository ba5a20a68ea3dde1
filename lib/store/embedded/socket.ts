import { hash } from 'node:crypto';
import { lstat, mkdir, realpath } from 'node:fs/promises';
import { Agent, type AgentOptions } from 'node:http';
import { join } from 'node:path';
import type { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { awsClientConfig } from '../../base/aws.js';
import { dynamoClient } from '../dynamo.js';

/** macOS allows a socket path of only 104 bytes. */
const MAX_SOCKET_PATH = 100;

export async function socketFor(dir: string): Promise<string> {
  const inFolder = join(await realpath(dir), 'socket');
  if (Buffer.byteLength(inFolder) <= MAX_SOCKET_PATH) return inFolder;

  // We don't use TMPDIR, because commands with different environments must find the same socket.
  const shared = `/tmp/pacer-${process.getuid?.()}`;
  await mkdir(shared, { recursive: true, mode: 0o700 });
  const { uid, mode } = await lstat(shared);
  const isPrivate = uid === process.getuid?.() && (mode & 0o077) === 0;
  if (!isPrivate) {
    throw new Error(`${shared} is not private to this user`);
  }
  return join(shared, hash('sha1', inFolder));
}

/** Every option is explicit, so that no AWS variable or profile can send these calls elsewhere. */
export const clientFor = (socketPath: string): DynamoDBClient =>
  dynamoClient({
    endpoint: 'http://127.0.0.1',
    region: 'local',
    credentials: { accessKeyId: 'embedded', secretAccessKey: 'embedded' },
    useFipsEndpoint: false,
    useDualstackEndpoint: false,
    defaultsMode: 'standard',
    maxAttempts: 1,
    requestHandler: {
      ...awsClientConfig().requestHandler,
      httpAgent: new Agent({ keepAlive: true, maxSockets: 32, socketPath } as AgentOptions),
    },
  });
