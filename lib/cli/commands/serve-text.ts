import { printable } from '../../base/text.js';
import { type Report, SHADOW_NOTICE, whyText } from '../../decision/report.js';
import { describeCount } from '../../operate/edit/count-text.js';
import type { FileResult } from '../../operate/edit/follow-file.js';
import type { Notification } from '../../scale/record/notifications.js';
import type { Shell } from '../shell.js';

export const log = ({ print, clock }: Shell, text: string): void =>
  print(`${new Date(clock.now()).toISOString()} ${printable(text)}`);

/** What reading the settings file did, for the log. */
export const settingsLines = ({ changes, byHand, counts, unchecked }: FileResult): string[] => [
  ...changes.map(
    ({ scope, differences }) => `${scope}: settings changed (${differences.join('; ')})`,
  ),
  ...byHand.map(({ scope, key, text, isKept }) => {
    const command = text === undefined ? `unset ${key}` : `set ${key}=${text}`;
    return `${scope}: ${isKept ? 'kept' : 'the file overrode'} what was done by hand (${command})`;
  }),
  ...counts.map(describeCount),
  ...unchecked.map((what) => `Not checked: ${what}`),
];

/**
 * Returns a function that gives a pass's lines for the log: what the webhook is told, and what
 * would be done in shadow. An app in shadow wants the same pass after pass, which is logged once.
 */
export function changeLog(): (report: Report, notifications: readonly Notification[]) => string[] {
  let wantedBefore = new Map<string, number>();
  let wasSkipped = false;
  let wasInShadow = false;
  return ({ apps, skipped, inheritsShadow = false, error }, notifications) => {
    const isNewlySkipped = skipped && !wasSkipped;
    wasSkipped = skipped;
    if (skipped) return isNewlySkipped ? ['Standing by: another pass holds the lease.'] : [];

    const shadowed = apps.filter(({ outcome }) => outcome === 'would-scale');
    const lines = shadowed
      .filter(({ id, to }) => wantedBefore.get(id) !== to)
      .map((app) => `${app.id}: would scale from ${app.from} to ${app.to} (${whyText(app)})`);
    wantedBefore = new Map(shadowed.map(({ id, to }) => [id, to]));
    // A pass that fails does not say whether it was in shadow.
    if (!error && inheritsShadow !== wasInShadow) {
      wasInShadow = inheritsShadow;
      lines.unshift(inheritsShadow ? SHADOW_NOTICE : "The deployed Pacer's shadow is over.");
    }
    const news = notifications.filter(({ isRepeat }) => !isRepeat).map(({ text }) => text);
    return [...news, ...lines];
  };
}
