import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { onTestFinished } from 'vitest';
import { launch } from './cli.js';
import { startDynalite } from './dynamo.js';
import { STACK, startAws, TABLE } from './lambda/aws.js';
import { tempDir } from './servers.js';

const PROJECT = ['serverless.yml', 'stack', 'dist/deploy.cjs', 'dist/plugin.mjs', 'dist/functions'];

/**
 * Gives a function that runs the framework in a copy of the project, which is also its home folder
 * and gets `files`. Tests in one folder would share .serverless, and read the developer's own .env.
 */
export function copyProject(files = {}) {
  const cwd = tempDir();
  for (const path of PROJECT) cpSync(path, join(cwd, path), { recursive: true });
  for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
  return (args, env) =>
    launch(process.execPath, [resolve('node_modules/.bin/serverless'), ...args], {
      cwd,
      env: { HOME: cwd, ...env },
    }).done;
}

export const framework = (args, env = {}, files = {}) => copyProject(files)(args, env);

export async function packageStack(env, args = [], stage = 'test', files = {}) {
  const dir = tempDir();
  const { code, stdout, stderr } = await framework(
    ['package', '--stage', stage, '--package', dir, ...args],
    env,
    files,
  );
  if (code !== 0) throw new Error(stdout + stderr);
  const path = join(dir, 'cloudformation-template-update-stack.json');
  const template = JSON.parse(readFileSync(path, 'utf8'));
  const { provider } = JSON.parse(readFileSync(join(dir, 'serverless-state.json'), 'utf8')).service;
  return { dir, path, output: stdout + stderr, template, provider };
}

export const KEY = 'arn:aws:kms:us-east-1:123456789012:key/1234abcd-12ab-34cd-56ef-1234567890ab';

let company;

/** The stack with all that a company may ask for. Its template lasts for the test file, but not its folder. */
export function companyStack() {
  const parameters = {
    subnets: 'subnet-0123456789abcdef0',
    securityGroups: 'sg-0123456789abcdef0',
    permissionsBoundary: 'arn:aws:iam::123456789012:policy/boundary',
    tags: 'team=web, cost center = Web Shop,',
    kmsKey: KEY,
    deletionProtection: 'true',
    deploymentBucket: 'acme-deployments',
  };
  company ??= packageStack(
    { MARATHON_URL: 'http://127.0.0.1:1', PACER_CREDENTIALS: 'pacer/login' },
    Object.entries(parameters).map(([key, value]) => `--param=${key}=${value}`),
  );
  return company;
}

export const resourcesOf = (template, type) =>
  Object.values(template.Resources)
    .filter(({ Type }) => Type === type)
    .map(({ Properties }) => Properties);

/** The built functions, running against this cluster. */
export async function startFunctions(env, variablesOf = (_name, stack) => ({ ...stack, ...env })) {
  const aws = await startAws(await startDynalite(), variablesOf);
  onTestFinished(aws.stop);
  return aws;
}

/** The built functions, each with the variables that the template gives it. */
export const startStack = (template, env = {}) =>
  startFunctions({}, (name) => {
    const { Variables } = resourcesOf(template, 'AWS::Lambda::Function').find(
      ({ FunctionName }) => FunctionName === `${STACK}-${name}`,
    ).Environment;
    return Object.fromEntries(
      Object.entries({ ...Variables, ...env }).map(([key, value]) => [
        key,
        value.Ref === 'Table' ? TABLE : value,
      ]),
    );
  });
