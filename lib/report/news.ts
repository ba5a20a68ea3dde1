import { whyText } from './app-report.js';
import { troublesOf } from './trouble.js';
import type { AppReport } from './types.js';

const MOST_LINES = 40;

export const OUTAGE_NEWS =
  'Outage: most apps lost half their load at once. No app scales in for 30 minutes; "pacer resume" ends that early.';

/** A line for a scaling, or for a trouble that the pass before did not have. */
export function newsOf(app: AppReport, before: AppReport | undefined): string[] {
  // That is a slip at someone's terminal, not news of the cluster.
  if (app.reasons.some(({ code }) => code === 'not-managed')) return [];
  if (app.outcome === 'scaled') return [`${app.id}: scaled from ${app.from} to ${app.to} (${whyText(app)})`];
  const known = before ? troublesOf(before) : [];
  const fresh = troublesOf(app).filter((trouble) => !known.includes(trouble));
  return fresh.length > 0 ? [`${app.id}: ${fresh.join(', ')} (${whyText(app)})`] : [];
}

/** Escaped and unformatted, so that a label can't mention a channel or forge a link. */
export function slackMessage(
  news: readonly string[],
  sender: string,
): { text: string; mrkdwn: false; unfurl_links: false } {
  const more = news.length > MOST_LINES ? [`...and ${news.length - MOST_LINES} more: see "pacer status"`] : [];
  const text = [sender, ...news.slice(0, MOST_LINES), ...more].join('\n');
  return {
    text: text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;'),
    mrkdwn: false,
    unfurl_links: false,
  };
}
