import { readdirSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { expect } from 'vitest';
import { findProgram } from './needs.js';
import { eventually, freePort, startProgram, tempDir } from './servers.js';

const APP = `
import os, time
def application(environ, start_response):
    open(os.path.join(os.path.dirname(__file__), "held" + environ["QUERY_STRING"]), "w").close()
    time.sleep(120)
`;

/**
 * A real uWSGI with `busy` requests held open. Gives the port of its statistics.
 * Each character of `path` and `cookie` is sent as one byte.
 */
export async function startUwsgi({
  workers,
  threads = 1,
  busy,
  protocol = 'http',
  more = [],
  path = '/',
  cookie = 'secret-cookie',
}) {
  const dir = tempDir();
  const [port, stats] = [await freePort(), await freePort()];
  writeFileSync(join(dir, 'app.py'), APP);
  const flags = `--plugin python3 --master --processes ${workers} --threads ${threads} --http-socket 127.0.0.1:${port} --stats 127.0.0.1:${stats}`;
  const args = [
    ...flags.split(' '),
    '--wsgi-file',
    join(dir, 'app.py'),
    ...(protocol === 'http' ? ['--stats-http'] : []),
    ...more,
  ];
  await startProgram(findProgram('uwsgi'), args, stats);
  for (let index = 0; index < busy; index++) {
    connect(port, '127.0.0.1')
      .on('error', () => {})
      .write(`GET ${path}?${index} HTTP/1.1\r\nHost: app\r\nCookie: ${cookie}\r\n\r\n`, 'latin1');
    await eventually(() => expect(readdirSync(dir)).toContain(`held${index}`));
  }
  return stats;
}
