// The pool's choice. It is pure: pool.ts reads the situation, and takes the steps.

import { sum } from '../base/lists.js';
import { plural } from '../base/text.js';
import { Needs, viewOf } from '../room/needs.js';
import { withoutTask } from '../room/resources.js';
import { type Drain, isSealed } from '../store/drains.js';
import type { PoolMemory, PoolNote, PoolReport } from '../store/pool.js';
import { chooseGrowth, demandText } from './choose-growth.js';
import {
  chooseDrains,
  followDrains,
  machineOf,
  NOR_EXPECTED_WITHIN,
  overstaying,
  withPeak,
} from './choose-shrinking.js';
import { expectedCounts } from './expected.js';
import type { Picture } from './picture.js';
import { remember, SHOWS_WITHIN } from './remember.js';
import { firstFew, type Known, type Plan, type Situation, type Step } from './situation.js';

export type Choice = Plan & {
  memory: PoolMemory;
  groups: PoolReport['groups'];
  /** How many machines run, and how many more or fewer would do. */
  machines: number;
  surplus: number;
};

export function choose(situation: Situation, before: PoolMemory): Choice {
  const known = remember(situation, before);
  const { plans, surplus = 0, peaks = known.memory.peaks } = plan(known);
  return {
    steps: plans.flatMap(({ steps = [] }) => steps),
    reasons: plans.flatMap(({ reasons = [] }) => reasons),
    troubles: plans.flatMap(({ troubles = [] }) => troubles),
    memory: { ...known.memory, peaks },
    groups: known.groups.map(({ name, min, max, desired, machines, coming }) => {
      const agents = machines.filter(({ agent }) => agent).length;
      return { name, min, max, desired, agents, coming };
    }),
    machines: sum(known.groups.map(({ machines }) => machines.length)),
    surplus,
  };
}

type Plans = { plans: Partial<Plan>[]; surplus?: number; peaks?: PoolMemory['peaks'] };

const because = (code: string, text: string): Partial<Plan> => ({ reasons: [{ code, text }] });

function plan(known: Known): Plans {
  const { now, memory } = known;
  const ended = new Set(memory.endings.map(({ agent }) => agent));
  const returning = known.picture.capacity.returning.filter((id) => !ended.has(id));
  if (returning.length > 0) {
    const text = `The pool waits for ${plural(returning.length, 'agent')} to come back to the new master.`;
    return { plans: [because('new-master', text)] };
  }

  const hasMachine = ({ id }: Drain): boolean => machineOf(known, id).length > 0;
  // A sealed drain's machine may be on its way out, even if the memory of the call is lost.
  const isEnding = (drain: Drain): boolean =>
    ended.has(drain.id) ||
    (isSealed(drain, now) && (!hasMachine(drain) || now - (drain.sealedAt ?? 0) < SHOWS_WITHIN));
  const own = known.drains.filter((drain) => drain.by === 'pool' && !isEnding(drain));
  // The fullest agent is the first to be taken back, since its drain has the most left to do.
  const draining = own
    .filter(({ step }) => step !== 'undoing')
    .sort((a, b) => (a.tasks ?? 0) - (b.tasks ?? 0));
  const pictureNow = (): Picture =>
    afterDrains(
      known,
      own.filter((drain) => !draining.includes(drain)),
    );

  const undone: Step[] = [];
  let picture = pictureNow();
  const isShort = (): boolean => chooseGrowth(known, picture, NOR_EXPECTED_WITHIN).lacking > 0;
  for (let drain = draining.at(-1); drain && isShort(); drain = draining.at(-1)) {
    draining.pop();
    const group = machineOf(known, drain.id)[0]?.name ?? '';
    const agent = { id: drain.id, hostname: drain.hostname };
    undone.push({
      kind: 'undrain',
      group,
      agent,
      why: 'it is needed again, now or within the hour',
    });
    picture = pictureNow();
  }
  const growth = chooseGrowth(known, picture);

  const plans = [
    { troubles: troublesOf(known), steps: undone },
    growth,
    whyWaiting(known, growth.lacking),
  ];
  if (growth.lacking > 0 || undone.length > 0) {
    const needed = picture.capacity.agents.filter(({ takesTasks }) => takesTasks).length;
    const peaks = withPeak(memory.peaks, now, needed + growth.lacking);
    return { plans: [...plans, followDrains(known, draining)], surplus: -growth.lacking, peaks };
  }
  const unconfirmed = known.drains.filter((drain) => isEnding(drain) && hasMachine(drain));
  if (own.length + unconfirmed.length === 0) {
    const shrinking = chooseDrains(known, picture);
    return { plans: [...plans, shrinking], surplus: shrinking.spare, peaks: shrinking.peaks };
  }
  // The next drains wait for these, whose moving tasks would blur the picture.
  const waits = [
    ...unconfirmed.map(({ hostname }) =>
      because('ending', `AWS does not show yet whether it is ending the machine of ${hostname}.`),
    ),
    ...own
      .filter(({ step }) => step === 'undoing')
      .map(({ hostname }) => because('draining', `The drain of ${hostname} is being undone.`)),
  ];
  return { plans: [...plans, followDrains(known, draining), ...waits], surplus: draining.length };
}

