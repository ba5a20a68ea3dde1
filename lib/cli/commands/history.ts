import type { Command } from '@commander-js/extra-typings';
import { DAY } from '../../base/clock.js';
import { writeUserFile } from '../../base/files.js';
import { plural, printable } from '../../base/text.js';
import { normalizeId } from '../../cluster/app.js';
import type { History } from '../../store/history.js';
import { withContext } from '../connect.js';
import { configOf } from '../connection-flags.js';
import { define, JSON_FLAG, positiveDuration } from '../define.js';
import type { Shell } from '../shell.js';
import { historyCsv, renderChanges, renderChart } from './history-text.js';

const MAX_CHANGES = 20;

export function addHistory(program: Command, shell: Shell): void {
  define(program, 'history <app>', "an app's load, instances and changes", [
    'pacer history /shop/web --since 7d',
    'pacer history /shop/web --csv > web.csv',
  ])
    .option(
      '--since <duration>',
      'how far back; default 1d for the chart, else 30d',
      positiveDuration,
    )
    .option('--csv', 'a row for each pass')
    .option('--html [file]', 'a page with the chart; with no file, to standard output')
    .option(...JSON_FLAG)
    .action(async (app, { since, csv, html, json }, command) => {
      const config = configOf(shell, command);
      const id = normalizeId(app);
      const { inOneUnit } = await import('../../store/history.js');
      const { readHistory } = await import('../../operate/look/past.js');
      const isExport = csv || json || html;
      const span = since ?? (isExport ? undefined : DAY);
      const history = await withContext(shell, config, 'read', (context) =>
        readHistory(context, id, span),
      );

      const drawn = { ...history, points: inOneUnit(history.points) };
      if (html) {
        if (history.points.length === 0) throw new Error(`no pass has measured ${id} yet`);
        const { historyPage } = await import('../../web/history-page.js');
        const { renderPage } = await import('../../web/page.js');
        const page = renderPage(historyPage(id, drawn));
        if (html === true) return shell.print(page);
        await writeUserFile(html, page);
        shell.note(`Wrote ${html}`);
      }
      if (json) shell.printJson({ id, points: history.points, changes: history.changes });
      else if (csv) shell.print(historyCsv(drawn.points));
      else printHistory(shell, id, drawn, since ? Infinity : MAX_CHANGES);
    });
}

function printHistory(shell: Shell, id: string, { points, changes }: History, most: number): void {
  const chart =
    points.length > 0 ? renderChart(points, shell.screen()) : 'No pass has measured it yet.';
  const parts = [printable(id), chart, renderChanges(changes.slice(-most), shell.screen())];
  if (changes.length > most) {
    parts.push(`--since 1d also lists the ${plural(changes.length - most, 'earlier change')}.`);
  }
  shell.print(parts.join('\n\n'));
}
