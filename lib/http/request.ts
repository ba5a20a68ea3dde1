import { MIB } from '../base/limits.js';

export type Request = {
  /**
   * `http://host:port`, `https://host:port`, or `tcp://host:port` to read a raw socket until it
   * closes.
   */
  origin: string;
  /** Kept apart from the origin, so that no path can name another host. */
  path: string;
  method?: 'GET' | 'PUT' | 'POST' | 'DELETE';
  headers?: Record<string, string>;
  body?: string;
  /** A certificate authority to trust beside the usual ones, in PEM form. */
  ca?: string;
  /** A host name that the peer's certificate may have instead of the origin's host. */
  certificateName?: string;
  /** The peer is outside the cluster, so HTTPS_PROXY and its like apply. */
  isOutside?: boolean;
  /** Asks for a gzip reply. `maxBytes` applies after inflating. */
  gzip?: boolean;
  /** Corrects a peer's faulty JSON. The limits on nesting and values apply to the result. */
  repair?: (text: string) => string;
  /** How long the peer has to answer. Time spent waiting for a free socket does not count. */
  timeout: number;
  /** The instant at which the caller stops waiting, whatever the peer does. */
  deadline: number;
  maxBytes: number;
  /**
   * Each kind has its own share of sockets, so that hung tasks can't starve the rest.
   * Only the few `central` hosts, and the sources of external signals, keep their connections.
   */
  peer: 'central' | 'source' | 'agent' | 'task';
};

export type Reply = { status: number; text: string; location?: string };

/** Sends one request, without retrying or following redirects. Rejects with a NetworkError. */
export type Send = (request: Request) => Promise<Reply>;

export type Failure =
  | 'unreachable' // nothing was sent
  | 'connect-timeout' // nothing was sent
  | 'timeout' // connected, and then no whole answer in time
  | 'cut-short' // our deadline came first
  | 'broken' // connected, and then the connection or the protocol failed
  | 'too-large'; // the reply broke a size limit

export class NetworkError extends Error {
  constructor(
    readonly failure: Failure,
    message: string,
  ) {
    super(message);
  }
}

export const overLimit = (maxBytes: number): NetworkError =>
  new NetworkError('too-large', `reply is over the limit of ${maxBytes / MIB} MiB`);

/** True if the error, or its cause, shows that the request was never sent. */
export function neverSent(error: unknown): boolean {
  if (error instanceof NetworkError) {
    return error.failure === 'unreachable' || error.failure === 'connect-timeout';
  }
  return error instanceof Error && neverSent(error.cause);
}

export const hostAndPort = (host: string, port: number): string =>
  host.includes(':') && !host.startsWith('[') ? `[${host}]:${port}` : `${host}:${port}`;
