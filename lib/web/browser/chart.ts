/// <reference lib="dom" />
/// <reference lib="dom.iterable" />

import uPlot from 'uplot';
import type { Chart, Series } from './chart-data.js';
import { watchGestures } from './chart-gestures.js';
import { describeStep, stepNear } from './chart-reading.js';
import { morph } from './morph.js';

/** A mark this many pixels from the pointer counts as pointed at. */
const REACH = { mouse: 5, finger: 14 };
const FEWEST_STEPS = 5;
const STEPS_AROUND_OVERLOAD = 120;
const TOOLTIP_GAP = 16;
const AXIS_FONT = '12px system-ui, sans-serif';

/** This is asked at each drawing, so that the chart follows a change between light and dark. */
const colour = (name: string) => (): string =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

const STYLES: Record<Series['style'], uPlot.Series> = {
  load: { stroke: colour('load'), fill: colour('load-fill'), width: 1 },
  capacity: { stroke: colour('capacity'), width: 2 },
  ordered: { stroke: colour('capacity'), width: 1, dash: [2, 3] },
  shadow: { stroke: colour('would'), width: 2 },
  reference: { stroke: colour('faint'), width: 1, dash: [6, 4] },
};

const dataOf = (figure: Element): Chart =>
  JSON.parse(figure.querySelector('script')?.textContent ?? '');

const clamp = (value: number, least: number, most: number): number =>
  Math.max(least, Math.min(most, value));

function widthOfLabels({ ctx }: uPlot, labels: string[] | null): number {
  ctx.save();
  ctx.font = AXIS_FONT;
  const widths = (labels ?? []).map((label) => ctx.measureText(label).width);
  ctx.restore();
  return Math.ceil(Math.max(16, ...widths)) + 12;
}

/** Draws the chart that a `figure.chart` holds the data of. */
export class ChartView {
  private chart: Chart;
  private plot: uPlot;
  private readonly box: HTMLElement;
  private readonly tooltip: HTMLElement;
  private readonly resizing = new ResizeObserver(() => this.redraw());
  private readonly printing = matchMedia('print');
  /** The time that was last read. An index would point elsewhere after an update. */
  private readAt?: number;

  constructor(readonly figure: Element) {
    this.chart = dataOf(figure);
    this.box = figure.querySelector('.plot') as HTMLElement;
    this.tooltip = figure.querySelector('[role=tooltip]') as HTMLElement;
    this.plot = new uPlot(this.options(), this.columns(), this.box);
    this.resizing.observe(this.box);
    // Paper has its own width and colours, and no observer hears of them in time.
    this.printing.onchange = () => this.redraw();

    watchGestures(this.box, {
      point: (x, isTouch) => this.point(x, isTouch),
      leave: () => this.stopReading(),
      pinch: (from, to, factor) => this.zoom(factor, this.timeAt(from), this.timeAt(to)),
    });
    this.box.addEventListener('blur', () => this.stopReading());
    this.box.addEventListener('keydown', (event) => {
      // With these, the keys are the browser's own: back, forward and zoom.
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      if (this.press(event.key)) event.preventDefault();
    });
    figure.addEventListener('click', ({ target }) => {
      const { press, overload } = (target as Element).closest('button')?.dataset ?? {};
      if (press) this.press(press);
      if (overload) this.visit(Number(overload));
    });
  }

  /** Takes all that a newer copy of the figure shows, and keeps zoom, focus and cursor. */
  update(fresh: Element): void {
    const { min, max } = this.view;
    const isZoomed = max - min < this.length * this.chart.step;
    const styles = (): string => this.chart.series.map(({ style }) => style).join();
    const before = styles();
    this.chart = dataOf(fresh);
    for (const part of ['figcaption', '.worst']) {
      const [old, newer] = [this.figure.querySelector(part), fresh.querySelector(part)];
      if (old && newer) morph(old, newer);
    }
    // A new plot would end a drag or a pinch, so the old one stays unless its lines differ.
    if (styles() === before) this.plot.setData(this.columns(), false);
    else {
      this.plot.destroy();
      this.plot = new uPlot(this.options(), this.columns(), this.box);
    }
    if (isZoomed) this.show(min, max);
    else this.showAll();
    if (!this.tooltip.hidden) this.read(this.index);
  }

  redraw(): void {
    this.plot.batch(() => this.plot.setSize(this.size()));
  }

  remove(): void {
    this.resizing.disconnect();
    this.printing.onchange = null;
    this.plot.destroy();
  }

  private get length(): number {
    return this.chart.series[0]?.values.length ?? 0;
  }

  private get view(): { min: number; max: number } {
    const { min, max } = this.plot.scales.x ?? {};
    return { min: min ?? this.timeOf(0), max: max ?? this.timeOf(this.length) };
  }

  /** The step that was last read if that is in view, and else the last one in view. */
  private get index(): number {
    const { min, max } = this.view;
    const { readAt = Infinity } = this;
    return Math.floor(this.stepsTo(readAt >= min && readAt < max ? readAt : max - 1));
  }

  /** The last value is repeated, so that its step is as wide as the others. */
  private columns(): uPlot.AlignedData {
    const times = Array.from({ length: this.length + 1 }, (_, index) => this.timeOf(index));
    return [times, ...this.chart.series.map(({ values }) => [...values, values.at(-1) ?? null])];
  }

  private timeOf(index: number): number {
    return this.chart.start + index * this.chart.step;
  }

  private stepsTo(time: number): number {
    return (time - this.chart.start) / this.chart.step;
  }

  private timeAt(clientX: number): number {
    return this.plot.posToVal(clientX - this.plot.over.getBoundingClientRect().left, 'x');
  }

