// The script of every page. It draws the charts, and keeps a served page up to date.

import { MINUTE, SECOND } from '../../base/clock.js';
import { ago } from './ago.js';
import { ChartView } from './chart.js';
import { morph } from './morph.js';
import { keepingPlace, pointerReleased } from './place.js';
import { searchWhileTyping } from './search.js';

const ANSWER_WITHIN = 20 * SECOND;
const OUT_OF_DATE = 'Out of date · ';

let charts: ChartView[] = [];
let latestRequest = 0;
let receivedAt = Date.now();

function drawNewCharts(): void {
  for (const chart of charts.filter(({ figure }) => !figure.isConnected)) chart.remove();
  charts = [...document.querySelectorAll('figure.chart')].map(
    (figure) => charts.find((chart) => chart.figure === figure) ?? new ChartView(figure),
  );
}

function updateChart(shown: Node, fresh: Node): boolean {
  const chart = charts.find(({ figure }) => figure === shown);
  chart?.update(fresh as Element);
  return chart !== undefined;
}

/** An age goes on from what the server said, so the reader's clock need not agree with its clock. */
function advanceAges(): void {
  for (const age of document.querySelectorAll<HTMLElement>('[data-age]')) {
    const text = ago(receivedAt - Number(age.dataset.age), Date.now());
    if (age.textContent !== text) keepingPlace(() => age.replaceChildren(text));
  }
}

function show(fresh: Document): void {
  document.title = fresh.title;
  morph(document.body, fresh.body, updateChart);
  drawNewCharts();
}

function sayOutOfDate(cause: string): void {
  if (!document.title.startsWith(OUT_OF_DATE)) document.title = OUT_OF_DATE + document.title;
  document.getElementById('stale')?.removeAttribute('hidden');
  const alert = document.querySelector('#stale [role=alert]');
  const text = `This page is out of date: ${cause.replace(/\.$/, '')}.`;
  // A screen reader would read the same words out again.
  if (alert && alert.textContent !== text) alert.textContent = text;
}

async function refresh(): Promise<void> {
  const request = ++latestRequest;
  const answer = await fetch(location.href, { signal: AbortSignal.timeout(ANSWER_WITHIN) })
    .then(async (response) => ({ status: response.status, text: await response.text() }))
    .catch(() => undefined);
  const answeredAt = Date.now();
  await pointerReleased();
  if (request !== latestRequest) return;

  const fresh = new DOMParser().parseFromString(answer?.text ?? '', 'text/html');
  const message = fresh.getElementById('message')?.textContent;
  // What was last known is worth more than an error page, whether that is ours or a proxy's.
  if (fresh.getElementById('freshness') || (message && document.getElementById('message'))) {
    receivedAt = answeredAt;
    keepingPlace(() => show(fresh));
  } else {
    const cause = answer
      ? `another page came, with status ${answer.status}`
      : 'Pacer does not answer';
    keepingPlace(() => sayOutOfDate(message ?? cause));
  }
}

const refreshInterval = (): number =>
  Number(document.querySelector<HTMLElement>('[data-refresh]')?.dataset.refresh);

/**
 * Each refresh waits for the one before, so that a slow server isn't given ever more to do. A tab
 * in the background goes on slowly, since its title is still seen.
 */
async function keepRefreshing(): Promise<void> {
  while (refreshInterval() > 0) {
    await new Promise((resolve) => setTimeout(resolve, refreshInterval()));
    if (document.hidden && Date.now() - receivedAt < MINUTE) continue;
    await refresh().catch((error) => sayOutOfDate(String(error)));
  }
}

drawNewCharts();
matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => {
  for (const chart of charts) chart.redraw();
});

if (refreshInterval() > 0) {
  searchWhileTyping(refresh);
  setInterval(advanceAges, SECOND);
  document.addEventListener('visibilitychange', () => document.hidden || refresh());
  void keepRefreshing();
}
