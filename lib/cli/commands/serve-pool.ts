import { describeCaught } from '../../base/errors.js';
import type { CollectContext } from '../../collect/context.js';
import { openGroups } from '../../pool/open-groups.js';
import type { Shell } from '../shell.js';
import { log } from './serve-text.js';

/** The pool of `serve --run`. No pass waits for it, or fails with it. */
export class PoolBesidePasses {
  private readonly groups = openGroups();
  private running?: Promise<void>;

  constructor(
    private readonly shell: Shell,
    private readonly context: CollectContext,
  ) {}

  /** Does nothing if no groups are named, or the last run is still under way. */
  start(): void {
    if (this.context.config.agentGroups.length === 0) return;
    this.running ??= this.run()
      .catch((error) => this.shell.complain(`the pool failed: ${describeCaught(error)}`))
      .finally(() => {
        this.running = undefined;
      });
  }

  /** Waits for the run that is under way, so that the store can be closed. */
  async finish(): Promise<void> {
    await this.running;
  }

  private async run(): Promise<void> {
    const { noteLostNews, runPool } = await import('../../pool/pool.js');
    const { notify } = await import('../../collect/webhook.js');
    const { report, notifications, lines } = await runPool(this.context, this.groups);
    for (const line of lines) log(this.shell, line);
    const { failure, lost } = await notify(this.context, notifications, report.at);
    await noteLostNews(this.context, lost);
    if (failure) this.shell.complain(failure);
  }
}
