import { describe, expect, it } from 'vitest';
import { fullCluster, quietRequests, surge } from '../support/crowds.js';

// A tenth of the benchmark's apps, with a tenth of the slots.
const env = { PACER_MAX_DEPLOYMENTS: '5' };

describe.each(['1.7', '1.10'])('on Marathon %s', (version) => {
  it.each([
    [20, 1],
    [1000, 3],
  ])('30 apps grow, at %d ms a request, within %d passes', async (marathonLatency, most) => {
    const { passes } = await surge({ apps: 30, version, marathonLatency, env });
    expect(passes).toBeLessThanOrEqual(most);
  });

  it.each(['true', 'false'])(
    'a full cluster serves every app within 15 minutes, with PACER_CHECK_ROOM=%s',
    async (checkRoom) => {
      const options = { version, env: { ...env, PACER_CHECK_ROOM: checkRoom } };
      const { minutes } = await fullCluster({ busy: 20, idle: 4, ...options });
      expect(minutes).toBeLessThanOrEqual(15);
    },
  );
});

it('sends Marathon ten requests at once, however many slots are free', async () => {
  expect(await surge({ apps: 30, version: '1.10' })).toMatchObject({ passes: 1, mostInFlight: 10 });
});

it('asks for neither room nor single apps in a quiet pass', async () => {
  const requests = await quietRequests({ apps: 30, version: '1.10' });
  expect(requests.map((request) => request.split('?')[0])).toEqual([
    'GET /v2/apps',
    'GET /v2/queue',
    'GET /master/slaves',
  ]);
});
