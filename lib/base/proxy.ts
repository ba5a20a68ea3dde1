/** The way out of a company's network, for AWS and the webhook. The cluster is reached directly. */

import { existsSync, readFileSync } from 'node:fs';
import type { AgentOptions, ClientRequest } from 'node:http';
import { connect, type Socket } from 'node:net';
import {
  type ConnectionOptions,
  checkServerIdentity,
  connect as connectTls,
  createSecureContext,
  rootCertificates,
} from 'node:tls';
import { Agent, type AgentConnectOpts } from 'agent-base';
import { HttpsProxyAgent } from 'https-proxy-agent';
import { SECOND } from './clock.js';
import { codeOf, messageOf } from './errors.js';

/** Less than the AWS clients' time to connect, so that the error names the proxy. */
const TIME_FOR_TUNNEL = 4 * SECOND;

const variable = (name: string): string =>
  (process.env[name.toLowerCase()] || process.env[name] || '').trim();

/** As in curl, an entry of NO_PROXY covers its subdomains, with or without a leading dot. */
function isExempt({ protocol, hostname, port }: URL): boolean {
  const names = [hostname, `${hostname}:${port || (protocol === 'https:' ? 443 : 80)}`];
  return variable('NO_PROXY')
    .toLowerCase()
    .split(/[\s,]+/)
    .map((entry) => entry.replace(/^\*?\./, ''))
    .some((entry) => entry === '*' || names.some((name) => `.${name}`.endsWith(`.${entry}`)));
}

export const hasProxy = (): boolean => Boolean(variable('HTTPS_PROXY') || variable('HTTP_PROXY'));

export function proxyFor(target: URL): URL | undefined {
  const name = target.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  const text = variable(name);
  if (!text || isExempt(target)) return undefined;
  const proxy = URL.parse(text.includes('://') ? text : `http://${text}`);
  if (proxy && /^https?:$/.test(proxy.protocol)) return proxy;
  // The value may hold a password, so it is not repeated.
  throw new Error(
    `${name} is wrong: write http://HOST:PORT, and percent-encode any / ? or # in a password`,
  );
}

function readAuthority(path: string): string {
  try {
    return readFileSync(path.trim(), 'utf8');
  } catch (error) {
    throw new Error(`cannot read the CA file ${path}: ${codeOf(error)}`);
  }
}

/** TLS options that trust `ca`, HTTPS_CA and HTTPS_CAFILE beside the usual authorities. */
export function trusting(ca?: string): { secureContext?: ReturnType<typeof createSecureContext> } {
  const listIn = (name: string): string[] => variable(name).split(',').filter(Boolean);
  const given = [
    ...(ca ? [ca] : []),
    ...listIn('HTTPS_CA').map((text) => text.replaceAll('\\n', '\n')),
    ...listIn('HTTPS_CAFILE').map(readAuthority),
  ];
  if (given.length === 0) return {};
  // Node leaves this file out as soon as it is given a list.
  const extra = [process.env.NODE_EXTRA_CA_CERTS ?? ''].filter(existsSync).map(readAuthority);
  return { secureContext: createSecureContext({ ca: [...rootCertificates, ...extra, ...given] }) };
}

/**
 * Node 24.24 drops a socket that has bytes waiting when a request gets it. On a new tunnel those are
 * a quick server's part of the TLS handshake, so the check is off until this request has the socket.
 */
function allowEarlyHandshake(socket: Socket & { _handle?: object }, request: ClientRequest): void {
  const handle = socket._handle ?? {};
  Object.defineProperty(handle, 'hasPendingRead', { value: undefined, configurable: true });
  request.once('socket', () => Reflect.deleteProperty(handle, 'hasPendingRead'));
}

/** Tunnels through the proxy to each host that has one, and connects to the others directly. */
export class TunnellingAgent extends Agent {
  constructor(
    protocol: string,
    private readonly agentOptions: AgentOptions & ReturnType<typeof trusting>,
  ) {
    super(agentOptions);
    this.protocol = protocol;
  }

  /** The library would look for the https module in a stack trace, which may be cut short. */
  override isSecureEndpoint(): boolean {
    return this.protocol === 'https:';
  }

  async connect(request: ClientRequest, options: AgentConnectOpts): Promise<Socket> {
    const host = options.host?.includes(':') ? `[${options.host}]` : options.host;
    const proxy = proxyFor(new URL(`${this.protocol}//${host}:${options.port}`));
    if (!proxy) return options.secureEndpoint ? connectTls(options) : connect(options);

    // The library has no time limit, and would pass off the proxy's refusal as the host's answer.
    const abandon = new AbortController();
    const timer = setTimeout(() => abandon.abort(), TIME_FOR_TUNNEL);
    const { secureContext } = this.agentOptions;
    const tunnel = new HttpsProxyAgent(proxy, { secureContext, signal: abandon.signal });
    let status: number | undefined;
    request.once('proxyConnect', ({ statusCode }) => {
      status = statusCode;
    });
    // Without this, the certificate of a host that has only an address is checked against localhost.
    const identity: ConnectionOptions = {
      checkServerIdentity: (_, certificate) => checkServerIdentity(options.host ?? '', certificate),
    };
    const socket = await tunnel
      .connect(request, Object.assign(options, identity))
      .catch((error) => {
        const cause = abandon.signal.aborted ? 'no answer in time' : messageOf(error);
        throw new Error(`cannot use the proxy ${proxy.host}: ${cause || codeOf(error)}`);
      })
      .finally(() => clearTimeout(timer));
    if (status !== 200) throw new Error(`the proxy ${proxy.host} answered ${status} for ${host}`);
    if (options.secureEndpoint) allowEarlyHandshake(socket, request);
    return socket;
  }
}
