import { bytes, decimal } from '../base/format.js';
import { MIB } from '../base/limits.js';
import { byText, sum } from '../base/lists.js';
import { plural } from '../base/text.js';
import { allHandedBack, whyText } from '../decision/report.js';
import type { Fleet, FleetApp } from '../operate/look/fleet.js';
import { describeFigure } from '../pool/figure.js';
import {
  appPath,
  bar,
  countText,
  marksOf,
  signalBar,
  signalFigures,
  timesTarget,
  whyWithMarks,
} from './app-parts.js';
import { ago, type Frame, pauseNotices, renderFramed } from './frame.js';
import { grouped, type Html, html, type Tile, tiles } from './html.js';

const APPS_PER_PAGE = 200;

/** The page's address holds the search, the column to sort by and the page, so it can be shared. */
export type FleetQuery = { q?: string; sort?: string; order?: string; page?: string };

const reservedCpus = ({ instances, reservation }: FleetApp): number =>
  instances * (reservation?.cpus ?? 0);

const largestFirst =
  (figure: (app: FleetApp) => number) =>
  (a: FleetApp, b: FleetApp): number =>
    figure(b) - figure(a);

type Column = {
  name: string;
  heading: string;
  /** Without one, the apps keep their order, which has trouble first. */
  compare?: (a: FleetApp, b: FleetApp) => number;
  startsAscending?: boolean;
};

const COLUMNS: Column[] = [
  { name: 'app', heading: 'App', compare: (a, b) => byText(a.id, b.id), startsAscending: true },
  { name: 'instances', heading: 'Instances', compare: largestFirst((app) => app.instances) },
  { name: 'needed', heading: 'Needed', compare: largestFirst((app) => app.needed ?? -1) },
  { name: 'cpus', heading: 'CPUs', compare: largestFirst(reservedCpus) },
  {
    name: 'load',
    heading: 'Now / target',
    compare: largestFirst(({ signals }) => Math.max(-1, ...signals.map(timesTarget))),
  },
  { name: 'trouble', heading: 'Trouble and why' },
];

export function renderFleetPage(frame: Frame, query: FleetQuery): string {
  const { fleet } = frame;
  const troubled = fleet.apps.filter(({ troubles }) => troubles.length > 0).length;
  return renderFramed(
    troubled > 0 ? `(${troubled}) Fleet` : 'Fleet',
    frame,
    html`<h1>Fleet</h1>
    <div id="summary" data-live>
      ${pauseNotices(fleet.pauses)}
      ${tiles([...appTiles(fleet, troubled), ...roomTiles(fleet)])}
      ${agentsLine(fleet)}
    </div>
    <form role="search">
      <input type="search" name="q" value="${query.q}" aria-label="Search apps and reasons"
        placeholder="Search apps and reasons (press /)" autocomplete="off">
    </form>
    <div id="apps" data-live>${appTable(fleet, query)}</div>`,
  );
}

const appTiles = ({ apps }: Fleet, troubled: number): Tile[] => [
  {
    name: 'In trouble',
    figure: grouped(troubled),
    note: `of ${plural(apps.length, 'app')}`,
    isBad: troubled > 0,
  },
  {
    name: 'Instances',
    figure: grouped(sum(apps.map(({ instances }) => instances))),
    note: `reserving ${decimal(sum(apps.map(reservedCpus)))} CPUs`,
  },
];

function roomTiles({ room, now }: Fleet): Tile[] {
  if (!room) {
    return [{ name: 'Room', figure: 'Not measured', note: 'It is read when an app is to grow.' }];
  }
  const memory = (megabytes: number): string => bytes(megabytes * MIB);
  const resources = [
    {
      name: 'CPUs',
      total: room.cpus,
      free: room.freeCpus,
      short: room.shortage.cpus,
      text: decimal,
    },
    { name: 'Memory', total: room.mem, free: room.freeMem, short: room.shortage.mem, text: memory },
  ];
  return resources.map(({ name, total, free, short, text }) => {
    const isShort = room.isCurrent && short > 0;
    const measured = `${isShort ? `${text(free)} free ` : ''}of ${text(total)}, read ${ago(room.at, now)}`;
    return {
      name,
      figure: isShort ? `${text(short)} short` : `${text(free)} free`,
      note: html`${bar(1 - free / (total || 1), isShort)}${measured}`,
      isBad: isShort,
    };
  });
}

