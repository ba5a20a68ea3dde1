import * as z from 'zod';
import { messageOf } from '../base/errors.js';
import { describeMismatch, tryJson } from '../base/json.js';
import { printable, shorten } from '../base/text.js';
import { type Address, describeAddress, pathAt } from './address.js';
import { describeDetails } from './refusal-details.js';
import type { Reply, Request, Send } from './request.js';

export type Call = Pick<Request, 'path' | 'method' | 'body' | 'deadline'>;

/**
 * A reply and its sender. `from` names the sender in messages, and `via` calls the same address
 * again.
 */
export type Answer = Reply & { from: string; via: Service; electsLeader: boolean };

/** Marathon, the master or one agent. */
export type Service = (call: Call) => Promise<Answer>;

export type RequestCredentials = {
  authorization?: string;
  /** Further headers, with names in lower case. */
  headers?: Record<string, string>;
  /** Texts to hide if an error reply repeats them. */
  secrets?: string[];
  ca?: string;
};

/** How to authenticate at one address. */
export type Access = {
  credentials(deadline: number): Promise<RequestCredentials>;
  /** Reloads the credentials after a 401. Returns false if there is nothing to reload. */
  renew(deadline: number): Promise<boolean>;
};

export type ServiceOptions = Pick<Request, 'timeout' | 'maxBytes' | 'peer' | 'gzip'> & {
  name: string;
  address: Address;
  access: Access;
};

export function connectService(
  send: Send,
  { name, address, access, peer, timeout, maxBytes, gzip }: ServiceOptions,
): Service {
  const from = `${name} at ${describeAddress(address)}`;
  const electsLeader = peer === 'central';

  async function attempt({ path, method, body, deadline }: Call): Promise<Answer> {
    const { authorization, ca, secrets = [], ...more } = await access.credentials(deadline);
    const headers: Record<string, string> = { accept: 'application/json', ...more.headers };
    if (body) headers['content-type'] = 'application/json';
    if (authorization) headers.authorization = authorization;
    try {
      const { status, text, location } = await send({
        origin: address.origin,
        path: pathAt(address, path),
        method,
        headers,
        body,
        ca,
        certificateName: address.certificateName,
        gzip,
        peer,
        timeout,
        deadline,
        maxBytes,
      });
      const shown = status < 300 ? text : secrets.reduce(hide, text);
      return { status, text: shown, location, from, via: service, electsLeader };
    } catch (error) {
      throw new Error(`${from}: ${messageOf(error)}`, { cause: error });
    }
  }

  async function service(call: Call): Promise<Answer> {
    const answer = await attempt(call);
    return answer.status === 401 && (await access.renew(call.deadline)) ? attempt(call) : answer;
  }
  return service;
}

/** A text this short would be found in ordinary words and numbers. */
const SHORTEST_SECRET = 4;

const hide = (text: string, secret: string): string =>
  secret.length < SHORTEST_SECRET
    ? text
    : text.replaceAll(JSON.stringify(secret).slice(1, -1), '***').replaceAll(secret, '***');

/** Gets `path`, or `otherPath` after a 404, since Mesos has renamed some endpoints. */
export async function getEither(
  call: Service,
  path: string,
  otherPath: string,
  deadline: number,
): Promise<Answer> {
  const answer = await call({ path, deadline });
  return answer.status === 404 ? answer.via({ path: otherPath, deadline }) : answer;
}

const HINTS: Record<number, string> = {
  401: 'check the credentials',
  403: 'this account lacks the permission',
  429: 'it is limiting requests',
  502: 'a proxy could not reach it',
  503: 'it is starting, stopping or overloaded',
  504: 'a proxy gave up waiting for it',
};

/** Marathon says this in an error page. api/LeaderProxyFilter.scala */
const NO_LEADER = /Could not determine the current leader/;

const mayAwaitElection = ({ status, electsLeader }: Answer): boolean =>
  electsLeader && (status === 502 || status === 503);

function hintFor(answer: Answer): string | undefined {
  if (!mayAwaitElection(answer)) return HINTS[answer.status];
  return NO_LEADER.test(answer.text) ? 'it has no leader' : 'it may have no leader';
}

/** A service answered, but not with what was asked for. */
export class Refusal extends Error {
  constructor(readonly answer: Answer) {
    super(describeRefusal(answer));
  }
}

/** The answers behind an error, which may have a cause, or stand for several addresses. */
function refusalsIn(error: unknown): Answer[] {
  if (error instanceof Refusal) return [error.answer];
  if (error instanceof AggregateError) return error.errors.flatMap(refusalsIn);
  return error instanceof Error ? refusalsIn(error.cause) : [];
}

/** A reply that gives another cause, such as an overload, is no sign of an election. */
export const lacksLeader = (error: unknown): boolean =>
  refusalsIn(error).some((answer) => {
    const { message } = Object(tryJson(answer.text));
    return mayAwaitElection(answer) && (typeof message !== 'string' || /leader/i.test(message));
  });

export const deniesAccess = (error: unknown): boolean =>
  refusalsIn(error).some(({ status }) => status === 401 || status === 403);

export function describeRefusal(answer: Answer): string {
  const { from, status, text } = answer;
  const { message, details, errors } = (tryJson(text) ?? {}) as Record<string, unknown>;
  const detail = typeof message === 'string' ? printable(shorten(message, 200)) : hintFor(answer);
  const faults = describeDetails(details ?? errors);
  return `${from} answered ${status}${detail ? `: ${detail}` : ''}${faults && ` (${faults})`}`;
}

/** A list schema that drops invalid items, so that one bad item doesn't hide the others. */
export const listOfReadable = <Shape>(item: z.ZodType<Shape>): z.ZodType<Shape[]> =>
  z
    .array(z.unknown())
    .transform((items) => items.flatMap((json) => item.safeParse(json).data ?? []));

/**
 * Parses and validates the body of a 200 answer. Otherwise it throws an error that says what came
 * instead.
 */
export function readJson<Shape>(answer: Answer, schema: z.ZodType<Shape>): Shape {
  if (answer.status !== 200) throw new Refusal(answer);
  const json = tryJson(answer.text);
  if (json === undefined) {
    const kind = /^\s*</.test(answer.text)
      ? ' but a web page: check the address, and any proxy in between'
      : '';
    throw new Error(`${answer.from} sent a reply that is not JSON${kind}`);
  }
  const parsed = schema.safeParse(json);
  if (parsed.success) return parsed.data;
  throw new Error(
    `${answer.from} sent JSON of an unexpected shape (${describeMismatch(parsed.error)})`,
  );
}
