import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';

const git = (...args) => execFileSync('git', args, { encoding: 'utf8', stdio: 'pipe' }).trim();

/** The commit that this tree holds, with `.modified` if it was edited since. Empty if unknown. */
export function describeCommit() {
  // Without this test, git would answer for any repository that the tree was unpacked in.
  if (!existsSync('.git')) {
    return /^[\da-f]{7}/.exec(readFileSync('scripts/archived-commit.txt', 'utf8'))?.[0] ?? '';
  }
  try {
    const isModified = git('--no-optional-locks', 'status', '--porcelain', '-uno') !== '';
    return git('rev-parse', 'HEAD').slice(0, 7) + (isModified ? '.modified' : '');
  } catch (error) {
    console.warn(`The version will name no commit, since git failed: ${error.message}`);
    return '';
  }
}
