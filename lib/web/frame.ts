// What every served page has: a header with the last pass, and whatever holds up the whole fleet.

import { SECOND } from '../base/clock.js';
import { clockTime } from '../base/format.js';
import { plural, shorten } from '../base/text.js';
import { SHADOW_NOTICE } from '../decision/report.js';
import type { Fleet } from '../operate/look/fleet.js';
import { ago } from './browser/ago.js';
import { renderDocument } from './document.js';
import { type Html, html } from './html.js';

const MIN_REFRESH = SECOND;
const MAX_REFRESH = 15 * SECOND;
const LONGEST_WHY = 160;
const OVERDUE = 'The last pass is overdue: nothing is being scaled.';

export type Frame = {
  fleet: Fleet;
  /** The way from this page to the fleet page. Links are relative, so a proxy may add a prefix. */
  root: string;
  /** Shown at the top of every page. */
  banner?: string;
};

export { ago };

export const notice = (text: string, kind: 'bad' | 'plain' = 'plain'): Html =>
  html`<p class="notice ${kind}">${text}</p>`;

function fleetNotices({ lastPassAt, shadow, failure, outageUntil, now }: Fleet): Html[] {
  const outageEnd = outageUntil && clockTime(Date.parse(outageUntil));
  return [
    failure && notice(`A pass failed ${ago(Date.parse(failure.at), now)}: ${failure.error}`, 'bad'),
    shadow && notice(SHADOW_NOTICE),
    !lastPassAt && notice('No pass has run on this store yet.'),
    outageEnd &&
      notice(
        `Many apps lost their load at once. Until ${outageEnd}, only max and ceilings lower a count.`,
      ),
  ].filter((part): part is Html => Boolean(part));
}

/** Trouble with agents belongs to no app, so no app's row would show it. */
function agentNotices({ drains, pool, now }: Fleet, root: string): Html[] {
  const [first, ...others] = drains.filter(({ stalled }) => stalled);
  const likeIt = others.length > 0 ? `, like ${plural(others.length, 'other')},` : '';
  const texts = [
    first &&
      `The drain of ${first.hostname}${likeIt} has stalled${first.why ? `: ${shorten(first.why, LONGEST_WHY)}` : ''}.`,
    pool?.overdue && `The pool is overdue: it last ran ${ago(Date.parse(pool.at), now)}.`,
    ...(pool?.troubles ?? []).map(({ text }) => `The pool is in trouble: ${text}`),
  ];
  return texts.flatMap((text) =>
    text
      ? [html`<p class="notice bad">${text} <a href="${root}agents"><u>See the agents</u></a></p>`]
      : [],
  );
}

export function renderFramed(title: string, { fleet, root, banner }: Frame, body: Html): string {
  const { lastPassAt, overdue, now, interval = MAX_REFRESH } = fleet;
  const refresh = Math.max(MIN_REFRESH, Math.min(MAX_REFRESH, interval));
  const at = lastPassAt && Date.parse(lastPassAt);
  const lastPass = at
    ? html`Last pass ${clockTime(at)}, <span data-age="${now - at}">${ago(at, now)}</span>`
    : 'No pass yet';
  // The title and #stale stay in view, however far the reader has scrolled.
  return renderDocument(
    overdue ? `Overdue · ${title}` : title,
    html`<header data-refresh="${refresh}">
      <nav aria-label="Site"><a href="${root}"><b>Pacer</b></a> <a href="${root}">Apps</a> <a href="${root}agents">Agents</a></nav>
      <span id="freshness" class="faint">${lastPass}</span>
    </header>
    <main>
      ${banner && notice(banner)}
      <p id="stale" class="notice bad" ${!overdue && html`hidden`}><b role="alert">${overdue && OVERDUE}</b> ${lastPass}.</p>
      <div id="notices">${fleetNotices(fleet)}${agentNotices(fleet, root)}</div>
      ${body}
    </main>`,
  );
}

/** If the cause may pass, the page looks again by itself. */
export const renderMessage = (title: string, text: string, root: string, retry = false): string =>
  renderDocument(
    title,
    html`<main data-refresh="${retry ? MAX_REFRESH : 0}"><h1>${title}</h1><p id="message">${text}</p><p><a href="${root}">All apps</a></p></main>`,
  );
