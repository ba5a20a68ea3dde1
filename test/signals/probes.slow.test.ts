import { describe, expect, it } from 'vitest';
import { probeTask } from '../../lib/collect/probe.js';
import { NameCache } from '../../lib/http/lookup.js';
import { openNetwork } from '../../lib/http/network.js';

describe('an HTTP probe', () => {
  it('does not take a stalled name lookup for load', async () => {
    const { send } = openNetwork(undefined, new NameCache(() => new Promise(() => {})));
    const stalled = { signal: 'http', origin: 'http://task.invalid:1', path: '/', field: 'u' };
    expect(await probeTask(send, stalled, Date.now() + 20_000)).toEqual({
      missing: 'host name lookup timed out',
    });
  });
});
