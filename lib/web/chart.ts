import { MINUTE } from '../base/clock.js';
import { printable } from '../base/text.js';
import type { Chart } from './browser/chart-data.js';
import { type Html, html, jsonScript } from './html.js';

/** An app's load against its instances. */
export type LoadByMinute = {
  start: number;
  /** For each minute, in instances. Null where nothing is known. */
  load: (number | null)[];
  serving: (number | null)[];
  ordered: (number | null)[];
  overloaded: number[];
  changes: [minute: number, text: string][];
  /** Minutes at the start that are not scored. */
  skip: number;
};

export const loadChart = ({ load, serving, ordered, ...rest }: LoadByMinute): Chart => ({
  ...rest,
  title: 'Load against capacity over time',
  unit: 'instances',
  step: MINUTE,
  series: [
    { name: 'Load', style: 'load', values: load },
    { name: 'Capacity', style: 'capacity', values: serving },
    { name: 'Ordered', style: 'ordered', values: ordered },
  ],
});

/** The chart's place in a page, with its data. browser/chart.ts draws it. */
export function chartFigure(chart: Chart): Html {
  const { title, unit, series, overloaded = [], changes = [] } = chart;
  const data = { ...chart, changes: changes.map(([at, text]) => [at, printable(text)]) };
  return html`<figure class="chart">
    <figcaption>
      ${series.map(({ name, style }) => html`<span class="key ${style}">${name}</span>`)}
      ${overloaded.length > 0 && html`<span class="key overload">Overloaded</span>`}
      <span class="hint">In ${unit}, times in UTC. Point or use the arrow keys for details; drag to zoom.</span>
    </figcaption>
    <div class="plot" tabindex="0" role="img" aria-label="${title}"></div>
    <div role="tooltip" aria-live="polite" hidden></div>
    ${jsonScript(data)}
  </figure>`;
}
