/**
 * What a page hands to the chart. Every list of values has an entry for each `step` from `start`.
 */
export type Chart = {
  title: string;
  unit: string;
  start: number;
  step: number;
  series: Series[];
  /** The indexes at which the app was overloaded. */
  overloaded?: number[];
  changes?: [index: number, text: string][];
  /** How many steps at the start are not scored. */
  skip?: number;
};

export type Series = {
  name: string;
  /** A filled area, a solid line, the same dotted, a line of another colour, or a grey dashed one. */
  style: 'load' | 'capacity' | 'ordered' | 'shadow' | 'reference';
  /** Null where nothing is known. */
  values: (number | null)[];
};

export const valueText = (value?: number | null): string =>
  value?.toLocaleString('en', { maximumFractionDigits: 2 }) ?? '?';
