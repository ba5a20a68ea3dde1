/** The framework reads .env.STAGE, or else .env, and prefers the shell to either. */

import { existsSync, readFileSync } from 'node:fs';
import { parseEnv } from 'node:util';

export type EnvFile = { path: string; written: Record<string, string | undefined> };

export const readEnvFile = (path: string): EnvFile | undefined =>
  existsSync(path) ? { path, written: parseEnv(readFileSync(path, 'utf8')) } : undefined;

export const readEnvFileOf = (stage: string): EnvFile | undefined =>
  readEnvFile(`.env.${stage}`) ?? readEnvFile('.env');

/** Expands only names in braces, so we notice when a `$` in a password is taken for a variable. */
export const expandVariables = (written: string, env = process.env): string =>
  written.replace(/\\\$|\$\{(\w+)(?::-([^}]*))?\}/g, (_, name, fallback = '') =>
    name ? env[name] || fallback : '$',
  );
