import * as z from 'zod';
import { UsageError } from '../base/errors.js';
import { describeMismatch, tryJson } from '../base/json.js';
import { BadValue, clean } from '../base/values.js';
import { parseWebhookUrl } from './config.js';

const basicSchema = z.strictObject({ username: z.string(), password: z.string() });

/**
 * Unknown fields are allowed, so that a service account's secret can be pasted as DC/OS made it.
 */
const dcosSchema = z
  .object({ uid: z.string(), password: z.string().optional(), private_key: z.string().optional() })
  .refine(
    ({ password, private_key }) => password || private_key,
    'needs a password or a private_key',
  );

const isHeader = ([name, value]: [string, string]): boolean =>
  /^[\w!#$%&'*+.^`|~-]+$/.test(name) && /^[ -~]*$/.test(value);

/** The headers are checked together, because an error's path would repeat a mistyped name. */
const headersSchema = z
  .record(z.string(), z.string().trim())
  .refine(
    (headers) => Object.entries(headers).every(isHeader),
    'write {"Name": "value"}, with each value on one line of ASCII',
  );

const sourceSchema = z
  .strictObject({
    username: z.string().optional(),
    password: z.string().optional(),
    token: z
      .string()
      .trim()
      .overwrite((token) => token.replace(/^Bearer +/i, ''))
      .regex(/^[!-~]+$/, 'must be one word of ASCII')
      .optional(),
    headers: headersSchema.optional(),
  })
  .refine(
    ({ username, password }) => (username === undefined) === (password === undefined),
    'needs both a username and a password',
  )
  .refine(
    ({ username, token }) => username === undefined || token === undefined,
    'takes a username or a token, not both',
  );

const webhookSchema = z
  .union(
    [z.string(), z.strictObject({ url: z.string() }).transform(({ url }) => url)],
    'must be a URL',
  )
  .transform((url, context) => {
    try {
      return parseWebhookUrl(clean(url));
    } catch (error) {
      if (!(error instanceof BadValue)) throw error;
      context.addIssue(error.message);
      return z.NEVER;
    }
  });

/** The same form as the setting `team` is given. */
const teamName = (typed: string): string =>
  clean(typed).normalize().replace(/\s+/g, ' ').toLowerCase();

/** The names are checked first, because an error's path would repeat a URL that was put for one. */
const teamWebhooksSchema = z
  .record(z.string(), z.unknown())
  .refine(
    (webhooks) => Object.keys(webhooks).every((team) => !/^\s*(\/|$)|[.:].*\//.test(team)),
    'write the name of each team and then its URL, as in {"shop": "https://..."}',
  )
  .refine(
    (webhooks) =>
      new Set(Object.keys(webhooks).map(teamName)).size === Object.keys(webhooks).length,
    'names a team twice',
  )
  .pipe(z.record(z.string(), webhookSchema))
  .transform(
    (webhooks) => new Map(Object.entries(webhooks).map(([team, url]) => [teamName(team), url])),
  );

const credentialsSchema = z.strictObject({
  marathon: basicSchema.optional(),
  mesos: basicSchema.optional(),
  agent: basicSchema.optional(),
  dcos: dcosSchema.optional(),
  prometheus: sourceSchema.optional(),
  rabbitmq: sourceSchema.optional(),
  webhook: webhookSchema.optional(),
  webhooks: teamWebhooksSchema.optional(),
  ca: z.string().includes('-----BEGIN CERTIFICATE-----').optional(),
});

export type Credentials = z.infer<typeof credentialsSchema>;
export type SourceAccount = z.infer<typeof sourceSchema>;
export type DcosAccount = z.infer<typeof dcosSchema>;

/** The error messages never repeat a value, because it may be a secret. */
export function parseCredentials(text: string): Credentials {
  const json = tryJson(text.trim());
  if (json === undefined) {
    throw new UsageError(
      'PACER_CREDENTIALS is not valid JSON, nor the id of a secret that holds some',
    );
  }
  const isBareAccount = typeof json === 'object' && json !== null && 'uid' in json;
  const parsed = credentialsSchema.safeParse(
    isBareAccount ? { dcos: json, ca: (json as Credentials).ca } : json,
  );
  if (parsed.success) return parsed.data;
  throw new UsageError(
    `PACER_CREDENTIALS is wrong (${describeMismatch(parsed.error)}): it takes marathon, mesos and agent (username, password), dcos (uid, and password or private_key), prometheus and rabbitmq (username and password, token, or headers), webhook (a URL), webhooks (a URL for each team) and ca`,
  );
}
