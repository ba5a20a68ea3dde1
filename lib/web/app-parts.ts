// How an app's state looks, on the fleet page and on its own.

import { type SignalReport, whyText } from '../decision/report.js';
import type { Trouble } from '../decision/trouble.js';
import type { Fleet, FleetApp } from '../operate/look/fleet.js';
import { pauseSentence } from '../operate/look/status.js';
import { isPattern } from '../settings/pattern.js';
import { CLUSTER } from '../settings/stored.js';
import { formatValue, shareOfTarget } from '../signals/reading.js';
import { unitOfSignal } from '../signals/registry.js';
import { notice } from './frame.js';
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
const PAUSES_LISTED = 50;

type Mark = { words: string; isBad: boolean };

/** The marks before an app's reasons: each trouble, and whatever sets it apart from other apps. */
export function marksOf({ troubles, settings, paused, isLeaving }: FleetApp): Mark[] {
  const tags = [
    paused && (paused === true ? 'Paused' : `Paused (${paused} only)`),
    isLeaving && 'Leaving',
    settings?.shadow === 'true' && 'Shadow',
  ];
  return [
    ...troubles.map((trouble) => ({ words: TROUBLE_WORDS[trouble], isBad: true })),
    ...tags.flatMap((words) => (words ? { words, isBad: false } : [])),
  ];
}

/** A pause of the whole cluster always shows. Several others fold into one line. */
export function pauseNotices(pauses: Fleet['pauses']): Html[] {
  const narrow = pauses.filter(({ scope }) => scope !== CLUSTER);
  const scopes = [...new Set(narrow.map(({ scope }) => scope))];
  const inFull = (some: Fleet['pauses']): Html[] => some.map((one) => notice(pauseSentence(one)));
  if (scopes.length < 2) return inFull(pauses);
  const unlisted = narrow.length - PAUSES_LISTED;
  return [
    ...inFull(pauses.filter(({ scope }) => scope === CLUSTER)),
    html`<details id="pauses" class="notice">
      <summary>${scopes.length} ${scopes.some(isPattern) ? 'apps or patterns' : 'apps'} are paused</summary>
      ${narrow.slice(0, PAUSES_LISTED).map((pause) => html`<p>${pauseSentence(pause)}</p>`)}
      ${unlisted > 0 && html`<p>"pacer status" lists the other ${unlisted} too.</p>`}
    </details>`,
  ];
}

/** Trouble is marked in words, so that it doesn't rest on colour. */
export const whyWithMarks = (app: FleetApp): Html =>
  html`${marksOf(app).map(({ words, isBad }) => html`<span class="${isBad ? 'mark' : 'tag'}">${words}</span> `)}${whyText(app)}`;

export const appPath = (id: string): string =>
  `apps${id.split('/').map(encodeURIComponent).join('/')}`;

export function countText({ from, to, outcome }: FleetApp): string {
  if (from === to) return String(from);
  return outcome === 'scaled' ? `${from} → ${to}` : `${from} (would be ${to})`;
}

/** Instances that wait for room reserve nothing. */
export const reservedCpus = ({ instances, reserving, reservation }: FleetApp): number =>
  (reserving?.launched ?? instances) * (reservation?.cpus ?? 0);

/** A signal's value for each instance that it was read with, as a multiple of its target, or -1. */
export const timesTarget = (signal: SignalReport, { from }: FleetApp): number =>
  shareOfTarget({ ...signal, unit: unitOfSignal(signal) }, from) ?? -1;

/** An amount is the whole app's, and its target is one instance's, so `value` is one instance's. */
export function signalFigures(
  signal: SignalReport,
  { from }: FleetApp,
): { value: string; target: string; inAll?: string } {
  const unit = unitOfSignal(signal);
  const target = formatValue(unit, signal.target);
  if (signal.value === null) return { value: '?', target };
  const whole = formatValue(unit, signal.value);
  if (unit === 'share' || from === 0) return { value: whole, target };
  const each = signal.value / from;
  return { value: formatValue(unit, each < 10 ? each : Math.round(each)), target, inAll: whole };
}

/** It only repeats the figure beside it, so screen readers skip it. */
export const bar = (share: number, isOver: boolean): Html =>
  html`<progress aria-hidden="true" class="${isOver ? 'over' : ''}" value="${Math.max(0, share).toFixed(2)}"></progress>`;

export const signalBar = (signal: SignalReport, app: FleetApp): Html =>
  bar(timesTarget(signal, app) / FULL_BAR, timesTarget(signal, app) > OVER_TARGET);
