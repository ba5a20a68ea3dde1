import type { HeldCollapse } from '../replay/course.js';
import type { ScoreRow } from '../replay/describe.js';
import {
  COLLAPSE_HEADINGS,
  collapseCells,
  describeCollapses,
  SCORE_HEADINGS,
  scoreCells,
} from '../replay/describe.js';
import { chartFigure, type LoadByMinute, loadChart } from './chart.js';
import { renderDocument } from './document.js';
import { figuresTable, html } from './html.js';

/** What `replay --html` and `history --html` show. */
export type Page = {
  title: string;
  subtitle: string;
  /** The settings that were replayed, as a command takes them. */
  settings?: string;
  warnings?: string[];
  scores: ScoreRow[];
  footnote: string;
  chart: LoadByMinute;
  collapses?: HeldCollapse[];
};

export function renderPage({
  title,
  subtitle,
  settings,
  warnings = [],
  scores,
  footnote,
  chart,
  collapses = [],
}: Page): string {
  const rows = scores.map((score) => [score.name, ...scoreCells(score)]);
  return renderDocument(
    title,
    html`<main>
      <h1>${title}</h1>
      <p class="faint">${subtitle}</p>
      ${settings && html`<p>Settings: <code>${settings}</code></p>`}
      ${warnings.map((warning) => html`<p class="notice">${warning}</p>`)}
      ${figuresTable(['', ...SCORE_HEADINGS], rows)}
      ${chartFigure(loadChart(chart))}
      <p class="faint">${footnote}</p>
      ${collapses.length > 0 && html`<p>${describeCollapses(collapses)}</p>${figuresTable(COLLAPSE_HEADINGS, collapses.map(collapseCells))}`}
    </main>`,
  );
}
