import * as z from 'zod';
import { type Answer, readJson, type Service } from './service.js';

export type Agent = {
  id: string;
  hostname: string;
  /** `host:port`, from the agent's pid: its host name may not resolve, and its port need not be 5051. */
  address: string;
  version?: string;
};

const agentSchema = z.object({
  id: z.string(),
  pid: z.string(),
  hostname: z.string().nullish(),
  version: z.string().nullish(),
});
const agentsSchema = z.object({ slaves: z.array(agentSchema) });
const stateSchema = z.object({
  pid: z.string().nullish(),
  leader: z.string().nullish(),
  slaves: z.array(agentSchema).default([]),
});

type State = z.infer<typeof stateSchema>;

const addressOfPid = (pid: string): string => pid.slice(pid.lastIndexOf('@') + 1);

export class Master {
  constructor(
    private readonly call: Service,
    /** Connects to another master of this cluster, at `host:port`. */
    private readonly peer: (address: string) => Service,
  ) {}

  async agents(deadline: number): Promise<Agent[]> {
    const answer = await this.call({ path: '/master/slaves', deadline });
    const listed = answer.status === 404 ? [] : readJson(answer, agentsSchema).slaves;
    // Before Mesos 1.0 a standby answers with its own empty list.
    const agents = listed.length > 0 ? listed : (await this.leader(deadline)).state.slaves;
    return agents.map(({ id, pid, hostname, version }) => ({
      id,
      hostname: hostname ?? id,
      address: addressOfPid(pid),
      version: version ?? undefined,
    }));
  }

  private async leader(deadline: number): Promise<{ state: State; call: Service }> {
    let call = this.call;
    for (let hops = 0; ; hops++) {
      const answer = await getState(call, deadline);
      const state = readJson(answer, stateSchema);
      if (state.leader && (state.pid ?? state.leader) === state.leader) return { state, call };
      if (!state.leader || hops === 2) throw new Error(`${answer.from} knows of no elected leader`);
      call = this.peer(addressOfPid(state.leader));
    }
  }
}

/** Mesos has only the `.json` name up to 0.24, and only the plain one from 1.8. */
async function getState(call: Service, deadline: number): Promise<Answer> {
  const answer = await call({ path: '/master/state', deadline });
  return answer.status === 404 ? call({ path: '/master/state.json', deadline }) : answer;
}
