import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { launch } from '../support/cli.js';
import { describeWith, findProgram } from '../support/needs.js';
import { tempDir } from '../support/servers.js';
import { companyStack, packageStack } from '../support/stack.js';

describeWith(['checkov'], 'checkov', () => {
  it('passes the stack, and would fail exactly the checks that are skipped', async () => {
    const stacks = {
      plain: await packageStack({ MARATHON_URL: 'http://127.0.0.1:1' }),
      pool: await packageStack({
        MARATHON_URL: 'http://127.0.0.1:1',
        PACER_AGENT_GROUPS: 'agents',
        PACER_AGENT_SCALING: 'all',
      }),
      company: await companyStack(),
    };
    const cwd = tempDir();
    const withoutSkips = (name, value) => (name === 'checkov' ? undefined : value);
    for (const [name, { template }] of Object.entries(stacks)) {
      writeFileSync(join(cwd, `${name}.json`), JSON.stringify(template, null, 2));
      writeFileSync(join(cwd, `bare-${name}.json`), JSON.stringify(template, withoutSkips, 2));
    }
    const { json } = await launch(
      findProgram('checkov'),
      ['--skip-download', '--framework', 'cloudformation', '--output', 'json', '--directory', '.'],
      { cwd, env: { HOME: cwd, CKV_SKIP_PACKAGE_UPDATE_CHECK: 'true' } },
    ).done;
    const { results } = json();
    const checksOf = (kind, name) =>
      results[`${kind}_checks`].filter(({ file_path }) => file_path === `/${name}.json`);
    const namesOf = (checks) => checks.map((one) => `${one.check_id} ${one.resource}`).sort();

    const documented = readFileSync('docs/security.md', 'utf8');
    for (const name of Object.keys(stacks)) {
      expect(namesOf(checksOf('failed', name))).toEqual([]);
      expect(checksOf('passed', name).length).toBeGreaterThan(50);
      const skipped = checksOf('skipped', name);
      expect(namesOf(skipped)).toEqual(namesOf(checksOf('failed', `bare-${name}`)));
      for (const { check_id, check_result } of skipped) {
        expect(check_result.suppress_comment).toMatch(/^\w.{30,}\.$/);
        expect(documented).toContain(check_id);
      }
    }
  }, 240_000);
});
