import { connect, type LookupFunction } from 'node:net';
import type { Dispatcher } from 'undici';
import type { Request } from './request.js';

export type Listener = {
  /** `abort` closes the socket. */
  connected(abort: () => void): void;
  headers(status: number, location: string | undefined): void;
  data(chunk: Buffer): void;
  end(): void;
  error(error: Error): void;
};

export function overHttp(dispatcher: Dispatcher, request: Request, listener: Listener): void {
  const { origin, path, method = 'GET', headers, body, peer } = request;
  dispatcher.dispatch(
    { origin, path, method, headers, body, reset: peer !== 'central', idempotent: false },
    {
      onRequestStart: (controller) => listener.connected(() => controller.abort(new Error('abandoned'))),
      onResponseStart: (_controller, status, { location }) => listener.headers(status, location?.toString()),
      onResponseData: (_controller, chunk) => listener.data(chunk),
      onResponseEnd: () => listener.end(),
      onResponseError: (_controller, error) => listener.error(error),
    },
  );
}

export function overTcp(
  options: { timeout: number; lookup: LookupFunction },
  request: Request,
  listener: Listener,
): void {
  const { hostname, port } = new URL(request.origin);
  const socket = connect({ host: hostname.replace(/^\[|\]$/g, ''), port: Number(port), ...options });
  socket.on('timeout', () => socket.destroy(Object.assign(new Error('connect timeout'), { code: 'ETIMEDOUT' })));
  socket.on('connect', () => {
    socket.setTimeout(0);
    listener.connected(() => socket.destroy());
  });
  socket.on('data', listener.data).on('end', listener.end).on('error', listener.error);
}
