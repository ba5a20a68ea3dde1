// Takes each app's move one step further in a pass.

import { isDeepStrictEqual } from 'node:util';
import { describeCaught } from '../base/errors.js';
import type { App } from '../cluster/app.js';
import type { LaunchQueue } from '../cluster/marathon.js';
import { standingAgain, standingOf, waitingForOffers } from '../cluster/standing.js';
import { wordsFor } from '../decision/reason-text.js';
import type { AppState } from '../decision/state.js';
import type { Observation, OwnDeployment } from '../decision/types.js';
import type { OrderContext } from '../orders/context.js';
import { placeMove } from '../orders/move.js';
import type { OrderResult } from '../orders/order-result.js';
import type { Slots } from '../orders/slots.js';
import { MAX_AGE_OF_LOOK } from '../orders/stop-tasks.js';
import { BEAR_ON_A_MOVE } from '../settings/resolve.js';
import type { StoredSettings } from '../settings/stored.js';
import { type Move, writeMove } from '../store/drains.js';
import { changeItem } from '../store/history.js';
import { type MoveInput, type MoveSettings, type MoveStep, planMove, tasksOn } from './moves.js';

/** What the pass knows of an app that it has decided for. */
export type Decided = {
  app: Observation;
  state: AppState;
  /** Set if the app has had an order in this pass, or has one that is not in its record yet. */
  isBusy: boolean;
};

/** An app that has a move under way, or tasks on an agent that is being emptied. */
export type Mover = Pick<
  MoveInput,
  'app' | 'move' | 'surge' | 'leaves' | 'perAgent' | 'whyNoSurge' | 'lacksReply'
> & {
  /** Set while a call whose reply was lost may still land. */
  isUnsettled: boolean;
  decided?: Decided;
};

export type Moving = OrderContext & {
  stored: StoredSettings;
  queue: LaunchQueue;
  disconnected: MoveInput['disconnected'];
  slots: Slots;
  own: ReadonlyMap<string, OwnDeployment>;
  released: ReadonlySet<string>;
  isInShadow: boolean;
  /** Set for a pass that only says what it would do. */
  isTrial: boolean;
};

/** `count` is the app's count without the surge, after the order if that was accepted. */
export type Moved = { id: string; text: string; count: number; result?: OrderResult };

/** An app whose last task a drain has stopped is asleep, and not suspended. */
export const stateAt = (state: AppState, instances: number): AppState => ({
  ...state,
  instances,
  asleep: instances === 0 || undefined,
});

/** It never rejects, so one app stops no other. */
export async function moveApp(moving: Moving, mover: Mover): Promise<Moved> {
  const { app, surge, decided, isUnsettled } = mover;
  const outcome = (text: string): Moved => ({ id: app.id, text, count: app.instances - surge });
  if (decided?.isBusy) return outcome('the move waits for the order that comes first');
  if (isUnsettled) return outcome('the move waits to see whether its last call has landed');
  try {
    const input = await inputFor(moving, mover);
    const step = planMove(input);
    if (moving.isTrial) return outcome(step.order ? `next: ${step.text}` : step.text);
    return { ...outcome(step.text), ...(await carryOut(moving, mover, input, step)) };
  } catch (error) {
    return outcome(`the move waits: ${describeCaught(error)}`);
  }
}

/** An app needs no `max` to be moved, and faults in its other settings must not strand a surge. */
function settingsOf(stored: StoredSettings, app: App, now: number): MoveSettings {
  const entries = stored.entriesOf(app, now).filter(({ key }) => BEAR_ON_A_MOVE.includes(key));
  const max = { key: 'max', text: '1', source: 'default' } as const;
  return stored.resolve(app, now, [...entries, max])?.settings as MoveSettings;
}

async function inputFor(moving: Moving, { decided, ...mover }: Mover): Promise<MoveInput> {
  const { app } = mover;
  const now = moving.clock.now();
  const settings = decided?.app.settings ?? settingsOf(moving.stored, app, now);
  const { idle, leaving, peer } = decided?.app ?? {};
  const isIdleKnown = idle && now - idle.seenAt <= MAX_AGE_OF_LOOK;
  return {
    ...mover,
    standing: standingOf(app, moving.queue),
    disconnected: moving.disconnected,
    settings: { ...settings, shadow: settings.shadow || moving.isInShadow },
    whyNoSurge:
      mover.whyNoSurge ??
      (leaving && 'the app is being handed back') ??
      (peer?.running ? `its blue/green twin ${peer.id} has instances` : undefined),
    idle: isIdleKnown ? idle.tasks.map(({ id }) => id) : idle && [],
    ownDeployment: moving.own.get(app.id),
    wasReleased: moving.released.has(app.id),
    keepsWaitingInstances: (await moving.traits()).keepsWaitingInstances,
    now,
  };
}

async function carryOut(
  moving: Moving,
  mover: Mover,
  input: MoveInput,
  { text, order, givesUp }: MoveStep,
): Promise<Partial<Moved>> {
  const { table, slots, clock, request } = moving;
  const { app, move, surge, standing, leaves, perAgent } = input;
  const at = request.times.startedAt;
  async function store(move: Move): Promise<void> {
    if (!(await writeMove(table, move))) throw new Error('another pass is moving this app');
  }
  if (givesUp && move && move.failedAt === undefined) await store({ ...move, failedAt: at });
  if (!order) return {};
  if (app.deployments.length === 0 && !slots.hasOneForMove()) {
    return { text: 'the move waits for a deployment slot' };
  }
  if (surge === 0 && !perAgent) {
    const agents = [...new Set(tasksOn(app, leaves).map(({ agentId }) => agentId))];
    await store({ id: app.id, since: at, agents, planned: order });
  }

  const count = order.count - order.surge;
  const { state } = mover.decided ?? {};
  const result = await placeMove(
    moving,
    app,
    { since: surge > 0 && move ? move.since : at, surge },
    {
      ...order,
      waits: (order.stops && waitingForOffers(standing) > 0) || undefined,
      ifLanded: perAgent && state ? { state: stateAt(state, count), why: text } : undefined,
      holdsFor(fresh) {
        const now = clock.now();
        const again = planMove({
          ...input,
          app: fresh,
          standing: standingAgain(fresh, standing),
          now,
        });
        return isDeepStrictEqual(again.order, order);
      },
    },
  );
  const isAccepted = result.outcome === 'scaled';
  const failure = result.lacksSlot ?? result.reasons.map(wordsFor).join('; ');
  const told = isAccepted ? text : `the move tried ${text}, but ${failure}`;
  if (isAccepted || result.mayHaveLanded) {
    const scaleOut = order.count > app.instances;
    slots.occupy(app.id, { id: result.deploymentId, scaleOut, standing });
    // The order has gone out, whether or not history takes it. A change of count gets there anyway.
    const changes = perAgent ? [] : [changeItem(app.id, { at, kind: 'moving', text: told })];
    await table.putMany(changes).catch(() => {});
  }
  return { text: told, result, ...(isAccepted && { count }) };
}
