import { messageOf } from '../../base/errors.js';
import type { EditingWithRoom } from '../../operate/edit/edit-counts.js';
import type { Shell } from '../shell.js';
import { refuseFiles } from './apply.js';
import { log, settingsLines } from './serve-text.js';

/** The file or folder of `serve --settings`. Its readings take turns, so that the latest one wins. */
export class FollowedFile {
  private context?: EditingWithRoom;
  private readings: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly shell: Shell,
    private readonly path: string,
  ) {}

  /** Throws for a faulty file only if there are no earlier settings from it to go on with. */
  async start(context: EditingWithRoom): Promise<void> {
    this.context = context;
    const first = this.read(context).catch(async (error) => {
      const { hasLastGoodFile } = await import('../../operate/edit/follow-file.js');
      if ((await isStoreError(error)) || !(await hasLastGoodFile(context))) throw error;
      await complainAndGoOn(this.shell, error);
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
      .then(() => log(this.shell, `Reloaded ${this.path}.`))
      .catch((error) => complainAndGoOn(this.shell, error));
  }

  /** Waits for the readings that have been asked for, so that the store can be closed. */
  async stop(): Promise<void> {
    this.context = undefined;
    await this.readings;
  }

  private async read(context: EditingWithRoom): Promise<void> {
    const { loadSettingsFiles } = await import('../../operate/check/read-files.js');
    const { followFile } = await import('../../operate/edit/follow-file.js');
    const { scopes, faults } = await loadSettingsFiles([this.path]);
    if (faults.length > 0) refuseFiles(this.shell, faults);
    const result = await followFile(context, scopes);
    if ('faults' in result) refuseFiles(this.shell, result.faults);
    for (const line of settingsLines(result)) log(this.shell, line);
    for (const warning of result.warnings) this.shell.complain(warning);
  }
}

/** The import is late, so that other commands start without the store's code. */
const isStoreError = async (error: unknown): Promise<boolean> =>
  error instanceof (await import('../../store/store.js')).StoreError;

async function complainAndGoOn(shell: Shell, error: unknown): Promise<void> {
  const outcome = (await isStoreError(error))
    ? 'The file may be applied only in part: send SIGHUP again'
    : 'The last good settings stay';
  shell.complain(`${messageOf(error)}. ${outcome}`);
}
