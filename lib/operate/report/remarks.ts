// A report's notes on what an app's figures rest on.

import { HOUR, longestStep, MINUTE, SECOND } from '../../base/clock.js';
import { timeSpan } from '../../base/format.js';
import { ceil } from '../../decision/load.js';
import { isSaturatedAt, type RecordedPass, type ReplayedPass } from '../../replay/recorded.js';
import { hoursWhen } from '../../replay/tally.js';
import type { AppSettings } from '../../settings/keys.js';
import type { Period } from '../../store/periods.js';

export type Remark = { code: string; text: string };

export type Evidence = {
  passes: RecordedPass[];
  periods: Period[];
  /** The hours that the passes stand for. */
  hours: number;
  settings?: AppSettings;
  replay?: ReplayedPass[];
};

/** A doubt is noted if it holds for more than this share of the time. */
const WORTH_NOTING = 0.01;

export function hoursText(hours: number): string {
  const duration = hours * HOUR;
  const unit = [HOUR, MINUTE].find((size) => duration >= 24 * size) ?? SECOND;
  return timeSpan(Math.round(duration / unit) * unit);
}

export const present = <Found>(list: (Found | false | undefined)[]): Found[] =>
  list.filter((found): found is Found => Boolean(found));

export function notesOn({ passes, hours, settings, replay }: Evidence, now: number): Remark[] {
  const [first, last] = [passes[0], passes.at(-1)] as [RecordedPass, RecordedPass];
  // The report runs until now, so passes that have stopped leave a gap too.
  const hasStopped = now - last.at > longestStep(Math.max(MINUTE, last.lasts));
  const gaps = ((hasStopped ? now : last.at + last.lasts) - first.at) / HOUR - hours;
  const older = hoursWhen(passes, ({ period }) => !period);
  const inShadow = hoursWhen(passes, ({ period }) => period?.shadow === true);
  const live = hours - older - inShadow;
  const saturated = hoursWhen(passes, (pass) => isSaturatedAt(pass, settings?.offset ?? 0));
  const unmeasured = hoursWhen(
    passes,
    ({ instances }, index) => instances > 0 && replay?.[index]?.load === undefined,
  );
  const matters = (part: number): boolean => part > WORTH_NOTING * hours;
  return present([
    matters(gaps) && {
      code: 'gaps',
      text: `No pass was recorded for ${hoursText(gaps)}, which no figure counts.`,
    },
    older > 0 && {
      code: 'present-reservation',
      text: `History has no reservation for ${hoursText(older)}, so that time counts at the app's present one.`,
    },
    matters(saturated) && {
      code: 'saturated',
      text: `It was saturated for ${hoursText(saturated)}, which hides the true load, so the replay may be too low.`,
    },
    replay &&
      matters(unmeasured) && {
        code: 'no-load',
        text: `No load is known for ${hoursText(unmeasured)}, and the replay holds its count there.`,
      },
    matters(inShadow) &&
      matters(live) && {
        code: 'partly-shadow',
        text: `It was in shadow for ${hoursText(inShadow)} and live for ${hoursText(live)}.`,
      },
    replay?.some(({ memory = 0, load = 0 }) => ceil(memory) > Math.max(1, ceil(load))) && {
      code: 'memory-floor',
      text: 'The replay takes the memory in use to spread evenly over any number of instances.',
    },
    replay &&
      settings?.scale_in === 'idle' && {
        code: 'idle-only',
        text: 'The replay does not wait for idle tasks, so it scales in sooner than scale_in=idle does.',
      },
  ]);
}

export const notReplayed = (why: string): Remark => ({
  code: 'not-replayed',
  text: `Not replayed: ${why}.`,
});
