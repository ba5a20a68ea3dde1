import { once } from 'node:events';
import { createServer } from 'node:net';
import { onTestFinished } from 'vitest';
import { HANG } from '../support/servers.js';

export const HEAD = 'HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n';
export const BLOCK = Buffer.alloc(64 * 1024, ' ');

/** Writes until the other side hangs up, or stalls after `bytes`. */
export function pour(socket, head = HEAD, bytes = Infinity) {
  let left = bytes;
  const more = () => {
    while (left > 0 && socket.writable) {
      left -= BLOCK.length;
      if (!socket.write(BLOCK)) return;
    }
  };
  socket.on('drain', more);
  socket.write(head);
  more();
  return HANG;
}

export async function serveRaw(handle) {
  const server = createServer((socket) => handle(socket.on('error', () => {})));
  await once(server.listen({ port: 0, host: '127.0.0.1', backlog: 4096 }), 'listening');
  onTestFinished(() => void server.close());
  return server.address().port;
}

export const why = (app) => app.reasons.map(({ text }) => text).join('; ');
