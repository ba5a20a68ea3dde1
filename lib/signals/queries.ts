import pLimit from 'p-limit';
import { type Clock, SECOND } from '../base/clock.js';
import { mapAtOnce } from '../base/lists.js';
import { hasValue, type Sample } from './reading.js';
import { hashOf } from './snapshots.js';

const QUERIES_AT_ONCE = 16;
/** A query that takes longer gives up its place, so that it can't keep others from being sent. */
const SLOW_AFTER = SECOND / 2;
/** How many queries may wait for as long as it takes. Each holds a socket. */
const PATIENT_QUERIES = 48;
export const MAX_OPEN_QUERIES = QUERIES_AT_ONCE + PATIENT_QUERIES;
/** A timer may fire a little before its time. */
const TIMER_SLACK = 20;

const NOT_SENT: Sample = {
  missing: 'Pacer ran out of time before it sent this query, which waited behind slow ones',
};
const NOT_SENT_AGAIN: Sample = {
  missing: `no answer in ${SLOW_AFTER / SECOND} s, and Pacer could not wait longer with so many slow queries open`,
};

/**
 * Sends each distinct query, however many apps share it, and returns each app's answer.
 * `ask` never rejects.
 */
export async function askOncePerQuery(
  queries: readonly string[],
  { clock, deadline }: { clock: Clock; deadline: number },
  ask: (query: string, deadline: number) => Promise<Sample>,
): Promise<Sample[][]> {
  const patiently = pLimit(PATIENT_QUERIES);
  const answers = new Map<string, Sample | Promise<Sample>>();
  const askInTime = (query: string, ifLate: Sample): Sample | Promise<Sample> =>
    clock.now() < deadline - TIMER_SLACK ? ask(query, deadline) : ifLate;

  async function send(query: string): Promise<void> {
    if (patiently.activeCount + patiently.pendingCount < PATIENT_QUERIES) {
      const answer = patiently(askInTime, query, NOT_SENT);
      answers.set(query, answer);
      return untilSlow(answer, clock);
    }
    if (clock.now() >= deadline - TIMER_SLACK) return;
    // No more sockets may stay open, so this query gets a short try, and then waits for its turn.
    const giveUpAt = Math.min(deadline, clock.now() + SLOW_AFTER);
    const sample = await ask(query, giveUpAt);
    const wasCutShort = !hasValue(sample) && clock.now() >= giveUpAt - TIMER_SLACK;
    answers.set(query, wasCutShort ? patiently(askInTime, query, NOT_SENT_AGAIN) : sample);
  }

  // The order differs from pass to pass, so that the same apps are not always the last.
  const shuffled = [...new Set(queries)]
    .map((query) => ({ query, rank: hashOf(`${deadline} ${query}`) }))
    .sort((a, b) => a.rank - b.rank);
  await mapAtOnce(shuffled, QUERIES_AT_ONCE, ({ query }) => send(query));
  return Promise.all(queries.map(async (query) => [(await answers.get(query)) ?? NOT_SENT]));
}

/** The same for apps that have several queries each. Their answers come in the queries' order. */
export async function askForEachApp(
  queriesOfApps: readonly (readonly string[])[],
  context: { clock: Clock; deadline: number },
  ask: (query: string, deadline: number) => Promise<Sample>,
): Promise<Sample[][]> {
  const answers = (await askOncePerQuery(queriesOfApps.flat(), context, ask)).flat();
  let next = 0;
  return queriesOfApps.map((queries) => queries.map(() => answers[next++] ?? NOT_SENT));
}

function untilSlow(answer: Promise<unknown>, clock: Clock): Promise<void> {
  return new Promise((resolve) => {
    const cancelTimer = clock.after(SLOW_AFTER, resolve);
    void answer.then(cancelTimer).then(resolve);
  });
}
