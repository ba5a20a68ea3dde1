// What a report says about an app: advice, and notes on what its figures rest on.

import { HOUR, longestStep, MINUTE, SECOND } from '../../base/clock.js';
import { percent, timeSpan } from '../../base/format.js';
import { sum } from '../../base/lists.js';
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
  keepsData?: boolean;
};

/** A finding is reported if it holds for more than this share of the time. */
const WORTH_SAYING = { atMax: 0.02, heldUp: 0.25, doubt: 0.01 };
const THROTTLED_SHARE = 0.1;

function hoursText(hours: number): string {
  const duration = hours * HOUR;
  const unit = [HOUR, MINUTE].find((size) => duration >= 24 * size) ?? SECOND;
  return timeSpan(Math.round(duration / unit) * unit);
}

const present = (remarks: (Remark | false | undefined)[]): Remark[] =>
  remarks.filter((remark): remark is Remark => Boolean(remark));

export const adviceOn = (evidence: Evidence): Remark[] =>
  present([...adviceOnBounds(evidence), throttled(evidence)]);

function adviceOnBounds({
  passes,
  hours,
  settings,
  replay,
  keepsData,
}: Evidence): (Remark | false)[] {
  if (!settings || !replay) return [];
  const { min, max, offset } = settings;
  /** The hours in which the signals' needs, as whole counts, met this test. */
  const hoursNeeding = (
    test: (load: number, memory: number, pass: RecordedPass) => boolean,
  ): number =>
    hoursWhen(passes, (pass, index) => {
      const { load, memory = 0 } = replay[index] as ReplayedPass;
      return load !== undefined && test(Math.max(1, ceil(load)), ceil(memory), pass);
    });
  const during = (part: number): string => `${hoursText(part)} of ${hoursText(hours)}`;

  // An app whose min is its max is there on purpose, unless it needs more.
  const top = min < max ? max : max + 1;
  const atMax = hoursNeeding(
    (load, memory, pass) =>
      Math.max(load, memory) >= top || (pass.instances >= max && isSaturatedAt(pass, offset)),
  );
  const byMin = hoursNeeding((load, memory) => Math.max(load, memory) < min);
  const byMemory = hoursNeeding((load, memory) => memory > Math.max(load, min));
  const needed = `It needed all of max=${max}, or more, for ${during(atMax)}.`;
  const wayOut =
    max === 1 || keepsData
      ? {
          code: 'undersized',
          text: `${needed} Another instance may not be safe, so try larger tasks.`,
        }
      : { code: 'at-max', text: `${needed} Raise max to give it room.` };
  return [
    atMax > WORTH_SAYING.atMax * hours && wayOut,
    byMin > WORTH_SAYING.heldUp * hours && {
      code: 'held-by-min',
      text: `Its load needed fewer than min=${min} for ${during(byMin)}. Lower min, if it is not there for redundancy.`,
    },
    byMemory > WORTH_SAYING.heldUp * hours && {
      code: 'held-by-memory',
      text: `Memory asked for more instances than its load did for ${during(byMemory)}. Raise mem, or the memory target.`,
    },
  ];
}

function throttled({ periods }: Evidence): Remark | false {
  // Throttling under an earlier reservation has been dealt with.
  const current = periods.filter(({ cpus }) => cpus === periods.at(-1)?.cpus);
  const share =
    sum(current.map(({ cfsThrottled = 0 }) => cfsThrottled)) /
    sum(current.map(({ cfsPeriods = 0 }) => cfsPeriods));
  return (
    share >= THROTTLED_SHARE && {
      code: 'throttled',
      text: `Its tasks were throttled in ${percent(share)} of the kernel's periods, which adds latency. Raise cpus, or lower the cpu target.`,
    }
  );
}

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
  const matters = (part: number): boolean => part > WORTH_SAYING.doubt * hours;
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
