import * as z from 'zod';
import { type Answer, getEither, listOfReadable, readJson, type Service } from '../http/service.js';
import { type Availability, availabilityOf } from './availability.js';
import { parseSnapshot, SNAPSHOT_PATH, type Snapshot } from './metrics.js';
import { mesosTraits } from './traits.js';

/** A master or an agent: its `host:port`, and the name that its certificate is likely to have. */
export type MesosHost = { address: string; hostname?: string };

export type Agent = {
  id: string;
  hostname: string;
  /**
   * `host:port`, taken from the agent's pid, because its host name may not resolve and its port
   * need not be 5051.
   */
  address: string;
  version?: string;
};

export type Overview = {
  agents: Agent[];
  /** By agent id. */
  availability: Map<string, Availability>;
  snapshot: Snapshot;
  leader: string;
};

/** The leading master's state, and the service that calls it. */
export type Leader = { state: State; call: Service };

const agentSchema = z.looseObject({
  id: z.string(),
  pid: z.string(),
  hostname: z.string().nullish(),
  version: z.string().nullish(),
});
const agentsSchema = z.object({ slaves: listOfReadable(agentSchema) });
const stateSchema = z.looseObject({
  pid: z.string().nullish(),
  leader: z.string().nullish(),
  leader_info: z.object({ hostname: z.string() }).optional().catch(undefined),
  version: z.string().nullish(),
  slaves: listOfReadable(agentSchema).default([]),
});

type State = z.infer<typeof stateSchema>;

const addressOfPid = (pid: string): string => pid.slice(pid.lastIndexOf('@') + 1);

const leaderIn = ({ leader, leader_info }: State): MesosHost => ({
  address: addressOfPid(leader ?? ''),
  hostname: leader_info?.hostname,
});

export class Master {
  constructor(
    private readonly call: Service,
    /** Connects to another master of this cluster. */
    private readonly peer: (host: MesosHost) => Service,
  ) {}

  async agents(deadline: number): Promise<Agent[]> {
    return (await this.listAgents(deadline)).agents;
  }

  /**
   * Reads the agents and the leader's metrics. It avoids `/master/state` where it can, because that
   * call is expensive on a large cluster.
   */
  async overview(deadline: number): Promise<Overview> {
    const { agents, slaves, call } = await this.listAgents(deadline);
    const availability = new Map(slaves.map((slave) => [slave.id, availabilityOf(slave)]));
    const answer = await getSnapshot(call, deadline);
    const snapshot = parseSnapshot(answer);
    if (isFromLeader(snapshot)) return { agents, availability, snapshot, leader: answer.from };
    const leader = await this.leader(deadline);
    return {
      agents,
      availability,
      snapshot: await this.statistics(leader, deadline),
      leader: leader.state.leader ?? '',
    };
  }

  async leader(deadline: number): Promise<Leader> {
    let call = this.call;
    for (let hops = 0; ; hops++) {
      // Mesos has only the `.json` name up to 0.24, and only the plain one from 1.8.
      const answer = await getEither(call, '/master/state', '/master/state.json', deadline);
      const state = readJson(answer, stateSchema);
      // Before Mesos 1.0 a standby answers with its own empty state.
      const isLeader = state.leader && (state.pid ?? state.leader) === state.leader;
      if (isLeader) {
        return { state, call: answer.via };
      }
      if (!state.leader || hops === 2) throw new Error(`${answer.from} knows of no elected leader`);
      call = this.peer(leaderIn(state));
    }
  }

  /** The leader's metrics. Up to Mesos 0.22 they include the old KPIs under their own names. */
  async statistics({ state, call }: Leader, deadline: number): Promise<Snapshot> {
    const isOld = mesosTraits(state.version).hasOldStatistics;
    const read = async (from: Service): Promise<Snapshot> =>
      parseSnapshot(
        await (isOld
          ? getEither(from, OLD_STATISTICS, SNAPSHOT_PATH, deadline)
          : getSnapshot(from, deadline)),
      );

    const first = await read(call);
    // A load balancer may have picked a standby, which answers this call with its own metrics
    // instead of redirecting. Then we ask the leader directly.
    const snapshot = isFromLeader(first) ? first : await read(this.peer(leaderIn(state)));
    if (!isFromLeader(snapshot)) {
      throw new Error(`the Mesos master ${state.leader} is no longer the elected leader`);
    }
    return snapshot;
  }

  /** Also gives the agents' JSON, and the service of the master that sent it. */
  async listAgents(
    deadline: number,
  ): Promise<{ agents: Agent[]; slaves: State['slaves']; call: Service }> {
    const answer = await this.call({ path: '/master/slaves', deadline });
    const slaves = answer.status === 404 ? [] : readJson(answer, agentsSchema).slaves;
    // Old masters lack this endpoint and a standby may list no agents, so we fall back to the
    // leader's state.
    const { state, call } =
      slaves.length > 0 ? { state: { slaves }, call: answer.via } : await this.leader(deadline);
    const agents = state.slaves.map(({ id, pid, hostname, version }) => ({
      id,
      hostname: hostname ?? id,
      address: addressOfPid(pid),
      version: version ?? undefined,
    }));
    return { agents, slaves: state.slaves, call };
  }
}

const OLD_STATISTICS = '/master/stats.json';

const isFromLeader = (snapshot: Snapshot): boolean =>
  (snapshot['master/elected'] ?? snapshot.elected) !== 0;

const getSnapshot = (call: Service, deadline: number): Promise<Answer> =>
  getEither(call, SNAPSHOT_PATH, OLD_STATISTICS, deadline);
