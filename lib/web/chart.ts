import { MINUTE } from '../base/clock.js';
import { dateAndMinute, timeSpan } from '../base/format.js';
import { sum } from '../base/lists.js';
import { printable } from '../base/text.js';
import { type Chart, valueText } from './browser/chart-data.js';
import { grouped, type Html, html, jsonScript } from './html.js';

const MAX_WORST = 5;

/** An app's load against its instances. */
export type LoadByMinute = {
  start: number;
  /** For each minute, in instances. Null where nothing is known. */
  load: (number | null)[];
  serving: (number | null)[];
  ordered: (number | null)[];
  /** What Pacer would have run, for an app in shadow. */
  wouldRun?: (number | null)[];
  overloaded: number[];
  changes: [minute: number, text: string][];
  /** Minutes at the start that are not scored. */
  skip: number;
};

export const loadChart = ({ load, serving, ordered, wouldRun, ...rest }: LoadByMinute): Chart => ({
  ...rest,
  title: 'Load against capacity over time',
  unit: 'instances',
  step: MINUTE,
  series: [
    { name: 'Load', style: 'load', values: load },
    { name: 'Capacity', style: 'capacity', values: serving },
    { name: 'Ordered', style: 'ordered', values: ordered },
    ...(wouldRun
      ? [{ name: 'Pacer would have run', style: 'shadow', values: wouldRun } as const]
      : []),
  ],
});

/** Each stands for a key, for those who have no keyboard. */
const BUTTONS = [
  ['ArrowLeft', 'Earlier', '←'],
  ['ArrowRight', 'Later', '→'],
  ['+', 'Zoom in', '+'],
  ['-', 'Zoom out', '−'],
  ['Escape', 'Show all', 'All'],
] as const;

/** The scored runs of overloaded steps that left the most load unserved, and then the longest. */
function worstOverloads({ start, step, series, overloaded = [], skip = 0 }: Chart): Html | false {
  const valueAt = (line: number, index: number): number => series[line]?.values[index] ?? 0;
  const excess = (index: number): number => Math.max(0, valueAt(0, index) - valueAt(1, index));
  const runs: number[][] = [];
  for (const index of overloaded.filter((one) => one >= skip)) {
    const run = runs.at(-1);
    if (run?.at(-1) === index - 1) run.push(index);
    else runs.push([index]);
  }
  const worst = runs
    .map((run) => ({ run, unserved: sum(run.map(excess)) }))
    .sort((a, b) => b.unserved - a.unserved || b.run.length - a.run.length)
    .slice(0, MAX_WORST)
    .map(({ run }) => {
      const peak = run.reduce((a, b) => (excess(b) > excess(a) ? b : a));
      const at = start + peak * step;
      return html`<li id="overload-${at}"><button type="button" data-overload="${at}">${dateAndMinute(at)}</button>
        load ${valueText(valueAt(0, peak))}, capacity ${valueText(valueAt(1, peak))}; overloaded for ${timeSpan(run.length * step)}</li>`;
    });
  const heading =
    runs.length > MAX_WORST
      ? `The worst ${MAX_WORST} of ${grouped(runs.length)} overloads`
      : 'Overloads, worst first';
  return worst.length > 0 && html`<p>${heading}</p><ol>${worst}</ol>`;
}

/** The chart's place in a page, with its data. browser/chart.ts draws it. */
export function chartFigure(chart: Chart): Html {
  const { title, unit, series, overloaded = [], changes = [] } = chart;
  const data = { ...chart, changes: changes.map(([at, text]) => [at, printable(text)]) };
  return html`<figure id="chart-figure" class="chart">
    <figcaption>
      ${series.map(({ name, style }) => html`<span class="key ${style}">${name}</span>`)}
      ${overloaded.length > 0 && html`<span class="key overload">Overloaded</span>`}
      <span class="hint">In ${unit}, times in UTC. <span class="on-screen">Point, tap or use the arrow keys for details; drag, pinch or press + to zoom.</span></span>
    </figcaption>
    <div class="plot" tabindex="0" role="img" aria-label="${title}"></div>
    <div class="controls on-screen">${BUTTONS.map(
      ([key, name, face]) =>
        html`<button type="button" data-press="${key}" aria-label="${name}">${face}</button>`,
    )}</div>
    <div role="tooltip" aria-live="polite" hidden></div>
    <div class="worst">${worstOverloads(chart)}</div>
    ${jsonScript(data)}
  </figure>`;
}
