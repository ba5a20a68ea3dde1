import { MINUTE } from '../base/clock.js';
import { printable } from '../base/text.js';
import type { AppReport } from '../decision/report.js';
import { whyText } from '../decision/report.js';
import { type PastTroubles, TROUBLES, type Trouble, troublesOf } from '../decision/trouble.js';

const MAX_LINES = 40;
/** A load that hovers at its target would otherwise cause a notification every other minute. */
export const REPEAT_AFTER = 15 * MINUTE;

export const OUTAGE_NOTIFICATION =
  'Outage: many apps lost most of their usual load. For 30 minutes only max and scheduled ceilings lower a count; "pacer resume" ends that early.';

export const RECOVERY_NOTIFICATION = 'Passes work again.';

type EarlierPass = { at: number; report: AppReport; pastTroubles?: PastTroubles };

/** Wrong settings don't come and go by themselves, so they are notified each time. */
export function recentTroubles(
  before: EarlierPass | undefined,
  now: number,
): PastTroubles | undefined {
  if (!before) return undefined;
  const latest = troublesOf(before.report).map((trouble) => [trouble, before.at] as const);
  const recent = [...Object.entries(before.pastTroubles ?? {}), ...latest].filter(
    ([trouble, at = 0]) => trouble !== 'wrong-settings' && now - at < REPEAT_AFTER,
  );
  return recent.length > 0 ? Object.fromEntries(recent) : undefined;
}

export const notifiedTroubles = (before: EarlierPass | undefined, now: number): string[] =>
  before ? [...troublesOf(before.report), ...Object.keys(recentTroubles(before, now) ?? {})] : [];

/** An app that was scaled, or has `troubles` that nobody has been told of, or both. */
type News = { app: AppReport; troubles: Trouble[] };

const rankOf = ({ troubles: [gravest] }: News): number =>
  gravest ? TROUBLES.indexOf(gravest) : TROUBLES.length;

/** A message is cut at its end, so trouble comes first, and the gravest at the top. */
export function newsOf(
  apps: readonly AppReport[],
  known: (id: string) => readonly string[],
): News[] {
  return apps
    .map((app) => ({
      app,
      troubles: troublesOf(app).filter((trouble) => !known(app.id).includes(trouble)),
    }))
    .filter(({ app, troubles }) => app.outcome === 'scaled' || troubles.length > 0)
    .sort((a, b) => rankOf(a) - rankOf(b));
}

export function lineFor({ app, troubles }: News): string {
  const scaled = app.outcome === 'scaled' ? [`scaled from ${app.from} to ${app.to}`] : [];
  return `${app.id}: ${[...scaled, ...troubles].join(', ')} (${whyText(app)})`;
}

/** Escaped and unformatted, so that a label can't mention a channel, forge a link or add a line. */
export function slackMessage(
  notifications: readonly string[],
  sender: string,
): { text: string; mrkdwn: false; unfurl_links: false } {
  const more =
    notifications.length > MAX_LINES
      ? [`...and ${notifications.length - MAX_LINES} more: see "pacer status"`]
      : [];
  const text = [sender, ...notifications.slice(0, MAX_LINES), ...more].map(printable).join('\n');
  return {
    text: text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;'),
    mrkdwn: false,
    unfurl_links: false,
  };
}
