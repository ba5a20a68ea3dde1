import { SECOND } from '../base/clock.js';
import { messageOf } from '../base/errors.js';
import { MIB } from '../base/limits.js';
import type { Connection } from '../cluster/cluster.js';
import { marathonAddresses } from '../config/config.js';
import type { Credentials } from '../config/credentials.js';
import { basicAuth, describeAddress, type Endpoint } from '../http/address.js';
import { slackMessage } from '../scale/record/notifications.js';

const TIMEOUT = 2 * SECOND;

export type DeliveryListener = {
  /** Hears of each message that was posted, with what went wrong if it did not arrive. */
  onDelivery?(failure: string | undefined): void;
};

/**
 * Sends a finished pass's notifications. By now its orders are out and its lease is free.
 * Returns what went wrong, without the URL, which is a secret.
 */
export async function notify(
  context: Connection & DeliveryListener,
  notifications: readonly string[],
): Promise<string | undefined> {
  if (notifications.length === 0) return undefined;
  const { config, cluster, clock } = context;
  // An unreadable secret fails the pass, and PACER_WEBHOOK_URL must still be told of that.
  const stored = await cluster.keyring.stored(clock.now() + TIMEOUT).catch((): Credentials => ({}));
  const webhook = config.webhook ?? stored.webhook;
  if (!webhook) return undefined;

  const failure = await post(context, webhook, stored.ca, notifications);
  // The URL may have been replaced in the secret.
  if (failure) cluster.keyring.forgetStored();
  context.onDelivery?.(failure);
  return failure;
}

async function post(
  { config, send, clock }: Connection,
  { origin, path, login }: Endpoint,
  ca: string | undefined,
  notifications: readonly string[],
): Promise<string | undefined> {
  const sender = `Pacer on ${marathonAddresses(config).map(describeAddress)[0]}`;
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
      body: JSON.stringify(slackMessage(notifications, sender)),
      peer: 'central',
      isOutside: true,
      timeout: TIMEOUT,
      deadline: clock.now() + 2 * TIMEOUT,
      maxBytes: MIB,
    });
    return status < 300 ? undefined : `the webhook answered ${status}`;
  } catch (error) {
    return `the webhook failed: ${messageOf(error)}`;
  }
}