  private get stepsPerPixel(): number {
    return this.stepsTo(this.plot.posToVal(1, 'x')) - this.stepsTo(this.view.min);
  }

  private size(): { width: number; height: number } {
    return { width: this.box.clientWidth, height: this.box.clientHeight };
  }

  private options(): uPlot.Options {
    const axis: uPlot.Axis = {
      stroke: colour('faint'),
      grid: { stroke: colour('rule'), width: 1 },
      font: AXIS_FONT,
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
      scales: {
        x: { range: (_plot, min, max) => this.within(min, max) },
        y: { range: (_plot, _min, max) => [0, 1.1 * Math.max(1, max)] },
      },
      axes: [
        { ...axis, grid: { show: false }, space: 70 },
        { ...axis, size: widthOfLabels },
      ],
      series: [
        {},
        ...this.chart.series.map(({ style }) => ({
          ...STYLES[style],
          paths: uPlot.paths.stepped?.({ align: 1 }),
          points: { show: false },
        })),
      ],
      hooks: { draw: [(plot) => this.drawMarks(plot)] },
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
      ctx.fillRect(x(index), bbox.top, Math.max(2 * pixel, x(index + 1) - x(index)), 6 * pixel);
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

  /** Moves a view inside the data, and widens one that is too narrow to read. */
  private within(min: number, max: number): [number, number] {
    const { step } = this.chart;
    const width = clamp(
      Math.round(max - min),
      Math.min(FEWEST_STEPS, this.length) * step,
      this.length * step,
    );
    const from = clamp(
      Math.round((min + max - width) / 2),
      this.timeOf(0),
      this.timeOf(this.length) - width,
    );
    return [from, from + width];
  }

  private show(min: number, max: number): void {
    this.plot.batch(() => this.plot.setScale('x', { min, max }));
  }

  private showAll(): void {
    this.show(this.timeOf(0), this.timeOf(this.length));
  }

  /** Magnifies the view around `time`, which ends up where `place` was. */
  private zoom(factor: number, time: number, place = time): void {
    const { min, max } = this.view;
    const allowed = Math.min(factor, (max - min) / (FEWEST_STEPS * this.chart.step));
    this.show(time - (place - min) / allowed, time + (max - place) / allowed);
  }

  private point(clientX: number, isTouch: boolean): void {
    const time = this.timeAt(clientX);
    const reach = isTouch ? REACH.finger : REACH.mouse;
    if (time < this.view.min || time > this.view.max) this.stopReading();
    else this.read(stepNear(this.chart, this.stepsTo(time), this.stepsPerPixel, reach));
  }

  /** Moves the view as far as it must, and reads a step. */
  private goTo(step: number): void {
    const index = clamp(step, 0, this.length - 1);
    const { min, max } = this.view;
    const shift = Math.min(0, this.timeOf(index) - min) + Math.max(0, this.timeOf(index + 1) - max);
    if (shift !== 0) this.show(min + shift, max + shift);
    this.read(index);
  }

  private visit(time: number): void {
    const index = Math.floor(this.stepsTo(time));
    const half = STEPS_AROUND_OVERLOAD / 2;
    this.show(this.timeOf(index - half), this.timeOf(index + half));
    this.box.focus();
    this.goTo(index);
  }

  private read(index: number): void {
    const { plot, tooltip, box } = this;
    this.readAt = this.timeOf(index + 0.5);
    const left = clamp(plot.valToPos(this.readAt, 'x'), 0, plot.over.clientWidth);
    // While a mouse drags, uPlot takes the cursor for the edge of the selection.
    if (plot.select.width === 0 && !box.matches(':hover:active')) plot.setCursor({ left, top: 0 });
    const text = describeStep(this.chart, index, REACH.mouse * this.stepsPerPixel);
    // A screen reader would say the same text again after each update.
    if (tooltip.textContent !== text) tooltip.textContent = text;
    tooltip.hidden = false;

    const pointer = plot.over.offsetLeft + left;
    const width = tooltip.offsetWidth;
    const beside = pointer < box.clientWidth / 2 ? TOOLTIP_GAP : -TOOLTIP_GAP - width;
    tooltip.style.setProperty('--left', `${clamp(pointer + beside, 0, box.clientWidth - width)}px`);
    tooltip.style.setProperty('--top', `${box.offsetTop + 2 * TOOLTIP_GAP}px`);
  }

  private stopReading(): void {
    this.tooltip.hidden = true;
    if (!this.box.matches(':hover:active')) this.plot.setCursor({ left: -10, top: -10 });
  }

  /** Does what a key, or the button that stands for it, asks. Returns whether the key is ours. */
  private press(key: string): boolean {
    const { index } = this;
    const page = Math.ceil((this.view.max - this.view.min) / this.chart.step / 10);
    const changes = (this.chart.changes ?? []).map(([at]) => at);
    const zoomBy = (factor: number) => (): void => {
      this.zoom(factor, this.timeOf(index + 0.5));
      this.goTo(index);
    };
    const actions: Record<string, () => void> = {
      ArrowLeft: () => this.goTo(index - 1),
      ArrowRight: () => this.goTo(index + 1),
      PageUp: () => this.goTo(index - page),
      PageDown: () => this.goTo(index + page),
      ArrowUp: () => this.goTo(changes.findLast((at) => at < index) ?? index),
      ArrowDown: () => this.goTo(changes.find((at) => at > index) ?? index),
      Home: () => this.goTo(0),
      End: () => this.goTo(this.length),
      '+': zoomBy(2),
      '=': zoomBy(2),
      '-': zoomBy(1 / 2),
      Escape: () => {
        this.showAll();
        this.stopReading();
      },
    };
    actions[key]?.();
    return key in actions;
  }
}
