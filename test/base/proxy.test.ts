import { describe, expect, it, vi } from 'vitest';
import { proxyFor } from '../../lib/base/proxy.js';

describe('behind a proxy', () => {
  it.each([
    ['', false],
    ['*', true],
    ['localhost, Example.com', true],
    ['.example.com', true],
    ['*.example.com', true],
    ['hooks.example.com:443', true],
    ['hooks.example.com:8443', false],
    ['ample.com,', false],
  ])('NO_PROXY=%s exempts hooks.example.com: %s', (value, isExempt) => {
    vi.stubEnv('HTTPS_PROXY', 'proxy.invalid:3128');
    vi.stubEnv('NO_PROXY', value);
    expect(proxyFor(new URL('https://hooks.example.com'))?.href).toBe(
      isExempt ? undefined : 'http://proxy.invalid:3128/',
    );
  });
});
