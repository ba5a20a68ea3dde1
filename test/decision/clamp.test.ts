import { expect, it } from 'vitest';
import { marathonTraits } from '../../lib/cluster/traits.js';
import { decide } from '../../lib/decision/decide.js';
import { reportDecision, whyText } from '../../lib/decision/report.js';
import { situationOf, times } from '../support/deciding.js';

function decided(given) {
  const input = situationOf({ settings: { down_window: '0s' }, ...given });
  const steps = [];
  const decision = decide(input, {}, (rule, { count }) => steps.push({ rule, count }));
  const why = whyText(reportDecision({ id: '/web', ...input }, 'scaled', decision));
  return { ...decision, steps, why };
}

it('shows the spare tasks as the step that limited a scale-in, and as its first reason', () => {
  const waiting = { instances: 10, placed: 4, waiting: 6, queue: 'offers' };
  const { count, steps, why } = decided({ tasks: times(4, 0.6), ...waiting });
  expect(count).toBe(9);
  expect(steps.find((step) => step.count === 9).rule).toBe('spare tasks');
  expect(why).toMatch(/^instances wait for offers, .* can spare 1; /);
});

it.each([
  ['1.7.236', 7],
  ['1.10.26', 10],
])(
  "holds a scale-in for a stopping task's successor where Marathon %s keeps it",
  (version, count) => {
    const stopping = { stopping: 1, queue: 'offers', traits: marathonTraits(version) };
    expect(decided({ tasks: times(10, 0.1), ...stopping }).count).toBe(count);
  },
);

it('leads with the signal that settled the count, among several', () => {
  const settings = { down_window: '0s', cpu: '80%', http: '80%' };
  const { why } = decided({ signals: { cpu: times(4, 0.1), http: times(4, null) }, settings });
  expect(why).toMatch(/^http has no value/);
});
