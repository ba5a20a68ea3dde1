import { expect, it } from 'vitest';
import { systemClock } from '../../lib/base/clock.js';
import { withFailover } from '../../lib/http/failover.js';
import { deniesAccess, lacksLeader, Refusal } from '../../lib/http/service.js';

const answer = (status, text = '', electsLeader = true) => ({ status, text, electsLeader });

it.each([
  [answer(503), true, false],
  [answer(502, '{"message": "Leadership abdicated"}'), true, false],
  [answer(503, '{"message": "Futures timed out"}'), false, false],
  [answer(503, '', false), false, false],
  [answer(401), false, true],
  [answer(403), false, true],
  [answer(500, '{"message": "a proxy answered 401, or answered 503: no leader"}'), false, false],
])('judges %j by its status, whatever the error says', (given, noLeader, denied) => {
  const error = new Error('other words', { cause: new Refusal(given) });
  expect([lacksLeader(error), deniesAccess(error)]).toEqual([noLeader, denied]);
});

it('sees an election behind one of several addresses', async () => {
  const services = [() => Promise.reject(new Error('refused')), async () => answer(503)];
  const call = withFailover(services, systemClock);
  expect(await call({ path: '/', deadline: 0 }).catch(lacksLeader)).toBe(true);
});
