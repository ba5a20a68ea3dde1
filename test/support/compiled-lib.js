// Tests import lib/ as esbuild compiles it, and Node loads that by itself. Vitest's own loader
// turns each use of an import into a getter's call, which slows the decision code severalfold.
import { copyFileSync, rmSync } from 'node:fs';
import { dirname, relative, resolve } from 'node:path';
import { build } from 'esbuild';

const SOURCE = resolve('lib');
const COMPILED = resolve('dist/test-lib');

/** Vitest calls this once, before any test. */
export async function setup() {
  rmSync(COMPILED, { recursive: true, force: true });
  await build({
    entryPoints: ['lib/**/*.ts'],
    outdir: COMPILED,
    outbase: SOURCE,
    bundle: true,
    splitting: true,
    packages: 'external',
    platform: 'node',
    format: 'esm',
    target: 'node20',
    sourcemap: 'linked',
    logLevel: 'error',
  });
  // Pages read these from beside their code.
  for (const name of ['browser.js', 'browser.css']) {
    copyFileSync(`dist/cli/${name}`, `${COMPILED}/${name}`);
  }
}

export const compiledLib = {
  name: 'compiled-lib',
  enforce: 'pre',
  resolveId(source, importer) {
    if (!importer || !source.startsWith('.')) return undefined;
    const inLib = relative(SOURCE, resolve(dirname(importer), source));
    return inLib.startsWith('..') ? undefined : resolve(COMPILED, inLib);
  },
};
