import { messageOf } from '../../base/errors.js';
import type { Editing } from '../../operate/session.js';
import { complain, print } from '../output.js';
import { refuseFile } from './apply.js';
import { logLine, settingsLines } from './serve-text.js';
import { withRoom } from './set.js';

/** The file of `serve --settings`. Its readings take turns, so that the latest one wins. */
export class FollowedFile {
  private context?: Editing;
  private readings: Promise<unknown> = Promise.resolve();

  constructor(private readonly path: string) {}

  /** Throws for a faulty file only if there are no earlier settings from it to go on with. */
  async start(context: Editing): Promise<void> {
    this.context = context;
    const first = this.read(context).catch(async (error) => {
      const { hasLastGoodFile } = await import('../../operate/edit/follow-file.js');
      if ((await isStoreError(error)) || !(await hasLastGoodFile(context))) throw error;
      await complainAndGoOn(error);
    });
    this.readings = first.catch(() => {});
    await first;
  }

  /** Before `start` this does nothing, since the file is about to be read anyway. */
  reload(): void {
    const { context } = this;
    if (!context) return;
    this.readings = this.readings
      .then(() => this.read(context))
      .then(() => print(logLine(`Reloaded ${this.path}.`)), complainAndGoOn);
  }

  /** Waits for the readings that have been asked for, so that the store can be closed. */
  async stop(): Promise<void> {
    this.context = undefined;
    await this.readings;
  }

  private async read(context: Editing): Promise<void> {
    const { loadSettingsFile } = await import('../../operate/edit/apply.js');
    const { followFile } = await import('../../operate/edit/follow-file.js');
    const { scopes, faults } = await loadSettingsFile(this.path);
    if (faults.length > 0) refuseFile(this.path, faults);
    const result = await followFile(withRoom(context), scopes);
    if ('faults' in result) refuseFile(this.path, result.faults);
    for (const line of settingsLines(result)) print(logLine(line));
    for (const warning of result.warnings) complain(warning);
  }
}

/** The import is late, so that other commands start without the store's code. */
const isStoreError = async (error: unknown): Promise<boolean> =>
  error instanceof (await import('../../store/store.js')).StoreError;

async function complainAndGoOn(error: unknown): Promise<void> {
  const outcome = (await isStoreError(error))
    ? 'The file may be applied only in part: send SIGHUP again'
    : 'The last good settings stay';
  complain(`${messageOf(error)}. ${outcome}`);
}
