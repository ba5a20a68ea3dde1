import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    testTimeout: 60_000,
    hookTimeout: 120_000,
    setupFiles: ['test/support/offline.ts'],
    // Most tests wait on other processes, so even two cores keep two workers busy.
    maxWorkers: 2,
  },
});
