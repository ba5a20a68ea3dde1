import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener, type HttpBindings } from '@hono/node-server';
import { Hono, type HonoRequest, type MiddlewareHandler } from 'hono';
import { compress } from 'hono/compress';
import { secureHeaders } from 'hono/secure-headers';
import { codeOf, describeCaught, messageOf } from '../base/errors.js';
import { printable } from '../base/text.js';
import { BadValue } from '../base/values.js';
import { hostAndPort } from '../http/request.js';
import { fleetReader, openWithoutSettings } from '../operate/look/fleet.js';
import { readPast } from '../operate/look/past.js';
import { weekReader } from '../operate/look/savings.js';
import { storeStatus } from '../operate/look/status.js';
import { wouldRunReader } from '../operate/look/would-run.js';
import { openSession } from '../operate/session.js';
import { loadAgentUse } from '../store/capacity.js';
import { HISTORY_KEPT } from '../store/history.js';
import type { Context } from '../store/table.js';
import { renderAgentsPage } from './agents-page.js';
import { renderAppPage, spanOf } from './app-page.js';
import { renderFleetPage } from './fleet-page.js';
import { renderMessage } from './frame.js';
import { hostCheck } from './hosts.js';
import { metricsReader } from './metrics.js';
import { Turns } from './turns.js';

export type Listen = {
  host: string;
  port: number;
  allowedHosts?: readonly string[];
  /** Whether `/metrics` also asks Mesos for its leader. */
  watchesMesos?: boolean;
};

type Env = { Bindings: HttpBindings };
type Site = {
  banner?: string;
  watchesMesos?: boolean;
  turns: Turns;
  answersTo(name: string): boolean;
};

const PROMETHEUS_TEXT = 'text/plain; version=0.0.4; charset=utf-8';

const rootOf = ({ url }: HonoRequest): string =>
  '../'.repeat(new URL(url).pathname.split('/').length - 2) || './';

/** The pages only read the store, and never ask the cluster. */
function routes(context: Context, { banner, watchesMesos, turns, answersTo }: Site): Hono<Env> {
  const readFleet = fleetReader(context);
  const readWeek = weekReader();
  const readWouldRun = wouldRunReader();
  const site = new Hono<Env>({ strict: false });

  // Whether the site is always behind TLS is for the proxy to say.
  site.use(secureHeaders({ strictTransportSecurity: false }), compress());
  site.use(async (call, next) => {
    call.header('cache-control', 'no-store');
    if (['GET', 'HEAD'].includes(call.req.method)) return next();
    return call.text("Pacer's pages change nothing.\n", 405, { allow: 'GET, HEAD' });
  });

  // These two say nothing of any app, and come before the check of the name: a health check
  // may call the machine anything.
  site.get('/livez', ({ text }) =>
    turns.passesAreStuck() ? text('stuck: passes are no longer being tried\n', 503) : text('ok\n'),
  );

  site.get('/healthz', async ({ text }) => {
    const { lastPassAt, overdue } = storeStatus(await openWithoutSettings(context));
    if (!lastPassAt) return text('no pass has run yet\n', 503);
    return overdue ? text(`overdue: the last pass was at ${lastPassAt}\n`, 503) : text('ok\n');
  });

  site.use(async ({ req, text }, next) => {
    const { hostname } = new URL(req.url);
    if (answersTo(hostname)) return next();
    const fix = `If that is your proxy's name, start pacer serve with --allow-host ${hostname}`;
    return text(`Pacer does not answer to the name ${hostname}. ${fix}\n`, 403);
  });

  const readMetrics = metricsReader(context, readFleet, watchesMesos);
  site.get('/metrics', async ({ body }) =>
    body(await readMetrics(), 200, { 'content-type': PROMETHEUS_TEXT }),
  );

  const inTurn: MiddlewareHandler<Env> = async ({ env, body }, next) => {
    const wasServed = await turns.page(next, () => env.incoming.socket.destroyed);
    return wasServed ? undefined : body(null, 503);
  };

  site.get('/', inTurn, async ({ req, html }) => {
    const [fleet, { table }] = await Promise.all([readFleet(), openWithoutSettings(context)]);
    const week = await readWeek(table, fleet);
    return html(renderFleetPage({ fleet, root: './', banner }, week, req.query()));
  });

  site.get('/agents', inTurn, async ({ req, html }) => {
    const [fleet, { table }] = await Promise.all([readFleet(), openWithoutSettings(context)]);
    const frame = { fleet, root: rootOf(req), banner };
    return html(renderAgentsPage(frame, await loadAgentUse(table), req.query()));
  });

  site.get('/apps/:id{.+}', inTurn, async ({ req, html }) => {
    const id = `/${req.param('id')}`;
    const span = spanOf(req.query('since'));
    const [fleet, session] = await Promise.all([readFleet(), openSession(context)]);
    const past = await readPast(session, id, session.now - span);
    // An app that has gone keeps its page for as long as it has history, however far back that is.
    const isKnown =
      past.record ||
      past.points.length > 0 ||
      (await readPast(session, id, session.now - HISTORY_KEPT)).points.length > 0;
    if (!isKnown) {
      return html(renderMessage('No such app', `Pacer has no record of ${id}.`, rootOf(req)), 404);
    }
    const week = await readWeek(session.table, fleet);
    const wouldRun = await readWouldRun(session, span, past.record);
    const frame = { fleet, root: rootOf(req), banner };
    return html(renderAppPage(frame, id, { ...past, week, wouldRun }, req.query()));
  });

  site.notFound(({ req, html }) =>
    html(renderMessage('No such page', 'Pacer has nothing at this address.', rootOf(req)), 404),
  );
  site.onError((error, { req, html, text }) => {
    if (error instanceof BadValue) {
      return html(renderMessage('This address is wrong', error.message, rootOf(req)), 400);
    }
    const cause = describeCaught(error);
    if (['/metrics', '/healthz'].includes(req.path)) return text(`${printable(cause)}\n`, 503);
    return html(renderMessage('This page cannot be shown', cause, rootOf(req), true), 503);
  });
  return site;
}

export async function startServer(
  context: Context,
  { host, port, allowedHosts = [], watchesMesos }: Listen,
  banner?: string,
): Promise<{ url: string; turns: Turns; stop(): void }> {
  const server = createServer();
  await once(server.listen(port, host), 'listening').catch((error) => {
    const cause = codeOf(error) === 'EADDRINUSE' ? 'the port is in use' : messageOf(error);
    throw new Error(`cannot listen on ${hostAndPort(host, port)}: ${cause}; see --listen`);
  });
  const bound = server.address() as AddressInfo;
  const turns = new Turns(context.config.interval);
  const answersTo = hostCheck(host, bound.address, allowedHosts);
  const { fetch } = routes(context, { banner, watchesMesos, turns, answersTo });
  // Under `--run` the passes share this process, so its globals stay as they are.
  server.on('request', getRequestListener(fetch, { overrideGlobalObjects: false }));
  return {
    url: `http://${hostAndPort(host, bound.port)}/`,
    turns,
    stop: () => server.close().closeAllConnections(),
  };
}
