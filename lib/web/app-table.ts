// The fleet page's table of apps, as searched, sorted and paged.

import { decimal } from '../base/format.js';
import { byText } from '../base/lists.js';
import { whyText } from '../decision/report.js';
import type { FleetApp } from '../operate/look/fleet.js';
import { isInTrouble } from '../operate/look/status.js';
import {
  appPath,
  countText,
  marksOf,
  reservedCpus,
  signalBar,
  signalFigures,
  timesTarget,
  whyWithMarks,
} from './app-parts.js';
import { type Html, html } from './html.js';
import { linkTo, paged } from './paging.js';

const APPS_PER_PAGE = 200;

/** The page's address holds all of this, so a view can be shared. */
export type FleetQuery = {
  q?: string;
  team?: string;
  sort?: string;
  order?: string;
  page?: string;
};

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
    compare: largestFirst((app) =>
      Math.max(-1, ...app.signals.map((signal) => timesTarget(signal, app))),
    ),
  },
  { name: 'trouble', heading: 'Trouble and why' },
];

/** Apps whose id has every word come first, since a word like `cpu` is in nearly every reason. */
function search(apps: FleetApp[], text = ''): FleetApp[] {
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length === 0) return apps;
  const hasWords = (...parts: string[]): boolean => {
    const searched = parts.join(' ').toLowerCase();
    return words.every((word) => searched.includes(word));
  };
  const byState = (app: FleetApp): boolean =>
    hasWords(
      app.id,
      app.outcome,
      isInTrouble(app) ? 'in trouble' : '',
      ...app.troubles,
      ...marksOf(app).map((mark) => mark.words),
      ...app.reasons.map(({ code }) => code),
      whyText(app),
    );
  return [
    ...apps.filter(({ id }) => hasWords(id)),
    ...apps.filter((app) => !hasWords(app.id) && byState(app)),
  ];
}

export function appTable(
  apps: readonly FleetApp[],
  { q, team, sort, order, page }: FleetQuery,
): Html {
  const sortedBy = COLUMNS.find(({ name }) => name === sort) ?? (COLUMNS.at(-1) as Column);
  const isReversed = order === 'reversed';
  const sorted = sortedBy.compare ? apps.toSorted(sortedBy.compare) : [...apps];
  const found = search(isReversed ? sorted.reverse() : sorted, q);
  if (found.length === 0) return html`<p role="status">No app matches.</p>`;

  const heading = (column: Column): Html => {
    const isSorted = column === sortedBy;
    const direction = isReversed === Boolean(column.startsAscending) ? 'descending' : 'ascending';
    const next = isSorted && !isReversed ? 'reversed' : '';
    const href = linkTo({ q, team, sort: column.name, order: next });
    return html`<th scope="col" aria-sort="${isSorted ? direction : 'none'}"><a id="sort-${column.name}" href="${href}">${column.heading}</a></th>`;
  };
  return paged(
    found,
    { name: 'apps', perPage: APPS_PER_PAGE, query: { q, team, sort, order, page } },
    (shown) => html`<table id="app-table" class="cards">
      <thead><tr>${COLUMNS.map(heading)}</tr></thead>
      <tbody>${shown.map(appRow)}</tbody>
    </table>`,
  );
}

function appRow(app: FleetApp): Html {
  const signals = app.signals.map((signal) => {
    const { value, target, inAll } = signalFigures(signal, app);
    return html`<div>${signal.name} ${value}${inAll && ' each'} <small>/ ${target}</small>${signalBar(signal, app)}</div>`;
  });
  const path = appPath(app.id);
  return html`<tr id="${path}">
    <th scope="row" class="name"><a href="${path}">${app.id}</a></th>
    <td class="short" data-label="Instances">${countText(app)}${app.max !== undefined && html` <small>max ${app.max}</small>`}</td>
    <td class="short" data-label="Needed">${app.needed ?? '?'}</td>
    <td class="short" data-label="CPUs">${app.reservation ? decimal(reservedCpus(app)) : '?'}</td>
    <td class="short">${signals}</td>
    <td class="long">${whyWithMarks(app)}</td>
  </tr>`;
}
