// Takes the steps that the pool has chosen. Each is stored first, and looked at once more.

import { describeCaught } from '../base/errors.js';
import { plural } from '../base/text.js';
import { readCapacity } from '../cluster/capacity.js';
import { endDrain, loadDraining, requestDrain, sealDrain, writeDrain } from '../store/drains.js';
import type { GroupMemory, PoolAction, PoolMemory, PoolReport } from '../store/pool.js';
import type { Context, Table } from '../store/table.js';
import { type Groups, GroupsError } from './groups.js';
import { matchMachines } from './machines.js';
import type { Step } from './situation.js';

export type Run = Context & {
  groups: Groups;
  table: Table;
  /** No call to Mesos or AWS lasts beyond this, which is before the lease runs out. */
  deadline: number;
  /** Stores the change, or throws if this run has lost its lease. */
  remember(change: (memory: PoolMemory) => Partial<PoolMemory>): Promise<void>;
};

type StepOf<Kind> = Step & { kind: Kind };

/** What has changed since the choice, if the step was therefore left out. */
type Changed = Promise<string | undefined>;

function wordsFor(step: Step): { done: string; planned: string } {
  const words = (done: string, planned: string, what: string) => ({
    done: `${done} ${what}`,
    planned: `${planned} ${what}`,
  });
  switch (step.kind) {
    case 'grow':
      return words(
        'Grew',
        'grow',
        `${step.group} from ${step.from} to ${plural(step.to, 'machine')}`,
      );
    case 'drain':
      return words('Began to drain', 'drain', step.agent.hostname);
    case 'undrain':
      return words('Undid', 'undo', `the drain of ${step.agent.hostname}`);
    case 'terminate':
      return words('Ended', 'end', `${step.machine}, the machine of ${step.agent.hostname}`);
  }
}

export function actionOf(step: Step, outcome: 'done' | 'would'): PoolAction {
  const { done, planned } = wordsFor(step);
  const text = `${outcome === 'done' ? done : `Would ${planned}`}: ${step.why}.`;
  return { kind: step.kind, outcome, group: step.group, text };
}

/** Adds the outcome to the report. One step's failure does not stop the next. */
export async function takeStep(run: Run, step: Step, report: PoolReport): Promise<void> {
  const { planned } = wordsFor(step);
  try {
    const changed = await take(run, step);
    if (changed) report.reasons.push({ code: 'changed', text: `Did not ${planned}: ${changed}.` });
    else report.actions.push(actionOf(step, 'done'));
  } catch (error) {
    const doubt = isRefusal(error) ? '' : ' The next run looks whether it happened.';
    const text = `Failed to ${planned}: ${describeCaught(error).replace(/\.$/, '')}.${doubt}`;
    report.actions.push({ kind: step.kind, outcome: 'failed', group: step.group, text });
    report.troubles.push({ code: 'failed', text });
  }
}

const isRefusal = (error: unknown): boolean => error instanceof GroupsError && error.isRefusal;

function take(run: Run, step: Step): Changed {
  switch (step.kind) {
    case 'grow':
      return grow(run, step);
    case 'drain':
      return drain(run, step);
    case 'undrain':
      return undrain(run, step);
    case 'terminate':
      return terminate(run, step);
  }
}

/** AWS takes an absolute number, which would be a fall if someone had raised it meanwhile. */
async function grow(run: Run, { group: name, from, to }: StepOf<'grow'>): Changed {
  const { groups, deadline, clock } = run;
  const [group] = await groups.describe([name], deadline);
  if (group?.desired !== from) return 'its desired capacity has just changed';

  let earlier: GroupMemory['order'];
  const noteOrder = (order: GroupMemory['order']): Promise<void> =>
    run.remember((memory) => {
      earlier = memory.groups.find((one) => one.name === name)?.order;
      const groups = memory.groups.map((one) => (one.name === name ? { ...one, order } : one));
      return { groups, grewAt: clock.now() };
    });
  await noteOrder({ desired: to, at: clock.now() });
  await groups.setDesired(name, to, deadline).catch(async (error) => {
    if (isRefusal(error)) await noteOrder(earlier);
    throw error;
  });
  return undefined;
}

const TAKEN_OVER = 'a person has asked for its drain';

/** Even a write that changes nothing throws if another run has taken the lease. */
const proveLease = (run: Run): Promise<void> => run.remember(() => ({}));

async function drain(run: Run, { agent }: StepOf<'drain'>): Changed {
  await proveLease(run);
  const { by } = await requestDrain(run.table, agent, 'pool');
  return by === 'pool' ? undefined : TAKEN_OVER;
}

async function undrain(run: Run, { agent }: StepOf<'undrain'>): Changed {
  await proveLease(run);
  const known = await endDrain(run.table, agent.id, 'pool');
  return known?.by === 'person' ? TAKEN_OVER : undefined;
}

async function terminate(run: Run, step: StepOf<'terminate'>): Changed {
  const { groups, table, deadline, clock } = run;
  const { agent, machine, group } = step;
  // The seal comes before the look, so that nobody can have the agent reactivated after it.
  if (!(await sealDrain(table, agent.id))) return 'its drain has just been ended or taken over';
  const doubt = await lookAgain(run, step);
  if (doubt) {
    await unseal(table, agent.id);
    return doubt;
  }

  const ending = { machine, agent: agent.id, group, at: clock.now() };
  await run.remember(({ endings }) => ({ endings: [...endings, ending] }));
  await groups.terminate(machine, deadline).catch(async (error) => {
    if (isRefusal(error)) {
      await run.remember(({ endings }) => ({
        endings: endings.filter((one) => one.machine !== machine),
      }));
      await unseal(table, agent.id);
    }
    throw error;
  });
  return undefined;
}

/** The machine stays for now, so a person may have its agent back. */
async function unseal(table: Table, id: string): Promise<void> {
  const drain = (await loadDraining(table)).drains.find((one) => one.id === id);
  if (drain) await writeDrain(table, { ...drain, sealedAt: undefined });
}

/** Asks AWS and Mesos afresh, and gives any doubt that this very machine may be ended. */
async function lookAgain(
  { groups, cluster, clock, deadline }: Run,
  step: StepOf<'terminate'>,
): Changed {
  const described = await groups.describe([step.group], deadline);
  const { agents } = await readCapacity(cluster, deadline);
  const taskCounts = await (await cluster.master(deadline)).taskCounts(deadline);

  const [group] = described;
  const machine = matchMachines(described, agents, clock.now()).find(
    ({ id }) => id === step.machine,
  );
  if (machine?.standing !== 'joined' || machine.agent.id !== step.agent.id || !machine.isAlone) {
    return 'its address is not that of this agent alone';
  }
  const { agent } = machine;
  if (machine.state !== 'InService' || machine.isProtected) {
    return 'it is protected, or not in service';
  }
  if (!group || group.desired <= group.min) return 'its group is at its minimum';
  if (!agent.deactivated) return 'the agent is not deactivated';
  if (agent.holds) return `the agent holds a ${agent.holds}`;
  if (agent.inUse || taskCounts.get(agent.id) !== 0) return 'Mesos does not show the agent empty';
  return undefined;
}
