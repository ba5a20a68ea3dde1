/**
 * The framework knows more ways to name an account, a region, a proxy and a CA than the AWS SDK
 * does. Whoever can deploy must reach the same stack, so its choices are put into the variables
 * that our clients read. The SDK reads only the process's own, so a call with other variables
 * can't choose the account.
 */

import { existsSync, readFileSync } from 'node:fs';
import type { Variables } from '../config/config.js';
import { expandVariables, readEnvFileOf } from '../config/env-files.js';

export type AwsFlags = { stage?: string; region?: string; awsProfile?: string };

/** The framework takes the first of each list that is set, and has one proxy for both schemes. */
const PROXY_NAMES = ['proxy', 'HTTP_PROXY', 'http_proxy', 'HTTPS_PROXY', 'https_proxy'];
const FRAMEWORK_NAMES = {
  http_proxy: PROXY_NAMES,
  https_proxy: PROXY_NAMES,
  https_ca: ['ca', 'HTTPS_CA', 'https_ca'],
  https_cafile: ['cafile', 'HTTPS_CAFILE', 'https_cafile'],
};
const NETWORK_NAMES = [...Object.values(FRAMEWORK_NAMES).flat(), 'NO_PROXY', 'no_proxy'];

/** Only a command that needs a profile's entries loads this part of the SDK. */
const profiles = () => import('../config/aws-profile.js');

export async function settleAwsVariables(env: Variables, flags: AwsFlags): Promise<void> {
  const stage = (flags.stage ?? env.PACER_STAGE)?.trim();
  if (stage) takeFromEnvFile(env, stage);
  set(env, 'AWS_REGION', flags.region || env.AWS_REGION || env.AWS_DEFAULT_REGION);
  if (stage) {
    const { profileOfStage, readProfile } = await profiles();
    env.AWS_REGION ??=
      (await readProfile(profileOfStage(stage, flags.awsProfile, env)))?.region ?? 'us-east-1';
    takeCredentialsOf(env, stage);
    for (const [name, sources] of Object.entries(FRAMEWORK_NAMES)) {
      set(env, name, sources.map((source) => env[source]).find(Boolean));
    }
  }
  set(env, 'AWS_PROFILE', flags.awsProfile || env.AWS_PROFILE || (await defaultProfile(env)));
}

function set(env: Variables, name: string, value: string | undefined): void {
  if (value) env[name] = value;
  else delete env[name];
}

/** Only in Pacer's own folder, since another project's file may name another account. */
function takeFromEnvFile(env: Variables, stage: string): void {
  const project = existsSync('serverless.yml') ? readFileSync('serverless.yml', 'utf8') : '';
  if (!/^service: pacer\s*$/m.test(project)) return;
  for (const [name, written = ''] of Object.entries(readEnvFileOf(stage)?.written ?? {})) {
    if (name.startsWith('AWS_') || NETWORK_NAMES.includes(name)) {
      env[name] ??= expandVariables(written, env);
    }
  }
}

const hasKeys = (env: Variables, prefix: string): boolean =>
  Boolean(env[`${prefix}_ACCESS_KEY_ID`] && env[`${prefix}_SECRET_ACCESS_KEY`]);

/** A stage's own profile or keys, such as AWS_PROD_PROFILE, win over the general ones. */
function takeCredentialsOf(env: Variables, stage: string): void {
  const prefix = `AWS_${stage.toUpperCase()}`;
  const profile = env[`${prefix}_PROFILE`];
  if (profile || hasKeys(env, prefix)) set(env, 'AWS_PROFILE', profile);
  if (profile || !hasKeys(env, prefix)) return;
  for (const part of ['ACCESS_KEY_ID', 'SECRET_ACCESS_KEY', 'SESSION_TOKEN']) {
    set(env, `AWS_${part}`, env[`${prefix}_${part}`]);
  }
}

/** AWS_DEFAULT_PROFILE gives way to keys, and counts only if that profile exists. */
async function defaultProfile(env: Variables): Promise<string | undefined> {
  const name = env.AWS_DEFAULT_PROFILE;
  if (!name || hasKeys(env, 'AWS')) return undefined;
  return (await (await profiles()).readProfile(name)) && name;
}
