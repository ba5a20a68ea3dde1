import { MINUTE } from '../../base/clock.js';
import { printable } from '../../base/text.js';
import { type AppReport, whyText } from '../../decision/report.js';
import { type PastTroubles, TROUBLES, type Trouble, troublesOf } from '../../decision/trouble.js';

const MAX_LINES = 40;
/** A load that hovers at its target would otherwise cause a notification every other minute. */
export const REPEAT_AFTER = 15 * MINUTE;

export const OUTAGE_NOTIFICATION =
  'Outage: many apps lost most of their usual load. For 30 minutes only max and scheduled ceilings lower a count; "pacer resume" ends that early.';

export const RECOVERY_NOTIFICATION = 'Passes work again.';

type EarlierPass = {
  at: number;
  report: AppReport;
  pastTroubles?: PastTroubles;
  untold?: string[];
};

const toldTroubles = ({ report, untold }: EarlierPass): Trouble[] =>
  troublesOf(report).filter((trouble) => !untold?.includes(trouble));

/** Wrong settings don't come and go by themselves, so they are notified each time. */
export function recentTroubles(
  before: EarlierPass | undefined,
  now: number,
): PastTroubles | undefined {
  if (!before) return undefined;
  const latest = toldTroubles(before).map((trouble) => [trouble, before.at] as const);
  const recent = [...Object.entries(before.pastTroubles ?? {}), ...latest].filter(
    ([trouble, at = 0]) => trouble !== 'wrong-settings' && now - at < REPEAT_AFTER,
  );
  return recent.length > 0 ? Object.fromEntries(recent) : undefined;
}

/** An app that was scaled, or has `troubles` that nobody has been told of, or both. */
type News = { app: AppReport; troubles: Trouble[]; before?: EarlierPass };

function newsOf(app: AppReport, before: EarlierPass | undefined, now: number): News[] {
  const known: string[] = before
    ? [...toldTroubles(before), ...Object.keys(recentTroubles(before, now) ?? {})]
    : [];
  const troubles = troublesOf(app).filter((trouble) => !known.includes(trouble));
  return app.outcome === 'scaled' || troubles.length > 0 ? [{ app, troubles, before }] : [];
}

const rankOf = ({ troubles: [gravest] }: News): number =>
  gravest ? TROUBLES.indexOf(gravest) : TROUBLES.length;

function lineFor({ app, troubles }: News): string {
  const scaled = app.outcome === 'scaled' ? [`scaled from ${app.from} to ${app.to}`] : [];
  return `${app.id}: ${[...scaled, ...troubles].join(', ')} (${whyText(app)})`;
}

const wasCutBefore = ({ app, troubles, before }: News): boolean =>
  app.outcome !== 'scaled' && troubles.every((trouble) => before?.untold?.includes(trouble));

/**
 * A pass's lines, after those of `first`. A message is cut at its end, so trouble comes before
 * scalings, and the gravest at the top. What is cut is `untold`, and comes up again next time.
 */
export function notificationsFor(
  apps: readonly AppReport[],
  earlierPassOf: (id: string) => EarlierPass | undefined,
  now: number,
  first: readonly string[] = [],
): { lines: string[]; untold: Map<string, Trouble[]> } {
  const news = apps
    .flatMap((app) => newsOf(app, earlierPassOf(app.id), now))
    .sort((a, b) => rankOf(a) - rankOf(b));
  const cut = news.splice(MAX_LINES - first.length);
  // The service logs every line, and must not repeat a long backlog in each pass.
  const listed = [...news, ...cut.filter((one) => !wasCutBefore(one))];
  return {
    lines: [...first, ...listed.map(lineFor)],
    untold: new Map(
      cut.flatMap(({ app, troubles }) => (troubles.length > 0 ? [[app.id, troubles]] : [])),
    ),
  };
}

/** Escaped and unformatted, so that a label can't mention a channel, forge a link or add a line. */
export function slackMessage(
  notifications: readonly string[],
  sender: string,
): { text: string; mrkdwn: false; unfurl_links: false } {
  // A recovery can be added after the pass has recorded what fits, so it takes no line's place.
  const room = MAX_LINES + Number(notifications.includes(RECOVERY_NOTIFICATION));
  const cut = notifications.length - room;
  const more = cut > 0 ? [`...and ${cut} more: see "pacer status"`] : [];
  const text = [sender, ...notifications.slice(0, room), ...more].map(printable).join('\n');
  return {
    text: text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;'),
    mrkdwn: false,
    unfurl_links: false,
  };
}
