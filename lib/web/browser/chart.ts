/// <reference lib="dom" />
/// <reference lib="dom.iterable" />

import uPlot from 'uplot';
import type { Chart, Series } from './chart-data.js';

/** A change this many pixels from the pointer is still described. */
const REACH = 5;
const MAX_CHANGES_SHOWN = 2;
const TOOLTIP_GAP = 16;

/** This is asked at each drawing, so that the chart follows a change between light and dark. */
const colour = (name: string) => (): string =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

const STYLES: Record<Series['style'], uPlot.Series> = {
  load: { stroke: colour('load'), fill: colour('load-fill'), width: 1 },
  capacity: { stroke: colour('capacity'), width: 2 },
  ordered: { stroke: colour('capacity'), width: 1, dash: [2, 3] },
  reference: { stroke: colour('faint'), width: 1, dash: [6, 4] },
};

const timeText = (at: number): string => new Date(at).toISOString().slice(0, 16).replace('T', ' ');

const dataOf = (figure: Element): Chart =>
  JSON.parse(figure.querySelector('script')?.textContent ?? '');

/** Draws the chart that a `figure.chart` holds the data of. */
export class ChartView {
  private chart: Chart;
  private readonly box: HTMLElement;
  private readonly tooltip: HTMLElement;
  private plot: uPlot;
  private readonly resizing = new ResizeObserver(() => this.plot.setSize(this.size()));
  /** Where the pointer or the keys last were. */
  private index?: number;

  constructor(readonly figure: Element) {
    this.chart = dataOf(figure);
    this.box = figure.querySelector('.plot') as HTMLElement;
    this.tooltip = figure.querySelector('[role=tooltip]') as HTMLElement;
    this.plot = new uPlot(this.options(), this.columns(), this.box);
    this.resizing.observe(this.box);
    this.box.addEventListener('keydown', (event) => this.onKey(event));
    this.box.addEventListener('blur', () => this.plot.setCursor({ left: -1, top: -1 }));
  }

  /** Takes the data and the caption of a newer copy of the figure, and keeps zoom, focus and cursor. */
  update(fresh: Element): void {
    const { min = 0, max = 0 } = this.plot.scales.x ?? {};
    const isZoomed = min !== this.timeOf(0) || max !== this.timeOf(this.length);
    const { left = -1, top = -1 } = this.plot.cursor;
    this.chart = dataOf(fresh);
    const caption = fresh.querySelector('figcaption');
    if (caption) this.figure.querySelector('figcaption')?.replaceWith(caption.cloneNode(true));
    this.plot.destroy();
    this.plot = new uPlot(this.options(), this.columns(), this.box);
    this.plot.batch(() => isZoomed && this.plot.setScale('x', { min, max }));
    this.plot.setCursor({ left, top });
  }

  /** Whether someone has zoomed in or is reading a value, and so would mind a new drawing. */
  isInUse(): boolean {
    const { min, max } = this.plot.scales.x ?? {};
    return !this.tooltip.hidden || min !== this.timeOf(0) || max !== this.timeOf(this.length);
  }

  redraw(): void {
    this.plot.redraw();
  }

  remove(): void {
    this.resizing.disconnect();
    this.plot.destroy();
  }

  private get length(): number {
    return this.chart.series[0]?.values.length ?? 0;
  }

  /** The last value is repeated, so that its step is as wide as the others. */
  private columns(): uPlot.AlignedData {
    const times = Array.from({ length: this.length + 1 }, (_, index) => this.timeOf(index));
    return [times, ...this.chart.series.map(({ values }) => [...values, values.at(-1) ?? null])];
  }

  private timeOf(index: number): number {
    return this.chart.start + index * this.chart.step;
  }

  private size(): { width: number; height: number } {
    return { width: this.box.clientWidth, height: this.box.clientHeight };
  }

  private options(): uPlot.Options {
    const axis: uPlot.Axis = {
      stroke: colour('faint'),
      grid: { stroke: colour('rule'), width: 1 },
      ticks: { show: false },
    };
    return {
      ...this.size(),
      ms: 1,
      tzDate: (at) => uPlot.tzDate(new Date(at), 'Etc/UTC'),
      // The axis follows the 24-hour clock, as every other time in Pacer does.
      fmtDate: (template) =>
        uPlot.fmtDate(
          template
            .replace(/\{h\}(:\{mm\})?(:\{ss\})?\{aa\}/g, '{HH}:{mm}')
            .replace(/\{M\}\/\{D\}(\/\{YY\})?/g, '{D} {MMM}'),
        ),
      legend: { show: false },
      cursor: { y: false, points: { show: false } },
      scales: { y: { range: (_plot, _min, max) => [0, 1.1 * Math.max(1, max)] } },
      axes: [
        { ...axis, grid: { show: false }, space: 70 },
        { ...axis, size: 48 },
      ],
      series: [
        {},
        ...this.chart.series.map(({ style }) => ({
          ...STYLES[style],
          paths: uPlot.paths.stepped?.({ align: 1 }),
          points: { show: false },
        })),
      ],
      hooks: { draw: [(plot) => this.drawMarks(plot)], setCursor: [(plot) => this.describe(plot)] },
    };
  }

