import type { Command } from '@commander-js/extra-typings';
import { SECOND } from '../../base/clock.js';
import { messageOf, UsageError } from '../../base/errors.js';
import { plural, printable, quote } from '../../base/text.js';
import { normalizeId } from '../../cluster/app.js';
import type { Config } from '../../config/config.js';
import type { Sampling, TaskUsage } from '../../operate/look/top.js';
import { withConnection, withQuestions } from '../connect.js';
import { configOf } from '../connection-flags.js';
import { define, JSON_FLAG } from '../define.js';
import { openFullScreen } from '../full-screen.js';
import type { Shell } from '../shell.js';
import { sleepUnless } from '../watch.js';
import type { SortKey } from './top-text.js';
import { describeMissing, renderTop, SORT_KEYS, sortTasks } from './top-text.js';

/** A sample that fails or comes at once is not followed by another any sooner. */
const BETWEEN_DRAWINGS = 3 * SECOND;

export function addTop(program: Command, shell: Shell): void {
  define(program, 'top [app]', "each task's use of CPU, memory and disk", [
    'pacer top',
    'pacer top /shop/web --sort rss --once',
  ])
    .option('--sort <column>', SORT_KEYS.join(', '), 'cpu')
    .option('--once', 'print once, as in a pipe')
    .option(...JSON_FLAG)
    .action(async (app, { sort, once, json }, command) => {
      const config = configOf(shell, command);
      const sortKey = parseSortKey(sort);
      const appId = app === undefined ? undefined : normalizeId(app);

      if (shell.stdout.isTTY && shell.stdin().isTTY && !once && !json) {
        return withSampling(shell, config, appId, (sampling) => showLive(shell, sampling, sortKey));
      }
      const sample = await withQuestions(shell, config, (ask) => ask('top', { app: appId }));
      const tasks = sortTasks(sample, sortKey);
      if (json) return shell.printJson({ tasks });
      shell.print(renderTop(tasks, shell.screen()));
      for (const line of describeMissing(tasks)) shell.note(line);
    });
}

/** `inspect` remembers nothing between calls, so there each sample is a question of its own. */
async function withSampling(
  shell: Shell,
  config: Config,
  app: string | undefined,
  use: (sampling: Sampling) => Promise<void>,
): Promise<void> {
  if (config.stage) {
    return withQuestions(shell, config, async (ask) => {
      const next = (): Promise<TaskUsage[]> => ask('top', { app });
      return use({ first: await next(), next });
    });
  }
  const { startSampling } = await import('../../operate/look/top.js');
  return withConnection(shell, config, async (connection) =>
    use(await startSampling(connection, app)),
  );
}

function parseSortKey(typed: string): SortKey {
  const word = typed.toLowerCase().replace(/^mem(ory)?$/, 'rss');
  const key = SORT_KEYS.find((known) => known === word);
  if (!key) {
    throw new UsageError(`--sort ${quote(typed)} is wrong: write one of ${SORT_KEYS.join(', ')}`);
  }
  return key;
}

/** Fills the terminal, and samples again and again until the user quits. */
async function showLive(
  shell: Shell,
  { first, next }: Sampling,
  firstSortKey: SortKey,
): Promise<void> {
  let tasks = first;
  let sortKey = firstSortKey;
  let fault: string | undefined;

  const view = openFullScreen(
    shell,
    (rows) =>
      [
        `${plural(tasks.length, 'task')} by ${sortKey}.  Left, right: sort.  q: quit.  ?: unknown.`,
        fault ?? describeMissing(tasks)[0] ?? '',
        renderTop(sortTasks(tasks, sortKey).slice(0, rows), shell.screen()),
      ].join('\n'),
    (pressed) => {
      const step = { left: -1, right: 1 }[pressed] ?? 0;
      sortKey = SORT_KEYS.at((SORT_KEYS.indexOf(sortKey) + step) % SORT_KEYS.length) ?? sortKey;
    },
  );

  async function keepSampling(): Promise<void> {
    while (!view.closed.aborted) {
      const pause = sleepUnless(shell, view.closed, BETWEEN_DRAWINGS);
      try {
        tasks = await next();
        fault = undefined;
      } catch (error) {
        fault = printable(`Not refreshed: ${messageOf(error)}`);
      }
      view.draw();
      await pause;
    }
  }
  // Quitting does not wait for a hung agent.
  await Promise.race([keepSampling(), view.whenClosed]);
}
