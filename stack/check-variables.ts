/** A wrong variable stops the deploy, rather than every pass after it. */

import { UsageError } from '../lib/base/errors.js';
import { nearestWord } from '../lib/base/text.js';
import { marathonAddresses } from '../lib/config/config.js';
import { parseCredentials } from '../lib/config/credentials.js';
import { type EnvFile, expandVariables, readEnvFile } from '../lib/config/env-files.js';
import { secretIdOf } from '../lib/config/secret-id.js';
import { readCheckedConfig } from '../lib/signals/registry.js';

/** Lambda allows 4 KB, and the stack adds variables of its own. */
const MAX_BYTES = 3700;

/** The command reads these, so they may well be in an operator's shell. */
const COMMAND_VARIABLES = ['PACER_TABLE', 'PACER_STATE_DIR', 'PACER_INTERVAL', 'PACER_STAGE'];

const DECIDES_A_DEPLOY = /^(PACER_.*|AWS_(DEFAULT_)?REGION|AWS_PROFILE)$/i;

export function checkValues(variables: Record<string, string>): void {
  const config = readCheckedConfig(variables);
  marathonAddresses(config);
  if (config.credentials && !secretIdOf(config.credentials)) parseCredentials(config.credentials);
  if (Buffer.byteLength(JSON.stringify(variables)) > MAX_BYTES) {
    throw new UsageError(
      "the variables are over Lambda's limit of 4 KB: keep PACER_CREDENTIALS in a secret",
    );
  }
}

/** A misspelt PACER_SHADOW would make a trial live. */
export function checkSpelling(known: readonly string[]): void {
  for (const name of Object.keys(process.env)) {
    if (!/^pacer_/i.test(name) || known.includes(name) || COMMAND_VARIABLES.includes(name)) {
      continue;
    }
    const suggestion = nearestWord(name.toUpperCase(), known);
    if (suggestion) {
      throw new UsageError(`${name} is not a variable of Pacer's: did you mean ${suggestion}?`);
    }
  }
}

/** `replaced` are the variables whose parameters were given as flags. */
export function checkFiles(stage: string, known: readonly string[], replaced: string[]): void {
  const [ofStage, general] = [readEnvFile(`.env.${stage}`), readEnvFile('.env')];
  if (!ofStage) return;
  checkAgainstShell(ofStage, known);

  // A PACER_SHADOW that is left behind in .env would make a trial live.
  const lost = Object.entries(general?.written ?? {})
    .filter(([name, value]) => value && !(name in process.env) && !replaced.includes(name))
    .map(([name]) => name)
    .filter((name) => known.includes(name) || DECIDES_A_DEPLOY.test(name))
    .filter((name) => !COMMAND_VARIABLES.includes(name));
  if (lost.length === 0) return;
  throw new UsageError(
    `.env is not read when ${ofStage.path} exists, so its ${lost.join(', ')} would be ignored: set that in ${ofStage.path}, or take it out of .env`,
  );
}

/**
 * The framework prefers the shell's value to the one in the stage's file. That could point
 * production at another cluster, so the two must agree.
 */
function checkAgainstShell({ path, written: variables }: EnvFile, known: readonly string[]): void {
  for (const [name, written = ''] of Object.entries(variables)) {
    if (!known.includes(name)) {
      const suggestion = nearestWord(name.toUpperCase(), known);
      if (COMMAND_VARIABLES.includes(name) || !(suggestion || /^pacer_/i.test(name))) continue;
      throw new UsageError(
        `${name} in ${path} is not a variable of Pacer's${suggestion ? `: did you mean ${suggestion}?` : ''}`,
      );
    }
    if (expandVariables(written) === process.env[name]) continue;
    const fix = /(?<!\\)\$(?!\{)/.test(written)
      ? 'write a $ in it as \\$'
      : 'unset it in your shell, or change the file';
    throw new UsageError(`${name} would not be deployed as ${path} has it: ${fix}`);
  }
}