  /** Shades what is not scored, and marks overloads along the top and changes along the bottom. */
  private drawMarks(plot: uPlot): void {
    const { ctx, bbox } = plot;
    const { overloaded = [], changes = [], skip = 0 } = this.chart;
    const x = (index: number): number => plot.valToPos(this.timeOf(index), 'x', true);
    const pixel = devicePixelRatio;
    ctx.save();
    ctx.beginPath();
    ctx.rect(bbox.left, bbox.top, bbox.width, bbox.height);
    ctx.clip();
    ctx.fillStyle = colour('shade')();
    ctx.fillRect(x(0), bbox.top, x(skip) - x(0), bbox.height);
    ctx.fillStyle = colour('bad')();
    for (const index of overloaded) {
      ctx.fillRect(x(index), bbox.top, Math.max(pixel, x(index + 1) - x(index)), 6 * pixel);
    }
    ctx.fillStyle = colour('faint')();
    for (const [index] of changes) {
      ctx.fillRect(x(index), bbox.top + bbox.height - 8 * pixel, pixel, 8 * pixel);
    }
    if (skip > 0) {
      ctx.textAlign = 'left';
      ctx.fillText('not scored', x(0) + 6 * pixel, bbox.top + 16 * pixel);
    }
    ctx.restore();
  }

  private describe(plot: uPlot): void {
    const { left = -1 } = plot.cursor;
    this.tooltip.hidden = left < 0;
    if (left < 0) return;
    const { start, step, series, overloaded = [], changes = [] } = this.chart;
    const stepsTo = (position: number): number => (plot.posToVal(position, 'x') - start) / step;
    const index = Math.min(this.length - 1, Math.floor(stepsTo(left)));
    this.index = index;

    const reach = Math.max(1, stepsTo(REACH) - stepsTo(0));
    const nearest = changes
      .filter(([at]) => Math.abs(at - index) <= reach)
      .sort(([a], [b]) => Math.abs(a - index) - Math.abs(b - index))
      .slice(0, MAX_CHANGES_SHOWN)
      .sort(([a], [b]) => a - b);
    const shown = (value?: number | null): string =>
      value?.toLocaleString('en', { maximumFractionDigits: 2 }) ?? '?';
    this.tooltip.textContent = [
      `${timeText(this.timeOf(index))} UTC${overloaded.includes(index) ? ', overloaded' : ''}`,
      series.map(({ name, values }) => `${name} ${shown(values[index])}`).join(', '),
      ...nearest.map(([at, text]) => `\n${timeText(this.timeOf(at)).slice(11)}  ${text}`),
    ].join('\n');

    const pointer = plot.over.offsetLeft + left;
    const { offsetWidth } = this.tooltip;
    const fitsRight = pointer + TOOLTIP_GAP + offsetWidth <= this.box.clientWidth;
    const position = fitsRight ? pointer + TOOLTIP_GAP : pointer - TOOLTIP_GAP - offsetWidth;
    this.tooltip.style.left = `${Math.max(0, position)}px`;
  }

  /** Left and right move through time, up and down from change to change, and Escape zooms out. */
  private onKey(event: KeyboardEvent): void {
    const from = this.index ?? this.length;
    const stride = Math.ceil(this.length / 200);
    const changes = (this.chart.changes ?? []).map(([at]) => at);
    const targets: Record<string, number | undefined> = {
      ArrowLeft: from - stride,
      ArrowRight: from + stride,
      ArrowUp: changes.findLast((at) => at < from) ?? from,
      ArrowDown: changes.find((at) => at > from) ?? from,
      Home: 0,
      End: this.length,
      Escape: from,
    };
    const target = targets[event.key];
    if (target === undefined) return;
    event.preventDefault();
    const time = this.timeOf(Math.max(0, Math.min(this.length - 1, target)) + 0.5);
    const { min = 0, max = 0 } = this.plot.scales.x ?? {};
    if (event.key === 'Escape' || time < min || time > max) {
      this.plot.batch(() =>
        this.plot.setScale('x', { min: this.timeOf(0), max: this.timeOf(this.length) }),
      );
    }
    const left = event.key === 'Escape' ? -1 : this.plot.valToPos(time, 'x');
    this.plot.setCursor({ left, top: 0 });
  }
}
