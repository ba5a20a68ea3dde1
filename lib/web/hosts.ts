// In DNS rebinding, a site points its own name at Pacer's address, and its script then reads the
// pages through the visitor's browser. Such a request still has that site's name as its Host.

import { isIP } from 'node:net';
import { hostname } from 'node:os';

const isLoopback = (address: string): boolean => /^((::ffff:)?127\.|::1$)/.test(address);

const normalize = (name: string): string => name.toLowerCase().replace(/\.$/, '');

/**
 * Returns a function that says whether a request may call the server by this name. `host` is what
 * `--listen` named, and `address` what that came to.
 */
export function hostCheck(
  host: string,
  address: string,
  allowed: readonly string[],
): (name: string) => boolean {
  // On a network, Pacer can't know its names: the agent's, Mesos-DNS's or a load balancer's.
  if (!isLoopback(address) && allowed.length === 0) return () => true;
  const names = new Set(['localhost', host, hostname(), ...allowed].map(normalize));
  return (name) => names.has(normalize(name)) || isIP(name.replace(/^\[|\]$/g, '')) !== 0;
}
