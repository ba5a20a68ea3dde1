import { SECOND } from '../clock.js';
import { type Address, addressOf, parseUrl } from '../config/address.js';
import { type Config, marathonAddresses } from '../config/config.js';
import { messageOf } from '../errors.js';
import { LIMITS } from '../limits.js';
import type { Send } from '../network/request.js';
import { Marathon } from './marathon.js';
import { type Agent, Master } from './master.js';
import { connectService, type Service } from './service.js';

const CENTRAL = { timeout: 20 * SECOND, maxBytes: LIMITS.clusterReplyBytes, peer: 'central' } as const;
export const AGENT_TIMEOUT = 5 * SECOND;

export type Cluster = {
  marathon(): Marathon;
  master(deadline: number): Promise<Master>;
  agent(agent: Agent): Service;
};

export function connectCluster(config: Config, send: Send): Cluster {
  const marathon = (): Marathon =>
    new Marathon(
      connectService(send, { ...CENTRAL, name: 'Marathon', address: marathonAddresses(config)[0] as Address }),
    );

  /** Masters and agents share the scheme and the login of the first configured master. */
  const mesosHost = (hostAndPort: string): Address => ({
    origin: `${config.mesos?.[0]?.origin.startsWith('https') ? 'https' : 'http'}://${hostAndPort}`,
    prefix: '',
    authorization: config.mesos?.[0]?.authorization,
  });
  const masterAt = (address: Address): Service =>
    connectService(send, { ...CENTRAL, name: 'the Mesos master', address });

  async function leaderNamedByMarathon(deadline: number): Promise<Address> {
    try {
      const url = await marathon().mesosLeaderUrl(deadline);
      if (!url) throw new Error('Marathon names no Mesos leader');
      return addressOf(parseUrl(url));
    } catch (error) {
      throw new Error(`cannot find the Mesos master (${messageOf(error)}): set MESOS_URL`);
    }
  }

  return {
    marathon,
    master: async (deadline) =>
      new Master(masterAt(config.mesos?.[0] ?? (await leaderNamedByMarathon(deadline))), (peer) =>
        masterAt(mesosHost(peer)),
      ),
    agent: ({ address }) =>
      connectService(send, {
        name: 'the agent',
        address: mesosHost(address),
        peer: 'agent',
        timeout: AGENT_TIMEOUT,
        maxBytes: LIMITS.agentReplyBytes,
      }),
  };
}
