import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { longestStep, MINUTE, SECOND } from '../base/clock.js';

/** While a pass runs, a page waits this many times as long as the page before it took. */
const WAIT_FACTOR = 10;
const MIN_WAIT = SECOND;

/**
 * Shares the one thread between passes and pages. Reading and rendering a page blocks it, so pages
 * are made one at a time, and give way to a pass.
 */
export class Turns {
  private readonly oneAtATime = pLimit(1);
  /** Aborts when the pass that is under way ends. */
  private passEnd?: AbortController;
  private lastPassBegan?: number;
  private lastPageTook = 0;

  constructor(private readonly interval: number) {}

  /** Runs a pass at once. */
  async pass(run: () => Promise<void>): Promise<void> {
    this.lastPassBegan = performance.now();
    this.passEnd = new AbortController();
    try {
      await run();
    } finally {
      this.passEnd.abort();
      this.passEnd = undefined;
    }
  }

  /** A pass that fails was still tried. In a process that runs no passes, none is stuck. */
  passesAreStuck(): boolean {
    const limit = Math.max(MINUTE, longestStep(this.interval));
    return this.lastPassBegan !== undefined && performance.now() - this.lastPassBegan > limit;
  }

  /** Makes a page in its turn, and says whether it did: its reader may have left by then. */
  page(make: () => Promise<void>, isAbandoned: () => boolean): Promise<boolean> {
    return this.oneAtATime(async () => {
      // This lets a pass that is due begin, health checks be answered, and closed sockets be seen.
      await nextTurn();
      if (!isAbandoned()) await this.giveWay();
      if (isAbandoned()) return false;
      const start = performance.now();
      await make();
      this.lastPageTook = performance.now() - start;
      return true;
    });
  }

  /**
   * The wait has a limit, since a pass can spend most of an interval on a source that hangs, and
   * that is when people need the pages.
   */
  private async giveWay(): Promise<void> {
    if (!this.passEnd) return;
    const wait = Math.max(MIN_WAIT, WAIT_FACTOR * this.lastPageTook);
    await sleep(wait, undefined, { signal: this.passEnd.signal }).catch(() => {});
  }
}
