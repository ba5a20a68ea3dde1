import { SECOND } from '../base/clock.js';
import { messageOf } from '../base/errors.js';
import { chunks } from '../base/lists.js';
import type { AgentRead, ReadJob, ReadResults } from '../collect/read.js';
import { Unavailable } from './invoke.js';

/** A function has sockets for 384 agents and as many tasks, so it reads a whole batch at once. */
const MAX_ENDPOINTS_PER_CALL = 300;
/** This is about 2 MB of ids one way and 4 MB of statistics the other, before compression. */
const MAX_TASK_IDS_PER_CALL = 20_000;
/** `probe` stops reading this much earlier, so that its reply arrives in time. */
const TIME_TO_ANSWER = 1 * SECOND;

type Read = (job: ReadJob) => Promise<ReadResults>;

type Options = {
  readLocally: Read;
  callProbe(job: ReadJob, deadline: number): Promise<ReadResults>;
  onFailure(error: unknown): void;
};

/**
 * Reads a small job in this function, and spreads a large one over calls to `probe`.
 * A batch that Lambda turns away is read here too. Any other failure leaves it unmeasured, since
 * what ended `probe` might end this function as well.
 */
export const fanOut =
  ({ readLocally, callProbe, onFailure }: Options): Read =>
  async (job) => {
    if (job.agents.length + job.probes.length <= MAX_ENDPOINTS_PER_CALL) return readLocally(job);

    const deadline = job.deadline - TIME_TO_ANSWER;
    const batches: ReadJob[] = [
      ...batchAgents(job.agents).map((agents) => ({ agents, probes: [], deadline })),
      ...chunks(job.probes, MAX_ENDPOINTS_PER_CALL).map((probes) => ({
        agents: [],
        probes,
        deadline,
      })),
    ];
    const results = await Promise.all(
      batches.map((batch) =>
        callProbe(batch, job.deadline).catch((error): ReadResults | Promise<ReadResults> => {
          if (!job.forAdvice) onFailure(error);
          if (error instanceof Unavailable) return readLocally(batch);
          const cause = `the probe function failed: ${messageOf(error)}`;
          return {
            agents: batch.agents.map(() => ({ fault: cause })),
            probes: batch.probes.map(() => ({ missing: cause })),
          };
        }),
      ),
    );
    return {
      agents: results.flatMap(({ agents }) => agents),
      probes: results.flatMap(({ probes }) => probes),
    };
  };

function batchAgents(reads: readonly AgentRead[]): AgentRead[][] {
  const batches: AgentRead[][] = [];
  let taskIdCount = 0;
  for (const read of reads) {
    const batch = batches.at(-1);
    taskIdCount += read.taskIds.length;
    if (batch && batch.length < MAX_ENDPOINTS_PER_CALL && taskIdCount <= MAX_TASK_IDS_PER_CALL) {
      batch.push(read);
    } else {
      batches.push([read]);
      taskIdCount = read.taskIds.length;
    }
  }
  return batches;
}
