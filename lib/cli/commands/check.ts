import { type Config, marathonAddresses } from '../../config/config.js';
import { readUserFile } from '../../files.js';
import { LIMITS } from '../../limits.js';
import { checkCluster } from '../../operate/check-cluster.js';
import { checkFile } from '../../operate/check-file.js';
import { findingLine, renderChecks } from '../../report/check-text.js';
import { printable } from '../../text.js';
import { print, printJson, screen } from '../output.js';
import { withConnection } from '../with-connection.js';

function passes(results: readonly { level: string }[]): boolean {
  const ok = results.every(({ level }) => level !== 'fault');
  if (!ok) process.exitCode = 1;
  return ok;
}

export async function checkFiles(paths: string[], { json }: { json?: boolean }): Promise<void> {
  const files = [];
  for (const file of paths)
    files.push({ file, findings: checkFile(await readUserFile(file, LIMITS.settingsFileBytes), Date.now()) });
  const findings = files.flatMap(({ file, findings }) => findings.map((finding) => ({ file, ...finding })));
  const ok = passes(findings);
  if (json) return printJson({ ok, findings });
  for (const { file, findings: own } of files) {
    print(own.length > 0 ? own.map((finding) => findingLine(file, finding)).join('\n') : `${printable(file)}: ok`);
  }
}

export async function checkLive(config: Config, { json }: { json?: boolean }): Promise<void> {
  marathonAddresses(config);
  const checks = await withConnection(config, checkCluster);
  const ok = passes(checks);
  if (json) printJson({ ok, checks });
  else print(renderChecks(checks, screen()));
}
