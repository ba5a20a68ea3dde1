import { SECOND } from '../base/clock.js';
import { messageOf } from '../base/errors.js';
import { MIB } from '../base/limits.js';
import { groupBy } from '../base/lists.js';
import type { Connection } from '../cluster/cluster.js';
import { marathonAddresses } from '../config/config.js';
import type { Credentials } from '../config/credentials.js';
import { basicAuth, describeAddress, type Endpoint } from '../http/address.js';
import { neverSent } from '../http/request.js';
import {
  type Notification,
  OUTAGE_NOTIFICATION,
  slackMessage,
} from '../scale/record/notifications.js';
import { noteDelivery, type Undelivered } from '../store/cluster-state.js';
import { type Context, Table } from '../store/table.js';

const TIMEOUT = 2 * SECOND;

export type DeliveryListener = {
  /** Hears of each pass that posted something, with what went wrong if a message did not arrive. */
  onDelivery?(failure: string | undefined): void;
};

/** One without a team is for the general webhook. */
type Message = { team?: string; webhook: Endpoint; lines: Notification[] };
type Posted = Message & { failure?: string; mayHaveArrived: boolean };

export type Delivery<Line = Notification> = {
  /** What went wrong, without any URL, since those are secrets. */
  failure?: string;
  /** Messages were posted, and it is certain that none arrived. */
  reachedNobody?: boolean;
  /** The lines that no webhook is known to have taken, and that are worth another try. */
  lost?: Line[];
};

/** An unreadable secret fails the pass, and PACER_WEBHOOK_URL must still be told of that. */
const credentialsOf = ({ cluster, clock }: Connection): Promise<Credentials> =>
  cluster.keyring.stored(clock.now() + TIMEOUT).catch(() => ({}));

export const teamsWithWebhooks = async (context: Connection): Promise<string[]> => [
  ...((await credentialsOf(context)).webhooks?.keys() ?? []),
];

/**
 * Sends the notifications of the pass that began `at`. By now its orders are out and its lease is
 * free. The messages go out together, so that no team waits for another's webhook.
 */
export async function notify<Line extends Notification>(
  context: Connection & Partial<Context> & DeliveryListener,
  notifications: readonly Line[],
  at: number,
): Promise<Delivery<Line>> {
  const { config, cluster, clock, store } = context;
  const wanted = notifications.filter(
    ({ app }) => config.notify === 'all' || !app || app.troubles.length > 0,
  );
  if (wanted.length === 0) return {};
  const { webhook, webhooks = new Map(), ca } = await credentialsOf(context);
  const messages = messagesFor(wanted, config.webhook ?? webhook, webhooks);
  if (messages.length === 0) return {};

  const posted = await Promise.all(messages.map((message) => post(context, message, ca)));
  const failure = posted.flatMap((one) => one.failure ?? []).join('; ') || undefined;
  const reachedNobody = posted.every(({ mayHaveArrived }) => !mayHaveArrived);
  // A URL may have been replaced in the secret.
  if (failure) cluster.keyring.forgetStored();
  context.onDelivery?.(failure);
  const lost = wanted.filter((line) => {
    const carriers = posted.filter(({ lines }) => lines.includes(line));
    return carriers.length > 0 && carriers.every((one) => isWorthRepeating(one, line));
  });
  if (!store) return { failure, reachedNobody, lost };

  const troubles = Object.fromEntries(posted.flatMap(troublesToRepeat));
  const outage = reachedNobody && wanted.some(({ text }) => text === OUTAGE_NOTIFICATION);
  const stall = lost.some(({ isStall }) => isStall) || undefined;
  const undelivered: Undelivered | undefined =
    outage || stall || Object.keys(troubles).length > 0
      ? { at, troubles, outage, stall }
      : undefined;
  const table = new Table(store, clock, clock.now() + TIMEOUT);
  // If the store is down, the passes say so, and all that is lost here is the next try.
  await noteDelivery(table, { failed: failure !== undefined, undelivered }).catch(() => {});
  return { failure, reachedNobody, lost };
}

/** An app's line goes to its team's webhook, or else to the general one. Other news goes to all. */
function messagesFor(
  notifications: readonly Notification[],
  general: Endpoint | undefined,
  ofTeams: ReadonlyMap<string, Endpoint>,
): Message[] {
  const forAll = notifications.filter(({ app, isOfPool }) => !app && !isOfPool);
  const byTeam = groupBy(
    notifications.filter(({ app, isOfPool }) => app || isOfPool),
    ({ app }) => (app && ofTeams.has(app.team) ? app.team : undefined),
  );
  const seen = new Set<string>();
  return [[undefined, general] as const, ...ofTeams].flatMap(([team, webhook]) => {
    if (!webhook) return [];
    // Teams may share a URL, and it hears the news for all once.
    const url = webhook.origin + webhook.path;
    const lines = [...(seen.has(url) ? [] : forAll), ...(byTeam.get(team) ?? [])];
    seen.add(url);
    return lines.length > 0 ? [{ team, webhook, lines }] : [];
  });
}

/** A slow webhook may show all that it is sent, so it gets a line twice at most. */
const isWorthRepeating = ({ failure, mayHaveArrived }: Posted, line: Notification): boolean =>
  failure !== undefined && !line.isCut && !(mayHaveArrived && line.isRepeat);

const troublesToRepeat = (posted: Posted): [string, string[]][] =>
  posted.lines.flatMap((line) =>
    line.app?.troubles.length && isWorthRepeating(posted, line)
      ? [[line.app.id, line.app.troubles]]
      : [],
  );

async function post(
  { config, send, clock }: Connection,
  message: Message,
  ca: string | undefined,
): Promise<Posted> {
  const { origin, path, login } = message.webhook;
  const sender = `Pacer on ${marathonAddresses(config).map(describeAddress)[0]}`;
  const name = message.team === undefined ? 'the webhook' : `the webhook of ${message.team}`;
  try {
    const { status } = await send({
      origin,
      path,
      ca,
      method: 'POST',
      headers: {
        'content-type': 'application/json',
        ...(login && { authorization: basicAuth(login) }),
      },
      body: JSON.stringify(slackMessage(message.lines, sender)),
      peer: 'central',
      isOutside: true,
      timeout: TIMEOUT,
      deadline: clock.now() + 2 * TIMEOUT,
      maxBytes: MIB,
    });
    return status < 300
      ? { ...message, mayHaveArrived: true }
      : { ...message, mayHaveArrived: false, failure: `${name} answered ${status}` };
  } catch (error) {
    const failure = `${name} failed: ${messageOf(error)}`;
    return { ...message, mayHaveArrived: !neverSent(error), failure };
  }
}
