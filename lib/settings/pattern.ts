import { LIMITS } from '../base/limits.js';
import { groupBy } from '../base/lists.js';
import { quote } from '../base/text.js';
import { clean } from '../base/values.js';
import { normalizeId } from '../cluster/app.js';
import { InvalidSettings } from './entry.js';

/** An app's id, or a pattern in which `*` stands for any run of characters, slashes included. */
export function parsePattern(typed: string): string {
  const pattern =
    typed.length > LIMITS.settingLength ? typed : normalizeId(clean(typed)).replace(/\*+/g, '*');
  if (pattern.length > LIMITS.idLength) {
    throw new InvalidSettings(
      `${quote(typed)} is not an app id: it is over the limit of ${LIMITS.idLength} characters`,
    );
  }
  if (/^(\/[a-z\d*._-]+)+$/.test(pattern)) return pattern;
  throw new InvalidSettings(
    `${quote(typed)} is not an app id or a pattern: write one such as /shop/web or /shop/*`,
  );
}

export const isPattern = (pattern: string): boolean => pattern.includes('*');

export function matches(pattern: string, id: string): boolean {
  const [first = '', ...rest] = pattern.split('*');
  const last = rest.pop();
  if (last === undefined) return pattern === id;
  if (!id.startsWith(first)) return false;
  let at = first.length;
  for (const part of rest) {
    const found = id.indexOf(part, at);
    if (found === -1) return false;
    at = found + part.length;
  }
  return id.endsWith(last) && id.length - last.length >= at;
}

/**
 * Finds the apps that a scope covers. An id is looked up, and so is the text before a pattern's
 * first `*`, so that a scope for each app stays cheap.
 */
export function finderFor<App extends { id: string }>(
  apps: readonly App[],
): (scope: string) => App[] {
  const byId = groupBy(apps, ({ id }) => id);
  const byPrefixOfLength = new Map<number, Map<string, App[]>>();
  return (scope) => {
    const length = scope.indexOf('*');
    if (length === -1) return byId.get(scope) ?? [];
    const byPrefix = byPrefixOfLength.get(length) ?? groupBy(apps, ({ id }) => id.slice(0, length));
    byPrefixOfLength.set(length, byPrefix);
    return (byPrefix.get(scope.slice(0, length)) ?? []).filter(({ id }) => matches(scope, id));
  };
}
