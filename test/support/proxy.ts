import { once } from 'node:events';
import { createServer } from 'node:http';
import { createProxy } from 'proxy';
import { onTestFinished } from 'vitest';

/** A real proxy that wants a login and reaches only loopback. `asked` has what it let through. */
export async function startProxy() {
  const asked = [];
  const server = createProxy(createServer());
  server.authenticate = ({ method, url, headers }) => {
    const isAllowed =
      headers['proxy-authorization'] === `Basic ${btoa('me:p@ss')}` &&
      /^(http:\/\/)?127\.0\.0\.1:/.test(url);
    if (isAllowed) asked.push(`${method} ${url}`);
    return isAllowed;
  };
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const address = `127.0.0.1:${server.address().port}`;
  return { asked, address, url: `http://me:p%40ss@${address}` };
}
