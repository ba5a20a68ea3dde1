import { type App, isReadable, type UnreadableApp } from '../cluster/app.js';
import { groupBy } from '../lists.js';

type Listed = App | UnreadableApp;

const groupOf = ({ labels }: Listed): string => labels.HAPROXY_DEPLOYMENT_GROUP ?? '';

const changedAt = (app: Listed): number => (isReadable(app) && (app.lastScalingAt ?? Date.parse(app.version))) || 0;

/** Those with instances. When the whole group sleeps, the last to go to zero. */
function inService(colours: readonly Listed[]): Listed[] {
  const running = colours.filter(({ instances }) => instances > 0);
  return running.length > 0 ? running : colours.toSorted((a, b) => changedAt(b) - changedAt(a)).slice(0, 1);
}

/**
 * Names the other colour in service in an app's blue/green group. While both are, a deploy is steering their
 * counts. The retired colour, at zero, has a twin too: waking it would put the old version back in service.
 */
export function findTwins(apps: readonly Listed[]): (app: App) => string | undefined {
  const groups = new Map(
    [...groupBy(apps.filter(groupOf), groupOf)].map(([name, colours]) => [name, inService(colours)]),
  );
  return (app) => groups.get(groupOf(app))?.find(({ id }) => id !== app.id)?.id;
}
