import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { connect, createServer as createTcpServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { onTestFinished, vi } from 'vitest';
import { ignoringAbandoned } from './abandoned.js';

/** Returned by a handler that should accept the request and never answer. */
export const HANG = Symbol('hang');

export const reply = (status, body = '', headers = {}) => ({
  [HANG]: false,
  status,
  body,
  headers,
});

/** A loopback server for this test. `handle` gives JSON, a reply(), HANG, or nothing for 404. */
export async function serve(handle, tls?) {
  const requests = [];
  const listener = ignoringAbandoned(async (incoming, response) => {
    const { method, url, headers } = incoming;
    const request = {
      method,
      url,
      path: url.split('?')[0],
      headers,
      body: await text(incoming),
      socket: incoming.socket,
    };
    requests.push(request);
    const result = await handle(request);
    if (result === HANG) return;
    const found = result === undefined ? reply(404, {}) : result;
    const answer = HANG in Object(found) ? found : reply(200, found);
    const raw = typeof answer.body === 'string' || answer.body instanceof Uint8Array;
    response
      .writeHead(answer.status, answer.headers)
      .end(raw ? answer.body : JSON.stringify(answer.body));
  });
  const server = tls ? createTlsServer(tls, listener) : createServer(listener);
  await once(server.listen({ port: 0, host: '127.0.0.1', backlog: 4096 }), 'listening');
  const stop = () => server.close().closeAllConnections();
  onTestFinished(stop);
  const { port } = server.address();
  return {
    port,
    address: `127.0.0.1:${port}`,
    url: `${tls ? 'https' : 'http'}://127.0.0.1:${port}`,
    requests,
    server,
    stop,
  };
}

const portsGiven = new Set();

/** A port that nothing listens on, and that was not given out before. */
export async function freePort() {
  const server = createTcpServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  await new Promise((done) => server.close(done));
  if (portsGiven.has(port)) return freePort();
  portsGiven.add(port);
  return port;
}

export function tempDir(cleanUp = onTestFinished) {
  const dir = mkdtempSync(join(tmpdir(), 'pacer-test-'));
  cleanUp(() => rmSync(dir, { recursive: true, force: true, maxRetries: 5 }));
  return dir;
}

export const eventually = (check, timeout = 30_000) => vi.waitFor(check, { timeout, interval: 50 });

/** Starts a real program, waits until it listens on `port`, and ends its process group afterwards. */
export async function startProgram(
  command,
  args,
  port,
  { cleanUp = onTestFinished, env = {} } = {},
) {
  const child = spawn(command, args, {
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe'],
    env: { ...process.env, ...env },
  });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.on('data', (chunk) => {
      output = (output + chunk).slice(-20_000);
    });
  }
  const exited = once(child, 'exit');
  const stop = async () => {
    if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid, 'SIGKILL');
    await exited;
  };
  cleanUp(stop);
  if (port) {
    await eventually(async () => {
      const socket = connect(port, '127.0.0.1');
      await once(socket, 'connect').catch(() =>
        Promise.reject(new Error(`${command} is not listening: ${output}`)),
      );
      socket.destroy();
    }, 60_000);
  }
  return { stop, pid: child.pid, output: () => output };
}
