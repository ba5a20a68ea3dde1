import { MINUTE } from '../../base/clock.js';
import { groupBy } from '../../base/lists.js';
import { printable } from '../../base/text.js';
import { type AppReport, whyText } from '../../decision/report.js';
import { type PastTroubles, TROUBLES, type Trouble, troublesOf } from '../../decision/trouble.js';

/** How many apps one message names. */
const MAX_APPS = 40;
/** A load that hovers at its target would otherwise cause a notification every other minute. */
export const REPEAT_AFTER = 15 * MINUTE;

export const OUTAGE_NOTIFICATION =
  'Outage: many apps lost most of their usual load. For 30 minutes only max and scheduled ceilings lower a count; "pacer resume" ends that early.';

export const RECOVERY_NOTIFICATION = 'Passes work again.';

/** A line for the service's log and for the webhooks. */
export type Notification = {
  text: string;
  /** Absent from news of the whole cluster. `troubles` are those that the line tells of. */
  app?: { id: string; team: string; troubles: Trouble[] };
  /** It is about machines, which are no team's concern, so only the general webhook gets it. */
  isOfPool?: boolean;
  /** It tells of a drain that has stalled. */
  isStall?: boolean;
  /** Its message has no room for it. */
  isCut?: boolean;
  /** An earlier pass logged it, but could not deliver it. */
  isRepeat?: boolean;
};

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

const isRepeat = ({ app, troubles, before }: News): boolean =>
  app.outcome !== 'scaled' && troubles.every((trouble) => before?.untold?.includes(trouble));

export type Audience = {
  teamOf(id: string): string;
  /** These teams have a message of their own. The others share one. */
  teamsWithWebhooks: readonly string[];
};

/**
 * A message is cut at its end, so trouble comes before scalings. The teams take turns, each with its
 * gravest first, so that one team's many troubles don't push out another's.
 */
function inOrder(news: News[], { teamOf }: Audience): (News & { team: string })[] {
  const gravestFirst = news.toSorted((a, b) => rankOf(a) - rankOf(b));
  const isCalm = ({ troubles }: News): number => Number(troubles.length === 0);
  return [...groupBy(gravestFirst, ({ app }) => teamOf(app.id))]
    .flatMap(([team, own]) => own.map((one, turn) => ({ ...one, team, turn })))
    .sort((a, b) => isCalm(a) - isCalm(b) || a.turn - b.turn || rankOf(a) - rankOf(b));
}

/** The lines of a pass's apps. Trouble that is cut is `untold`, and comes up again next time. */
export function notificationsFor(
  apps: readonly AppReport[],
  earlierPassOf: (id: string) => EarlierPass | undefined,
  now: number,
  audience: Audience,
): { lines: Notification[]; untold: Map<string, Trouble[]> } {
  const news = apps.flatMap((app) => newsOf(app, earlierPassOf(app.id), now));
  const messages = groupBy(inOrder(news, audience), ({ team }) =>
    audience.teamsWithWebhooks.includes(team) ? team : undefined,
  );
  const lines = [...messages.values()].flatMap((message) =>
    message.map((one, index) => ({
      text: lineFor(one),
      app: { id: one.app.id, team: one.team, troubles: one.troubles },
      isCut: index >= MAX_APPS,
      isRepeat: isRepeat(one),
    })),
  );
  const untold = lines.filter(({ app, isCut }) => isCut && app.troubles.length > 0);
  return { lines, untold: new Map(untold.map(({ app }) => [app.id, app.troubles])) };
}

/** Escaped and unformatted, so that a label can't mention a channel, forge a link or add a line. */
export function slackMessage(
  notifications: readonly Notification[],
  sender: string,
): { text: string; mrkdwn: false; unfurl_links: false } {
  const lines = notifications.filter(({ isCut }) => !isCut).map(({ text }) => text);
  const cut = notifications.length - lines.length;
  const more = cut > 0 ? [`...and ${cut} more: see "pacer status"`] : [];
  const text = [sender, ...lines, ...more].map(printable).join('\n');
  return {
    text: text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;'),
    mrkdwn: false,
    unfurl_links: false,
  };
}
