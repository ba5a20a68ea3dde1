import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { launch, PACER } from './cli.js';
import { reply, serve, tempDir } from './servers.js';

const keysOf = (name) => `aws_access_key_id = ${name}\naws_secret_access_key = secret`;
export const PROFILES = `
[default]
${keysOf('default')}
[profile work]
${keysOf('work')}
[profile west]
${keysOf('west')}
region = us-west-2
[profile guarded]
role_arn = arn:aws:iam::123456789012:role/admin
source_profile = work
mfa_serial = arn:aws:iam::123456789012:mfa/me
[profile sso]
sso_start_url = https://sso.invalid/start
sso_region = us-east-1
sso_account_id = 123456789012
sso_role_name = admin
`;
export const BARE_SHELL = {
  AWS_REGION: undefined,
  AWS_ACCESS_KEY_ID: undefined,
  AWS_SECRET_ACCESS_KEY: undefined,
  AWS_CONFIG_FILE: 'profiles',
};
export const SHELL_KEYS = { AWS_ACCESS_KEY_ID: 'shell', AWS_SECRET_ACCESS_KEY: 'secret' };

/** Runs the command in a home folder that has `files`. */
export function pacerAtHome(words, env, files = {}) {
  const cwd = tempDir();
  for (const [name, text] of Object.entries({ profiles: PROFILES, ...files })) {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, name), text);
  }
  const shell = { ...BARE_SHELL, HOME: cwd, ...env };
  return launch(process.execPath, [PACER, ...words.split(' ')], { cwd, env: shell }).done;
}

export const refusingAws = (tls?) =>
  serve(
    () => reply(403, '<ErrorResponse><Error><Code>AccessDenied</Code></Error></ErrorResponse>'),
    tls,
  );

/** The key and the region with which a request was signed. */
export const signerOf = ({ headers }) =>
  /Credential=(\w+)\/\d+\/([\w-]+)/.exec(headers.authorization).slice(1).join(' in ');