function agentsLine({ capacity, now }: Fleet): Html | undefined {
  if (!capacity) return undefined;
  const { at, figure, fault } = capacity;
  const text = figure
    ? describeFigure(figure)
    : `How many agents are needed is not known: ${fault}.`;
  return html`<p>${text} <small>Read ${ago(at, now)}.</small></p>`;
}

function search(apps: readonly FleetApp[], text = ''): FleetApp[] {
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length === 0) return [...apps];
  return apps.filter((app) => {
    const codes = app.reasons.map(({ code }) => code);
    const marks = marksOf(app).map((mark) => mark.words);
    const searched = [app.id, app.outcome, ...marks, ...codes, whyText(app)].join(' ');
    return words.every((word) => searched.toLowerCase().includes(word));
  });
}

function appTable({ apps: all, left }: Fleet, query: FleetQuery): Html {
  const sortedBy = COLUMNS.find(({ name }) => name === query.sort) ?? (COLUMNS.at(-1) as Column);
  const isReversed = query.order === 'reversed';
  const found = search(all, query.q);
  if (sortedBy.compare) found.sort(sortedBy.compare);
  if (isReversed) found.reverse();
  if (found.length === 0) {
    const none =
      left.length > 0
        ? allHandedBack(left.length)
        : 'No app is managed yet. "pacer survey" shows where to start.';
    return html`<p role="status">${all.length > 0 ? 'No app matches.' : none}</p>`;
  }

  const link = (changes: FleetQuery): string => {
    const { q, sort, order, page } = { ...query, page: undefined, ...changes };
    const given = Object.entries({ q, sort, order, page }).filter(([, value]) => value);
    return `?${new URLSearchParams(given as [string, string][])}`;
  };
  const heading = (column: Column): Html => {
    const isSorted = column === sortedBy;
    const direction = isReversed === Boolean(column.startsAscending) ? 'descending' : 'ascending';
    const href = link({ sort: column.name, order: isSorted && !isReversed ? 'reversed' : '' });
    return html`<th scope="col" aria-sort="${isSorted ? direction : 'none'}"><a href="${href}" data-key="${column.name}">${column.heading}</a></th>`;
  };

  const pages = Math.ceil(found.length / APPS_PER_PAGE);
  const page = Math.max(1, Math.min(pages, Math.floor(Number(query.page)) || 1));
  const first = (page - 1) * APPS_PER_PAGE;
  const shown = found.slice(first, first + APPS_PER_PAGE);
  const pageLink = (text: string, to: number): Html =>
    html`<a href="${link({ page: String(to) })}" data-key="${text}">${text}</a>`;
  return html`<table class="cards">
      <thead><tr>${COLUMNS.map(heading)}</tr></thead>
      <tbody>${shown.map(appRow)}</tbody>
    </table>
    <nav aria-label="Pages">
      <span class="faint">${grouped(first + 1)} to ${grouped(first + shown.length)} of ${grouped(found.length)}</span>
      ${page > 1 && pageLink('Previous', page - 1)}
      ${page < pages && pageLink('Next', page + 1)}
    </nav>`;
}

function appRow(app: FleetApp): Html {
  const signals = app.signals.map((signal) => {
    const { value, target } = signalFigures(signal);
    return html`<div>${signal.name} ${value} <small>/ ${target}</small>${signalBar(signal)}</div>`;
  });
  return html`<tr>
    <th scope="row" class="name"><a href="${appPath(app.id)}" data-key="${app.id}">${app.id}</a></th>
    <td class="short" data-label="Instances">${countText(app)}${app.max !== undefined && html` <small>max ${app.max}</small>`}</td>
    <td class="short" data-label="Needed">${app.needed ?? '?'}</td>
    <td class="short" data-label="CPUs">${app.reservation ? decimal(reservedCpus(app)) : '?'}</td>
    <td class="short">${signals}</td>
    <td class="long">${whyWithMarks(app)}</td>
  </tr>`;
}
