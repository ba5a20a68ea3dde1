// How an app's state looks, on the fleet page and on its own.

import { type SignalReport, whyText } from '../decision/report.js';
import type { Trouble } from '../decision/trouble.js';
import type { FleetApp } from '../operate/look/fleet.js';
import { formatValue } from '../signals/reading.js';
import { unitOfSignal } from '../signals/registry.js';
import { type Html, html } from './html.js';

const TROUBLE_WORDS: Record<Trouble, string> = {
  'wrong-settings': 'Wrong settings',
  failed: 'Failed',
  'cluster-full': 'Cluster full',
  constraint: 'Constraint',
  'waiting-for-slot': 'Waiting for a slot',
  'over-target-at-max': 'Over target at max',
  overloaded: 'Overloaded',
  'below-min': 'Below min',
  'cannot-leave': 'Cannot leave',
  collapsed: 'Load collapsed',
  'no-data': 'No data',
  'blue-green': 'Blue/green',
};

/** A bar is full at this many times the target. */
const FULL_BAR = 1.25;
const OVER_TARGET = 1.1;

/** The marks before an app's reasons: each trouble, and whether it is in shadow. */
export const marksOf = ({ troubles, settings }: FleetApp): { words: string; isBad: boolean }[] => [
  ...troubles.map((trouble) => ({ words: TROUBLE_WORDS[trouble], isBad: true })),
  ...(settings?.shadow === 'true' ? [{ words: 'Shadow', isBad: false }] : []),
];

/** Trouble is marked in words, so that it doesn't rest on colour. */
export const whyWithMarks = (app: FleetApp): Html =>
  html`${marksOf(app).map(({ words, isBad }) => html`<span class="${isBad ? 'mark' : 'tag'}">${words}</span> `)}${whyText(app)}`;

export const appPath = (id: string): string =>
  `apps${id.split('/').map(encodeURIComponent).join('/')}`;

export function countText({ from, to, outcome }: FleetApp): string {
  if (from === to) return String(from);
  return outcome === 'scaled' ? `${from} → ${to}` : `${from} (would be ${to})`;
}

/** A signal's value as a multiple of its target, or -1 if it has none. */
export const timesTarget = ({ value, target }: SignalReport): number =>
  value === null ? -1 : value / target;

export function signalFigures(signal: SignalReport): { value: string; target: string } {
  const text = (figure: number): string => formatValue(unitOfSignal(signal), figure);
  return { value: signal.value === null ? '?' : text(signal.value), target: text(signal.target) };
}

/** It only repeats the figure beside it, so screen readers skip it. */
export const bar = (share: number, isOver: boolean): Html =>
  html`<progress aria-hidden="true" class="${isOver ? 'over' : ''}" value="${Math.max(0, share).toFixed(2)}"></progress>`;

export const signalBar = (signal: SignalReport): Html =>
  bar(timesTarget(signal) / FULL_BAR, timesTarget(signal) > OVER_TARGET);
