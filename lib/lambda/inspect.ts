/** The `inspect` function's event and reply, and the limits on what it may be asked. */

import type { MiddlewareObj } from '@middy/core';
import * as z from 'zod';
import { SECOND } from '../base/clock.js';
import { describeCaught, UsageError } from '../base/errors.js';
import { describeMismatch } from '../base/json.js';
import { LIMITS } from '../base/limits.js';
import type { Connection } from '../cluster/cluster.js';
import type { Agent } from '../cluster/master.js';
import { inProcess } from '../collect/context.js';
import { LEVELS } from '../monitor/kpis.js';
import { answering, type Input, type Question } from '../operate/questions.js';
import { parseOverrides } from '../settings/overrides.js';
import type { Store } from '../store/store.js';

export type InspectRequest = { question: Question; input: object };

/** A failure is a reply too, so that an operator's mistake moves no error metric. */
export type InspectReply = { answer: unknown } | { error: string; isUsage: boolean };

const TIME_FOR_MASTER = 20 * SECOND;

const settings = z.array(z.string());
const agent = z.strictObject({ id: z.string(), hostname: z.string(), address: z.string() });
const wantedCount = z.strictObject({
  id: z.string(),
  to: z.int().min(0).max(LIMITS.instances),
  when: z.string(),
});

const INPUTS: { [Name in Question]: z.ZodType<Input<Name>> } = {
  dryRun: z.strictObject({ apps: z.array(z.string()).optional() }),
  explain: z.strictObject({ app: z.string() }),
  check: z.strictObject({}),
  survey: z.strictObject({ scope: z.string().optional(), settings }),
  drainPlan: z.strictObject({ agent: z.string() }),
  capacity: z.strictObject({ survive: z.string().optional() }),
  exportAll: z.strictObject({ settings }),
  apps: z.strictObject({}),
  podIds: z.strictObject({}),
  room: z.strictObject({ wanted: z.array(wantedCount) }),
  kpis: z.strictObject({ level: z.enum(LEVELS) }),
  agents: z.strictObject({ named: z.array(agent).optional() }),
  top: z.strictObject({ app: z.string().optional() }),
};

const requestSchema = z.strictObject({
  question: z.enum(Object.keys(INPUTS) as Question[]),
  input: z.unknown(),
});

function parsed<Shape>(schema: z.ZodType<Shape>, json: unknown): Shape {
  const { data, error } = schema.safeParse(json);
  if (!error) return data;
  throw new UsageError(
    `inspect refused the payload (${describeMismatch(error)}): call it through "pacer --stage", from the release that is deployed`,
  );
}

export const parseQuestion: MiddlewareObj = {
  before(request) {
    const { question, input } = parsed(requestSchema, request.event);
    request.event = { question, input: parsed<object>(INPUTS[question], input) };
  },
};

export const replyWithFailure: MiddlewareObj<unknown, InspectReply> = {
  onError(request) {
    const { error } = request;
    request.response = { error: describeCaught(error), isUsage: error instanceof UsageError };
  },
};

/**
 * Whoever may only look must not choose where the function sends requests, or the cluster's logins.
 */
export async function inspect(
  connection: Connection,
  store: Store,
  { question, input }: InspectRequest,
): Promise<InspectReply> {
  const ask = answering({ ...connection, withStore: (use) => use(inProcess(connection, store)) });
  if (question === 'survey') refuseOtherEndpoints((input as Input<'survey'>).settings);
  const { named } = input as Input<'agents'>;
  const checked = named ? { named: await amongListed(connection, named) } : input;
  return { answer: await ask(question, checked) };
}

function refuseOtherEndpoints(pairs: readonly string[]): void {
  const entry = parseOverrides(pairs).find(({ key }) => /_(path|port)$/.test(key));
  if (!entry) return;
  throw new UsageError(
    `with --stage, a survey can't be given ${entry.key}, which would send a request of your choice to every task: store it for the app instead`,
  );
}

async function amongListed({ cluster, clock }: Connection, named: Agent[]): Promise<Agent[]> {
  const deadline = clock.now() + TIME_FOR_MASTER;
  const listed = await (await cluster.master(deadline)).agents(deadline);
  const byName = ({ hostname, address }: Agent): string => address.replace(/^.*:/, `${hostname}:`);
  return named.map(({ address }) => {
    const found = listed.find((one) => [one.address, byName(one)].includes(address));
    if (found) return found;
    throw new UsageError(`the Mesos master lists no agent at ${address}`);
  });
}
