import { request as httpRequest } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { connect, isIP, type LookupFunction } from 'node:net';
import { checkServerIdentity, createSecureContext, rootCertificates } from 'node:tls';
import { HttpProxyAgent } from 'http-proxy-agent';
import type { Dispatcher } from 'undici';
import buildConnector from 'undici/lib/core/connect.js';
import Agent from 'undici/lib/dispatcher/agent.js';
import Client from 'undici/lib/dispatcher/client.js';
import { TunnellingAgent, trusting } from '../base/proxy.js';
import type { Request } from './request.js';

export type Listener = {
  /** `abort` closes the socket. */
  connected(abort: () => void): void;
  headers(status: number, location: string | undefined, encoding?: string): void;
  data(chunk: Buffer): void;
  end(): void;
  error(error: Error): void;
};

export type ConnectOptions = { timeout: number; lookup: LookupFunction };

export type Http = {
  start(request: Request, listener: Listener): void;
  dropConnections(): void;
  close(): Promise<void>;
};

const hostOf = (origin: string): string => new URL(origin).hostname.replace(/^\[|\]$/g, '');

export function openHttp(connectOptions: ConnectOptions, ca: string | undefined): Http {
  const secureContext = ca ? createSecureContext({ ca: [...rootCertificates, ca] }) : undefined;
  const options = {
    connect: buildConnector({ ...connectOptions, secureContext }),
    headersTimeout: 0,
    bodyTimeout: 0,
  };
  let pooled = new Agent(options);

  function dispatcherFor({ origin, peer, certificateName: name }: Request): Dispatcher {
    if (name && !isIP(name) && origin.startsWith('https:')) {
      const host = hostOf(origin);
      const connect = buildConnector({
        ...connectOptions,
        secureContext,
        servername: name,
        checkServerIdentity: (_name, certificate) =>
          checkServerIdentity(host, certificate) && checkServerIdentity(name, certificate),
      });
      return new Client(origin, { ...options, connect });
    }
    // An agent or a task gets one request a pass, so a connection pool would only add work.
    return peer === 'central' || peer === 'source' ? pooled : new Client(origin, options);
  }

  return {
    start: (request, listener) => dispatch(dispatcherFor(request), request, listener),
    dropConnections() {
      void pooled.destroy();
      pooled = new Agent(options);
    },
    close: () => pooled.destroy(),
  };
}

function dispatch(dispatcher: Dispatcher, request: Request, listener: Listener): void {
  const { origin, path, method = 'GET', body } = request;
  const headers = request.gzip
    ? { ...request.headers, 'accept-encoding': 'gzip' }
    : request.headers;
  dispatcher.dispatch(
    { origin, path, method, headers, body, reset: dispatcher instanceof Client, idempotent: false },
    {
      onRequestStart: (controller) =>
        listener.connected(() => controller.abort(new Error('abandoned'))),
      onResponseStart: (_controller, status, { location, 'content-encoding': encoding }) =>
        listener.headers(status, location?.toString(), encoding?.toString()),
      onResponseData: (_controller, chunk) => listener.data(chunk),
      onResponseEnd: () => listener.end(),
      onResponseError: (_controller, error) => listener.error(error),
    },
  );
}

/** Plain HTTP is forwarded, because proxies commonly allow a tunnel only to port 443. */
export function overProxy(proxy: URL, request: Request, listener: Listener): void {
  const { origin, path, method, headers, body, ca, timeout } = request;
  const options = { path, method, headers };
  const outgoing = origin.startsWith('https:')
    ? httpsRequest(origin, { ...options, agent: new TunnellingAgent('https:', trusting(ca)) })
    : httpRequest(origin, {
        ...options,
        agent: new HttpProxyAgent(proxy, { ...trusting(ca), signal: AbortSignal.timeout(timeout) }),
      });
  outgoing
    .on('socket', () => listener.connected(() => outgoing.destroy()))
    .on('response', (reply) => {
      listener.headers(reply.statusCode ?? 0, reply.headers.location);
      reply.on('data', listener.data).on('end', listener.end).on('error', listener.error);
    })
    .on('error', listener.error)
    .end(body);
}

export function overTcp(
  connectOptions: ConnectOptions,
  request: Request,
  listener: Listener,
): void {
  const socket = connect({
    host: hostOf(request.origin),
    port: Number(new URL(request.origin).port),
    ...connectOptions,
  });
  socket.on('timeout', () =>
    socket.destroy(Object.assign(new Error('connect timeout'), { code: 'ETIMEDOUT' })),
  );
  socket.on('connect', () => {
    socket.setTimeout(0);
    listener.connected(() => socket.destroy());
  });
  socket.on('data', listener.data).on('end', listener.end).on('error', listener.error);
}
