import { DAY, HOUR } from '../base/clock.js';
import { messageOf } from '../base/errors.js';
import { bytes, dateAndMinute, timeSpan } from '../base/format.js';
import { MIB } from '../base/limits.js';
import { groupBy } from '../base/lists.js';
import { quote } from '../base/text.js';
import { BadValue, clean, duration } from '../base/values.js';
import type { FleetApp } from '../operate/look/fleet.js';
import { type Saving, savingOf, type Week } from '../operate/look/savings.js';
import { amountText } from '../room/fit-lines.js';
import { matches } from '../settings/pattern.js';
import { CLUSTER } from '../settings/stored.js';
import { withoutDefaults } from '../settings/typed.js';
import { SIGNALS } from '../signals/registry.js';
import { type Change, HISTORY_KEPT, inOneUnit } from '../store/history.js';
import { countText, pauseNotices, signalBar, signalFigures, whyWithMarks } from './app-parts.js';
import { chartFigure, loadChart } from './chart.js';
import { type Frame, notice, renderFramed } from './frame.js';
import { changeLabel, changeText, type DrawnHistory, historyChart } from './history-page.js';
import { type Html, html, type Tile, tiles } from './html.js';
import { linkTo, paged } from './paging.js';
import { savingTiles } from './saving-tiles.js';

const SPANS = new Map([
  ['1h', HOUR],
  ['6h', 6 * HOUR],
  ['1d', DAY],
  ['7d', 7 * DAY],
  ['30d', HISTORY_KEPT],
]);
const CHANGES_PER_PAGE = 100;

export type AppQuery = { since?: string; page?: string };

/** How far back the page looks, by the `since` in its address. Throws BadValue. */
export function spanOf(since?: string): number {
  try {
    const span = since ? duration(clean(since)) : DAY;
    if (span === 0) throw new BadValue('write a duration above zero');
    return Math.min(span, HISTORY_KEPT);
  } catch (error) {
    throw new BadValue(`since=${quote(since ?? '')} is wrong: ${messageOf(error)}`);
  }
}

export function renderAppPage(
  frame: Frame,
  id: string,
  { week, ...history }: DrawnHistory & { week: Week },
  { since, page }: AppQuery,
): string {
  const span = spanOf(since);
  const saving = savingOf(week, frame.fleet, (one) => one.id === id);
  const spans = [...SPANS.values()].includes(span)
    ? [...SPANS]
    : [...SPANS, [timeSpan(span), span] as const].sort((a, b) => a[1] - b[1]);
  const app = frame.fleet.apps.find((one) => one.id === id);
  const pauses = frame.fleet.pauses.filter(({ scope }) => scope === CLUSTER || matches(scope, id));
  const spanLink = ([name, length]: readonly [string, number]): Html =>
    html`<a id="since-${name}" href="?since=${name}" ${length === span && html`aria-current="true"`}>${name}</a>`;
  return renderFramed(
    id,
    frame,
    html`<h1>${id}</h1>
    ${app && html`<p id="team" class="faint">Team <a href="${frame.root}${linkTo({ team: app.team })}">${app.team}</a></p>`}
    <div id="now">
      ${pauseNotices(pauses)}
      ${app ? present(app, saving) : notice('The last pass did not manage this app.')}
    </div>
    <h2>Load and instances</h2>
    <nav aria-label="How far back">${spans.map(spanLink)}</nav>
    <div id="chart">${chart(history)}</div>
    <h2>Settings</h2>
    <div id="settings">${settingsTable(app)}</div>
    <h2>Changes</h2>
    <div id="changes">${changeTable(id, history.changes, { since, page })}</div>`,
  );
}

function present(app: FleetApp, saving: Saving | undefined): Html {
  const { settings, reservation, needed, signals } = app;
  const signalTiles = signals.map((signal): Tile => {
    const { value, target, inAll } = signalFigures(signal, app);
    const each = inAll && `for each instance, ${inAll} in all; `;
    const note = html`${signalBar(signal, app)}${each}target ${target}; ${signal.measured} of ${signal.tasks} measured`;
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
    ...savingTiles([app], saving),
  ])}`;
}

function chart({ points, ...rest }: DrawnHistory): Html {
  if (points.length === 0) return html`<p>No pass measured it in this time.</p>`;
  return chartFigure(loadChart(historyChart({ points: inOneUnit(points), ...rest })));
}

/** A change of settings may have been made for a pattern, or for the whole cluster. */
function labelWithScope(change: Change, id: string): string {
  if (change.kind !== 'settings') return changeLabel(change);
  if (change.scope === CLUSTER) return 'Settings for the whole cluster';
  return `Settings for ${change.scope === id ? 'this app' : change.scope}`;
}

function changeTable(id: string, changes: readonly Change[], query: AppQuery): Html {
  if (changes.length === 0) return html`<p>None in this time.</p>`;
  // New changes come at the end, so counting from the start of each moment keeps the ids stable.
  const rows = [...groupBy(changes, ({ at }) => at).values()].flatMap((atOnce) =>
    atOnce.map((change, index) => ({ change, key: `change-${change.at}-${index}` })),
  );
  const row = ({ change, key }: (typeof rows)[number]): Html => html`<tr id="${key}">
    <td class="short faint">${dateAndMinute(change.at)}</td>
    <td class="kind">${labelWithScope(change, id)}</td>
    <td class="long">${changeText(change)}</td>
  </tr>`;
  return paged(
    rows.reverse(),
    { name: 'changes', perPage: CHANGES_PER_PAGE, query },
    (shown) => html`<table id="change-table" class="cards">
      <thead><tr><th scope="col">UTC</th><th scope="col">Change</th><th scope="col">Why</th></tr></thead>
      <tbody>${shown.map(row)}</tbody>
    </table>`,
  );
}

function settingsTable({ settings, sources, signals = [] }: Partial<FleetApp> = {}): Html {
  if (!settings) return html`<p>No pass has recorded them.</p>`;
  const differing = withoutDefaults(settings);
  const isOwn = ([key]: [string, string]): boolean => key in differing || !!sources?.[key];
  const all = Object.entries(settings);
  const row = ([key, value]: [string, string]): Html => html`<tr id="setting-${key}">
    <th scope="row" class="short">${key}</th><td class="kind">${value}</td>
    <td class="long faint">${sources ? (sources[key] ?? 'default') : 'not recorded'}</td>
  </tr>`;
  // A default for a signal that is not in use is only noise.
  const unused = SIGNALS.filter(({ name }) => !signals.some((signal) => signal.name === name));
  const isIdle = (key: string): boolean => unused.some((signal) => key in signal.settings);
  const defaults = all
    .filter((one) => !isOwn(one) && !isIdle(one[0]))
    .map(([key, value]) => `${key}=${value}`);
  return html`<table class="cards">
      <thead><tr><th scope="col">Setting</th><th scope="col">Value in the last pass</th><th scope="col">Source</th></tr></thead>
      <tbody>${all.filter(isOwn).map(row)}</tbody>
    </table>
    <p class="faint">By default: ${defaults.join(', ')}</p>`;
}
