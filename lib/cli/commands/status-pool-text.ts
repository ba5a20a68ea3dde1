import { dateAndMinute } from '../../base/format.js';
import { plural, printable } from '../../base/text.js';
import type { PoolStatus } from '../../operate/look/pool.js';
import { paint, paragraph, type Screen } from '../table.js';

const MOST_RECENT = 5;

const MODES: Record<PoolStatus['mode'], string> = {
  shadow: 'Pool, in shadow',
  grow: 'Pool, growing only',
  all: 'Pool',
};

const groupText = ({ name, agents, coming, min, max }: PoolStatus['groups'][number]): string =>
  `${name} has ${plural(agents, 'agent')}${coming > 0 ? ` and ${coming} coming` : ''} (min ${min}, max ${max})`;

export function renderPool(pool: PoolStatus, screen: Screen, onlyTrouble: boolean): string[] {
  const line = (text: string): string => paragraph(printable(text), screen);
  const minute = (at: string): string => `${dateAndMinute(Date.parse(at))} UTC`;
  const troubles = pool.troubles.map(({ text }) => paint(screen, 'red', line(`! ${text}`)));
  if (onlyTrouble && troubles.length === 0) return [];

  const head = line(`${MODES[pool.mode]}: ${pool.groups.map(groupText).join('; ') || 'not read'}.`);
  const overdue = line(`Its last run, at ${minute(pool.at)}, is overdue.`);
  const details = [
    ...pool.actions.filter(({ outcome }) => outcome === 'would').map(({ text }) => text),
    ...pool.reasons.map(({ text }) => text),
    ...pool.recent
      .filter(({ at, outcome }) => at !== pool.at || outcome === 'done')
      .slice(-MOST_RECENT)
      .map(({ at, text }) => `${minute(at)}: ${text}`),
  ];
  const lines = [
    head,
    ...(pool.overdue ? [paint(screen, 'yellow', overdue)] : []),
    ...troubles,
    ...(onlyTrouble ? [] : details.map(line)),
  ];
  return [lines.join('\n')];
}
