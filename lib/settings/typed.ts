// An app's effective settings as text, which is how the store keeps them for reports and pages.

import { shorten } from '../base/text.js';
import { canonical } from './entry.js';
import { KEYS, SETTINGS } from './keys.js';
import type { Resolved } from './resolve.js';

/** Each key's value, as a user would type it. */
export type TypedSettings = Record<string, string>;

const DEFAULTS: TypedSettings = Object.fromEntries(
  KEYS.flatMap((key) => (SETTINGS[key].default ? [[key, SETTINGS[key].default]] : [])),
);

/** A path or a URL may carry a password before its host, or a token in its query. */
const withoutSecrets = (text: string): string =>
  /^(\/|https?:)/i.test(text)
    ? text.replace(/\/\/[^/\s]*@/g, '//').replace(/\?[^\s,]+/g, '?…')
    : text;

/** The settings that differ from the general defaults. */
export function typedSettings({ entries }: Pick<Resolved, 'entries'>): TypedSettings {
  const differing = Object.values(entries).filter(({ key, text }) => text !== DEFAULTS[key]);
  return Object.fromEntries(
    differing.map((entry) => [entry.key, withoutSecrets(canonical(entry))]),
  );
}

/** A source may end in a long reason, which a pattern would repeat in every app's record. */
const SOURCE_LENGTH = 200;

/** Where each setting that someone gave comes from, and when it expires. */
export const sourcesOf = ({ entries }: Pick<Resolved, 'entries'>): Record<string, string> =>
  Object.fromEntries(
    Object.values(entries)
      .filter(({ source }) => source !== 'default')
      .map(({ key, source }) => [key, shorten(source, SOURCE_LENGTH)]),
  );

/** The settings that apply again once the timed ones have expired, if any are in force. */
export function lastingSettings({ lasting }: Pick<Resolved, 'lasting'>): TypedSettings | undefined {
  if (!lasting) return undefined;
  // A value that a timed one hides has not been checked, and must not fail the pass.
  return withoutDefaults(
    Object.fromEntries(lasting.map(({ key, text }) => [key, withoutSecrets(text)])),
  );
}

export const withoutDefaults = (settings: TypedSettings): TypedSettings =>
  Object.fromEntries(Object.entries(settings).filter(([key, text]) => text !== DEFAULTS[key]));

/** The app's own settings come first. */
export const withDefaults = (settings: TypedSettings): TypedSettings => ({
  ...settings,
  ...DEFAULTS,
  ...settings,
});
