/**
 * A deploy to the wrong account, region or stage makes a second stack,
 * which scales the same cluster.
 */

import { UsageError } from '../lib/base/errors.js';
import { profileOfStage, readProfile } from '../lib/config/aws-profile.js';
import { expandVariables, readEnvFileOf } from '../lib/config/env-files.js';

export type TargetFlags = { stage?: string; region?: string; 'aws-profile'?: string };

type Claim = { value: string; by: string };

/** What the file that the framework read, and the shell, say of these variables. */
function claimsOf(names: readonly string[], stage: string): Claim[] {
  const file = readEnvFileOf(stage);
  return names.flatMap((name) => {
    const inFile = expandVariables(file?.written[name] ?? '');
    const inForce = process.env[name] ?? '';
    return [
      { value: inFile, by: `${name} in ${file?.path}` },
      { value: inForce === inFile ? '' : inForce, by: `${name} in your shell` },
    ].filter(({ value }) => value);
  });
}

function checkAgreement(what: string, [first, ...others]: Claim[], flag: string): void {
  const other = others.find(({ value }) => value !== first?.value);
  if (!first || !other) return;
  throw new UsageError(
    `the ${what} is ${first.value} by ${first.by}, but ${other.value} by ${other.by}: make them agree, or choose with ${flag}`,
  );
}

async function claimOfProfile(stage: string, flags: TargetFlags): Promise<Claim[]> {
  const profile = profileOfStage(stage, flags['aws-profile']);
  const value = (await readProfile(profile))?.region;
  return value ? [{ value, by: `the AWS profile "${profile}"` }] : [];
}

/** `region` is where the framework would deploy. It never takes that from a profile. */
export async function checkTarget(
  stage: string,
  region: string,
  flags: TargetFlags,
): Promise<void> {
  // The pacer command takes its stage from this variable, but the framework does not.
  if (!flags.stage) {
    const claims = [...claimsOf(['PACER_STAGE'], stage), { value: stage, by: 'default' }];
    checkAgreement('stage', claims, '--stage');
  }
  if (!flags['aws-profile']) {
    checkAgreement('profile', claimsOf(['AWS_PROFILE'], stage), '--aws-profile');
  }
  if (flags.region) return;
  const claims = [
    ...claimsOf(['AWS_REGION', 'AWS_DEFAULT_REGION'], stage),
    ...(await claimOfProfile(stage, flags)),
    { value: region, by: 'default' },
  ];
  checkAgreement('region', claims, '--region');
}
