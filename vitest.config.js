import { defineConfig } from 'vitest/config';
import { compiledLib } from './test/support/compiled-lib.js';

/** These package the stack, which takes seconds each time, so `npm run test:stack` has them. */
const STACK = ['test/stack/**/*.test.ts'];
/** Real programs, many processes and long runs. `npm run test:slow` has them. */
const SLOW = ['test/**/*.slow.test.ts'];

const project = (name, test) => ({
  plugins: [compiledLib],
  test: {
    name,
    testTimeout: 120_000,
    hookTimeout: 120_000,
    setupFiles: ['test/support/each-file.ts'],
    server: { deps: { external: [/dist\/test-lib\//] } },
    // A worker loads lib/ and the packages once, and not again for each file.
    isolate: false,
    unstubEnvs: true,
    ...test,
  },
});

export default defineConfig({
  test: {
    globalSetup: ['test/support/compiled-lib.js'],
    // Many tests wait on sockets and processes, so even two cores keep two workers busy.
    maxWorkers: 2,
    projects: [
      project('pacer', { include: ['test/**/*.test.ts'], exclude: [...STACK, ...SLOW] }),
      project('slow', { include: SLOW }),
      project('stack', { include: STACK }),
    ],
  },
});
