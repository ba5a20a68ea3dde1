import { bytes, decimal } from '../base/format.js';
import { MIB } from '../base/limits.js';
import { byText, sum } from '../base/lists.js';
import { plural } from '../base/text.js';
import { allHandedBack } from '../decision/report.js';
import type { Fleet, FleetApp } from '../operate/look/fleet.js';
import { savingOf, type Week } from '../operate/look/savings.js';
import { isInTrouble } from '../operate/look/status.js';
import { describeFigure } from '../pool/figure.js';
import { bar, pauseNotices, reservedCpus } from './app-parts.js';
import { appTable, type FleetQuery } from './app-table.js';
import { ago, type Frame, renderFramed } from './frame.js';
import { grouped, type Html, html, type Tile, tiles } from './html.js';
import { savingTiles } from './saving-tiles.js';

export function renderFleetPage(frame: Frame, week: Week, typed: FleetQuery): string {
  const { fleet } = frame;
  // A label may spell a team with capitals, and Pacer keeps it in lower case.
  const team = typed.team?.toLowerCase();
  const query = { ...typed, team };
  const isShown = (app: { team: string }): boolean => !team || app.team === team;
  const apps = fleet.apps.filter(isShown);
  const troubled = apps.filter(isInTrouble).length;
  const heading = team ? `Team ${team}` : 'Fleet';
  const saving = savingTiles(apps, savingOf(week, fleet, isShown));
  const body =
    fleet.apps.length === 0 ? html`<p role="status">${whyEmpty(fleet)}</p>` : appTable(apps, query);
  // "In trouble 0" would be good news, and an empty store or a mistyped team has none.
  const ofApps = apps.length === 0 ? [] : appTiles(apps, troubled);
  return renderFramed(
    troubled > 0 ? `(${troubled}) ${heading}` : heading,
    frame,
    html`<h1>${heading}</h1>
    <div id="summary">
      ${pauseNotices(fleet.pauses)}
      ${tiles([...ofApps, ...roomTiles(fleet), ...saving])}
      ${agentsLine(fleet)}
    </div>
    ${searchForm(fleet, query)}
    <div id="apps">${body}</div>`,
  );
}

/** An empty store is more often the wrong store, or a Pacer that fails, than an empty fleet. */
function whyEmpty({ store, lastPassAt, failure, left, hasDamage }: Fleet): string {
  if (hasDamage) return `The apps' records in ${store} are damaged. "pacer check" says more.`;
  if (failure) return `No app is recorded in ${store}, and passes fail: ${failure.error}`;
  if (!lastPassAt) {
    return `No pass has finished on ${store}. If Pacer runs on another store, name that one with PACER_STATE_DIR, PACER_TABLE or --stage. "pacer serve --run" runs passes here.`;
  }
  return left.length > 0
    ? `${allHandedBack(left.length)} This is ${store}.`
    : `The last pass on ${store} left no managed app. "pacer survey" shows where to start.`;
}

function searchForm({ apps }: Fleet, { q, team, sort, order }: FleetQuery): Html {
  const teams = [...new Set([...apps.map((app) => app.team), ...(team ? [team] : [])])];
  const option = (name: string): Html =>
    html`<option value="${name}" ${name === team && html`selected`}>${name}</option>`;
  return html`<form id="search" role="search">
    <input id="search-text" type="search" name="q" value="${q}" aria-label="Search apps and reasons"
      placeholder="Search apps and reasons (press /)" autocomplete="off">
    ${
      (team || teams.length > 1) &&
      html`<select id="team" name="team" aria-label="Team"><option value="">All teams</option>${teams.sort(byText).map(option)}</select>`
    }
    ${sort && html`<input type="hidden" name="sort" value="${sort}">`}
    ${order && html`<input type="hidden" name="order" value="${order}">`}
  </form>`;
}

const appTiles = (apps: readonly FleetApp[], troubled: number): Tile[] => [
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
    return [
      { name: 'Room', figure: 'Not measured', note: 'No pass has read it from the Mesos master.' },
    ];
  }
  const asOf = room.isCurrent ? 'after the last pass' : `last read ${ago(room.at, now)}`;
  const memory = (megabytes: number): string => bytes(megabytes * MIB);
  const resources = [
    {
      name: 'Cluster CPUs',
      total: room.cpus,
      free: room.freeCpus,
      short: room.shortage.cpus,
      text: decimal,
    },
    {
      name: 'Cluster memory',
      total: room.mem,
      free: room.freeMem,
      short: room.shortage.mem,
      text: memory,
    },
  ];
  return resources.map(({ name, total, free, short, text }) => {
    const isShort = room.isCurrent && short > 0;
    const measured = `${isShort ? `${text(free)} free ` : ''}of ${text(total)}, ${asOf}`;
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
  return html`<p id="agents-needed">${text} <small>Read ${ago(at, now)}.</small> <a href="agents">See the agents</a></p>`;
}