/**
 * The cluster as the drains will leave it. Those that are `undone` give their agents back, and the
 * others' agents are closed even if no pass has come yet.
 */
function afterDrains(
  { picture, drains, surging, memory }: Known,
  undone: readonly Drain[],
): Picture {
  const comesBack = (drain: Drain): boolean =>
    (undone.includes(drain) || drain.step === 'undoing') && drain.deactivatedByPacer;
  const back = new Set(drains.filter(comesBack).map(({ id }) => id));
  const closed = new Set([
    ...drains.filter((d) => !undone.includes(d) && d.step !== 'undoing').map(({ id }) => id),
    ...memory.endings.map(({ agent }) => agent),
  ]);
  const agents = picture.capacity.agents.map((agent) => {
    if (closed.has(agent.id)) return { ...agent, takesTasks: false };
    return back.has(agent.id) && agent.deactivated ? { ...agent, takesTasks: true } : agent;
  });
  const drained = new Set(drains.map(({ id }) => id));
  return afterSurges({ ...picture, capacity: { ...picture.capacity, agents } }, surging, drained);
}

/** Of a task and its successor only one stays, so the other neither asks for room nor holds any. */
function afterSurges(
  picture: Picture,
  surging: readonly string[],
  drained: ReadonlySet<string>,
): Picture {
  const view = viewOf(picture.capacity, picture.now);
  const agents = new Map(picture.capacity.agents.map((agent) => [agent.id, agent]));
  const apps = picture.apps.map((app) => {
    if (!surging.includes(app.id)) return app;
    const { accepts, amounts } = new Needs(app.placement, view);
    for (const task of app.placement.tasks.filter(({ agentId }) => drained.has(agentId))) {
      const agent = agents.get(task.agentId);
      if (agent) agents.set(agent.id, withoutTask(agent, accepts, amounts, task).agent);
    }
    const tasks = app.placement.tasks.filter(({ agentId }) => !drained.has(agentId));
    return { ...app, placement: { ...app.placement, tasks } };
  });
  return { ...picture, capacity: { ...picture.capacity, agents: [...agents.values()] }, apps };
}

/** Says why nothing is ordered, although machines or instances are awaited. */
function whyWaiting({ groups, picture, outlooks, now }: Known, lacking: number): Partial<Plan> {
  const coming = sum(groups.map((group) => group.coming));
  if (coming > 0)
    return because('coming', `The pool waits for ${plural(coming, 'machine')} to join.`);
  const demand = lacking === 0 && demandText(picture, expectedCounts(outlooks, now, 0));
  return demand
    ? because('no-help', `${demand}, but there is room already, or a new agent would not help.`)
    : {};
}

function troublesOf(known: Known): PoolNote[] {
  const troubles: PoolNote[] = [];
  for (const { name, isWeighted, late, machines } of known.groups) {
    if (isWeighted) {
      const text = `${name} gives its instances weights, so its sizes don't count machines. Pacer leaves it alone.`;
      troubles.push({ code: 'weights', text });
      continue;
    }
    if (late) {
      const text = `${name}: ${late}. Pacer orders no more there until that is put right.`;
      troubles.push({ code: 'not-joined', text });
    }
    const strays = machines.filter(({ standing }) => standing === 'lost' || standing === 'unclear');
    if (strays.length > 0) {
      const text = `${name}: no agent, or more than one, has the address of ${firstFew(strays.map(({ id }) => id))}.`;
      troubles.push({ code: 'disagree', text });
    }
  }
  for (const { agent, machine } of overstaying(known)) {
    const text = `Mesos still lists the agent ${agent}, although ${machine} was ended for it.`;
    troubles.push({ code: 'disagree', text });
  }
  return troubles;
}
