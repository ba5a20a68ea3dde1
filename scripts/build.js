import { chmod, readdir, readFile, rm } from 'node:fs/promises';
import { build } from 'esbuild';

const shared = {
  bundle: true,
  platform: 'node',
  target: 'node20',
  format: 'esm',
  minify: true,
  // Maps give a stack its source lines. They leave out the source text, to stay small.
  sourcemap: 'linked',
  sourcesContent: false,
  // The AWS SDK's ES modules can be tree-shaken; its CommonJS build cannot.
  mainFields: ['module', 'main'],
  // The minifier does not see the banner, so its name must be too long for a minified one.
  banner: {
    js: "import{createRequire as requireFrom}from'node:module';const require=requireFrom(import.meta.url);",
  },
  logLevel: 'warning',
};

/** Unbundled, the embedded store is over a hundred files, which every command would load. */
const embeddedStore = {
  name: 'embedded-store',
  setup({ onLoad, onResolve }) {
    // LevelDB's native addon is found from its package's folder, so that one file stays outside.
    onResolve({ filter: /^\.\/binding$/ }, () => ({
      path: 'classic-level/binding.js',
      external: true,
    }));
    onLoad({ filter: /dynalite.index\.js$/ }, async ({ path }) => ({
      contents: (await readFile(path, 'utf8'))
        // Dynalite computes its actions' file names, and esbuild needs their extension.
        .replaceAll("/' + action)", "/' + action + '.js')")
        // Node 24 prints a warning when code outside node_modules calls url.parse.
        .replace(
          'url.parse(req.url, true).query',
          "Object.fromEntries(new URL(req.url, 'http://127.0.0.1').searchParams)",
        ),
    }));
  },
};

await rm('dist', { recursive: true, force: true });

const functions = (await readdir('functions')).map((file) => file.replace(/\.ts$/, ''));
await Promise.all([
  build({
    ...shared,
    entryPoints: { pacer: 'lib/cli/main.ts', 'demo-task': 'lib/demo/task.ts' },
    outdir: 'dist/cli',
    splitting: true,
    plugins: [embeddedStore],
  }),
  // Every page has this script and this style inlined.
  build({
    entryPoints: [
      { in: 'lib/web/browser/main.ts', out: 'browser' },
      { in: 'lib/web/browser/style.css', out: 'browser' },
    ],
    outdir: 'dist/cli',
    bundle: true,
    minify: true,
    target: 'es2022',
    banner: { js: '/* Includes uPlot, copyright Leon Sorokin, under the MIT licence. */' },
  }),
  build({
    ...shared,
    entryPoints: ['stack/options.ts'],
    outfile: 'dist/deploy.cjs',
    format: 'cjs',
    banner: {},
    sourcemap: false,
  }),
  build({
    ...shared,
    entryPoints: ['stack/plugin.ts'],
    outfile: 'dist/plugin.mjs',
    sourcemap: false,
  }),
  ...functions.map((name) =>
    build({
      ...shared,
      entryPoints: [`functions/${name}.ts`],
      outfile: `dist/functions/${name}.mjs`,
      // Undici has a second HTTP parser for processors without SIMD, and Lambda has none of those.
      external: ['*/llhttp-wasm.js'],
    }),
  ),
]);
await chmod('dist/cli/pacer.js', 0o755);
