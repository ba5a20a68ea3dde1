import { Agent as HttpAgent } from 'node:http';
import { Agent as HttpsAgent } from 'node:https';
import { HOUR, SECOND } from './clock.js';
import { codeOf } from './errors.js';
import { hasProxy, TunnellingAgent, trusting } from './proxy.js';

type RequestHandler = {
  connectionTimeout: number;
  requestTimeout: number;
  throwOnRequestTimeout: true;
  httpAgent: HttpAgent;
  httpsAgent: HttpAgent;
};

/** A client hands its configuration on to its credential provider, which reads the last two. */
type ClientConfig = {
  requestHandler: RequestHandler;
  /** For the calls to STS and SSO, which need the same proxy and authorities. */
  clientConfig: { requestHandler: RequestHandler };
  mfaCodeProvider(): Promise<string>;
};

type ClientOptions = {
  requestTimeout?: number;
  maxSockets?: number;
  /**
   * Reuses connections until `dropAwsConnections`. It is for a client that makes many calls a pass.
   */
  keepAlive?: boolean;
};

const keepingAgents: HttpAgent[] = [];

/** The configuration that all of our AWS clients share. */
export function awsClientConfig({
  requestTimeout = 10 * SECOND,
  maxSockets = 50,
  keepAlive = false,
}: ClientOptions = {}): ClientConfig {
  // On Node 20 the SDK prints an end-of-support notice, which would show in every command.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
  const options = { keepAlive, maxSockets, ...trusting() };
  const [httpAgent, httpsAgent] = hasProxy()
    ? [new TunnellingAgent('http:', options), new TunnellingAgent('https:', options)]
    : [new HttpAgent(options), new HttpsAgent(options)];
  if (keepAlive) keepingAgents.push(httpAgent, httpsAgent);
  const requestHandler: RequestHandler = {
    connectionTimeout: 5 * SECOND,
    requestTimeout,
    throwOnRequestTimeout: true,
    httpAgent,
    httpsAgent,
  };
  return { requestHandler, clientConfig: { requestHandler }, mfaCodeProvider: refuseMfa };
}

/** A code works only once, so every command would need a new one. The AWS CLI keeps a session. */
async function refuseMfa(): Promise<never> {
  const { env } = process;
  const profile = env.AWS_PROFILE || 'default';
  // A profile wins over a session's keys, so whatever names it must be emptied.
  const variables = [
    ...Object.keys(env)
      .filter((name) => /^AWS_.*PROFILE$/.test(name) && env[name] === profile)
      .map((name) => `${name}=`),
    ...(env.AWS_REGION ? [`AWS_REGION=${env.AWS_REGION}`] : []),
  ];
  const word = `'${profile.replaceAll("'", "'\\''")}'`;
  const steps = [
    `eval "$(aws configure export-credentials --profile ${word} --format env)"`,
    ...(variables.length > 0 ? [`export ${variables.join(' ')}`] : []),
  ];
  throw new Error(
    `the AWS profile ${word} needs an MFA code. Start a session as follows, and try again without --aws-profile: ${steps.join('; ')}`,
  );
}

/** Closes the connections that clients have kept. Each opens new ones for its next calls. */
export function dropAwsConnections(): void {
  for (const agent of keepingAgents) agent.destroy();
}

export const describeAwsError = (error: Error): string =>
  /^(Abort|Timeout)Error$/.test(error.name)
    ? 'no answer in time'
    : error.message || String(codeOf(error));

/** Options for an AWS call that abort it at the deadline, or after an hour at most. */
export const sendBy = (deadline: number): { abortSignal: AbortSignal } => ({
  abortSignal: AbortSignal.timeout(Math.min(HOUR, Math.max(0, Math.ceil(deadline - Date.now())))),
});
