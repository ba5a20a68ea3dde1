import * as z from 'zod';
import { messageOf } from '../base/errors.js';
import { sum } from '../base/lists.js';
import { printable, shorten } from '../base/text.js';
import { neverSent } from '../http/request.js';
import {
  type Answer,
  describeRefusal,
  getEither,
  listOfReadable,
  readJson,
  type Service,
} from '../http/service.js';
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
export type Leader = { state: State; call: Service; from: string };

/** After `unknown` the call may or may not have taken effect, and only a new look can tell. */
export type AgentCallResult =
  { status: 'accepted' } | { status: 'refused' | 'unknown'; message: string };

export type AgentList = {
  agents: Agent[];
  /** The agents' JSON. */
  slaves: State['slaves'];
  /** The ids of the agents that have not come back since a failover. */
  returning: string[];
  /** The master that sent the list: how to call it, and its name in messages. */
  call: Service;
  from: string;
};

const agentSchema = z.looseObject({
  id: z.string(),
  pid: z.string(),
  hostname: z.string().nullish(),
  version: z.string().nullish(),
});
const recoveredSchema = z.array(z.object({ id: z.string().catch('') })).catch([]);
const agentsSchema = z.object({
  slaves: listOfReadable(agentSchema),
  recovered_slaves: recoveredSchema,
});
const summarySchema = z.object({
  slaves: listOfReadable(
    z.object({
      id: z.string(),
      TASK_STAGING: z.number(),
      TASK_STARTING: z.number(),
      TASK_RUNNING: z.number(),
      TASK_KILLING: z.number().default(0),
    }),
  ),
});
const stateSchema = z.looseObject({
  pid: z.string().nullish(),
  leader: z.string().nullish(),
  leader_info: z.object({ hostname: z.string() }).optional().catch(undefined),
  version: z.string().nullish(),
  slaves: listOfReadable(agentSchema).default([]),
  recovered_slaves: recoveredSchema,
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
        return { state, call: answer.via, from: answer.from };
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

  async listAgents(deadline: number): Promise<AgentList> {
    const answer = await this.call({ path: '/master/slaves', deadline });
    const listed = answer.status === 404 ? undefined : readJson(answer, agentsSchema);
    // Old masters lack this endpoint and a standby may list no agents, so we fall back to the
    // leader's state.
    const { state, call, from } = listed?.slaves.length
      ? { state: listed, call: answer.via, from: answer.from }
      : await this.leader(deadline);
    const agents = state.slaves.map(({ id, pid, hostname, version }) => ({
      id,
      hostname: hostname ?? id,
      address: addressOfPid(pid),
      version: version ?? undefined,
    }));
    const returning = state.recovered_slaves.map(({ id }) => id);
    return { agents, slaves: state.slaves, returning, call, from };
  }

  /**
   * How many tasks of all frameworks have not yet ended on each agent, whatever Pacer may view.
   * Nothing is known of an agent that is missing from the result.
   */
  async taskCounts(deadline: number): Promise<Map<string, number>> {
    const answer = await this.call({ path: '/master/state-summary', deadline });
    const { slaves } = readJson(answer, summarySchema);
    return new Map(slaves.map(({ id, ...counts }) => [id, sum(Object.values(counts))]));
  }

  /** Stops the agent's offers, and leaves its tasks running. */
  deactivate(id: string, deadline: number): Promise<AgentCallResult> {
    return this.operate('DEACTIVATE_AGENT', id, deadline);
  }

  /** Mesos refuses this for an agent that is not deactivated. */
  reactivate(id: string, deadline: number): Promise<AgentCallResult> {
    return this.operate('REACTIVATE_AGENT', id, deadline);
  }

  /** A standby redirects the call to the leader. It is sent once, and this never rejects. */
  private async operate(type: string, id: string, deadline: number): Promise<AgentCallResult> {
    const body = JSON.stringify({ type, [type.toLowerCase()]: { agent_id: { value: id } } });
    try {
      return resultOf(await this.call({ method: 'POST', path: '/api/v1', body, deadline }));
    } catch (error) {
      return { status: neverSent(error) ? 'refused' : 'unknown', message: messageOf(error) };
    }
  }
}

/** Mesos accepts with an empty reply, and gives the cause of a refusal as plain text. */
function resultOf(answer: Answer): AgentCallResult {
  const { status, text, from } = answer;
  if (status === 200 && text === '') return { status: 'accepted' };
  if (status < 300) {
    return { status: 'unknown', message: `${from} answered ${status}, but not as Mesos does` };
  }
  // For an agent that is away, Mesos answers a reactivation with 409 after it has stored it.
  const mayHaveWorked = status >= 500 || status === 409;
  const cause = status === 400 || status === 409 ? ` (${printable(shorten(text, 200))})` : '';
  return {
    status: mayHaveWorked ? 'unknown' : 'refused',
    message: describeRefusal(answer) + cause,
  };
}

const OLD_STATISTICS = '/master/stats.json';

const isFromLeader = (snapshot: Snapshot): boolean =>
  (snapshot['master/elected'] ?? snapshot.elected) !== 0;

const getSnapshot = (call: Service, deadline: number): Promise<Answer> =>
  getEither(call, SNAPSHOT_PATH, OLD_STATISTICS, deadline);
