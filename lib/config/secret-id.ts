export type SecretId = { service: 'secretsmanager' | 'ssm'; id: string; region?: string };

/** Where `PACER_CREDENTIALS` points, or nothing if it is the JSON itself. */
export function secretIdOf(text: string): SecretId | undefined {
  if (!/^[\w/+=.@:-]+$/.test(text)) return undefined;
  const [, service, region] = /^arn:[\w-]+:(secretsmanager|ssm):([\w-]+):/.exec(text) ?? [];
  if (service) return { service: service as SecretId['service'], id: text, region };
  return { service: text.startsWith('/') ? 'ssm' : 'secretsmanager', id: text };
}
