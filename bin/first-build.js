// With install scripts off, npm installs a git URL without building it, and keeps neither the
// sources nor the lock file. So the first command builds the commit that npm installed. It takes
// the versions in that commit's lock file, and runs no package's install script either.

import { execFileSync, execSync } from 'node:child_process';
import { cpSync, existsSync, mkdtempSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

const PACKAGE = resolve(fileURLToPath(import.meta.url), '../..');
const WAY_OUT =
  'In a clone of Pacer, run "npm ci --ignore-scripts && npm run build && npm pack --ignore-scripts", and install that tarball.';

/** The repository and the commit, from the record that npm keeps in node_modules. */
function findSource() {
  const record = join(PACKAGE, '../.package-lock.json');
  const { packages = {} } = existsSync(record) ? JSON.parse(readFileSync(record, 'utf8')) : {};
  const resolved = packages[`node_modules/${basename(PACKAGE)}`]?.resolved ?? '';
  const [, url, commit] = /^(?:git\+|(?=git:))(.+)#([\da-f]{40,64})$/.exec(resolved) ?? [];
  if (!url) throw new Error('npm left no record of its git URL');
  return { url, commit };
}

function clone(url, options) {
  const from = (address) => execFileSync('git', ['clone', '-qn', '--', address, '.'], options);
  try {
    from(url);
  } catch (error) {
    // For GitHub and its like, npm records the SSH address even if it used HTTPS.
    if (!url.startsWith('ssh://git@')) throw error;
    from(url.replace('ssh://git@', 'https://'));
  }
}

function build() {
  const { url, commit } = findSource();
  // This comes first, so that a folder that we may not write to fails at once.
  const staging = mkdtempSync(join(PACKAGE, 'dist-'));
  const cwd = mkdtempSync(join(tmpdir(), 'pacer-build-'));
  // Standard output belongs to the command, which may print JSON.
  const options = { cwd, stdio: ['ignore', 'ignore', 'inherit'] };
  try {
    console.error(`pacer: installed without its build, so building ${commit.slice(0, 7)} once`);
    clone(url, options);
    execFileSync('git', ['checkout', '-q', commit], options);
    execSync(
      'npm ci --ignore-scripts --include=dev --include=optional --no-audit --loglevel=error',
      options,
    );
    execFileSync(process.execPath, ['scripts/build.js'], options);
    cpSync(join(cwd, 'dist/cli'), join(staging, 'dist/cli'), { recursive: true });
    renameSync(join(staging, 'dist'), join(PACKAGE, 'dist'));
  } finally {
    for (const folder of [staging, cwd]) rmSync(folder, { recursive: true, force: true });
  }
}

export function buildOrExit() {
  try {
    build();
  } catch (error) {
    // Another command that started at the same time may have finished first.
    if (existsSync(join(PACKAGE, 'dist/cli/pacer.js'))) return;
    // Git's failure quotes its arguments, and a URL may hold a token.
    const cause = error.message.replace(/\/\/\S*@/g, '//');
    console.error(`pacer: this copy is not built, and cannot build itself: ${cause}\n${WAY_OUT}`);
    process.exit(1);
  }
}
