import { MINUTE, SECOND } from '../base/clock.js';
import { interleave, mapAtOnce } from '../base/lists.js';
import { isReadable } from '../cluster/app.js';
import { type Standing, standingAgain } from '../cluster/standing.js';
import { rankByUrgency } from '../decision/fleet/priority.js';
import type { OwnDeployment } from '../decision/types.js';
import type { AppToOrder, OrderContext } from './context.js';
import { type Motive, mayRelease, type Release, release } from './release.js';

/** Pacer runs only so many deployments at once. Each of them takes a slot. */

const LOOK_EVERY = 2 * SECOND;
const RELEASES_AT_ONCE = 10;
/** An app that has waited this long for a slot is in trouble. */
export const LONGEST_WAIT = 5 * MINUTE;

export const isScaleIn = ({ app, action }: AppToOrder): boolean => action.count < app.instances;

/** Scale-outs and scale-ins take turns, since scale-ins make the room that scale-outs may need. */
export function inSlotOrder(orders: readonly AppToOrder[]): AppToOrder[] {
  const ranked = rankByUrgency(orders);
  const scaleIns = ranked.filter(isScaleIn);
  // Giving way is urgent since another app waits, and stopping tasks since they may not stay idle.
  const isUrgent = ({ allotment, action }: AppToOrder): boolean =>
    allotment?.giveWay !== undefined || action.kind === 'stop-tasks';
  return interleave([
    ranked.filter((order) => !isScaleIn(order)),
    [...scaleIns.filter(isUrgent), ...scaleIns.filter((order) => !isUrgent(order))],
  ]);
}

/** After a lost reply the id is unknown, and the deployment can't be released. */
type Running = { id?: string; scaleOut: boolean; standing: Standing };
type ScaleOut = { appId: string; id: string; standing: Standing };

/** Keeps count of Pacer's running deployments during a pass, and frees slots for orders that wait. */
export class Slots {
  /** By app. */
  readonly releases = new Map<string, Release>();
  private readonly running = new Map<string, Running>();
  private lastLookTook = 0;

  constructor(
    private readonly context: OrderContext,
    own: ReadonlyMap<string, OwnDeployment>,
  ) {
    for (const [appId, { id, scaleOut }] of own) {
      this.occupy(appId, { id, scaleOut, standing: context.request.deploying[appId] as Standing });
    }
  }

  occupy(appId: string, deployment: Running): void {
    this.running.set(appId, deployment);
  }

  /** Moves get only half of the slots, so that an order for load finds one. */
  hasOneForMove(): boolean {
    return this.running.size < Math.ceil(this.context.config.maxDeployments / 2);
  }

  /** Gives the free slots to the orders in turn. */
  allot(queue: readonly AppToOrder[]): { admitted: AppToOrder[]; waiting: AppToOrder[] } {
    // An app in shadow starts no deployment, and a forced order replaces the one that it overrides.
    const needing = queue.filter(
      ({ app, ownDeployment }) => !app.settings.shadow && !ownDeployment,
    );
    const waiting = needing.slice(Math.max(0, this.free()));
    const refused = new Set(waiting);
    return { admitted: queue.filter((order) => !refused.has(order)), waiting };
  }

  /** Pauses, looks at Marathon again, and frees what slots it can. */
  async waitAndFree(
    waiting: readonly AppToOrder[],
  ): Promise<'looked' | 'for-scale-ins' | 'out-of-time'> {
    const { clock, config, request } = this.context;
    // A slow Marathon gets at least as long a rest as it took to answer.
    const pause = Math.max(Math.min(LOOK_EVERY, config.interval / 10), this.lastLookTook);
    if (clock.now() + pause + this.lastLookTook >= request.times.actBy) return 'out-of-time';
    await clock.sleep(pause);

    const startedAt = clock.now();
    const scaleOuts = await this.look().catch(() => []);
    this.lastLookTook = clock.now() - startedAt;

    const released = await this.releaseSome('slot', scaleOuts, waiting.length - this.free());
    if (released > 0 || this.free() > 0) return 'looked';
    // Apps with readiness checks lose most by a release, so they come last.
    const byCost = scaleOuts.toSorted(
      (a, b) => Number(Boolean(a.standing.readiness)) - Number(Boolean(b.standing.readiness)),
    );
    const scaleIns = waiting.filter(isScaleIn).length;
    const forScaleIns = await this.releaseSome('slot-for-scale-in', byCost, scaleIns);
    return forScaleIns > 0 ? 'for-scale-ins' : 'looked';
  }

  private free(): number {
    return this.context.config.maxDeployments - this.running.size;
  }

  /** Returns how many it tried to release. */
  private async releaseSome(motive: Motive, scaleOuts: ScaleOut[], most: number): Promise<number> {
    const chosen: ScaleOut[] = [];
    for (const one of scaleOuts) {
      if (chosen.length < most && (await mayRelease(this.context, motive, one.standing)))
        chosen.push(one);
    }
    await mapAtOnce(chosen, RELEASES_AT_ONCE, async ({ appId, id }) => {
      const result = await release(this.context, id);
      this.releases.set(appId, result);
      if (!result.refused) this.running.delete(appId);
    });
    return chosen.length;
  }

  /** Forgets the deployments that have ended, and returns the scale-outs that this pass may touch. */
  private async look(): Promise<ScaleOut[]> {
    const { cluster, request } = this.context;
    const listed = await cluster.marathon().listApps(request.times.actBy);
    const apps = new Map(listed.map((app) => [app.id, app]));
    return [...this.running].flatMap(([appId, { id, scaleOut, standing }]) => {
      const app = apps.get(appId);
      if (app && !isReadable(app)) return [];
      if (!app?.deployments.some((running) => id === undefined || running === id)) {
        this.running.delete(appId);
        return [];
      }
      const isInScope = request.only?.includes(appId) ?? true;
      const wasRefused = this.releases.has(appId);
      if (!id || !scaleOut || !isInScope || wasRefused) return [];
      return [{ appId, id, standing: standingAgain(app, standing) }];
    });
  }
}
