import { expect } from 'vitest';
import { startPacer } from './cli.js';
import { eventually } from './servers.js';

/** Starts a command that serves pages on a free port, and waits until it names its address. */
export async function startServing(words, env, start = startPacer) {
  const started = start([...words, '--listen', '0'], env);
  const urlOf = () => /http:\/\/127\.0\.0\.1:\d+\//.exec(started.output.stdout)?.[0];
  await eventually(() => expect(urlOf(), started.output.stderr).toBeDefined(), 55_000);
  const url = urlOf();
  async function get(path, options) {
    const response = await fetch(url + path, options);
    return { status: response.status, headers: response.headers, text: await response.text() };
  }
  return { ...started, url, get };
}
