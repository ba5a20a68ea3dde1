import { printable } from '../../base/text.js';
import { describeCount } from '../../operate/edit/count-text.js';
import type { CountedEdit } from '../../operate/edit/edit-counts.js';
import type { EditResult } from '../../operate/look/status.js';
import { CLUSTER } from '../../settings/stored.js';
import type { Shell } from '../shell.js';
import type { Colour, Screen } from '../table.js';
import { paint, paragraph } from '../table.js';
import { renderStore } from './status-text.js';

/** By the sign that a difference starts with. */
const COLOURS: Record<string, Colour> = { '+': 'green', '-': 'red', '~': 'yellow' };

const UNUSED =
  "Nothing reads this store: no pass is using it. For a deployed Pacer, pass --stage, or set PACER_TABLE to its stack's table.";

const MAX_COUNTS = 20;

function countLines(
  { counts = [], unchecked = [] }: Partial<CountedEdit>,
  screen: Screen,
): string[] {
  const left = counts.length - MAX_COUNTS;
  return [
    ...(counts.length > 0 ? ['Counts'] : []),
    ...counts.slice(0, MAX_COUNTS).map((count) => `  ${printable(describeCount(count))}`),
    ...(left > 0 ? [`  and ${left} more, which --json lists`] : []),
    ...unchecked.map((what) => paragraph(`Not checked: ${what}`, screen)),
  ];
}

function summaryOf({ changes, dryRun, unused }: EditResult): string {
  if (changes.length === 0) return 'Nothing to change.';
  if (dryRun) return 'Dry run: nothing was stored.';
  return unused
    ? 'Stored. It has no effect until "pacer run" or "pacer serve --run" uses this store.'
    : 'Stored. It applies from the next pass.';
}

/**
 * It always names the store, so that nobody takes a change on their laptop for one in production.
 */
function renderEditResult(result: EditResult, now: number, screen: Screen): string {
  const lines = result.changes.flatMap(({ scope, differences }) => [
    scope === CLUSTER ? 'The whole cluster' : printable(scope),
    ...differences.map((line) => `  ${paint(screen, COLOURS[line.charAt(0)], printable(line))}`),
  ]);
  const first = result.unused ? [paint(screen, 'yellow', paragraph(UNUSED, screen))] : [];
  // The first line has said that no pass has run.
  const store =
    result.unused && !result.lastPassAt
      ? paragraph(`Store: ${result.store}`, screen)
      : renderStore(result, now, screen);
  return [...first, ...lines, ...countLines(result, screen), summaryOf(result), store].join('\n');
}

/** The output of `set`, `unset`, `pause`, `resume` and `apply`. */
export function printEditResult(shell: Shell, result: EditResult, json: boolean | undefined): void {
  if (json) shell.printJson(result);
  else shell.print(renderEditResult(result, shell.clock.now(), shell.screen()));
  for (const warning of result.warnings)
    shell.note(paragraph(`Warning: ${warning}`, shell.screen()));
}
