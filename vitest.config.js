import { defineConfig } from 'vitest/config';

/** These package the stack, which takes seconds each time, so `npm run test:stack` has them. */
const STACK = ['test/stack/**/*.test.ts'];

export default defineConfig({
  test: {
    testTimeout: 120_000,
    hookTimeout: 120_000,
    setupFiles: ['test/support/offline.ts'],
    // Most tests wait on other processes, so even two cores keep two workers busy.
    maxWorkers: 2,
    projects: [
      { extends: true, test: { name: 'pacer', include: ['test/**/*.test.ts'], exclude: STACK } },
      { extends: true, test: { name: 'stack', include: STACK } },
    ],
  },
});
