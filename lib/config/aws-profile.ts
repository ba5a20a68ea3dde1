import { loadSharedConfigFiles } from '@smithy/core/config';

/** A profile's entries in AWS's two files, if either has it. */
export async function readProfile(name: string): Promise<{ region?: string } | undefined> {
  const { configFile, credentialsFile } = await loadSharedConfigFiles();
  const [config, credentials] = [configFile[name], credentialsFile[name]];
  return (config || credentials) && { ...config, ...credentials };
}

/** The profile whose region a deploy must agree with. They are tried in the framework's order. */
export function profileOfStage(stage: string, flag: string | undefined, env = process.env): string {
  return (
    flag ||
    env[`AWS_${stage.toUpperCase()}_PROFILE`] ||
    env.AWS_PROFILE ||
    env.AWS_DEFAULT_PROFILE ||
    'default'
  );
}
