import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import {
  BARE_SHELL,
  PROFILES as LOGINS,
  pacerAtHome,
  refusingAws,
  SHELL_KEYS,
  signerOf,
} from '../support/laptop.js';
import { copyProject, framework } from '../support/stack.js';

const PROFILES = '[default]\nregion = eu-west-1\n[profile us]\nregion = us-west-2\n';
const WITH_PROFILES = { AWS_CONFIG_FILE: 'profiles' };

async function runPackage(flags, env, files) {
  const shell = { MARATHON_URL: 'http://127.0.0.1:1', AWS_REGION: undefined, ...env };
  const args = ['package', ...flags.split(' ').filter(Boolean)];
  const { code, stdout, stderr } = await framework(args, shell, { profiles: PROFILES, ...files });
  return { code, output: stdout + stderr };
}

it.each([
  [
    '.env is not read when .env.prod exists, so its PACER_SHADOW would be ignored',
    ['--stage prod', {}, { '.env': 'PACER_SHADOW=true\nPACER_TABLE=t\nA=b', '.env.prod': '' }],
  ],
  [
    'the region is eu-west-1 by AWS_REGION in .env.prod, but us-east-2 by AWS_REGION in your shell',
    ['--stage prod', { AWS_REGION: 'us-east-2' }, { '.env.prod': 'AWS_REGION=eu-west-1' }],
  ],
  [
    'the region is eu-west-1 by AWS_DEFAULT_REGION in .env, but us-west-2 by the AWS profile "us"',
    ['--aws-profile us', WITH_PROFILES, { '.env': 'AWS_DEFAULT_REGION=eu-west-1' }],
  ],
  [
    'the region is eu-west-1 by the AWS profile "default", but us-east-1 by default',
    ['', WITH_PROFILES],
  ],
  [
    'the profile is us by AWS_PROFILE in .env.prod, but default by AWS_PROFILE in your shell',
    ['--stage prod', { AWS_PROFILE: 'default' }, { '.env.prod': 'AWS_PROFILE=us' }],
  ],
  [
    'the stage is prod by PACER_STAGE in your shell, but dev by default',
    ['', { PACER_STAGE: 'prod' }],
  ],
  ['credentialsKey="alias/pacer" is wrong', ['', { PACER_CREDENTIALS_KEY: 'alias/pacer' }]],
  ['tags="team" is wrong', ['--param tags=team']],
])('stops: %s', async (message, [flags, env, files]) => {
  const { code, output } = await runPackage(flags, env, files);
  expect([code, output]).toEqual([1, expect.stringContaining(message)]);
  expect(output).not.toMatch(/^\s+at /m);
});

it.each([
  ['stage dev (no --stage was given), region us-east-1, LIVE', ['']],
  [
    'stage prod, region ap-south-1, in shadow',
    [
      '--stage prod --region ap-south-1',
      { ...WITH_PROFILES, AWS_REGION: 'us-east-2' },
      { '.env': 'PACER_SHADOW=false', '.env.prod': 'AWS_REGION=us-west-1\nPACER_SHADOW=yes' },
    ],
  ],
  [
    'stage prod, region eu-west-1, LIVE',
    ['--stage prod', WITH_PROFILES, { '.env.prod': 'AWS_REGION=eu-west-1' }],
  ],
])('goes on, and says: %s', async (line, [flags, env, files]) => {
  expect(await runPackage(flags, env, files)).toEqual({
    code: 0,
    output: expect.stringContaining(line),
  });
});

describe("pacer --stage has the framework's account and region", () => {
  it.each([
    ['default in us-east-1', {}],
    ['work in eu-west-1', { AWS_DEFAULT_PROFILE: 'work', AWS_DEFAULT_REGION: 'eu-west-1' }],
    ['shell in us-east-1', { AWS_DEFAULT_PROFILE: 'work', ...SHELL_KEYS }],
    ['default in us-east-1', { AWS_DEFAULT_PROFILE: 'gone' }],
    ['west in eu-west-1', { AWS_PROFILE: 'west', AWS_DEFAULT_REGION: 'eu-west-1' }],
    ['work in us-east-1', { AWS_PROD_PROFILE: 'work', AWS_PROFILE: 'default' }],
    [
      'prod in us-east-1',
      { AWS_PROD_ACCESS_KEY_ID: 'prod', AWS_PROD_SECRET_ACCESS_KEY: 's', AWS_PROFILE: 'work' },
    ],
    [
      'work in ap-south-1',
      { AWS_PROD_PROFILE: 'west', AWS_REGION: 'eu-west-1' },
      '--aws-profile work --region ap-south-1',
    ],
    ['work in eu-north-1', {}, '', { '.env.prod': 'AWS_PROFILE=work\nAWS_REGION=eu-north-1' }],
  ])('%s, with %j', async (signer, variables, flags = '', files = {}) => {
    const [forPacer, forFramework] = [await refusingAws(), await refusingAws()];
    const words = `--stage prod ${flags}`.trim();
    await Promise.all([
      pacerAtHome(
        `pause ${words}`,
        { ...variables, AWS_ENDPOINT_URL: forPacer.url },
        { 'serverless.yml': readFileSync('serverless.yml'), ...files },
      ),
      copyProject({ profiles: LOGINS, ...files })(['info', ...words.split(' ')], {
        ...BARE_SHELL,
        ...variables,
        AWS_ENDPOINT_URL: forFramework.url,
      }),
    ]);
    expect([forPacer, forFramework].map(({ requests }) => signerOf(requests[0]))).toEqual([
      signer,
      signer,
    ]);
  });
});
