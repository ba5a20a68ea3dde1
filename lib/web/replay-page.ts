import { tidy } from '../base/values.js';
import { replayTrace } from '../replay/course.js';
import { describeModel, FIXED_COUNT_NOTE, scoresWithFixedCount } from '../replay/describe.js';
import type { Setup } from '../replay/setup.js';
import type { Page } from './page.js';

/** `pacer tune` chooses the policy and the target itself, so those are not taken as typed. */
function settingsText({ entries, settings: { policy, cpu = 0, min, max } }: Setup): string {
  const main = { policy, cpu: `${tidy(100 * cpu)}%`, min, max };
  const typed = Object.fromEntries(entries.map(({ key, text }) => [key, text]));
  return Object.entries({ ...main, ...typed, ...main })
    .map(([key, value]) => `${key}=${String(value).includes(' ') ? `'${value}'` : value}`)
    .join(' ');
}

export function replayPage(title: string, setup: Setup): Page {
  const { trace, model } = setup;
  const run = replayTrace(setup);
  const load = trace.loads.map((value) => Math.round((100 * value) / model.capacity) / 100);
  const overloaded = [...load.keys()].filter(
    (minute) => (trace.loads[minute] ?? 0) > (run.ready[minute] ?? 0) * model.capacity,
  );
  return {
    title,
    subtitle: describeModel(trace, model),
    settings: settingsText(setup),
    warnings: setup.notes,
    scores: scoresWithFixedCount(setup, run),
    footnote: FIXED_COUNT_NOTE,
    collapses: run.collapses,
    chart: {
      start: trace.start,
      load,
      serving: run.ready,
      ordered: run.ordered,
      overloaded,
      changes: run.changes,
      skip: model.skip,
    },
  };
}
