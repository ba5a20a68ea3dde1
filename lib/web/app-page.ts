import { DAY, HOUR } from '../base/clock.js';
import { bytes, dateTime } from '../base/format.js';
import { MIB } from '../base/limits.js';
import { plural } from '../base/text.js';
import type { FleetApp } from '../operate/look/fleet.js';
import { amountText } from '../room/fit-lines.js';
import { matches } from '../settings/pattern.js';
import { CLUSTER } from '../settings/stored.js';
import { withoutDefaults } from '../settings/typed.js';
import { type Change, HISTORY_KEPT, type History, inOneUnit } from '../store/history.js';
import { countText, signalBar, signalFigures, whyWithMarks } from './app-parts.js';
import { chartFigure, loadChart } from './chart.js';
import { type Frame, notice, pauseNotices, renderFramed } from './frame.js';
import { changeLabel, changeText, historyPage } from './history-page.js';
import { type Html, html, type Tile, tiles } from './html.js';

const SPANS = new Map([
  ['1h', HOUR],
  ['6h', 6 * HOUR],
  ['1d', DAY],
  ['7d', 7 * DAY],
  ['30d', HISTORY_KEPT],
]);
const MAX_CHANGES = 300;

/** How far back the page looks, by the `since` in its address. */
export const spanOf = (since = ''): number => SPANS.get(since) ?? DAY;

export function renderAppPage(frame: Frame, id: string, span: number, history: History): string {
  const app = frame.fleet.apps.find((one) => one.id === id);
  const pauses = frame.fleet.pauses.filter(({ scope }) => scope === CLUSTER || matches(scope, id));
  const spanLink = ([name, length]: [string, number]): Html =>
    html`<a href="?since=${name}" ${length === span && html`aria-current="true"`}>${name}</a>`;
  return renderFramed(
    id,
    frame,
    html`<h1>${id}</h1>
    <div id="now" data-live>
      ${pauseNotices(pauses)}
      ${app ? present(app) : notice('The last pass did not manage this app.')}
    </div>
    <h2>Load and instances</h2>
    <nav aria-label="How far back">${[...SPANS].map(spanLink)}</nav>
    <div id="chart" data-live>${chart(id, history)}</div>
    <h2>Changes</h2>
    <div id="changes" data-live>${changeTable(history.changes)}</div>
    <h2>Settings</h2>
    <div id="settings" data-live>${settingsTable(app?.settings)}</div>`,
  );
}

function present(app: FleetApp): Html {
  const { settings, reservation, needed, signals } = app;
  const signalTiles = signals.map((signal): Tile => {
    const { value, target } = signalFigures(signal);
    const note = html`${signalBar(signal)}target ${target}; ${signal.measured} of ${signal.tasks} measured`;
    return { name: signal.name, figure: value, note };
  });
  const each =
    reservation &&
    `${amountText('cpus', reservation.cpus)} and ${bytes(reservation.mem * MIB)} of memory each`;
  const bounds = settings && `min ${settings.min}, max ${settings.max}`;
  return html`<p>${whyWithMarks(app)}</p>${tiles([
    { name: 'Instances', figure: countText(app), note: each },
    { name: 'Needed', figure: String(needed ?? '?'), note: bounds },
    ...signalTiles,
  ])}`;
}

function chart(id: string, { points, changes }: History): Html {
  if (points.length === 0) return html`<p>No pass measured it in this time.</p>`;
  return chartFigure(loadChart(historyPage(id, { points: inOneUnit(points), changes }).chart));
}

function changeTable(changes: readonly Change[]): Html {
  if (changes.length === 0) return html`<p>None in this time.</p>`;
  const row = (change: Change): Html => html`<tr>
    <td class="short faint">${dateTime(change.at).slice(0, 16)}</td>
    <td class="short">${changeLabel(change)}</td>
    <td class="long">${changeText(change)}</td>
  </tr>`;
  const earlier = changes.length - MAX_CHANGES;
  return html`<table class="cards">
      <thead><tr><th scope="col">UTC</th><th scope="col">Change</th><th scope="col">Why</th></tr></thead>
      <tbody>${changes.slice(-MAX_CHANGES).reverse().map(row)}</tbody>
    </table>
    ${earlier > 0 && html`<p class="faint">The chart also has ${plural(earlier, 'earlier change')}.</p>`}`;
}

function settingsTable(settings: Record<string, string> | undefined): Html {
  if (!settings) return html`<p>No pass has recorded them.</p>`;
  const own = withoutDefaults(settings);
  const defaults = Object.entries(settings)
    .filter(([key]) => !(key in own))
    .map(([key, value]) => `${key}=${value}`);
  const rows = Object.entries(own).map(
    ([key, value]) => html`<tr><th scope="row" class="short">${key}</th><td>${value}</td></tr>`,
  );
  return html`<table>${rows}</table><p class="faint">By default: ${defaults.join(', ')}</p>`;
}
