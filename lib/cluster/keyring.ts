import type { Config } from '../config/config.js';
import type { Credentials, SourceAccount } from '../config/credentials.js';
import { loadCredentials } from '../config/secrets.js';
import { type Address, basicAuth } from '../http/address.js';
import type { Send } from '../http/request.js';
import type { Access, RequestCredentials } from '../http/service.js';
import { logIn } from './dcos-login.js';

export type Role = 'marathon' | 'mesos' | 'agent';

/** The sources of external signals that have a part of their own in the credentials. */
export type Source = 'prometheus' | 'rabbitmq';

type Session = Credentials & { token?: string };

/** A server may repeat a header's value without its scheme. */
const withoutScheme = (value: string): string => value.replace(/^\w+ +/, '');

/** Holds the credentials and the DC/OS token, and sends each endpoint only those meant for it. */
export class Keyring {
  private loaded?: Promise<Credentials>;
  private session?: Promise<Session>;
  private renewedFor?: number;

  constructor(
    private readonly config: Config,
    private readonly send: Send,
  ) {}

  accessFor(role: Role, address: Address): Access {
    return {
      credentials: async (deadline) => {
        const session = await this.current(deadline);
        return { ca: session.ca, ...this.clusterCredentials(session, role, address) };
      },
      renew: (deadline) => this.renew(deadline),
    };
  }

  /** Access with the private CA and a source's own credentials, but none of the cluster's. */
  guestAccess(address?: Address, source?: Source): Access {
    return {
      credentials: async (deadline) => {
        const session = await this.current(deadline);
        return { ca: session.ca, ...sourceCredentials(address, source && session[source]) };
      },
      renew: async (deadline) => source !== undefined && this.renew(deadline),
    };
  }

  /** The credentials as they are stored. Reading them needs no login to the cluster. */
  stored(deadline: number): Promise<Credentials> {
    this.loaded ??= loadCredentials(this.config.credentials, deadline).catch((error) => {
      this.forgetStored();
      throw error;
    });
    return this.loaded;
  }

  /** Makes the next call of `stored` read the secret again. */
  forgetStored(): void {
    this.loaded = undefined;
  }

  /** Rejects if the credentials can't be read, or DC/OS does not accept them. */
  async logIn(deadline: number): Promise<void> {
    await this.current(deadline);
  }

  private async renew(deadline: number): Promise<boolean> {
    if (!this.config.credentials && !this.config.dcos) return false;
    // The requests of one phase have the same deadline, so we renew once for each deadline.
    // Otherwise a 401 from 500 agents would cause 500 logins.
    if (this.renewedFor !== deadline) this.forget();
    this.renewedFor = deadline;
    await this.current(deadline);
    return true;
  }

  private clusterCredentials(session: Session, role: Role, address: Address): RequestCredentials {
    if (session.token && address.origin === this.config.dcos?.origin) {
      return { authorization: `token=${session.token}`, secrets: [session.token] };
    }
    const ownLogin = role === 'agent' ? session.agent : undefined;
    const login = ownLogin ?? address.login ?? session[role === 'marathon' ? 'marathon' : 'mesos'];
    if (!login) return {};
    const authorization = basicAuth(login);
    return { authorization, secrets: [withoutScheme(authorization), login.password] };
  }

  private forget(): void {
    this.forgetStored();
    this.session = undefined;
  }

  private current(deadline: number): Promise<Session> {
    this.session ??= this.open(deadline).catch((error) => {
      this.forget();
      throw error;
    });
    return this.session;
  }

  private async open(deadline: number): Promise<Session> {
    const { dcos } = this.config;
    const credentials = await this.stored(deadline);
    const account = dcos?.login
      ? { uid: dcos.login.username, password: dcos.login.password }
      : credentials.dcos;
    return {
      ...credentials,
      token: dcos && account && (await logIn(this.send, dcos, account, credentials.ca, deadline)),
    };
  }
}

/** A login in the URL wins over the account's login or token. */
function sourceCredentials(
  address: Address | undefined,
  { username, password = '', token, headers = {} }: SourceAccount = {},
): RequestCredentials {
  const login = address?.login ?? (username === undefined ? undefined : { username, password });
  const authorization = login ? basicAuth(login) : token && `Bearer ${token}`;
  const values = [authorization ?? '', ...Object.values(headers)];
  return {
    authorization,
    headers: Object.fromEntries(
      Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]),
    ),
    secrets: [
      ...values.map(withoutScheme),
      login?.password ?? '',
      ...new URLSearchParams(address?.query).values(),
    ],
  };
}
