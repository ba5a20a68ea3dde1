import { basename } from 'node:path';
import type { Command } from '@commander-js/extra-typings';
import { HOUR } from '../../base/clock.js';
import { writeUserFile } from '../../base/files.js';
import { amount, BadValue, duration, oneOf } from '../../base/values.js';
import type { Setup } from '../../replay/setup.js';
import { define, JSON_FLAG, parsedBy } from '../define.js';
import type { Shell } from '../shell.js';

const capacity = parsedBy((text) => {
  if (amount(text) === 0) throw new BadValue('write a number above 0');
  return amount(text);
});

const startupTime = parsedBy((text) => {
  if (duration(text) > 2 * HOUR) throw new BadValue('write a duration of at most 2h');
  return duration(text);
});

const decimalMark = parsedBy((text) => (oneOf('point', 'comma')(text) === 'point' ? '.' : ','));

/**
 * Adds the flags that `replay` and `tune` share: how to model the app, and how to read the trace.
 */
export const withTraceFlags = <Args extends unknown[]>(command: Command<Args>) =>
  command
    .option('--capacity <load>', 'what one instance serves at 100%; default 1', capacity)
    .option('--startup <duration>', 'from an order until it serves; default 3m', startupTime)
    .option('--skip <duration>', 'run but do not score the start; default 2d', parsedBy(duration))
    .option('--column <name>', "the load's column, by name or number")
    .option('--series <name>', 'one of several series, by name, label or number')
    .option(
      '--dates <order>',
      'dmy or mdy, where the file leaves it open',
      parsedBy(oneOf('dmy', 'mdy')),
    )
    .option('--decimal <mark>', 'point or comma, where the file leaves it open', decimalMark);

export function addReplay(program: Command, shell: Shell): void {
  withTraceFlags(
    define(program, 'replay <trace> [key=value...]', 'try settings on recorded load', [
      'pacer history /shop/web --csv > web.csv; pacer replay web.csv cpu=70%',
      'pacer replay requests.csv policy=predictive --capacity 250 --html out.html',
    ]),
  )
    .option(...JSON_FLAG)
    .option('--html <file>', 'write a page with the chart and the scores')
    .action(async (path, pairs, flags) => {
      const { prepareReplay } = await import('../../replay/setup.js');
      const { scoresOf } = await import('../../replay/model.js');
      const { replayTrace } = await import('../../replay/course.js');
      const { renderReplay } = await import('./replay-text.js');
      const setup = await prepareReplay(path, pairs, flags);
      for (const line of setup.notes) shell.note(line);
      if (flags.html) await writeReplayPage(shell, flags.html, path, setup);

      const run = replayTrace(setup);
      const collapses = run.collapses.length > 0 ? run.collapses : undefined;
      if (flags.json)
        shell.print(JSON.stringify({ ...scoresOf(run), ordered: run.ordered, collapses }));
      else shell.print(renderReplay(setup, run, shell.screen()));
    });
}

export async function writeReplayPage(
  shell: Shell,
  pagePath: string,
  tracePath: string,
  setup: Setup,
): Promise<void> {
  const { renderPage } = await import('../../web/page.js');
  const { replayPage } = await import('../../web/replay-page.js');
  const page = renderPage(replayPage(`Replay of ${basename(tracePath)}`, setup));
  await writeUserFile(pagePath, page, tracePath);
  shell.note(`Wrote ${pagePath}`);
}
