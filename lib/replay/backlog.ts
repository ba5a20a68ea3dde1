// A backlog is not a load: it shows what the recorded count left undone. An oversized app has none,
// and a replay would take that for no work.

import type { AppSettings } from '../settings/keys.js';
import { EXTERNAL_SIGNALS, scalesOnQueue, unitOf, uses } from '../signals/registry.js';

const NAME = String.raw`[a-z_:][\w:]*`;
const RATE = new RegExp(
  String.raw`\b(?:i?rate|increase)\s*\(\s*(${NAME})\s*\[\w+\]\s*\)|(${NAME}:(?:sum_)?i?rate\w*)`,
  'gi',
);
const BACKLOG = /(^|[_:])(lag|backlog|depth|pending|waiting)([_:]|$)/i;

/** Whether a PromQL query only adds up rates of counters. Any other may give a backlog. */
export function isSumOfRates(query: string): boolean {
  const rest = query
    .replace(/"(\\.|[^"\\])*"|'(\\.|[^'\\])*'|`[^`]*`|#.*/g, '')
    .replace(
      /\{[^{}]*\}|\b(by|without)\s*\([^()]*\)|\bor\s+(on\s*\(\s*\)\s*)?vector\s*\(\s*0\s*\)/gi,
      ' ',
    )
    .replace(RATE, (whole, counter, rule) => (BACKLOG.test(counter ?? rule) ? whole : '§'))
    .replace(/[*/]\s*[\d.]+|[\d.]+\s*\*|\bsum\b|[()\s]/gi, '');
  return /^§(\+§)*$/.test(rest);
}

/** Why this app's history may hold a backlog in place of a load, if it may. */
export function whyBacklog(settings: AppSettings): string | undefined {
  if (scalesOnQueue(settings))
    return "a queue's length depends on the count, so it can't be replayed";
  const unsure = EXTERNAL_SIGNALS.find(
    (signal) =>
      uses(settings, signal) &&
      unitOf(signal, settings) === 'amount' &&
      !signal.isTraffic &&
      !(signal.name === 'prometheus' && isSumOfRates(settings.prometheus_query ?? '')),
  );
  return (
    unsure &&
    `its ${unsure.name} query is not a sum of rates, so it may be a backlog, which depends on the count`
  );
}
