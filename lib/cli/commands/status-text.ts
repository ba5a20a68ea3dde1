import { SECOND } from '../../base/clock.js';
import { clockTime, dateTime, timeSpan } from '../../base/format.js';
import { plural, printable } from '../../base/text.js';
import { SHADOW_NOTICE } from '../../decision/report.js';
import { pauseSentence, type Status, type StoreStatus } from '../../operate/look/status.js';
import {
  type Cell,
  paint,
  paragraph,
  renderBriefTable,
  renderTable,
  type Screen,
} from '../table.js';
import { APP_COLUMNS, appRow, HOW_TO_MANAGE } from './run-text.js';
import { renderPool } from './status-pool-text.js';

export function whenAndAgo(iso: string, now: number): string {
  const at = Date.parse(iso);
  const ago = Math.floor((now - at) / SECOND) * SECOND;
  return `${dateTime(at)} UTC (${timeSpan(ago)} ago)`;
}

function describeLastPass({ lastPassAt, overdue }: StoreStatus, now: number): string {
  if (!lastPassAt) {
    return "No pass has run on this store. For a deployed Pacer, pass --stage, or set PACER_TABLE to its stack's table.";
  }
  const warning = overdue ? ' That is overdue: nothing is being scaled from this store.' : '';
  return `Last pass: ${whenAndAgo(lastPassAt, now)}.${warning}`;
}

/** Says which store this is, and whether anything is using it. */
export function renderStore(status: StoreStatus, now: number, screen: Screen): string {
  const colour = status.overdue || !status.lastPassAt ? 'yellow' : undefined;
  return [
    paragraph(`Store: ${status.store}`, screen),
    paint(screen, colour, paragraph(describeLastPass(status, now), screen)),
    ...(status.shadow ? [paint(screen, 'yellow', paragraph(SHADOW_NOTICE, screen))] : []),
  ].join('\n');
}

const MOST_NAMED = 5;

function firstFew(names: readonly string[]): string {
  const more = names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : '';
  return printable(names.slice(0, MOST_NAMED).join(', ') + more);
}

function noticesOfLeave({ leaving, left }: Status): string[] {
  const notices: string[] = [];
  if (leaving.length > 0) {
    const names = leaving.map(
      ({ id, instances, baseline }) => `${id} (at ${instances}, baseline ${baseline ?? 'unknown'})`,
    );
    const reasons = [...new Set(leaving.flatMap(({ reason }) => reason ?? []))];
    const why = reasons.length > 0 ? ` Why: ${firstFew(reasons)}` : '';
    notices.push(`${plural(leaving.length, 'app')} leaving: ${firstFew(names)}.${why}`);
  }
  if (left.length > 0) {
    notices.push(
      `${plural(left.length, 'app')} handed back: ${firstFew(left)}. "pacer leave APP --undo" manages one again.`,
    );
  }
  return notices;
}

const STEPS: Record<Status['drains'][number]['step'], string> = {
  asked: 'is to be drained',
  moving: 'is being drained',
  empty: 'is drained and empty',
  undoing: 'is being undrained',
  gone: 'has a drain',
};

const noticeOfDrain = ({ hostname, by, step, why, stalled }: Status['drains'][number]): string =>
  printable(
    `${stalled ? `Stalled ${MARK} ` : ''}${hostname} ${STEPS[step]}${by === 'pool' ? ', for the pool' : ''}${why ? ` (${why})` : ''}.`,
  );

/** A sentence for each thing that keeps apps from being scaled. */
function noticesOf({ failure, outageUntil, pauses }: Status, now: number): string[] {
  const notices: string[] = [];
  if (failure) {
    notices.push(`The pass of ${whenAndAgo(failure.at, now)} failed: ${printable(failure.error)}`);
  }
  if (outageUntil) {
    const until = clockTime(Date.parse(outageUntil));
    notices.push(
      `Outage: no app scales in until ${until}, except to its max or a scheduled ceiling. "pacer resume" ends that early.`,
    );
  }
  return [...notices, ...pauses.map(pauseSentence)];
}

const MARK = '!';
const [SIGNALS_COLUMN, ACTION_COLUMN] = [
  APP_COLUMNS.indexOf('NOW/TARGET'),
  APP_COLUMNS.indexOf('ACTION'),
];

type AppStatus = Status['apps'][number];

/** Colour is lost in a pipe and on some eyes, so trouble has a mark too. */
const troubledRow = (app: AppStatus): Cell[] =>
  appRow(app)
    .with(0, { text: app.id, colour: 'red' })
    .with(ACTION_COLUMN, { text: `${app.outcome} ${MARK}`, colour: 'red' });

/** Trouble is told in full. Any other app gets one line, however narrow the screen. */
function renderApps(troubled: AppStatus[], quiet: AppStatus[], screen: Screen): string[] {
  const troubledRows = troubled.map(troubledRow);
  const quietRows = quiet.map(appRow);
  if (screen.width === undefined) {
    const rows = [...troubledRows, ...quietRows];
    return rows.length > 0 ? [renderTable(APP_COLUMNS, rows, screen)] : [];
  }
  return [
    ...(troubled.length > 0 ? [renderTable(APP_COLUMNS, troubledRows, screen)] : []),
    ...(quiet.length > 0 ? [renderBriefTable(APP_COLUMNS, quietRows, screen, SIGNALS_COLUMN)] : []),
  ];
}

export function renderStatus(
  status: Status,
  now: number,
  screen: Screen,
  onlyTrouble = false,
): string {
  const { apps, lastPassAt } = status;
  const drains = status.drains.filter(({ stalled }) => stalled || !onlyTrouble);
  const notices = [
    ...noticesOf(status, now),
    ...noticesOfLeave(status),
    ...drains.map(noticeOfDrain),
  ];
  const store = [
    renderStore(status, now, screen),
    ...notices.map((notice) => paint(screen, 'yellow', paragraph(notice, screen))),
  ].join('\n');
  const pool = status.pool ? renderPool(status.pool, screen, onlyTrouble) : [];
  const head = [store, ...pool].join('\n\n');
  if (apps.length === 0)
    return lastPassAt && status.left.length === 0 ? `${head}\n\n${HOW_TO_MANAGE}` : head;

  const troubled = apps.filter(({ troubles }) => troubles.length > 0);
  const quiet = onlyTrouble ? [] : apps.filter(({ troubles }) => troubles.length === 0);

  const more = screen.width === undefined ? '' : ' "pacer explain APP" says more.';
  return [
    head,
    ...renderApps(troubled, quiet, screen),
    paragraph(`${plural(apps.length, 'app')}, ${troubled.length} in trouble.${more}`, screen),
  ].join('\n\n');
}
