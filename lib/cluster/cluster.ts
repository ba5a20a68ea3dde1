import { type Clock, SECOND, systemClock } from '../base/clock.js';
import { messageOf, UsageError } from '../base/errors.js';
import { LIMITS } from '../base/limits.js';
import { type Config, marathonAddresses } from '../config/config.js';
import { type Address, addressOf, below, parseUrl } from '../http/address.js';
import { withFailover } from '../http/failover.js';
import { followingRedirects } from '../http/redirects.js';
import type { Send } from '../http/request.js';
import { connectService, lacksLeader, type Service, type ServiceOptions } from '../http/service.js';
import { Keyring, type Role, type Source } from './keyring.js';
import { Marathon } from './marathon.js';
import { type Agent, Master, type MesosHost } from './master.js';

export const AGENT_TIMEOUT = 5 * SECOND;

const CENTRAL = {
  peer: 'central',
  timeout: 20 * SECOND,
  maxBytes: LIMITS.clusterReplyBytes,
} as const;
const ROLES: Record<Role, Omit<ServiceOptions, 'address' | 'access'>> = {
  marathon: { name: 'Marathon', gzip: true, ...CENTRAL },
  mesos: { name: 'the Mesos master', ...CENTRAL },
  agent: {
    name: 'the agent',
    peer: 'agent',
    timeout: AGENT_TIMEOUT,
    maxBytes: LIMITS.agentReplyBytes,
  },
};

/** Marathon could not be asked where the master is, which says nothing about the masters. */
export class MasterNotLookedUp extends Error {}

/** Everything that is needed to talk to a cluster. */
export type Connection = { config: Config; clock: Clock; send: Send; cluster: Cluster };

export const connect = (config: Config, send: Send): Connection => ({
  config,
  clock: systemClock,
  send,
  cluster: new Cluster(config, send, systemClock),
});

/** Knows where Marathon, the masters and the agents are, and how to log in to each. */
export class Cluster {
  readonly keyring: Keyring;
  private marathonClient?: Marathon;
  private configuredMaster?: Service;

  constructor(
    private readonly config: Config,
    private readonly send: Send,
    private readonly clock: Clock,
  ) {
    this.keyring = new Keyring(config, send);
  }

  marathon(): Marathon {
    this.marathonClient ??= new Marathon(this.central('marathon', marathonAddresses(this.config)));
    return this.marathonClient;
  }

  /** A discovered leader is looked up each time, since it changes. */
  async master(deadline: number): Promise<Master> {
    const { mesos, dcos } = this.config;
    const peer = (host: MesosHost): Service => this.central('mesos', [this.mesosHost(host)]);
    if (mesos && 'servers' in mesos) {
      const { findLeader } = await import('./zookeeper.js');
      return new Master(peer(await findLeader(mesos, deadline, this.clock)), peer);
    }
    const addresses = mesos ?? (dcos && [below(dcos, '/mesos')]);
    if (!addresses) {
      return new Master(this.central('mesos', [await this.leaderNamedByMarathon(deadline)]), peer);
    }
    this.configuredMaster ??= this.central('mesos', addresses);
    return new Master(this.configuredMaster, peer);
  }

  agent({ id, ...host }: Pick<Agent, 'id'> & MesosHost): Service {
    const { dcos } = this.config;
    return this.connect(
      'agent',
      dcos && id ? below(dcos, `/agent/${encodeURIComponent(id)}`) : this.mesosHost(host),
    );
  }

  /**
   * A source of an external signal gets its own credentials and the private CA, but none of the
   * cluster's logins. Its redirects are not followed.
   */
  external(
    { account, ...source }: { name: string; maxBytes: number; account?: Source },
    addresses: readonly Address[],
  ): Service {
    const options = { ...source, peer: 'source', timeout: 10 * SECOND } as const;
    const connect = (address: Address): Service =>
      connectService(this.send, {
        ...options,
        address,
        access: this.keyring.guestAccess(address, account),
      });
    return withFailover(addresses.map(connect), this.clock);
  }

  private central(role: Role, addresses: readonly Address[]): Service {
    // A standby master names its leader as //HOST:PORT. Marathon forwards by itself, so its
    // redirects come from a proxy.
    const isKnown = (location: string, origin: string): boolean =>
      (role === 'mesos' && location.startsWith('//')) ||
      addresses.some((address) => address.origin === origin);
    const connect = (address: Address, known: boolean): Service =>
      this.connect(role, address, known);
    return withFailover(
      addresses.map((address) => followingRedirects(address, connect, isKnown)),
      this.clock,
    );
  }

  private connect(role: Role, address: Address, known = true): Service {
    const access = known ? this.keyring.accessFor(role, address) : this.keyring.guestAccess();
    return connectService(this.send, { ...ROLES[role], address, access });
  }

  /** Masters and agents share the scheme and the login of the first configured master. */
  private mesosHost({ address, hostname }: MesosHost): Address {
    const { mesos = [] } = this.config;
    const host = { prefix: '', certificateName: hostname };
    if ('servers' in mesos) return { ...host, origin: `${mesos.scheme}://${address}` };
    const [first] = mesos;
    const scheme = first?.origin.startsWith('https') ? 'https' : 'http';
    return { ...host, origin: `${scheme}://${address}`, login: first?.login };
  }

  private async leaderNamedByMarathon(deadline: number): Promise<Address> {
    if (!this.config.marathon) {
      throw new UsageError('no Mesos master to talk to: set MESOS_URL, MARATHON_URL or DCOS_URL');
    }
    const url = await this.marathon()
      .mesosLeaderUrl(deadline)
      .then((text) => text && parseUrl(text))
      .catch((cause) => {
        const fix = lacksLeader(cause) ? '' : ': set MESOS_URL';
        const message = `cannot find the Mesos master (${messageOf(cause)})${fix}`;
        throw new MasterNotLookedUp(message, { cause });
      });
    if (url) return addressOf(url);
    throw new Error('cannot find the Mesos master (Marathon names no Mesos leader): set MESOS_URL');
  }
}
