import type { App, UnreadableApp } from '../cluster/app.js';
import type { Twin } from '../decision/types.js';
import { groupBy } from '../lists.js';

type Listed = App | UnreadableApp;

const groupOf = ({ labels }: Listed): string => labels.HAPROXY_DEPLOYMENT_GROUP ?? '';

/** Finds another colour in an app's blue/green group: one that has instances, if any does. */
export function findTwins(apps: readonly Listed[]): (app: App) => Twin | undefined {
  const groups = groupBy(
    apps.filter(groupOf).sort((a, b) => b.instances - a.instances),
    groupOf,
  );
  return (app) => {
    const other = groups.get(groupOf(app))?.find(({ id }) => id !== app.id);
    return other && { id: other.id, running: other.instances > 0 };
  };
}
