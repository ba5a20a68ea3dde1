import { unescape as percentDecode } from 'node:querystring';
import { BadValue } from '../settings/values.js';

export type Address = {
  origin: string;
  /** Empty, or a path with no trailing slash. */
  prefix: string;
  /** The Authorization header for the `user:password@` that the URL had. */
  authorization?: string;
};

export const basicAuth = (user: string, password: string): string =>
  `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}`;

export function parseUrl(text: string): URL {
  const url = URL.parse(/^[a-z]+:\/\//i.test(text) ? text : `http://${text}`);
  // An @ after the host means that part of a password was read as the host.
  if (url && /^https?:$/.test(url.protocol) && !`${url.pathname}${url.hash}`.includes('@')) return url;
  throw new BadValue('write http://HOST:PORT or https://HOST:PORT, and percent-encode any , / ? or # in a password');
}

export function addressOf(url: URL): Address {
  const { origin, pathname, username, password } = url;
  const address = { origin, prefix: pathname.replace(/\/+$/, '') };
  return username || password
    ? { ...address, authorization: basicAuth(percentDecode(username), percentDecode(password)) }
    : address;
}

export function splitList(text: string): string[] {
  const parts = text.split(',').map((part) => part.trim());
  if (!parts.some(Boolean)) throw new BadValue('it names no address');
  return parts.filter(Boolean);
}

export const parseAddresses = (text: string): Address[] => splitList(text).map((part) => addressOf(parseUrl(part)));

/** Safe to print: it holds no credentials. */
export const describeAddress = ({ origin, prefix }: Address): string => origin + prefix;
