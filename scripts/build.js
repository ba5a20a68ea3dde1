import { chmod, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { build } from 'esbuild';
import { describeCommit } from './commit.js';
import { noticesFor } from './notices.js';

/** Pacer uses one of EC2's hundreds of operations. Left alone, esbuild would bundle them all. */
const shakeEc2 = {
  name: 'shake-ec2',
  setup({ onLoad }) {
    // Behind a dynamic import, it keeps all that an index exports.
    onLoad({ filter: /client-ec2.dist-es.index\.js$/ }, () => ({
      contents: "export * from './EC2Client'; export * from './commands/DescribeInstancesCommand';",
    }));
    // It keeps any object with a computed key, so the schemas' keys are spelt out.
    onLoad({ filter: /client-ec2.+schemas_0\.js$/ }, async ({ path }) => {
      const source = await readFile(path, 'utf8');
      const constants = source.matchAll(/^const (_\w+) = ("\w+");$/gm);
      const literals = new Map([...constants].map(([, name, text]) => [`[${name}]`, text]));
      return { contents: source.replace(/\[_\w+\](?=:)/g, (key) => literals.get(key) ?? key) };
    });
  },
};

const shared = {
  plugins: [shakeEc2],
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
  metafile: true,
};

await rm('dist', { recursive: true, force: true });

const functions = (await readdir('functions')).map((file) => file.replace(/\.ts$/, ''));
const [command, browser, _options, _plugin, ...lambdas] = await Promise.all([
  build({
    ...shared,
    entryPoints: { pacer: 'lib/cli/main.ts', 'demo-task': 'lib/demo/task.ts' },
    define: { BUILT_COMMIT: JSON.stringify(describeCommit()) },
    outdir: 'dist/cli',
    splitting: true,
    // The driver finds its native addon from its own folder.
    external: ['@photostructure/sqlite'],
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
    metafile: true,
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
    }),
  ),
]);
await chmod('dist/cli/pacer.js', 0o755);

for (const [folder, builds] of Object.entries({ cli: [command, browser], functions: lambdas })) {
  const notices = noticesFor(builds.map(({ metafile }) => metafile));
  await writeFile(`dist/${folder}/THIRD-PARTY-NOTICES.txt`, notices);
}
