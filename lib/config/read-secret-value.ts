import {
  GetSecretValueCommand,
  SecretsManagerClient,
  type SecretsManagerClientConfig,
} from '@aws-sdk/client-secrets-manager';

export async function readSecretValue(
  config: SecretsManagerClientConfig,
  SecretId: string,
  options: object,
): Promise<string> {
  const { SecretString, SecretBinary } = await new SecretsManagerClient(config).send(
    new GetSecretValueCommand({ SecretId }),
    options,
  );
  return SecretString ?? new TextDecoder().decode(SecretBinary);
}
